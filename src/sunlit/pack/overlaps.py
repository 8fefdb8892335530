"""Which boxes overlap, in time that stays near linear however they lie."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.bounds import Boxes

_BLOCK = 1 << 12
_PAIRS = 1 << 22  # Shared among the queries, so that few of them get exact answers.
_LEAST_PAIRS = 32  # For each query.


class Overlaps(NamedTuple):
    """Pairs of a query and a box. A crowded query is near too many to list, and has no pairs."""

    queries: NDArray[np.intp]
    boxes: NDArray[np.intp]
    is_crowded: NDArray[np.bool_]


def find_overlaps(queries: Boxes, boxes: Boxes) -> Overlaps:
    """Boxes that only touch overlap too. All queries go down a tree together, level by level."""
    is_crowded = np.zeros(len(queries), bool)
    pairs = [np.zeros((2, 0), np.intp)]
    if len(boxes) and len(queries):
        order, levels = _tree(boxes)
        # With these signs, a pair overlaps if no number of the node is above the query's.
        limits = np.concatenate([queries[:, 1], -queries[:, 0]], axis=1)
        most = max(_LEAST_PAIRS, _PAIRS // len(queries))
        for start in range(0, len(queries), _BLOCK):
            block = slice(start, start + _BLOCK)
            rows, leaves, is_crowded[block] = _descend(levels, limits[block], most)
            pairs.append(np.stack([start + rows, order[leaves]]))
    first, second = np.concatenate(pairs, axis=1)
    return Overlaps(first, second, is_crowded)


def balls_cross(balls: Boxes, boxes: Boxes) -> bool:
    """Whether a sphere's surface passes through a box, unlike that of a dome around it."""
    first, second, is_crowded = find_overlaps(balls, boxes)
    centres = balls[first].mean(axis=1)
    radii = (balls[first, 1, 0] - balls[first, 0, 0]) / 2
    lower, upper = boxes[second].swapaxes(0, 1) - centres
    nearest = np.linalg.norm(np.clip(0, lower, upper), axis=1)
    farthest = np.linalg.norm(np.maximum(-lower, upper), axis=1)
    return bool(is_crowded.any() or ((nearest <= radii) & (radii <= farthest)).any())


def _tree(boxes: Boxes) -> tuple[NDArray[np.intp], list[NDArray[np.float64]]]:
    """The box in each leaf, and each level's lower and negated upper corners, from the root.

    Nodes are halved along their widest axis. Spare leaves are NaN, and overlap nothing.
    """
    depth = (len(boxes) - 1).bit_length()
    leaves = np.full((1 << depth, 6), np.nan)
    leaves[: len(boxes)] = np.concatenate([boxes[:, 0], -boxes[:, 1]], axis=1)
    centres = np.ascontiguousarray((leaves[:, :3] - leaves[:, 3:]).T)
    order = np.arange(len(leaves))
    for level in range(depth):
        members = order.reshape(1 << level, -1)
        points = centres[:, members]
        widths = np.fmax.reduce(points, axis=2) - np.fmin.reduce(points, axis=2)
        keys = points[widths.argmax(axis=0), np.arange(len(members))]
        halves = np.argpartition(keys, members.shape[1] // 2, axis=1)
        order = np.take_along_axis(members, halves, axis=1).ravel()
    levels = [leaves[order]]
    for _ in range(depth):
        levels.append(np.fmin(levels[-1][::2], levels[-1][1::2]))
    return order, levels[::-1]


def _descend(levels: list[NDArray[np.float64]], limits: NDArray[np.float64], most: int) -> Overlaps:
    is_crowded = np.zeros(len(limits), bool)
    rows = np.arange(len(limits))
    nodes: NDArray[Any] = np.zeros(len(limits), np.intp)
    for depth, level in enumerate(levels):
        if depth:
            rows = np.repeat(rows, 2)
            nodes = (2 * nodes[:, None] + [0, 1]).ravel()
        is_kept = (level.take(nodes, axis=0) <= limits.take(rows, axis=0)).all(axis=1)
        is_crowded |= np.bincount(rows[is_kept], minlength=len(limits)) > most
        is_kept &= ~is_crowded[rows]
        rows = rows[is_kept]
        nodes = nodes[is_kept]
    return Overlaps(rows, nodes, is_crowded)
