"""Finding shells: one-sided surfaces that face inward, and that a camera outside sees through.

Sky domes, rooms made to be looked into, and the inverted hulls that outline cartoons are such.
A shell is either one closed piece, or the outermost pieces of a scene that together hide the sky.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import transforms
from sunlit.scene.faces import Moments, Points, area_vectors, integrate, world_corners
from sunlit.scene.groups import connected, distinct_rows
from sunlit.scene.shapes import Mesh, Shape
from sunlit.scene.survey import UNIT_COMPASS, Survey, reach

Shells: TypeAlias = dict[int, NDArray[np.bool_]]
"""For each object that has any, which of its faces belong to a shell."""

_TOLERANCE = 1e-5  # Of a volume.
_SLACK = 1e-3  # Of the scene's size, for walls that do not quite meet.
_HIDDEN_SKY = 0.9  # A box with one side open hides five sixths, and lets in light enough.
_PROBES = 5
_CLOSED_FLUX = 0.2  # Of the area. A closed piece has none, but its mesh may hold open ones too.
_OPEN_FLUX = 0.7
_BLOCK = 1 << 12
_MAX_TRIANGLES = 2_000_000  # The coarsest meshes are searched first, up to about this many.
_NOT_DOWNWARD = UNIT_COMPASS[:, 1] >= 0  # A model that stands in a dome is lowest too.


def find_shells(survey: Survey) -> Shells:
    rows = np.flatnonzero([each.material.one_sided for each in survey.meshes.values()])
    if not len(rows):
        return {}
    moments = survey.moments[rows]
    indices = np.array([*survey.meshes])[rows]
    outer = []
    if _faces_inward(moments, survey.matrices[rows], survey.points):
        outer = _outer(indices[~_is_solid(moments)].tolist(), survey)
    corners = {index: world_corners(survey.meshes[index]) for index in _coarsest(outer, survey)}
    hides_sky = bool(corners) and _hides_the_sky(np.concatenate([*corners.values()]))
    if not hides_sky:
        corners = {}
    for index in _coarsest(indices[_is_hollow(moments, _CLOSED_FLUX)].tolist(), survey):
        if index not in corners:
            corners[index] = world_corners(survey.meshes[index])
    if not corners:
        return {}
    sizes = [len(each) for each in corners.values()]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    is_shell = _shell_faces(np.concatenate([*corners.values()]), owners, survey.points, hides_sky)
    masks = zip(corners, np.split(is_shell, np.cumsum(sizes)[:-1]), strict=True)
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


def _faces_inward(moments: Moments, matrices: Points, hull: Points) -> bool:
    """Whether, taken together, these surfaces turn their fronts to the middle of the scene."""
    linear = matrices[:, :3, :3]
    signs = np.where(transforms.mirrors(linear), -1, 1)
    flux = np.einsum("n,nij,nj->ni", signs, transforms.cofactors(linear), moments.flux)
    centroids = np.einsum("nij,nj->ni", linear, moments.centroid) + matrices[:, :3, 3]
    offsets = centroids - (hull.min(axis=0) + hull.max(axis=0)) / 2
    volumes = np.abs(np.linalg.det(linear)) * moments.volume + np.vecdot(offsets, flux) / 3
    return bool(volumes.sum() < -_TOLERANCE * np.ptp(hull, axis=0).max() ** 3)


def _is_solid(moments: Moments) -> NDArray[np.bool_]:
    return np.asarray(moments.volume > _TOLERANCE * moments.area**1.5)


def _is_hollow(moments: Moments, max_flux: float) -> NDArray[np.bool_]:
    """A sheet that is only dished has a flux near its area, and a hemisphere has half of that."""
    is_inward = moments.volume < -_TOLERANCE * moments.area**1.5
    return np.asarray(is_inward & (np.linalg.norm(moments.flux, axis=1) < max_flux * moments.area))


def _outer(indices: list[int], survey: Survey) -> list[int]:
    """Those of the objects that reach the scene's hull."""
    hulls = [survey.hulls[index] for index in indices]
    if not hulls:
        return []
    owners = np.repeat(indices, [len(each) for each in hulls])
    return [*dict.fromkeys(owners[_touches(np.concatenate(hulls), survey.points)].tolist())]


