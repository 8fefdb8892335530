"""Normals that make a mesh look smooth, but for its creases."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import groups
from sunlit.scene.vectors import unit_or_zero
from sunlit.scene.welding import Joints

_BLOCK = 1 << 14  # Triangles, whose arrays then fit the processor's cache.


class Smoothed(NamedTuple):
    """`sources` has the old vertex that each new one is a copy of."""

    sources: NDArray[np.intp]
    triangles: NDArray[np.intp]
    normals: NDArray[np.float64]


def smoothed(
    positions: NDArray[Any], triangles: NDArray[Any], rows: Sequence[NDArray[Any]], degrees: float
) -> Smoothed:
    """Vertices are split at creases, and joined where their positions and their `rows` agree."""
    leaders = Joints(positions).leaders
    places = leaders[triangles]
    owners = np.arange(triangles.size).reshape(-1, 3)
    # A face that has shrunk to a line, as at a pole, must not part its neighbours.
    is_whole = (places != np.roll(places, 1, axis=1)).all(axis=1)
    fans = smooth_fans(positions, triangles[is_whole], places[is_whole], degrees)
    owners[is_whole] = owners[is_whole].ravel()[fans].reshape(-1, 3)
    corners = np.arange(triangles.size).reshape(-1, 3)
    normals = smooth_normals(positions[triangles.ravel()], corners, owners.ravel())

    is_copy = np.all([(each == each[leaders]).all(axis=1) for each in (positions, *rows)], axis=0)
    originals = np.where(is_copy, leaders, np.arange(len(positions)))[triangles]
    keys = (owners * len(positions) + originals).ravel()
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return Smoothed(triangles.ravel()[firsts], numbers.reshape(-1, 3), normals[firsts])


def smooth_normals(
    positions: NDArray[Any],
    triangles: NDArray[Any],
    owners: NDArray[Any] | None = None,
    *,
    by_area: bool = False,
) -> NDArray[Any]:
    """Faces vote by their angle at a vertex (Thürmer and Wüthrich 1998).

    Vertices with the same number in `owners` share their normal. `by_area` also weighs a face by
    its size.
    """
    axes = np.ascontiguousarray(positions.T)
    sums = np.zeros((3, len(positions)))
    for start in range(0, len(triangles), _BLOCK):
        corners = triangles[start : start + _BLOCK].T.astype(np.intp)
        points = axes.take(corners, axis=1)
        edges = np.roll(points, -1, axis=1) - points
        areas = np.cross(edges[:, 0], edges[:, 1], axis=0)
        sizes = np.sqrt(np.square(areas).sum(axis=0))
        angles = np.arctan2(sizes, -(edges * np.roll(edges, 1, axis=1)).sum(axis=0))
        if not by_area:
            angles /= np.where(sizes > 0, sizes, 1)
        voters = (corners if owners is None else owners[corners]).ravel()
        for total, area in zip(sums, areas, strict=True):
            np.add.at(total, voters, (angles * area).ravel())
    return unit_or_zero(sums.T if owners is None else sums.T[owners])


def smooth_fans(
    positions: NDArray[Any], triangles: NDArray[Any], places: NDArray[Any], degrees: float
) -> NDArray[np.intp]:
    """For each corner, the first of those that it shares a normal with.

    Those are linked across edges that bend by less than `degrees`. `places` is as `triangles`, with
    one number for all the vertices that lie together.
    """
    first, second = shared_edges(places)
    faces = face_normals(positions, triangles)
    bends = np.vecdot(faces[first[0] // 3], faces[second[0] // 3])
    is_smooth = bends > math.cos(math.radians(degrees))
    return groups.connected(places.size, first[:, is_smooth].ravel(), second[:, is_smooth].ravel())


def face_normals(positions: NDArray[Any], triangles: NDArray[Any]) -> NDArray[np.float64]:
    a, b, c = positions[triangles.T]
    return unit_or_zero(np.cross(b - a, c - a))


def sorted_edges(places: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The (2, 3n) corners at the ends of all faces' edges, and which repeat the edge before."""
    flat = places.ravel().astype(np.int64)
    corners = np.arange(len(flat))
    following = corners + np.tile([1, 1, -2], len(places))
    # Each edge runs from its lower place to its higher one, so that neighbours sort together.
    ends = np.where(flat < flat[following], [corners, following], [following, corners])
    keys = flat[ends[1]] * (flat.max(initial=0) + 1) + flat[ends[0]]
    order = np.argsort(keys, kind="stable")
    return ends[:, order], np.diff(keys[order], prepend=-1) == 0


def shared_edges(places: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The (2, n) corners at the ends of each edge that two faces share, in one and in the other."""
    ends, is_repeat = sorted_edges(places)
    repeats = np.flatnonzero(is_repeat)
    return ends[:, repeats - 1], ends[:, repeats]
