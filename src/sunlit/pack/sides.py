"""Which faces of a closed mesh are the two sides of a flat pane."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.pack.pieces import Surface, sums_by
from sunlit.pack.sheets import are_parallel, upright
from sunlit.scene.vectors import unit_or_zero

_LEAST_SHARE = 0.5 - 1e-5  # Of a pane's area, in its two sides. Rounding must not lose a half.
_SORTING_AXIS = np.array([0.4813, 0.7349, 0.4778])  # One that no model is aligned with.


def shade_flat(geometry: Geometry, surface: Surface) -> NDArray[np.bool_]:
    """Which faces have no smooth normals, or only their own."""
    triangles = geometry.triangles.array[surface.primitives]
    facing = surface.vectors / surface.areas[:, None]
    lacks_normal = np.zeros(len(triangles), bool)
    agrees = np.ones(len(triangles), bool)
    for corner in "abc":
        normals = geometry.vertices.array["normal"][triangles[corner]]
        lacks_normal |= ~normals.any(axis=1)
        agrees &= are_parallel(normals, facing)
    return lacks_normal | agrees


def are_sides(
    vectors: NDArray[Any], is_flat: NDArray[np.bool_], hulls: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Which faces are the two sides of a pane.

    With a hull's faces sorted by direction, a run that has half of the area holds the point a
    third of the way through it, or that at two thirds. So two directions are enough to try.
    """
    areas = np.linalg.norm(vectors, axis=1)
    normals = vectors / areas[:, None]
    shares = areas / np.bincount(hulls, areas)[hulls]
    order = np.argsort(hulls + np.abs(normals @ _SORTING_AXIS) / 2)
    passed = np.cumsum(shares[order])
    is_side = np.zeros(len(hulls), bool)
    for part in 1 / 3, 2 / 3:
        tried = order[np.searchsorted(passed, np.arange(hulls.max() + 1) + part)]
        is_near = is_flat & are_parallel(normals, normals[tried][hulls])
        # The mean is steadier than the normal of one face, which may be a sliver.
        axes = unit_or_zero(sums_by(hulls, upright(vectors) * is_near[:, None]))[hulls]
        is_along = is_flat & are_parallel(normals, axes)
        cosines = np.vecdot(normals, axes)
        front = np.bincount(hulls, shares * (is_along & (cosines > 0)))
        back = np.bincount(hulls, shares * (is_along & (cosines < 0)))
        is_pane = (front > 0) & (back > 0) & (front + back >= _LEAST_SHARE)
        is_side |= is_along & is_pane[hulls]
    return is_side
