"""Finding the stray points and specks that scanning leaves far from a model.

The body is the box that holds most of the surface. What lies outside it falls into clusters, which
gaps part from one another. A cluster is stray if it is only a few points or one face, or if a
picture that also shows the body would have hardly a pixel for it.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.faces import Points
from sunlit.scene.groups import boxes_by_group, connected, connected_vertices, distinct_rows


class _Kind(NamedTuple):
    few: int  # A cluster of so many is no part, however near.
    speck: float  # A cluster's width over its distance, below which it is not worth showing.
    minor: float  # A cluster with a greater share of the surface is a part, however far.
    reach: float = np.inf  # In lengths of the body, for a minor streak, be it joined on or not.


_POINTS = _Kind(8, 1 / 120, 0.03, 12)  # The mixed pixels at a depth edge make long streaks.
_FACES = _Kind(1, 1 / 250, 0.01)  # Three pixels, in a picture of the default size.
_OBJECTS = _Kind(0, 1 / 3000, 0.01)  # Someone put it there, so any trace of it counts.

_TAIL = 0.08  # The share of the surface that may lie beyond each side of the body.
_FAR = 2.25  # In lengths of the body. A plot of normally scattered points ends sooner.
_SAMPLES = (np.arange(4096) + 0.5) / 4096
_GAP = 1 / 6  # Of the body's longest side. Narrower gaps part nothing, unless the body is fine:
_SPACINGS = 16  # Then the gap is this many times the distance between its points.
_STREAK_GAP = 1 / 2  # Of the body's longest side, for a streak is dotted.
_SPIKE = 8  # In lengths of the body. A vertex that is nearer is never wild.
_NEEDLE = 1 / 10  # The width of the faces at a wild vertex, over their length, is below this.
_HAIR = 1 / 1000  # Thinner than a pixel, so whoever made it, there is nothing to crop.
_SCANNED_FAN = 10  # Faces. A turned cone has more at its tip than a scan has at any vertex.
_MINOR_FAN = 1 / 10  # Of the faces of the connected piece. A cone or a flag is most of its own.
_NEIGHBOURS = np.array(
    [each for each in itertools.product((-1, 0, 1), repeat=3) if each > (0,) * 3]
)


def may_have_strays(positions: Points, size: float, spread: float, area: float) -> bool:
    """A quick test: evenly filled shapes, even rods, are less than four of their spreads long."""
    if size**2 > 8 * area:  # Much of so thin a surface may be a spike, so vertices count too.
        spread = min(spread, positions[:: 1 + len(positions) // 256].var(axis=0).sum() ** 0.5)
    return size > 4 * spread


def stray_points(positions: Points) -> NDArray[np.bool_]:
    # Scanners put all their invalid points at one place, which is not thereby the body.
    sample = distinct_rows(_sample(positions, np.arange(1, len(positions) + 1)))[0]
    return _strays(positions[:, None], np.ones(len(positions)), sample[:, None], _POINTS)


def large_balls(centres: Points, radii: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Those that are larger than most and no specks, as a sun is beside its planets."""
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    return np.asarray((radii > 2 * np.median(radii)) & (2 * radii > _POINTS.speck * distances))


def stray_faces(corners: Points, areas: NDArray[np.float64]) -> NDArray[np.bool_]:
    is_spike = _spikes(corners)
    areas = np.where(is_spike, 0, areas)
    is_stray = _strays(corners, areas, _sample(corners, areas.cumsum()), _FACES)
    return np.asarray(is_spike | is_stray)


def stray_objects(boxes: Points) -> NDArray[np.bool_]:
    """From (n, 2, 3) bounds."""
    areas = np.square(boxes[:, 1] - boxes[:, 0]).sum(axis=1)
    return _strays(boxes, areas, _sample(boxes, areas.cumsum()), _OBJECTS)


