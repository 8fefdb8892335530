"""Cutting a mesh's triangles until their edges are short."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.scene.colormaps import from_places, with_places
from sunlit.scene.shapes import VERTEX_FIELDS, Mesh
from sunlit.scene.vectors import unit_or_zero

MAX_REFINED = 50_000_000

_TURNS = np.array([(0, 1, 2), (1, 2, 0), (2, 0, 1)])


def refined(mesh: Mesh, edge_length: float, limit: int = MAX_REFINED) -> Mesh:
    """With each edge shorter than this in the world, by halving the longest (Rivara 1984).

    An edge is only ever cut in its middle, so the faces on its two sides stay joined.
    """
    return refined_with(mesh, np.zeros((len(mesh.positions), 0)), edge_length, limit)[0]


def refined_with(
    mesh: Mesh, extras: NDArray[Any], edge_length: float, limit: int = MAX_REFINED
) -> tuple[Mesh, NDArray[Any]]:
    """The same, and some `extras` with a row for each vertex, which are interpolated too."""
    linear = mesh.to_world[:3, :3] / edge_length
    _check_count(_pieces_needed(mesh.positions @ linear.T, mesh.triangles), limit)
    vertices = _Vertices(mesh, extras)
    waiting = mesh.triangles
    done = [waiting[:0]]
    while len(waiting):
        lengths = _squared_edges(vertices.rows["positions"][waiting], linear)
        is_long = lengths.max(axis=1) >= 1
        done.append(waiting[~is_long])
        _check_count(sum(map(len, done)) + 2 * int(is_long.sum()), limit)
        turns = _TURNS[lengths[is_long].argmax(axis=1)]
        a, b, c = np.take_along_axis(waiting[is_long], turns, axis=1).T
        middles = vertices.between(a, b)
        waiting = np.column_stack([a, middles, c, middles, b, c]).reshape(-1, 3)
    extras = vertices.rows.pop("extras")
    if mesh.colors is not None:
        vertices.rows["colors"] = from_places(vertices.rows["colors"], mesh.colors)
    return replace(mesh, triangles=np.concatenate(done), **vertices.rows), extras


def longest_edges(mesh: Mesh) -> NDArray[np.float64]:
    """The length of each triangle's, in the world."""
    squares = _squared_edges(mesh.positions[mesh.triangles], mesh.to_world[:3, :3])
    return np.asarray(np.sqrt(squares.max(axis=1)))


def _squared_edges(corners: NDArray[np.float64], linear: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.square((np.roll(corners, -1, axis=1) - corners) @ linear.T).sum(axis=2))


class _Vertices:
    """A mesh's own, and then one for each edge that has been cut."""

    def __init__(self, mesh: Mesh, extras: NDArray[Any]) -> None:
        fields = {name: getattr(mesh, name) for name in VERTEX_FIELDS} | {"extras": extras}
        if mesh.colors is not None:
            fields["colors"] = with_places(mesh.colors)
        self.rows: dict[str, Any] = {
            name: each for name, each in fields.items() if each is not None
        }
        self._edges = np.array([np.iinfo(np.int64).max])  # Sorted. No search runs off its end.
        self._middles = np.zeros(1, np.int32)

    def between(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.int32]:
        keys = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
        edges, edge_of_pair = np.unique(keys, return_inverse=True)
        places = np.searchsorted(self._edges, edges)
        is_new = self._edges[places] != edges
        middles = self._middles[places]
        middles[is_new] = len(self.rows["positions"]) + np.arange(np.count_nonzero(is_new))
        self._edges = np.insert(self._edges, places[is_new], edges[is_new])
        self._middles = np.insert(self._middles, places[is_new], middles[is_new])
        first, second = np.divmod(edges[is_new], 1 << 32)
        for name, rows in self.rows.items():
            means = (rows[first] + rows[second]) / 2
            self.rows[name] = np.concatenate(
                [rows, unit_or_zero(means) if name == "normals" else means]
            )
        return middles[edge_of_pair]


def _pieces_needed(positions: NDArray[np.float64], triangles: NDArray[np.int32]) -> float:
    """About how many it takes, at the least, until no edge reaches a length of 1.

    A piece then has an area of about 1/4 or less, and each halving of a sliver triples its pieces.
    """
    a, b, c = positions[triangles.T]
    by_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) * 2
    longest = np.linalg.norm([b - a, c - b, a - c], axis=2).max(axis=0, initial=1)
    by_length = 2 * 3 ** np.floor(np.log2(longest)) * (longest > 1)
    return float(np.maximum(by_area, by_length).sum())


def _check_count(count: float, limit: int) -> None:
    if not count <= limit:
        raise SceneError(
            f"edges this short pass the limit of {MAX_REFINED:,} triangles; give a greater length"
        )
