"""Files of voxels."""

from sunlit.formats.grids.loading import load_volume

__all__ = ["load_volume"]
