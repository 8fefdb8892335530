"""Strands as polylines, from the control points of cubic splines."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError

MAX_POINTS = 100_000_000

_BLOCK = 1 << 16
_LARGEST_TURN = math.radians(10)  # From one segment of a cubic to the next.
_RADIUS_TOLERANCE = 0.02
_MOST = 32  # Segments for one span.
# In a segment of more radii than this, Embree's rounding is a thousandth of the radius.
_BALL_LENGTH = 0.02  # In radii. Embree misses a segment that has no length.
_SLENDEREST = 256
_MOST_FOR_PRECISION = 16


class Polylines(NamedTuple):
    """`balls` has a position and a radius in each row, and `counts` says how many make a strand."""

    balls: NDArray[Any]
    counts: NDArray[Any]
    colors: NDArray[Any] | None
    uvs: NDArray[Any] | None


class _Basis(NamedTuple):
    weights: NDArray[np.float64]  # Of a span's control points, by the powers of its parameter.
    stride: int  # From one span's first control point to the next one's.


_BEZIER = [[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]
_BSPLINE = [[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]
_CATMULL_ROM = [[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]

BASES = {
    "linear": _Basis(np.array([[1.0, 0.0], [-1.0, 1.0]]), 1),
    "bezier": _Basis(np.divide(_BEZIER, 1), 3),
    "bspline": _Basis(np.divide(_BSPLINE, 6), 1),
    "catmull-rom": _Basis(np.divide(_CATMULL_ROM, 2), 1),
}


def check_counts(counts: NDArray[np.int32], points: int, basis: str) -> None:
    if (total := counts.sum(dtype=np.int64)) != points:
        raise FieldError("counts", f"numbers that add up to the {points:,} points", f"{total:,}")
    least = 2 if basis in ("linear", "catmull-rom") else 4
    if (counts < least).any():
        raise FieldError("counts", f"at least {least} for each {basis} strand", counts.min())
    if basis == "bezier" and (wrong := counts % 3 != 1).any():
        raise FieldError("counts", "4, 7, 10 and so on for bezier strands", counts[wrong][0])


def polylines(strands: Polylines, basis: str, room: int = MAX_POINTS) -> Polylines:
    """From control points. The balls become 32-bit, and none is a repeat of the one before it.

    More than `room` of them are an error.
    """
    ends = np.cumsum(strands.counts)
    # Whole strands at a time, which bounds the temporary arrays.
    cuts = np.unique(np.searchsorted(ends, np.arange(0, len(strands.balls), _BLOCK), "right"))
    parts = []
    for first, stop in itertools.pairwise([*cuts, len(ends)]):
        rows = slice(ends[first] - strands.counts[first], ends[stop - 1])
        colors, uvs = (None if each is None else each[rows] for each in strands[2:])
        some = Polylines(strands.balls[rows], strands.counts[first:stop], colors, uvs)
        parts.append(_without_repeats(_subdivided(some, basis)))
        room -= len(parts[-1].balls)
        if room < 0:
            raise SceneError(f"the scene's curves pass the limit of {MAX_POINTS:,} points")
    if not parts:
        return strands._replace(balls=strands.balls.astype(np.float32))
    fields: Any = zip(*parts, strict=True)
    joined: Any = (None if each[0] is None else np.concatenate(each) for each in fields)
    return Polylines(*joined)


def places_along(lines: Polylines) -> NDArray[np.float64]:
    """The share of its strand's length that lies before each point."""
    steps = np.linalg.norm(np.diff(lines.balls[:, :3], axis=0), axis=1)
    totals = np.append(0, np.cumsum(steps, dtype=float))
    ends = np.cumsum(lines.counts)
    roots = totals[ends - lines.counts].repeat(lines.counts)
    tips = totals[ends - 1].repeat(lines.counts)
    return np.asarray((totals - roots) / np.where(tips > roots, tips - roots, 1))


def _subdivided(strands: Polylines, basis: str) -> Polylines:
    weights, stride = BASES[basis]
    order = len(weights)
    lead = int(basis == "catmull-rom")  # Its first and last points count twice.
    spans = (strands.counts + 2 * lead - order) // stride + 1
    ends = np.cumsum(strands.counts)
    roots = (ends - strands.counts).repeat(spans)[:, None]
    tips = (ends - 1).repeat(spans)[:, None]
    controls = roots + stride * _places_in_runs(spans)[:, None] + np.arange(order) - lead
    controls = controls.clip(roots, tips)
    pieces = _pieces(weights @ strands.balls[controls])
    if order == 2 and pieces.max() == 1:
        return strands
    last_spans = np.cumsum(spans) - 1
    points = pieces.copy()
    points[last_spans] += 1
    homes = np.arange(len(points)).repeat(points)
    shares = np.vander(_places_in_runs(points) / pieces[homes], order, increasing=True) @ weights

    def blended(rows: Any) -> Any:
        return None if rows is None else (shares[:, None] @ rows[controls[homes]])[:, 0]

    counts = np.diff(np.cumsum(points)[last_spans], prepend=0)
    return Polylines(blended(strands.balls), counts, blended(strands.colors), blended(strands.uvs))


def _pieces(powers: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many segments each span needs, from the coefficients of its ball's polynomial."""
    radius = np.maximum(powers[:, 0, 3], powers[:, :, 3].sum(axis=1)).clip(1e-30)
    length = np.linalg.norm(powers[:, 1:, :3].sum(axis=1), axis=1)
    wanted = np.minimum(length / (_SLENDEREST * radius), _MOST_FOR_PRECISION)
    if powers.shape[1] == 4:
        # A chord strays by an eighth of the second derivative, which is greatest at an end.
        ends = 2 * powers[:, 2], 2 * powers[:, 2] + 6 * powers[:, 3]
        along = powers[:, 1:, :3].sum(axis=1) / length.clip(1e-30)[:, None]
        for each in ends:
            sideways = each[:, :3] - along * np.vecdot(each[:, :3], along)[:, None]
            turn = np.linalg.norm(sideways, axis=1) / np.maximum(length, radius)
            swell = np.sqrt(np.abs(each[:, 3]) / (8 * _RADIUS_TOLERANCE * radius))
            wanted = np.maximum(wanted, np.maximum(turn / _LARGEST_TURN, swell).clip(max=_MOST))
    return np.asarray(np.ceil(wanted).clip(1).astype(np.intp))


def _without_repeats(lines: Polylines) -> Polylines:
    """A strand that stays in one place keeps both of its ends, and is a ball."""
    balls = lines.balls.astype(np.float32)
    balls[:, 3] = balls[:, 3].clip(0)
    roots = np.cumsum(lines.counts) - lines.counts
    is_new = np.append(True, (balls[1:] != balls[:-1]).any(axis=1))
    is_new[roots] = True
    tips = roots[np.add.reduceat(is_new, roots, dtype=np.intp) == 1] + 1
    is_new[tips] = True
    balls[tips, 0] += _BALL_LENGTH * balls[tips, 3]
    colors, uvs = (None if each is None else each[is_new] for each in lines[2:])
    return Polylines(balls[is_new], np.add.reduceat(is_new, roots, dtype=np.intp), colors, uvs)


def _places_in_runs(counts: NDArray[Any]) -> NDArray[np.intp]:
    return np.asarray(np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts))
