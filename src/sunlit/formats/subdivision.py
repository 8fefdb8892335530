"""Subdivision surfaces: Catmull and Clark's (1978) and Loop's (1987), with creases.

Sharpness falls by one at each level, and what is left of it blends two rules (DeRose et al. 1998).
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.groups import connected
from sunlit.scene.vectors import unit_or_zero

Rows: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]


class Scheme(NamedTuple):
    """With `ring_weight`, it is for triangles: that is a neighbour's weight, by the valence."""

    ring_weight: Callable[[Indices], Numbers] | None = None
    crease_limit: float = 1 / 6  # A neighbour's weight in the limit of a vertex on a crease.
    is_linear: bool = False


def _loops_weight(valence: Indices) -> Numbers:
    return np.asarray((5 / 8 - (3 / 8 + np.cos(2 * np.pi / valence) / 4) ** 2) / valence)


CATMULL_CLARK = Scheme()
LOOP = Scheme(_loops_weight)


class Edges(NamedTuple):
    """A side runs from a corner to the next of its face. `of_side` numbers its edge.

    An edge is on the boundary unless just two faces share it.
    """

    ends: Indices
    is_boundary: NDArray[np.bool_]
    of_side: Indices


def edge_keys(starts: Indices, stops: Indices, vertex_count: int) -> NDArray[np.int64]:
    """The same number for both directions."""
    return np.asarray(
        np.minimum(starts, stops).astype(np.int64) * vertex_count + np.maximum(starts, stops)
    )


def next_corners(sizes: Indices) -> Indices:
    """For each corner, the one after it in its face."""
    ends = np.cumsum(sizes)
    following = np.arange(1, sizes.sum() + 1)
    following[ends - 1] = ends - sizes
    return following


