"""Finding shells: one-sided surfaces that face inward, and that a camera outside sees through.

Sky domes, rooms made to be looked into, and the inverted hulls that outline cartoons are such.
A shell is either one closed piece, or sheets without which some place would not be shut in.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.enclosure import first_faces, hides, probes
from sunlit.scene.faces import Moments, Points, integrate, world_corners
from sunlit.scene.groups import boxes_by_group, connected_vertices, distinct_rows
from sunlit.scene.shapes import Mesh, Shape
from sunlit.scene.survey import UNIT_COMPASS, Survey, outermost, reach

Shells: TypeAlias = dict[int, NDArray[np.bool_]]
"""For each object that has any, which of its faces belong to a shell."""

_TOLERANCE = 1e-5  # Of a volume.
_SLACK = 1e-3  # Of a shell's size, for walls that do not quite meet.
_SHUT = 0.9  # Of the sky. A box with one side open hides less, and lets in light enough.
_WALLED = 0.2  # Of the sky, the least that a shell hides by itself.
_CLOSED_FLUX = 0.2  # Of the area. A closed piece has none, but its mesh may hold open ones too.
_BLOCK = 1 << 12
_MAX_TRIANGLES = 2_000_000  # The coarsest meshes are searched first, up to about this many.
_MAX_ROOMS = 16  # That are open and of different heights. Each takes a search.
_MAX_WALL = 100_000  # Triangles.
_NOT_DOWNWARD = UNIT_COMPASS[:, 1] >= 0  # A model that stands in a dome is lowest too.


def find_shells(survey: Survey) -> Shells:
    indices = np.array([*survey.meshes], int)
    is_sheet = survey.is_one_sided & ~_is_solid(survey.moments)
    if is_sheet.sum() < 2 and not (is_sheet & _is_hollow(survey.moments, 1)).any():
        return {}
    meshes = _coarsest(indices[is_sheet], survey)
    corners = world_corners([*meshes.values()])
    scenery = _Scenery(survey, is_sheet)
    # Telling pieces apart is slow, so it waits for a sign of a shell.
    has_room = any(scenery.shuts(hides(corners, each), each) for each in probes(corners))
    if not has_room:
        meshes = _coarsest(indices[is_sheet & _is_hollow(survey.moments, _CLOSED_FLUX)], survey)
        corners = world_corners([*meshes.values()])
    if not meshes:
        return {}
    sizes = [len(each.triangles) for each in meshes.values()]
    pieces, moments, is_closed = _pieces(corners, np.repeat(np.arange(len(sizes)), sizes))
    is_shell = _is_hollow(moments, _CLOSED_FLUX) & is_closed
    is_left = ~_is_solid(moments)
    for _ in range(_MAX_ROOMS if has_room and (is_left & ~is_shell).any() else 0):
        if not len(walls := _walls(corners[is_left[pieces]], pieces[is_left[pieces]], scenery)):
            break
        is_shell[walls] = True
        is_left &= ~is_shell
    masks = zip(meshes, np.split(is_shell[pieces], np.cumsum(sizes)[:-1]), strict=True)
    return {index: mask for index, mask in masks if mask.any()}


def split_shells(objects: Sequence[Shape], shells: Shells) -> tuple[list[Shape], list[Mesh]]:
    """The objects without their shells' faces, and those faces as meshes of their own."""
    rest = [*objects]
    parts = []
    for index, is_shell in shells.items():
        if isinstance(mesh := objects[index], Mesh):
            rest[index] = replace(mesh, triangles=mesh.triangles[~is_shell])
            parts.append(replace(mesh, triangles=mesh.triangles[is_shell]))
    return rest, parts


