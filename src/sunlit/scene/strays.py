"""Finding the stray points and specks that scanning leaves far from a model.

The body is the box that holds nearly all of the surface. What lies outside it falls into clusters,
which wide gaps part from it and from one another. A cluster is stray if it is only a few points,
or if a picture that also shows the body would have hardly a pixel for it.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.faces import Points
from sunlit.scene.groups import connected, distinct_rows

# A cluster's size over its distance, below which it is not seen. In a picture of the default size:
_SPECK = 1 / 250  # Three pixels.
_NOTHING = 1 / 2000  # A third of a pixel.

_TAIL = 0.03  # The share of the surface that may lie beyond each side of the body.
_MINOR = 0.01  # A cluster with more of the surface than this is a part, however far.
_SAMPLES = 4096
_GAP = 0.25  # Of the body's longest side. Gaps of twice this always part clusters.
_FEW_POINTS = 8
_NEIGHBOURS = np.array(
    [each for each in itertools.product((-1, 0, 1), repeat=3) if each > (0,) * 3]
)


def may_have_strays(sizes: Any, spreads: Any) -> Any:
    """A quick test: evenly filled shapes, even rods, are less than four of their spreads long."""
    return sizes > 4 * spreads


def stray_points(positions: Points, radius: float) -> NDArray[np.bool_]:
    corners = positions[:, None]
    return _strays(corners, np.ones(len(positions)), _SPECK, margin=radius, few=_FEW_POINTS)


def stray_faces(corners: Points, areas: NDArray[np.float64]) -> NDArray[np.bool_]:
    return _strays(corners, areas, _SPECK)


def stray_objects(boxes: Points) -> NDArray[np.bool_]:
    """From (n, 2, 3) bounds. An object was put there by someone, so any trace of it counts."""
    return _strays(boxes, np.square(boxes[:, 1] - boxes[:, 0]).sum(axis=1), _NOTHING)


def _strays(
    corners: Points, weights: NDArray[np.float64], unseen: float, margin: float = 0, few: int = 0
) -> NDArray[np.bool_]:
    """Which of the items, each with a row of `corners` that `margin` surrounds, are stray."""
    is_stray = np.zeros(len(corners), bool)
    lower, upper = _body(corners, weights)
    size = float((upper - lower).max()) + 2 * margin
    if size == 0:
        return is_stray
    gap = _GAP * size
    beyond = (corners < lower - gap) | (corners > upper + gap)
    outer = np.flatnonzero(beyond.any(axis=(1, 2)))
    if not len(outer):
        return is_stray
    corners = corners[outer] - (lower + upper) / 2
    clusters = _clusters(np.floor(corners / gap))
    count = clusters.max() + 1
    low = np.full((count, 3), np.inf)
    high = np.full((count, 3), -np.inf)
    np.minimum.at(low, clusters, corners.min(axis=1))
    np.maximum.at(high, clusters, corners.max(axis=1))
    offsets = np.maximum(0, np.maximum(low, -high))
    is_apart = (offsets > (upper - lower) / 2 + 2 * gap).any(axis=1)
    sizes = np.linalg.norm(high - low, axis=1) + 2 * margin
    is_unseen = sizes < unseen * np.linalg.norm(offsets, axis=1)
    is_minor = np.bincount(clusters, weights[outer]) < _MINOR * weights.sum()
    is_slight = (is_unseen & is_minor) | (np.bincount(clusters) <= few)
    is_stray[outer] = (is_apart & is_slight)[clusters]
    # So many are the subject itself, as in a plot of scattered points.
    return is_stray if weights[is_stray].sum() <= 2 * _TAIL * weights.sum() else is_stray & False


def _body(corners: Points, weights: NDArray[np.float64]) -> tuple[Points, Points]:
    totals = np.cumsum(weights)
    sample = corners[np.searchsorted(totals, totals[-1] * (np.arange(_SAMPLES) + 0.5) / _SAMPLES)]
    lower = np.quantile(sample.min(axis=1), _TAIL, axis=0, method="higher")
    upper = np.quantile(sample.max(axis=1), 1 - _TAIL, axis=0, method="lower")
    return lower, upper


def _clusters(cells: Points) -> NDArray[np.intp]:
    """A number for each row of cells in a grid, the same for rows that touch."""
    occupied, numbers = distinct_rows(cells.reshape(-1, 3))
    numbers = numbers.reshape(cells.shape[:2])
    firsts = [np.repeat(numbers[:, 0], cells.shape[1])]
    seconds = [numbers.ravel()]
    for step in _NEIGHBOURS:
        _, merged = distinct_rows(np.concatenate([occupied, occupied + step]))
        cell_at = np.full(len(merged), -1)
        cell_at[merged[: len(occupied)]] = np.arange(len(occupied))
        neighbours = cell_at[merged[len(occupied) :]]
        firsts.append(np.flatnonzero(neighbours >= 0))
        seconds.append(neighbours[neighbours >= 0])
    roots = connected(len(occupied), np.concatenate(firsts), np.concatenate(seconds))
    return np.unique(roots[numbers[:, 0]], return_inverse=True)[1]
