"""Loop's subdivision (1987), with pbrt's weights, pushed to its limit surface."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.geometry import Faces, Needs, Tessellation, Triangles, kept
from sunlit.formats.subdivision import Cage, Edges, Scheme, Subdivided, sums

MAX_SUBDIVIDED = 20_000_000

Points = NDArray[np.float64]
Indices = NDArray[Any]

_LOOP = Scheme(lambda valence: np.where(valence == 3, 3 / 16, 3 / (8 * valence)), 1 / 5)


@dataclass(frozen=True, eq=False, slots=True)
class Subdivision:
    cage: Faces
    levels: int

    def triangle_count(self) -> int:
        return len(self.cage.indices) << 2 * self.levels

    def tessellate(self, needs: Needs) -> Tessellation:
        corners = self.cage.indices.ravel()
        sizes = np.full(len(self.cage.indices), 3)
        spikes = np.zeros(len(self.cage.positions))
        surface = Subdivided(Cage(_LOOP, sizes, corners, 0.0 * corners, spikes), self.levels)
        positions = surface.limit(self.cage.positions)
        triangles = surface.finest.corners.reshape(-1, 3)
        edges = surface.finest.edges
        normals = _limit_normals(positions, triangles, edges)
        faces = Faces(kept(positions, np.float64), triangles, kept(normals, np.float32))
        return Triangles(faces).tessellate(needs)


def _limit_normals(positions: Points, triangles: Indices, edges: Edges) -> Points:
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
        return np.array([sums(centres, each[:, None] * spokes, count) for each in weights])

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


def _ring_places(triangles: Indices, edges: Edges, count: int) -> tuple[Indices, Any]:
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
