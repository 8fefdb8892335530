"""A grid in its place, and what all readers of grids share."""

import math
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import excerpt, quote
from sunlit.formats.binary import CUT_SHORT, bytes_left
from sunlit.scene import arrays, transforms
from sunlit.scene.media import MAX_VOXELS
from sunlit.scene.transforms import Matrix

MAX_GRID_BYTES = 8 * MAX_VOXELS + (1 << 20)
"""Of a file: the most numbers in double precision, and a header."""

_BLOCK = 1 << 20  # Numbers.


class Grid(NamedTuple):
    """[z, y, x] or [z, y, x, 3] `values`, whose cells fill the unit cube that `to_world` places."""

    values: NDArray[Any]
    to_world: Matrix

    def moved(self, transform: Matrix) -> "Grid":
        return self._replace(to_world=transform @ self.to_world)


def box(low: ArrayLike, high: ArrayLike) -> Matrix:
    """The transform that takes the unit cube to a box."""
    matrix = transforms.identity()
    matrix[:3, :3] = np.diag(np.subtract(high, low))
    matrix[:3, 3] = low
    return matrix


def around_indices(low: ArrayLike, high: ArrayLike) -> Matrix:
    """The box of the cells from `low` to `high`, whose centres are at whole numbers."""
    return box(np.subtract(low, 0.5), np.add(high, 0.5))


def chosen_name(names: Sequence[str], wanted: str | None) -> str:
    """Of a file's grids. By default it is "density", or the only one."""
    if wanted is None and len(names) == 1:
        return names[0]
    if (name := wanted or "density") not in names:
        known = excerpt(", ".join(names)) or "none"
        raise SceneError(f"no grid is named {quote(name)}; the file has {known}")
    return name


def adopted(values: NDArray[Any]) -> NDArray[np.float32]:
    """A new array that nothing else refers to, which a `Volume` then holds without a copy."""
    single = np.ascontiguousarray(values, np.float32)
    return arrays.store(single, single)


def check_shape(shape: Sequence[int]) -> None:
    """Call it before any room is made for the grid."""
    size = " x ".join(f"{each:,}" for each in shape)
    if len(shape) < 3 or tuple(shape[3:]) not in ((), (1,), (3,)):
        raise SceneError(
            f"a grid must have the shape (z, y, x) or (z, y, x, 3), not {tuple(shape)}"
        )
    if min(shape) < 1:
        raise SceneError(f"a grid must have a cell or more along each axis, not {size}")
    if math.prod(shape) > MAX_VOXELS:
        raise SceneError(f"a grid of {size} passes the limit of {MAX_VOXELS:,} numbers")


def read_values(file: BinaryIO, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[np.float32]:
    """From where the file stands, a block at a time, so that only the result takes memory."""
    count = math.prod(shape)
    needed = count * dtype.itemsize
    if (left := bytes_left(file)) < needed:
        raise SceneError(f"{CUT_SHORT}: its grid needs {needed:,} bytes, and has {left:,}")
    values = np.empty(shape, np.float32)
    flat = values.reshape(-1)
    with np.errstate(over="ignore", invalid="ignore"):  # A `Volume` refuses what is not finite.
        for start in range(0, count, _BLOCK):
            block = flat[start : start + _BLOCK]
            block[:] = np.frombuffer(file.read(block.size * dtype.itemsize), dtype)
    return values
