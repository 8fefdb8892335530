"""Which faces belong to flat panes, so that light leaves them as it came."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.media.records import BENDS, SMOOTH, Sheet
from sunlit.pack.enclosures import Enclosures
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.optics import Optics
from sunlit.pack.pieces import Surface, sums_by
from sunlit.pack.sheets import are_parallel, find_sheets, upright
from sunlit.scene.vectors import unit_or_zero

_LEAST_SHARE = 0.5 - 1e-5  # Of a pane's area, in its two sides. Rounding must not lose a half.
_SORTING_AXIS = np.array([0.4813, 0.7349, 0.4778])  # One that no model is aligned with.


def pack_panes(
    packed: PackedGeometry, meshes: Enclosures, optics: Sequence[Optics]
) -> tuple[Buffer[int], Buffer[Sheet]]:
    """`Media.panes` and `Media.sheets`. `optics` is by material."""
    geometry = packed.buffers
    surface = meshes.surface
    owners = geometry.triangles.array["object"][surface.primitives]
    materials = geometry.objects.array["material"][owners]
    is_smooth = np.array([each.makes_smooth_panes for each in optics])[materials]
    is_rough = np.array([each.sheet_alpha > 0 for each in optics])[materials]
    is_thin = np.array([each.is_thin for each in optics])[materials]
    is_flat = _shade_flat(geometry, surface)
    is_side = _are_sides(_vectors_as_shown(geometry, surface, owners), is_flat, meshes.face_hulls)

    marks = np.where(is_side & is_smooth, SMOOTH, BENDS)
    is_placed = surface.primitives < packed.placed.stop
    rough = np.flatnonzero(is_rough & is_placed & np.where(is_thin, is_flat, is_side))
    marks[rough], sheets = find_sheets(surface, rough, materials[rough], optics)
    if (marks == BENDS).all():
        return types.zeros(int, 0), sheets
    panes = np.full(len(geometry.triangles), BENDS, np.int32)
    panes[surface.primitives] = marks
    return Buffer(panes), sheets


def _shade_flat(geometry: Geometry, surface: Surface) -> NDArray[np.bool_]:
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


def _vectors_as_shown(geometry: Geometry, surface: Surface, owners: NDArray[Any]) -> NDArray[Any]:
    """Area vectors, up to scale. A prototype is judged as its first instance stretches it."""
    instances = geometry.instances.array
    rows = np.full(len(geometry.objects), -1)
    rows[instances["object"]] = np.arange(len(instances))
    faces = np.flatnonzero(rows[owners] >= 0)
    inverses = instances["inverse"][rows[owners[faces]]]
    vectors = surface.vectors.copy()
    vectors[faces] = np.column_stack([np.vecdot(vectors[faces], inverses[axis]) for axis in "xyz"])
    return vectors


def _are_sides(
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
