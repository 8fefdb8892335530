"""Fitting a file's grids to a `Volume`, whose grids share one box and are interpolated apart."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.grids.grid import Grid, adopted, check_shape
from sunlit.scene.transforms import Matrix

_SAME_PLACE = 1e-5
_BLOCK = 1 << 18  # Cells.


def fitted(grid: Grid, onto: Grid) -> NDArray[Any]:
    """The values of `grid` over the box of `onto`, as fine as either."""
    if _is_near(np.linalg.solve(grid.to_world, onto.to_world), np.eye(4)):
        return grid.values
    cells = tuple(map(max, grid.values.shape[:3], onto.values.shape[:3]))
    return resampled(grid, onto.to_world, cells)


def resampled(grid: Grid, to_world: Matrix, cells: tuple[int, ...]) -> NDArray[Any]:
    """Its values at the centres of [z, y, x] `cells` in another box. Its edges are clamped."""
    shape = *cells, *grid.values.shape[3:]
    check_shape(shape)
    to_source = np.linalg.solve(grid.to_world, to_world)
    in_cells = to_source[:3] * np.reshape(grid.values.shape[2::-1], (3, 1)) / (*cells[::-1], 1)
    shift = in_cells[:, 3].round()
    if _is_near(in_cells, np.column_stack([np.eye(3), shift])):  # The cells coincide.
        spans = zip(cells, shift[::-1].astype(int), grid.values.shape, strict=False)
        indices = (np.clip(np.arange(count) + start, 0, size - 1) for count, start, size in spans)
        return adopted(grid.values[np.ix_(*indices)])
    values = np.empty(shape, np.float32)
    rows = values.reshape(-1, *shape[3:])
    for start in range(0, len(rows), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(rows)))
        centres = (np.column_stack(np.unravel_index(block, cells)) + 0.5) / cells
        points = centres[:, ::-1] @ to_source[:3, :3].T + to_source[:3, 3]
        rows[block] = _trilinear(grid.values, points[:, ::-1])
    return adopted(values)


def _is_near(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return np.allclose(first, second, rtol=0, atol=_SAME_PLACE)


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
