"""What lies between surfaces: solids, the media that fill them, and panes that light crosses."""
