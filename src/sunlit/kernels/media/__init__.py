"""What lies between surfaces: the solids that paths are in, and the panes that light crosses."""
