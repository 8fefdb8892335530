"""Fitting a file's grids to a `Volume`, whose grids share one box and are interpolated apart."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.grids.grid import Grid, adopted, check_shape

_SAME_PLACE = 1e-5  # Of the box's size.
_BLOCK = 1 << 18  # Cells.


def resampled(grid: Grid, onto: Grid) -> NDArray[Any]:
    """The values of `grid` over the box of `onto`, as fine as either. Its edges are clamped."""
    to_source = np.linalg.solve(grid.to_world, onto.to_world)
    if np.allclose(to_source, np.eye(4), rtol=0, atol=_SAME_PLACE):
        return grid.values
    cells = tuple(map(max, grid.values.shape[:3], onto.values.shape[:3]))
    shape = *cells, *grid.values.shape[3:]
    check_shape(shape)
    values = np.empty(shape, np.float32)
    rows = values.reshape(-1, *shape[3:])
    for start in range(0, len(rows), _BLOCK):
        indices = np.arange(start, min(start + _BLOCK, len(rows)))
        centres = (np.column_stack(np.unravel_index(indices, cells)) + 0.5) / cells
        points = centres[:, ::-1] @ to_source[:3, :3].T + to_source[:3, 3]
        rows[indices] = _trilinear(grid.values, points[:, ::-1])
    return adopted(values)


def _trilinear(values: NDArray[Any], points: NDArray[np.float64]) -> NDArray[np.float64]:
    """At rows of (z, y, x) in the unit cube."""
    size = np.array(values.shape[:3])
    places = np.clip(points * size - 0.5, 0, size - 1)
    lower = places.astype(np.intp)
    total = np.zeros((len(points), *values.shape[3:]))
    for corner in itertools.product((0, 1), repeat=3):
        weights = np.where(corner, places - lower, 1 - places + lower).prod(axis=1)
        z, y, x = np.minimum(lower + corner, size - 1).T
        total += (values[z, y, x].T * weights).T
    return total


def spread(values: NDArray[Any], is_known: NDArray[np.bool_]) -> NDArray[Any]:
    """Copy known values into the cells around them, so that interpolation meets nothing else."""
    values = values.copy()
    is_known = is_known.copy()
    for axis in range(3):
        cells = np.moveaxis(values, axis, 0)
        known = np.moveaxis(is_known, axis, 0)
        for source, target in (np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]):
            is_filled = known[source] & ~known[target]
            np.copyto(cells[target], cells[source], where=is_filled)
            known[target] |= is_filled
    return values
