"""Stored triangles as connected pieces, welded by position since exporters split vertices."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.bounds import Boxes, boxes_around, joined_boxes
from sunlit.pack.meshes import area_normals, row_hashes
from sunlit.pack.threads import in_blocks
from sunlit.scene.groups import connected, connected_vertices, sort_in_place

_WELD_BITS = 22  # Vertices are rounded to this many bits of their body's size.


@dataclass(frozen=True)
class Surface:
    """Faces, a row for each. Only those of one body are welded, and pieces count from 0."""

    primitives: NDArray[np.intp]
    bodies: NDArray[np.intp]
    pieces: NDArray[np.intp]
    corners: NDArray[np.float32]
    boxes: Boxes
    vectors: NDArray[np.float64]  # Normals that are as long as the areas.
    areas: NDArray[np.float64]
    signs: NDArray[np.int8]  # -1 for a face that is wound against most of those around it.
    is_miswound: NDArray[np.bool_]  # It is wound against a neighbour.
    is_pinched: NDArray[np.bool_]  # It has an edge where more than two faces meet.
    is_border: NDArray[np.bool_]  # For each corner: no other face has the edge to the next.

    @functools.cached_property
    def centres(self) -> NDArray[np.float64]:
        a, b, c = self.corners.swapaxes(0, 1)
        return np.asarray((a.astype(np.float64) + b + c) / 3)


class _Edges(NamedTuple):
    """Edge 3f + c goes from corner c of face f to the next."""

    lone: NDArray[np.intp]
    crowded: NDArray[np.intp]
    pairs: NDArray[np.intp]  # (2, n)
    clashes: NDArray[np.bool_]  # For each pair: both run the same way.


def weld(primitives: NDArray[Any], corners: NDArray[Any], bodies: NDArray[Any]) -> Surface:
    """`corners` is (n, 3, 3) for one or more faces, and `bodies` has a small number for each."""
    boxes = boxes_around(corners)
    nodes = _welded_vertices(corners, boxes, bodies)
    roots = connected_vertices(int(nodes.max()) + 1, nodes)
    edges = _edges(nodes)
    vectors = area_normals(corners) / 2
    areas = np.linalg.norm(vectors, axis=1)
    return Surface(
        primitives=primitives,
        bodies=bodies,
        pieces=renumbered(roots[nodes[:, 0]]),
        corners=corners,
        boxes=boxes,
        vectors=vectors,
        areas=areas,
        signs=_signs(edges, areas),
        is_miswound=marked(len(nodes), edges.pairs[:, edges.clashes] // 3),
        is_pinched=marked(len(nodes), edges.crowded // 3),
        is_border=marked(nodes.size, edges.lone).reshape(-1, 3),
    )


def marked(count: int, rows: NDArray[Any]) -> NDArray[np.bool_]:
    """A mask that is true at these rows."""
    mask = np.zeros(count, bool)
    mask[rows] = True
    return mask


def renumbered(numbers: NDArray[Any]) -> NDArray[np.intp]:
    """In the same order, but from 0 and with no gaps."""
    ranks = np.cumsum(marked(int(numbers.max()) + 1, numbers)) - 1
    return np.asarray(ranks[numbers])


def sums_by(groups: NDArray[Any], rows: NDArray[Any], count: int = 0) -> NDArray[np.float64]:
    """The sum of each group's vectors."""
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T])


def _welded_vertices(corners: NDArray[Any], boxes: Boxes, bodies: NDArray[Any]) -> NDArray[np.intp]:
    whole = joined_boxes(boxes, bodies, int(bodies.max()) + 1)
    exponents = np.frexp((whole[:, 1] - whole[:, 0]).max(axis=1))[1]
    shifts = _WELD_BITS - exponents
    hashes = np.empty((len(corners), 3), np.uint64)

    def hash_corners(rows: slice) -> None:
        cells = np.rint(np.ldexp(corners[rows], shifts[bodies[rows], None, None])).reshape(-1, 3)
        hashes[rows] = row_hashes(np.column_stack([bodies[rows].repeat(3), cells])).reshape(-1, 3)

    in_blocks(hash_corners, len(corners))
    return _ranks(hashes.ravel()).reshape(-1, 3)


def _ranks(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The inverse that `numpy.unique` gives. Their high bits leave little for a second sort."""
    order = sort_in_place((hashes >> len(hashes).bit_length() + 1).view(np.int64))
    ordered = hashes.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        mending = np.argsort(ordered, kind="stable")
        order = order[mending]
        ordered = ordered[mending]
    ranks = np.empty(len(hashes), np.intp)
    ranks[order] = np.cumsum(np.append(False, ordered[1:] != ordered[:-1]))
    return ranks


def _edges(nodes: NDArray[np.intp]) -> _Edges:
    following = np.roll(nodes, -1, axis=1)
    is_whole = (nodes != following).all(axis=1)  # Welding can collapse a sliver.
    edges = np.flatnonzero(np.repeat(is_whole, 3))
    keys = (np.minimum(nodes, following) * nodes.size + np.maximum(nodes, following)).ravel()
    edges = edges[np.argsort(keys[edges])]
    starts = np.flatnonzero(np.diff(keys[edges], prepend=-1))
    counts = np.diff(starts, append=len(edges))
    pairs = edges[starts[counts == 2] + np.array([[0], [1]])]
    first, second = nodes.ravel()[pairs]
    return _Edges(edges[starts[counts == 1]], edges[starts[counts > 2]], pairs, first == second)


def _signs(edges: _Edges, areas: NDArray[np.float64]) -> NDArray[np.int8]:
    """Each face has a node for either side, and the sides that meet at an edge are linked."""
    if not edges.clashes.any():
        return np.ones(len(areas), np.int8)
    first, second = 2 * (edges.pairs // 3)
    second = second + edges.clashes
    roots = connected(2 * len(areas), np.r_[first, first ^ 1], np.r_[second, second ^ 1])
    front, back = roots.reshape(-1, 2).T
    signs = np.where(front <= back, 1, -1)
    patches = np.minimum(front, back)
    is_minority = np.bincount(patches, signs * areas)[patches] < 0
    return np.where(is_minority, -signs, signs).astype(np.int8)