def _touches(points: Points, hull: Points) -> NDArray[np.bool_]:
    """Which points are among the farthest in some direction."""
    limits = reach(hull)[_NOT_DOWNWARD] - _SLACK * np.ptp(hull, axis=0).max()
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    directions = UNIT_COMPASS[_NOT_DOWNWARD].T
    return np.concatenate([np.any(each @ directions >= limits, axis=1) for each in blocks])


def _coarsest(indices: list[int], survey: Survey) -> list[int]:
    ordered = sorted(indices, key=lambda index: len(survey.meshes[index].triangles))
    before = itertools.accumulate([0, *(len(survey.meshes[i].triangles) for i in ordered)])
    return sorted(itertools.compress(ordered, (count < _MAX_TRIANGLES for count in before)))


def _shell_faces(
    corners: Points, owners: NDArray[np.intp], hull: Points, hides_sky: bool
) -> NDArray[np.bool_]:
    points, vertices = _weld(corners, owners)
    roots = connected(len(points), vertices[:, [0, 0]].ravel(), vertices[:, 1:].ravel())
    firsts, piece_of = np.unique(roots, return_inverse=True)
    pieces = piece_of[vertices[:, 0]]
    order = np.argsort(pieces, kind="stable")
    blocks = (order[start : start + _BLOCK] for start in range(0, len(order), _BLOCK))
    moments = integrate(((pieces[each], corners[each]) for each in blocks), points[firsts])
    if hides_sky:
        is_outer = np.bincount(piece_of, _touches(points, hull)) > 0
        is_shell = (is_outer & ~_is_solid(moments)) | _is_hollow(moments, _OPEN_FLUX)
    else:
        is_shell = _is_hollow(moments, _CLOSED_FLUX) & _is_closed(vertices, pieces)
    return np.asarray(is_shell[pieces])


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


def _hides_the_sky(corners: Points) -> bool:
    """Whether it does so from most places that are halfway down from its ceiling."""
    blocks = np.array_split(corners, 1 + len(corners) // _BLOCK)
    downward = np.concatenate([-area_vectors(each)[:, 1] for each in blocks])
    overhead = np.cumsum(np.maximum(downward, 0))
    if overhead[-1] == 0:
        return False
    chosen = np.searchsorted(overhead, overhead[-1] * (np.arange(_PROBES) + 0.5) / _PROBES)
    probes = corners[chosen].mean(axis=1)
    probes[:, 1] = (probes[:, 1] + corners[..., 1].min()) / 2
    return bool(np.median([_hidden_share(corners, probe) for probe in probes]) >= _HIDDEN_SKY)


def _hidden_share(corners: Points, probe: Points) -> float:
    """The share of the sky under fronts, less that under backs (Van Oosterom, Strackee 1983)."""
    solid_angle = 0.0
    for start in range(0, len(corners), _BLOCK):
        block = np.ascontiguousarray(corners[start : start + _BLOCK].T) - probe[:, None, None]
        block = block.compress((block[1] > 0).any(axis=0), axis=2)
        block[1] = np.maximum(block[1], 0)  # What is below the horizon is lifted to it.
        lengths = np.linalg.norm(block, axis=0)
        a, b, c = (block / np.where(lengths > 0, lengths, 1)).swapaxes(0, 1)
        volumes = (a * np.cross(b, c, axis=0)).sum(axis=0)
        solid_angle -= 2 * np.arctan2(volumes, 1 + (a * b + b * c + c * a).sum(axis=0)).sum()
    return solid_angle / (2 * np.pi)
