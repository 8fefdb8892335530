"""NumPy's `.npy` files. Nothing in them is ever unpickled."""

import warnings
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, excerpt, reading
from sunlit.formats.grids.grid import MAX_GRID_BYTES, Grid, adopted, check_shape, read_values
from sunlit.scene import transforms


def read_npy(path: Path) -> Grid:
    """A [z, y, x] array, in the unit cube."""
    with reading(path, MAX_GRID_BYTES) as file, blaming(path):
        shape, is_fortran, dtype = _read_header(file)
        if dtype.kind not in "biuf":
            raise SceneError(f"a grid must hold real numbers, not {excerpt(str(dtype))}")
        check_shape(shape)
        values = read_values(file, shape[::-1] if is_fortran else shape, dtype)
    values = values.T if is_fortran else values
    return Grid(adopted(values[..., 0] if shape[3:] == (1,) else values), transforms.identity())


def _read_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        major, _ = npy.read_magic(file)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # On headers that Python 2 wrote.
            return read(file)
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError, RecursionError):
        raise SceneError("not a .npy file, or its header is damaged") from None
