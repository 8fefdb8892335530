"""Mitsuba's `.vol` files: a header of 48 bytes, and then every voxel."""

from pathlib import Path

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, reading
from sunlit.formats.binary import unpack
from sunlit.formats.grids.grid import MAX_GRID_BYTES, Grid, adopted, box, check_shape, read_values
from sunlit.scene import transforms

_VERSION = 3
_ENCODINGS = {1: "<f4", 2: "<f2", 3: "u1"}


def read_vol(path: Path) -> Grid:
    """In the box that its header states. Where that is empty, in the unit cube."""
    with reading(path, MAX_GRID_BYTES) as file, blaming(path):
        if file.read(3) != b"VOL":
            raise SceneError('not a .vol file: it does not start with "VOL"')
        version, encoding, x, y, z, channels, *corners = unpack(file, "<B5i6f")
        if version != _VERSION:
            raise SceneError(f"version {version} is not supported; Sunlit reads {_VERSION}")
        if encoding not in _ENCODINGS:
            raise SceneError(f"encoding {encoding} is not supported; Sunlit reads 1, 2 and 3")
        if channels not in (1, 3):
            raise SceneError(f"the grid has {channels:,} channels; Sunlit reads 1 or 3")
        shape = (z, y, x) if channels == 1 else (z, y, x, 3)
        check_shape(shape)
        dtype = np.dtype(_ENCODINGS[encoding])
        values = read_values(file, shape, dtype)
    if dtype == np.uint8:
        values /= 255
    low, high = np.reshape(corners, (2, 3))
    has_box = np.isfinite(corners).all() and (low < high).all()
    return Grid(adopted(values), box(low, high) if has_box else transforms.identity())
