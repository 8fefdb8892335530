"""Grids of voxels, as volumes are stored."""
