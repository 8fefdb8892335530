"""The normals and tangents that Mitsuba works out for a mesh."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import groups
from sunlit.scene.shapes import Mesh, unwelded

_BLOCK = 1 << 14  # Triangles, whose arrays then fit the processor's cache.


def smooth_normals(
    positions: NDArray[Any], triangles: NDArray[Any], owners: NDArray[Any] | None = None
) -> NDArray[np.float32]:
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
    return unit(sums.T if owners is None else sums.T[owners])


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
    faces = unit(np.cross(*_edges(mesh.positions, mesh.triangles)))
    is_smooth = np.vecdot(faces[first // 3], faces[second // 3]) > math.cos(math.radians(degrees))
    for end in low, high:
        is_smooth &= places[end[first]] == places[end[second]]
    linked = (np.append(low[each[is_smooth]], high[each[is_smooth]]) for each in (first, second))
    apart = unwelded(mesh)
    owners = groups.connected(len(places), *linked)
    return replace(apart, normals=smooth_normals(apart.positions, apart.triangles, owners))


def with_tangents(mesh: Mesh, *, is_curved: bool) -> Mesh:
    """Along increasing u, with a bitangent that is always the normal's cross product with that.

    Each face has its own, unless the mesh stands for a shape that `is_curved`.
    """
    mesh = mesh if is_curved else unwelded(mesh)
    assert mesh.uvs is not None
    first, second = _edges(mesh.positions, mesh.triangles)
    (u1, v1), (u2, v2) = (each.T[..., None] for each in _edges(mesh.uvs, mesh.triangles))
    along_u = unit((first * v2 - second * v1) * np.sign(u1 * v2 - u2 * v1))
    sums = np.zeros((len(mesh.positions), 3), np.float32)
    np.add.at(sums, mesh.triangles, along_u[:, None])
    return replace(mesh, tangents=np.column_stack([unit(sums), np.ones(len(sums), np.float32)]))


def _edges(rows: NDArray[Any], triangles: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    a, b, c = rows[triangles.T].astype(np.float64)
    return b - a, c - a


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)
