"""Finding shells: one-sided surfaces that face inward, and that a camera outside sees through.

Sky domes, rooms made to be looked into, and the inverted hulls that outline cartoons are such.
A shell is either one closed piece, or sheets without which some place would not be shut in.
"""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.enclosure import Obstacles, first_faces, hides, probes
from sunlit.scene.faces import Moments, Points, integrate, world_corners
from sunlit.scene.groups import boxes_by_group, connected_vertices, distinct_rows
from sunlit.scene.scenery import SLACK, Scenery, Testimony, placing_of, touches
from sunlit.scene.shapes import Mesh, Shape
from sunlit.scene.survey import Survey, outermost

Shells: TypeAlias = dict[int, NDArray[np.bool_]]
"""For each object that has any, which of its faces belong to a shell."""

_TOLERANCE = 1e-5  # Of a volume.
_CLOSED_FLUX = 0.2  # Of the area. A closed piece has none, but its mesh may hold open ones too.
_BLOCK = 1 << 12
_MAX_TRIANGLES = 2_000_000  # The coarsest meshes are searched first, up to about this many.
_MAX_ROOMS = 16  # That are open and of different heights. Each takes a search.
_MAX_WALL = 100_000  # Triangles.


class _Finding(NamedTuple):
    sheets: dict[int, Mesh]  # They keep the `places` their own.
    places: dict[int, Hashable]
    testimony: Testimony
    shells: Shells


def find_shells(survey: Survey) -> Shells:
    """The last search holds for as long as the sheets stay, and the scenery answers as it did."""
    is_sheet = survey.is_one_sided & ~_is_solid(survey.moments)
    if is_sheet.sum() < 2 and not (is_sheet & _is_hollow(survey.moments, 1)).any():
        return {}
    sheets = dict(itertools.compress(survey.meshes.items(), is_sheet))
    places = {index: placing_of(each) for index, each in sheets.items()}
    scenery = Scenery(*_coarse_meshes(survey, is_sheet), survey.facts)
    facts = survey.facts.of(sheets[min(sheets)])
    last: _Finding | None = facts.get("shells")
    if last and last.places == places and scenery.repeats(last.testimony):
        shells = last.shells
    else:
        shells = _search(survey, is_sheet, scenery)
    facts["shells"] = _Finding(sheets, places, scenery.testimony, shells)
    return shells


def _search(survey: Survey, is_sheet: NDArray[np.bool_], scenery: Scenery) -> Shells:
    indices = np.array([*survey.meshes], int)
    meshes = _coarsest(indices[is_sheet], survey)
    corners = world_corners([*meshes.values()])
    # Telling pieces apart is slow, so it waits for a sign of a shell.
    sheets = Obstacles([*meshes.values()], survey.facts)
    has_room = any(scenery.shuts(hides(sheets.around(at), at), at) for at in probes(corners))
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


def _coarse_meshes(survey: Survey, is_sheet: NDArray[np.bool_]) -> tuple[list[Mesh], list[Mesh]]:
    """The sheets, and the others. Fine meshes are taken for contents."""
    meshes = survey.meshes.values()
    counts = np.array([len(each.triangles) for each in meshes])
    is_coarse = counts < _MAX_WALL
    is_coarse &= np.cumsum(counts * is_coarse) < _MAX_TRIANGLES
    sheets = itertools.compress(meshes, is_coarse & is_sheet)
    others = itertools.compress(meshes, is_coarse & ~is_sheet)
    return [*sheets], [*others]


def _walls(corners: Points, pieces: NDArray[np.intp], scenery: Scenery) -> NDArray[np.intp]:
    """The pieces around one place: those that reach the hull of what hides the sky from there."""
    for probe in probes(corners):
        faces = first_faces(corners, probe)
        if not scenery.shuts(faces >= 0, probe):
            continue
        met = pieces[faces[faces >= 0]]
        hull = outermost(corners[np.isin(pieces, met)].reshape(-1, 3))
        slack = SLACK * np.ptp(hull, axis=0).max()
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
