"""Loop's subdivision (1987), with pbrt's weights, pushed to its limit surface."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.geometry import Faces, Needs, Tessellation, Triangles, kept

MAX_SUBDIVIDED = 20_000_000

Points = NDArray[np.float64]
Indices = NDArray[Any]


@dataclass(frozen=True, eq=False, slots=True)
class Subdivision:
    cage: Faces
    levels: int

    def triangle_count(self) -> int:
        return len(self.cage.indices) << 2 * self.levels

    def tessellate(self, needs: Needs) -> Tessellation:
        positions = self.cage.positions
        triangles = self.cage.indices
        for _ in range(self.levels):
            positions, triangles = _refined(positions, triangles)
        edges = _Edges.of(triangles, len(positions))
        positions = _smoothed(positions, edges, is_limit=True)
        normals = _limit_normals(positions, triangles, edges)
        faces = Faces(kept(positions, np.float64), triangles, kept(normals, np.float32))
        return Triangles(faces).tessellate(needs)


class _Edges(NamedTuple):
    """Side 3f + i runs from corner i of triangle f to the next. `of_side` numbers its edge.

    An edge is on the boundary unless just two triangles share it.
    """

    ends: Indices
    is_boundary: NDArray[np.bool_]
    of_side: Indices

    @classmethod
    def of(cls, triangles: Indices, vertex_count: int) -> "_Edges":
        starts = triangles.ravel().astype(np.int64)
        stops = np.roll(triangles, -1, axis=1).ravel()
        keys = np.minimum(starts, stops) * vertex_count + np.maximum(starts, stops)
        unique, of_side, uses = np.unique(keys, return_inverse=True, return_counts=True)
        return cls(np.array(np.divmod(unique, vertex_count)), uses != 2, of_side)


def _refined(positions: Points, triangles: Indices) -> tuple[Points, Indices]:
    edges = _Edges.of(triangles, len(positions))
    ends = positions[edges.ends].sum(axis=0)
    across = _sums(edges.of_side, positions[np.roll(triangles, 1, axis=1).ravel()], len(ends))
    added = np.where(edges.is_boundary[:, None], ends / 2, 3 / 8 * ends + across / 8)
    a, b, c = triangles.T
    ab, bc, ca = len(positions) + edges.of_side.reshape(-1, 3).T
    children = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1, dtype=np.int32)
    moved = _smoothed(positions, edges, is_limit=False)
    return np.concatenate([moved, added]), children.reshape(-1, 3)


def _smoothed(positions: Points, edges: _Edges, *, is_limit: bool) -> Points:
    """A vertex where more than two boundary edges meet stays where it is."""

    def pull(ends: Indices) -> tuple[Points, Indices]:
        counts = np.bincount(ends.ravel(), minlength=len(positions))
        neighbours = _sums(ends.ravel(), positions[ends[::-1].ravel()], len(positions))
        return neighbours - counts[:, None] * positions, counts

    inner, valence = pull(edges.ends)
    outer, boundary_edges = pull(edges.ends[:, edges.is_boundary])
    weight = np.where(valence == 3, 3 / 16, 3 / (8 * np.maximum(valence, 1)))
    if is_limit:
        weight = 1 / (valence + 3 / (8 * weight))
    inner *= (weight * (boundary_edges == 0))[:, None]
    outer *= ((1 / 5 if is_limit else 1 / 8) * (boundary_edges == 2))[:, None]
    return positions + inner + outer


def _limit_normals(positions: Points, triangles: Indices, edges: _Edges) -> Points:
    """From the two tangents of each vertex's ring. As in pbrt, they are on the clockwise side."""
    count = len(positions)
    centres = triangles.ravel()
    places, is_first = _ring_places(triangles, edges, count)
    fans = np.bincount(centres, minlength=count)[centres]
    is_open = (np.bincount(centres, is_first, count) > 0)[centres]
    angles = 2 * np.pi * places / fans
    closed = np.array([np.cos(angles), -np.sin(angles)])

    def tangents(weights: NDArray[Any], turn: int) -> Points:
        spokes = positions[np.roll(triangles, turn, axis=1).ravel()] - positions[centres]
        return np.array([_sums(centres, each[:, None] * spokes, count) for each in weights])

    closed[:, is_open] = _open_weights(places[is_open], fans[is_open])
    last = np.zeros_like(closed)  # An open ring has one spoke more than it has triangles.
    is_last = is_open & (places == fans - 1)
    last[:, is_last] = _open_weights(fans[is_last], fans[is_last])
    normals = np.cross(*(tangents(closed, -1) + tangents(last, 1)))
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300))


def _open_weights(places: Indices, fans: Indices) -> NDArray[Any]:
    """Of each spoke, in the tangents along the boundary and away from it (Hoppe et al. 1994)."""
    is_end = (places == 0) | (places == fans)
    step = np.pi / fans
    general = np.where(is_end, -np.sin(step), (2 - 2 * np.cos(step)) * np.sin(places * step))
    inward = np.select([fans == 1, fans == 2, fans == 3], [1, ~is_end, 2 - 3 * is_end], general)
    return np.array([1.0 * (places == fans) - (places == 0), inward])


def _ring_places(triangles: Indices, edges: _Edges, count: int) -> tuple[Indices, Any]:
    """Each side's place counter-clockwise about its start, and which sides begin an open ring."""
    sides = np.arange(triangles.size)
    centres = triangles.ravel()
    twins = np.bincount(edges.of_side, sides).astype(np.intp)[edges.of_side] - sides
    twins = np.where(edges.is_boundary[edges.of_side], sides, twins)
    is_first = centres[twins] == centres
    before = np.where(is_first, sides, twins - twins % 3 + (twins + 1) % 3)
    cuts = np.full(count, -1)
    cuts[centres] = sides
    cuts[centres[is_first]] = -1
    before[cuts[cuts >= 0]] = cuts[cuts >= 0]
    places = (before != sides).astype(np.intp)
    for _ in range(int(np.bincount(centres).max()).bit_length()):  # Wyllie's list ranking.
        places += places[before]
        before = before[before]
    return places, is_first


def _sums(groups: Indices, rows: Points, count: int) -> Points:
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T]).astype(float)
