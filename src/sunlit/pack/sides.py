"""Which faces of a closed mesh are the two sides of a flat pane."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.pack.pieces import Surface, sums_by
from sunlit.pack.sheets import are_parallel, upright
from sunlit.pack.threads import in_blocks
from sunlit.scene.vectors import unit_or_zero

_LEAST_SHARE = 0.5 - 1e-5  # Of a pane's area, in its two sides. Rounding must not lose a half.
_ROUGHLY_PARALLEL = 0.99  # A cosine.
_SORTING_AXIS = np.array([0.4813, 0.7349, 0.4778])  # One that no model is aligned with.


def shade_flat(geometry: Geometry, surface: Surface) -> NDArray[np.bool_]:
    """Which faces have no smooth normals, or only their own."""
    is_flat = np.empty(len(surface.primitives), bool)

    def judge(rows: slice) -> None:
        triangles = geometry.triangles.array.take(surface.primitives[rows])
        facing = surface.vectors[rows] / surface.areas[rows, None]
        normals = [geometry.vertices.array.take(triangles[each])["normal"] for each in "abc"]
        has_normals = np.all([each.any(axis=1) for each in normals], axis=0)
        agrees = np.all([are_parallel(each, facing) for each in normals], axis=0)
        is_flat[rows] = ~has_normals | agrees

    in_blocks(judge, len(is_flat))
    return is_flat


def are_sides(
    vectors: NDArray[Any], is_flat: NDArray[np.bool_], hulls: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Which faces are the two sides of a pane.

    With a hull's faces sorted by direction, a run that has half of the area holds the point a
    third of the way through it, or that at two thirds. So two directions are enough to try.
    """
    areas = np.linalg.norm(vectors, axis=1)
    shares = areas / np.bincount(hulls, areas)[hulls]
    is_side = np.zeros(len(hulls), bool)
    if np.bincount(hulls, shares * is_flat).max() < _LEAST_SHARE:
        return is_side
    normals = vectors / areas[:, None]
    order = np.argsort(hulls + np.abs(normals @ _SORTING_AXIS) / 2)
    passed = np.cumsum(shares[order])
    count = hulls.max() + 1

    def faces_along(axes: NDArray[Any]) -> NDArray[np.intp]:
        """The flat ones that are parallel to their hull's axis. A cheap test comes first."""
        cosines = np.einsum("ij,ij->i", normals, axes.take(hulls, axis=0))
        rows = np.flatnonzero(is_flat & (np.abs(cosines) > _ROUGHLY_PARALLEL))
        return rows[are_parallel(normals[rows], axes[hulls[rows]])]

    for part in 1 / 3, 2 / 3:
        tried = order[np.searchsorted(passed, np.arange(count) + part)]
        near = faces_along(normals[tried])
        # The mean is steadier than the normal of one face, which may be a sliver.
        axes = unit_or_zero(sums_by(hulls[near], upright(vectors[near]), count))
        along = faces_along(axes)
        own = hulls[along]
        cosines = np.vecdot(normals[along], axes[own])
        front = np.bincount(own, shares[along] * (cosines > 0), count)
        back = np.bincount(own, shares[along] * (cosines < 0), count)
        is_pane = (front > 0) & (back > 0) & (front + back >= _LEAST_SHARE)
        is_side[along[is_pane[own]]] = True
    return is_side
