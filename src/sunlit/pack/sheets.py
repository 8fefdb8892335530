"""Grouping slightly rough, flat faces by their planes, whose coordinates files have rounded."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.media.records import BENDS, Sheet
from sunlit.pack.bounds import Boxes, diagonals, joined_boxes, with_margins
from sunlit.pack.optics import Optics
from sunlit.pack.pieces import Surface, sums_by
from sunlit.scene.groups import distinct_rows
from sunlit.scene.vectors import unit_or_zero

MAX_SHEETS = 31

_TRIES = 4 * MAX_SHEETS
_ANGLE = 1e-3  # Radians, within which faces are parallel.
_THICKNESS = 5e-5  # Of a plane, over the size of the coordinates in it.
_LEAST_THIN_SHARE = 1 / 16  # Of its piece. Each face of an icosahedron has less.
_UP = np.array([0.3271, 0.8419, 0.4291])  # No model is aligned with it.


class _Patches(NamedTuple):
    """The faces of one piece and one material that lie in one plane."""

    materials: NDArray[Any]
    areas: NDArray[Any]
    normals: NDArray[np.float64]
    centres: NDArray[np.float64]
    boxes: Boxes


class _Plane(NamedTuple):
    patches: NDArray[np.intp]
    normal: NDArray[np.float64]


def are_parallel(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    """For unit vectors, which may point either way."""
    sines = np.cross(first, second)
    return np.asarray(np.vecdot(sines, sines) <= _ANGLE**2)


def upright(vectors: NDArray[Any]) -> NDArray[Any]:
    """Each vector or its opposite, so that parallel ones point the same way."""
    return np.where((vectors @ _UP < 0)[..., None], -vectors, vectors)


def find_sheets(
    surface: Surface, faces: NDArray[np.intp], materials: NDArray[Any], optics: Sequence[Optics]
) -> tuple[NDArray[np.intp], Buffer[Sheet]]:
    """The sheet of each of these faces or `BENDS`, and the sheets, from the largest down."""
    if not len(faces):
        return faces, types.zeros(Sheet, 0)
    is_thin = np.array([each.is_thin for each in optics])[materials]
    patches, numbers, is_usable = _find_patches(surface, faces, materials, is_thin)
    usable = np.unique(numbers[is_usable])
    marks = np.full(len(patches.areas), BENDS)
    patches = _Patches(*(each[usable] for each in patches))
    planes = sorted(_find_planes(patches), key=lambda each: -patches.areas[each.patches].sum())
    del planes[MAX_SHEETS:]
    for number, plane in enumerate(planes):
        marks[usable[plane.patches]] = number
    sheets = types.buffer_of(Sheet, (_sheet(patches, plane, optics) for plane in planes))
    return np.where(is_usable, marks[numbers], BENDS), sheets


def _find_patches(
    surface: Surface, faces: NDArray[np.intp], materials: NDArray[Any], is_thin: NDArray[Any]
) -> tuple[_Patches, NDArray[np.intp], NDArray[np.bool_]]:
    """The patches, that of each face, and whether the face may be part of a sheet."""
    pieces = surface.pieces[faces]
    areas = surface.areas[faces]
    centres = surface.centres[faces]
    vectors = surface.vectors[faces]
    vectors[is_thin] = upright(vectors[is_thin])  # A thin wall has no inside.
    normals = vectors / areas[:, None]
    sizes = diagonals(joined_boxes(surface.boxes, surface.pieces, surface.pieces.max() + 1))
    slack = _THICKNESS * np.maximum(sizes[pieces], np.abs(centres).max(axis=1))

    numbers = distinct_rows(np.column_stack([pieces, materials]))[1]
    for column in normals.T:
        numbers = _split(numbers, column, np.full(len(faces), _ANGLE))
    heights = np.vecdot(centres, unit_or_zero(sums_by(numbers, vectors))[numbers])
    numbers = _split(numbers, heights, slack)

    totals = np.bincount(numbers, areas)
    patch_materials = np.zeros(len(totals), np.intp)
    patch_materials[numbers] = materials
    patches = _Patches(
        patch_materials,
        totals,
        unit_or_zero(sums_by(numbers, vectors)),
        sums_by(numbers, centres * areas[:, None]) / totals[:, None],
        joined_boxes(surface.boxes[faces], numbers, len(totals)),
    )
    # Small steps can add up to a curve, so each face is held against its patch's plane.
    strays = np.abs(np.vecdot(centres - patches.centres[numbers], patches.normals[numbers]))
    fits = are_parallel(normals, patches.normals[numbers]) & (strays <= slack)
    flat_areas = np.bincount(numbers, areas * fits)[numbers]
    shares = flat_areas / np.bincount(surface.pieces, surface.areas)[pieces]
    return patches, numbers, fits & (~is_thin | (shares >= _LEAST_THIN_SHARE))


def _split(groups: NDArray[np.intp], values: NDArray[Any], gaps: NDArray[Any]) -> NDArray[np.intp]:
    """Divide each group wherever its sorted values leave a gap. A grid could part equal ones."""
    order = np.lexsort([values, groups])
    is_new = (np.diff(groups[order]) != 0) | (np.diff(values[order]) > gaps[order[1:]])
    numbers = np.zeros(len(groups), np.intp)
    numbers[order[1:]] = np.cumsum(is_new)
    return numbers


def _find_planes(patches: _Patches) -> Iterator[_Plane]:
    """Those that promise the most area. Parallel ones have one normal, up to its sign."""
    if not len(patches.areas):
        return
    scales = np.abs(patches.boxes).max(axis=(1, 2))
    waiting = _by_promise(patches, float(np.median(scales)))
    axes = np.zeros_like(patches.normals)
    for _ in range(_TRIES):
        if not len(waiting):
            return
        seed = waiting[0]
        if not axes[seed].any():
            is_along = ~axes.any(axis=1) & are_parallel(patches.normals, patches.normals[seed])
            sides = np.sign(patches.normals[is_along] @ patches.normals[seed])
            weights = sides * patches.areas[is_along]
            axes[is_along] = unit_or_zero(weights @ patches.normals[is_along])
        normal = axes[seed] * np.sign(axes[seed] @ patches.normals[seed])
        is_alike = (axes == axes[seed]).all(axis=1) & (patches.normals @ normal > 0)
        is_alike &= patches.materials == patches.materials[seed]
        slack = _THICKNESS * np.maximum(scales, np.median(scales[is_alike]))
        heights = (patches.centres - patches.centres[seed]) @ normal
        is_member = (is_alike & (np.abs(heights) <= slack + slack[seed]))[waiting]
        yield _Plane(waiting[is_member], normal)
        waiting = waiting[~is_member]


def _by_promise(patches: _Patches, scale: float) -> NDArray[np.intp]:
    """The patches, by the area of all that are in about the same plane."""
    offsets = np.vecdot(patches.centres, patches.normals) / scale
    cells = np.rint(np.column_stack([patches.normals, offsets]) / (8 * _ANGLE))
    votes = distinct_rows(np.column_stack([patches.materials, cells]))[1]
    return np.lexsort([-patches.areas, -np.bincount(votes, patches.areas)[votes]])


def _sheet(patches: _Patches, plane: _Plane, optics: Sequence[Optics]) -> Sheet:
    rows = plane.patches
    material = optics[patches.materials[rows[0]]]
    box = joined_boxes(patches.boxes[rows], np.zeros(len(rows), np.intp), 1)
    lower, upper = with_margins(box)[0]
    centre = np.average(patches.centres[rows], axis=0, weights=patches.areas[rows])
    return Sheet(
        box=Box(Vec3(*lower), Vec3(*upper)),
        normal=Vec3(*plane.normal),
        offset=float(-centre @ plane.normal),
        alpha=material.sheet_alpha,
        index=material.ior,
        is_thin=material.is_thin,
        is_ggx=material.is_ggx,
    )
