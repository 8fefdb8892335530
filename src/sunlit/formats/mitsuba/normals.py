"""The normals that Mitsuba works out for a mesh."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.tangents import edges
from sunlit.scene import groups
from sunlit.scene.shapes import Mesh, unwelded
from sunlit.scene.vectors import unit_or_zero

_BLOCK = 1 << 14  # Triangles, whose arrays then fit the processor's cache.


def smooth_normals(
    positions: NDArray[Any], triangles: NDArray[Any], owners: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Faces vote by their angle at a vertex (Thürmer and Wüthrich 1998).

    Vertices with the same number in `owners` share their normal.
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
        angles /= np.where(sizes > 0, sizes, 1)
        voters = (corners if owners is None else owners[corners]).ravel()
        for total, area in zip(sums, areas, strict=True):
            np.add.at(total, voters, (angles * area).ravel())
    return unit_or_zero(sums.T if owners is None else sums.T[owners])


def equal_vertices(mesh: Mesh) -> NDArray[np.intp]:
    """A number for each vertex, which is shared where positions and UVs are the same."""
    uvs = [] if mesh.uvs is None else [mesh.uvs]
    return groups.distinct_rows(np.hstack([mesh.positions, *uvs]))[1]


def creased(mesh: Mesh, degrees: float) -> Mesh:
    """With normals that are smooth across the edges that bend by less than this."""
    places = groups.distinct_rows(mesh.positions)[1][mesh.triangles].ravel()
    corners = np.arange(len(places))
    following = corners + np.tile([1, 1, -2], len(mesh.triangles))
    # Each edge runs from its lower place to its higher one, so that neighbours sort together.
    is_rising = places < places[following]
    low = np.where(is_rising, corners, following)
    high = np.where(is_rising, following, corners)
    order = np.lexsort((places[low], places[high]))
    first, second = order[:-1], order[1:]
    faces = unit_or_zero(np.cross(*edges(mesh.positions, mesh.triangles)))
    is_smooth = np.vecdot(faces[first // 3], faces[second // 3]) > math.cos(math.radians(degrees))
    for end in low, high:
        is_smooth &= places[end[first]] == places[end[second]]
    linked = (np.append(low[each[is_smooth]], high[each[is_smooth]]) for each in (first, second))
    apart = unwelded(mesh)
    owners = groups.connected(len(places), *linked)
    return replace(apart, normals=smooth_normals(apart.positions, apart.triangles, owners))