class Cage:
    """One level's faces. It holds no values, so it serves for any that its vertices carry.

    Face i has `sizes[i]` of the `corners`. `creases` is the sharpness of each corner's side, and
    `spikes` that of each vertex. A boundary is a crease that never softens.
    """

    def __init__(
        self, scheme: Scheme, sizes: Indices, corners: Indices, creases: Numbers, spikes: Numbers
    ) -> None:
        self.scheme = scheme
        self.sizes = sizes
        self.corners = corners
        self.face_of = np.repeat(np.arange(len(sizes)), sizes)
        self.following = next_corners(sizes)
        keys = edge_keys(corners, corners[self.following], len(spikes))
        unique, of_side, uses = np.unique(keys, return_inverse=True, return_counts=True)
        self.edges = Edges(np.array(np.divmod(unique, len(spikes))), uses != 2, of_side)
        self._given = np.zeros(len(unique)), spikes
        self._given[0][of_side] = creases
        self.sharpness = np.where(self.edges.is_boundary, np.inf, self._given[0])
        rims = np.bincount(self.edges.ends[:, uses != 2].ravel(), minlength=len(spikes))
        self.spikes = np.where(rims == 1, np.inf, spikes)  # Where an edge of three faces ends.

    def finer(self) -> "Cage":
        """The next level. Its vertices come from the vertices, the edges, and then any faces."""
        middles = len(self.spikes) + self.edges.of_side
        creases, spikes = map(_softened, self._given)
        creases = creases[self.edges.of_side]
        count = len(self.spikes) + len(self.sharpness)
        if self.scheme.ring_weight:
            a, b, c = self.corners.reshape(-1, 3).T
            ab, bc, ca = middles.reshape(-1, 3).T
            corners = [a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca]
            ab, bc, ca = creases.reshape(-1, 3).T
            new = np.zeros_like(ab)
            sides = [ab, new, ca, ab, bc, new, new, bc, ca, new, new, new]
            sizes = np.full(4 * len(self.sizes), 3, np.int32)
        else:
            before = self._preceding()
            corners = [self.corners, middles, count + self.face_of, middles[before]]
            new = np.zeros_like(creases)
            sides = [creases, new, new, creases[before]]
            sizes = np.full(len(self.corners), 4, np.int32)
            count += len(self.sizes)
        spikes = np.pad(spikes, (0, count - len(spikes)))
        joined = np.stack(corners, axis=1, dtype=np.int32).ravel()
        return Cage(self.scheme, sizes, joined, np.stack(sides, axis=1).ravel(), spikes)

    def parents(self) -> Indices:
        """For each face of the next level, the face that it is a part of."""
        return np.arange(len(self.sizes)).repeat(4) if self.scheme.ring_weight else self.face_of

    def refine(self, values: Rows) -> Rows:
        """The rows of the next level's vertices."""
        centres = self._centres(values)
        ends = values[self.edges.ends].sum(axis=0)
        if self.scheme.is_linear:
            return np.concatenate([values, ends / 2, centres])
        if self.scheme.ring_weight:
            opposite = values[self.corners[self._preceding()]]
            smooth = 3 / 8 * ends + sums(self.edges.of_side, opposite, len(ends)) / 8
        else:
            smooth = (ends + sums(self.edges.of_side, centres[self.face_of], len(ends))) / 4
        share = np.minimum(self.sharpness, 1)[:, None]
        middles = np.where(share == 1, ends / 2, smooth + share * (ends / 2 - smooth))
        return np.concatenate([self._moved(values, centres, is_limit=False), middles, centres])

    def limit(self, values: Rows) -> Rows:
        """Where endless subdivision would take the vertices."""
        if self.scheme.is_linear:
            return values
        return self._moved(values, self._centres(values), is_limit=True)

    def smooth_fans(self) -> Indices:
        """For each corner, a number that it shares with those that no crease parts it from."""
        is_sharp = self.sharpness >= 1
        if not (is_sharp & ~self.edges.is_boundary).any():
            return self.corners
        sides = np.flatnonzero(~is_sharp[self.edges.of_side])
        twins = np.bincount(self.edges.of_side[sides], sides)[self.edges.of_side[sides]] - sides
        across = self.following[twins.astype(np.intp)]
        is_joined = self.corners[across] == self.corners[sides]
        fans = connected(len(self.corners), sides[is_joined], across[is_joined])
        return np.unique(fans, return_inverse=True)[1]

    def normals(self, positions: Rows, fans: Indices) -> Rows:
        """One for each of the `fans`, with the weights of Max (1999)."""
        ahead = positions[self.corners[self.following]] - positions[self.corners]
        ahead /= np.maximum(np.einsum("ij,ij->i", ahead, ahead), 1e-100)[:, None]
        return unit_or_zero(sums(fans, np.cross(ahead[self._preceding()], ahead), 0))

    def _preceding(self) -> Indices:
        before = np.empty_like(self.following)
        before[self.following] = np.arange(len(before))
        return before

    def _centres(self, values: Rows) -> Rows:
        if self.scheme.ring_weight:
            return values[:0]
        return np.asarray(sums(self.face_of, values[self.corners], 0) / self.sizes[:, None])

    def _moved(self, values: Rows, centres: Rows, *, is_limit: bool) -> Rows:
        """A vertex is smooth, lies on a crease or stays, by how many sharp edges meet there."""
        inner = self._smoothing(values, centres, is_limit=is_limit)
        along = self.scheme.crease_limit if is_limit else 1 / 8
        lasting = self._share_of_sharp_rule()
        rules = [(lasting, self.sharpness, self.spikes)]
        if (lasting < 1).any():
            rules.append((1 - lasting, _softened(self.sharpness), _softened(self.spikes)))
        moved = values
        for share, sharpness, spikes in rules:
            outer, count = _pull(values, self.edges.ends[:, sharpness > 0])
            free = share * (spikes == 0)
            moved = moved + inner * (free * (count < 2))[:, None]
            moved += outer * (along * free * (count == 2))[:, None]
        return moved

    def _smoothing(self, values: Rows, centres: Rows, *, is_limit: bool) -> Rows:
        """How far each vertex would move if nothing were sharp."""
        ring, valence = _pull(values, self.edges.ends)
        valence = np.maximum(valence, 1)[:, None]
        if self.scheme.ring_weight:
            weight = self.scheme.ring_weight(valence)
            return np.asarray(ring * (1 / (valence + 3 / (8 * weight)) if is_limit else weight))
        faces = sums(self.corners, centres[self.face_of] - values[self.corners], len(values))
        if is_limit:
            return np.asarray((2 * ring + 4 * faces) / (valence * (valence + 5)))
        return np.asarray((ring + faces) / valence**2)

    def _share_of_sharp_rule(self) -> Numbers:
        """For each vertex, the mean of the sharpnesses there that run out at this level, or 1."""
        owners = np.concatenate([*self.edges.ends, np.arange(len(self.spikes))])
        sharpness = np.concatenate([self.sharpness, self.sharpness, self.spikes])
        runs_out = (sharpness > 0) & (sharpness <= 1)
        counts = np.bincount(owners[runs_out], minlength=len(self.spikes))
        totals = np.bincount(owners[runs_out], sharpness[runs_out], len(self.spikes))
        return np.where(counts > 0, totals / np.maximum(counts, 1), 1)


class Subdivided:
    """A cage and so many levels below it."""

    def __init__(self, cage: Cage, levels: int) -> None:
        self._coarser: list[Cage] = []
        self.origins = np.arange(len(cage.sizes))  # Of each of the finest faces, in the cage.
        for _ in range(levels):
            self._coarser.append(cage)
            self.origins = self.origins[cage.parents()]
            cage = cage.finer()
        self.finest = cage

    def limit(self, values: Rows) -> Rows:
        """From a row for each vertex of the cage, those of the finest level, on the surface."""
        for cage in self._coarser:
            values = cage.refine(values)
        return self.finest.limit(values)


def sums(groups: Indices, rows: Rows, count: int) -> Rows:
    """Of the rows in each of at least `count` groups."""
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T]).astype(float)


def _pull(values: Rows, ends: Indices) -> tuple[Rows, Indices]:
    """For each vertex, the sum of these edges as they lead away from it, and their number."""
    counts = np.bincount(ends.ravel(), minlength=len(values))
    neighbours = sums(ends.ravel(), values[ends[::-1].ravel()], len(values))
    return neighbours - counts[:, None] * values, counts


def _softened(sharpness: Numbers) -> Numbers:
    return np.asarray(np.maximum(sharpness - 1, 0))