def _spikes(corners: Points) -> NDArray[np.bool_]:
    """The faces at each wild vertex: one that was thrown far out of a surface, unlike a tip."""
    # They may have most of the area, so here the body is found by the number of faces.
    lower, upper = _body(_sample(corners, np.arange(1, len(corners) + 1)).reshape(-1, 1, 3))
    limit = _SPIKE * (upper - lower).max()
    is_far = _beyond(corners, lower - limit, upper + limit)
    is_spike = np.asarray(is_far.sum(axis=1) == 1)
    if not len(faces := np.flatnonzero(is_spike)):
        return is_spike
    tips, fans = distinct_rows(corners[faces][is_far[faces]])
    low, high = boxes_by_group(corners[faces][~is_far[faces]].reshape(-1, 2, 3), fans)
    widths = (high - low).max(axis=1) / np.linalg.norm(tips - (low + high) / 2, axis=1)
    counts = np.bincount(fans)
    is_wild = (widths < _HAIR)[fans]
    is_doubtful = ~is_wild & ((widths < _NEEDLE) & (counts <= _SCANNED_FAN))[fans]
    if is_doubtful.any():  # Telling pieces apart is slow.
        is_wild |= is_doubtful & (counts[fans] < _MINOR_FAN * _piece_sizes(corners)[faces])
    is_spike[faces] = is_wild
    return is_spike


def _piece_sizes(corners: Points) -> NDArray[np.intp]:
    """For each face, the number of faces that shared corners link it to."""
    points, numbers = distinct_rows(corners.reshape(-1, 3))
    vertices = numbers.reshape(-1, 3)
    roots = connected_vertices(len(points), vertices)
    pieces = roots[vertices[:, 0]]
    return np.bincount(pieces)[pieces]


def _strays(
    corners: Points, weights: NDArray[np.float64], sample: Points, kind: _Kind
) -> NDArray[np.bool_]:
    """Which of the items, each with a row of `corners`, are stray. `sample` is a fair one."""
    is_stray = np.zeros(len(corners), bool)
    lower, upper = _body(sample)
    size = float((upper - lower).max())
    spacing = size / len(weights) ** 0.5
    margin = max(_GAP * size, 3 * spacing)  # A few points mark the body's edge only roughly.
    is_outer = _beyond(corners, lower - margin, upper + margin).any(axis=1)
    corners = corners[is_outer] - (lower + upper) / 2
    distances = np.sqrt(np.vecdot(corners, corners).max(axis=1))
    if not 0 < _FAR * size < distances.max(initial=0):
        return is_stray
    clusters = _clusters(np.floor(corners / min(_GAP * size, _SPACINGS * spacing)))
    low, high = boxes_by_group(corners, clusters)
    offsets = np.maximum(0, np.maximum(low, -high))
    is_apart = (offsets > (upper - lower) / 2 + margin).any(axis=1)
    # Points in a heap hide one another, so a cluster counts for no more than its box would.
    boxed = np.square(high - low).sum(axis=1) / size**2
    shares = np.minimum(np.bincount(clusters, weights[is_outer]) / weights.sum(), boxed)
    is_speck = size * np.sqrt(shares) < kind.speck * np.linalg.norm(offsets, axis=1)
    is_slight = (is_speck & (shares < kind.minor)) | (np.bincount(clusters) <= kind.few)
    is_stray[is_outer] = (is_apart & is_slight)[clusters]
    if (is_remote := distances > kind.reach * size).any():
        streaks = _clusters(np.floor(corners / (_STREAK_GAP * size)))
        is_minor = np.bincount(streaks, weights[is_outer]) < kind.minor * weights.sum()
        is_stray[is_outer] |= (is_minor & (np.bincount(streaks, is_remote) > 0))[streaks]
    return is_stray


def _sample(items: Points, totals: NDArray[Any]) -> Points:
    """Evenly by weight, given the running totals."""
    return np.asarray(items[np.searchsorted(totals, totals[-1] * _SAMPLES)])


def _body(sample: Points) -> tuple[Points, Points]:
    lower = np.quantile(sample.min(axis=1), _TAIL, axis=0, method="inverted_cdf")
    upper = np.quantile(sample.max(axis=1), 1 - _TAIL, axis=0, method="inverted_cdf")
    return lower, upper


def _beyond(points: Points, lower: Points, upper: Points) -> NDArray[np.bool_]:
    is_out = (points < lower) | (points > upper)
    return is_out[..., 0] | is_out[..., 1] | is_out[..., 2]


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