def touches(points: Points, hull: Points) -> NDArray[np.bool_]:
    """Which points are among the farthest in some direction."""
    limits = reach(hull)[_NOT_DOWNWARD] - _SLACK * np.ptp(hull, axis=0).max()
    blocks = np.array_split(points, 1 + len(points) // _BLOCK)
    directions = UNIT_COMPASS[_NOT_DOWNWARD].T
    return np.concatenate([np.any(each @ directions >= limits, axis=1) for each in blocks])


def _is_solid(moments: Moments) -> NDArray[np.bool_]:
    return np.asarray(moments.volume > _TOLERANCE * moments.area**1.5)


def _is_hollow(moments: Moments, max_flux: float) -> NDArray[np.bool_]:
    """A sheet that is only dished has a flux near its area, and a hemisphere has half of that."""
    is_inward = moments.volume < -_TOLERANCE * moments.area**1.5
    return np.asarray(is_inward & (np.linalg.norm(moments.flux, axis=1) < max_flux * moments.area))


def _coarsest(indices: NDArray[np.intp], survey: Survey) -> dict[int, Mesh]:
    ordered = sorted(indices.tolist(), key=lambda index: len(survey.meshes[index].triangles))
    before = itertools.accumulate([0, *(len(survey.meshes[i].triangles) for i in ordered)])
    kept = itertools.compress(ordered, (count < _MAX_TRIANGLES for count in before))
    return {index: survey.meshes[index] for index in sorted(kept)}


class _Scenery:
    """What else may hide the sky, such as a roof. Fine meshes are taken for contents."""

    def __init__(self, survey: Survey, is_sheet: NDArray[np.bool_]) -> None:
        counts = np.array([len(each.triangles) for each in survey.meshes.values()])
        is_coarse = counts < _MAX_WALL
        is_coarse &= np.cumsum(counts * is_coarse) < _MAX_TRIANGLES
        self._sheets = [*itertools.compress(survey.meshes.values(), is_coarse & is_sheet)]
        self._others = [*itertools.compress(survey.meshes.values(), is_coarse & ~is_sheet)]

    @functools.cached_property
    def _fronts(self) -> Points:
        return world_corners(self._others)

    def shuts(self, is_walled: NDArray[np.bool_], probe: Points) -> bool:
        """Whether the sky is hidden, given the rays from the probe that walls stop."""
        if not _WALLED <= is_walled.mean() < _SHUT:
            return bool(is_walled.mean() >= _SHUT)
        return bool((is_walled | hides(self._fronts, probe)).mean() >= _SHUT)

    def covers(self, hull: Points, probe: Points) -> bool:
        """Whether walls are hidden from outside, as the lining of a thick wall is."""
        backs = world_corners(self._sheets)[:, ::-1]
        corners = np.concatenate([backs, self._fronts, self._fronts[:, ::-1]])
        is_outer = touches(corners.reshape(-1, 3), hull).reshape(-1, 3).any(axis=1)
        return bool(hides(corners[is_outer], probe).mean() > 1 - _WALLED)


def _walls(corners: Points, pieces: NDArray[np.intp], scenery: _Scenery) -> NDArray[np.intp]:
    """The pieces around one place: those that reach the hull of what hides the sky from there."""
    for probe in probes(corners):
        faces = first_faces(corners, probe)
        if not scenery.shuts(faces >= 0, probe):
            continue
        met = pieces[faces[faces >= 0]]
        hull = outermost(corners[np.isin(pieces, met)].reshape(-1, 3))
        slack = _SLACK * np.ptp(hull, axis=0).max()
        lower, upper = boxes_by_group(corners, pieces)
        is_near = (lower <= hull.max(axis=0) + slack) & (upper >= hull.min(axis=0) - slack)
        is_outer = np.bincount(pieces.repeat(3), touches(corners.reshape(-1, 3), hull)) > 0
        is_as_high = np.abs(upper[:, 1] - hull[:, 1].max()) < slack  # The other rooms of a storey.
        is_wall = (is_near.all(axis=1) & is_outer) | is_as_high
        # Leaves may hide the sky too, but the outermost of them do not.
        is_shut = is_wall[met].all() or scenery.shuts(hides(corners[is_wall[pieces]], probe), probe)
        if is_shut and not scenery.covers(hull, probe):
            return np.flatnonzero(is_wall)
    return pieces[:0]


def _pieces(
    corners: Points, owners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Moments, NDArray[np.bool_]]:
    """The connected piece of each face, the pieces' moments, and which of them are closed."""
    points, vertices = _weld(corners, owners)
    roots = connected_vertices(len(points), vertices)
    firsts, piece_of = np.unique(roots, return_inverse=True)
    pieces = piece_of[vertices[:, 0]]
    order = np.argsort(pieces, kind="stable")
    blocks = (order[start : start + _BLOCK] for start in range(0, len(order), _BLOCK))
    moments = integrate(((pieces[each], corners[each]) for each in blocks), points[firsts])
    return pieces, moments, _is_closed(vertices, pieces)


def _weld(corners: Points, owners: NDArray[np.intp]) -> tuple[Points, NDArray[np.intp]]:
    """The distinct points of each mesh, as 32-bit floats tell them, and the faces' indices."""
    points = corners.reshape(-1, 3)
    step = np.ptp(points, axis=0).max() * 2**-24 or 1.0
    cells = np.column_stack([np.rint(points / step), np.repeat(owners, 3)])
    distinct, numbers = distinct_rows(cells)
    return distinct[:, :3] * step, numbers.reshape(-1, 3)


def _is_closed(vertices: NDArray[np.intp], pieces: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which pieces run along each of their edges as often one way as the other."""
    starts = vertices.ravel()
    ends = np.roll(vertices, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (vertices.max() + 1) + np.maximum(starts, ends)
    edges = np.unique(keys, return_inverse=True)[1]
    is_border = np.bincount(edges, np.sign(ends - starts))[edges] != 0
    return np.asarray(np.bincount(np.repeat(pieces, 3), is_border) == 0)
