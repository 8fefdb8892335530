"""BasisCurves and Points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming, quote
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.supplies import Slots, painted
from sunlit.formats.usd.timing import Moment
from sunlit.scene.curves import BASES
from sunlit.scene.shapes import Curves, PointCloud

Indices = NDArray[Any]
Rows = NDArray[Any]

_BASES = {"bezier": "bezier", "bspline": "bspline", "catmullRom": "catmull-rom"}
_WIDTH_IN_LENGTHS = 0.01  # Of curves that state none, by the size of them all.


def read_points(now: Moment, prim: Prim, slots: Slots) -> list[PointCloud | None]:
    positions = prim.points(now)
    if not (count := len(positions)):
        return [None]
    counts = dict.fromkeys(["vertex", "varying", "faceVarying"], count) | {"uniform": 1}

    def rows(name: str) -> Rows | None:
        primvar = prim.fitted(name, prim.primvar(now, name), counts)
        return primvar and np.broadcast_to(primvar.values, (count, primvar.values.shape[1]))

    fields = _colors(count, slots, rows)
    if (widths := rows(prim.own_or_primvar("widths"))) is not None:
        fields["radius"] = _radii(widths)
    with blaming(prim):
        return [PointCloud(positions, **fields)]


def read_curves(now: Moment, prim: Prim, slots: Slots) -> list[Curves | None]:
    points = prim.points(now)
    counts = prim.array(now, "curveVertexCounts", np.int64)
    if not len(points) or not len(counts):
        return [None]
    if counts.min() < 0 or counts.sum() != len(points):
        raise prim.error(f"curveVertexCounts must add up to its {len(points):,} points")
    name = "linear" if prim.get(now, "type") == "linear" else str(prim.get(now, "basis"))
    if name != "linear" and name not in _BASES:
        raise prim.error(f"its basis {quote(name)} is none of {', '.join(_BASES)}")
    spans = _Spans(counts, _BASES.get(name, name), prim.get(now, "wrap"))
    if not spans.is_whole.all():
        prim.warn("curves with too few points are left out")
    if not spans.is_whole.any():
        return [None]

    def rows(name: str) -> Rows | None:
        primvar = prim.fitted(name, prim.primvar(now, name), spans.needed)
        return primvar and spans.spread(*primvar)

    fields = _colors(spans.counts.sum(), slots, rows)
    if slots.uvs and (uvs := rows(slots.uvs[0])) is not None:
        fields["uvs"] = uvs[:, :2]
    widths = rows(prim.own_or_primvar("widths"))
    if widths is None:
        widths = np.array([[_WIDTH_IN_LENGTHS * np.ptp(points, axis=0).max() or 1]])
    basis = "linear" if name == "linear" else "bezier"
    with blaming(prim):
        controls = spans.spread(points, "vertex")
        return [Curves(controls, _radii(widths), spans.counts, basis=basis, **fields)]


class _Spans:
    """Cubics of any basis and wrap as Bézier curves, whose control points can carry any primvar."""

    def __init__(self, counts: Indices, basis: str, wrap: str) -> None:
        weights, stride = BASES[basis]
        degree = len(weights) - 1
        self._is_periodic = wrap == "periodic"
        padding = int(wrap == "pinned" and basis in ("bspline", "catmull-rom"))
        spans = (counts + 2 * padding - degree - 1) // stride + 1
        if self._is_periodic:
            spans = counts // stride * (counts > 2)
        spans = np.maximum(spans, 0)
        self.is_whole = spans > 0
        lengths = (degree * spans + 1) * self.is_whole
        self.counts = lengths[self.is_whole]
        knots = (spans + (not self._is_periodic)) * self.is_whole
        self.needed = {"uniform": len(counts), "vertex": int(counts.sum())}
        self.needed |= dict.fromkeys(["varying", "faceVarying"], int(knots.sum()))
        self._given = {"vertex": counts, "varying": knots}
        # For each control point: its curve, its span, and its place in that span.
        self._curve = np.repeat(np.arange(len(counts)), lengths)
        along = np.arange(lengths.sum()) - _starts(lengths)[self._curve]
        self._span = np.minimum(along // degree, spans[self._curve] - 1)
        self._step = along - degree * self._span
        self._first = stride * self._span - padding
        self._weights = np.linalg.solve(BASES["bezier" if degree > 1 else basis].weights, weights)

    def spread(self, values: Rows, interpolation: str) -> Rows:
        if interpolation == "uniform":
            return np.asarray(values[self._curve])
        if interpolation == "vertex":
            return self._mixed(values, "vertex", self._first, self._weights)
        share = np.linspace(0, 1, len(self._weights))
        return self._mixed(values, "varying", self._span, np.column_stack([1 - share, share]))

    def _mixed(self, values: Rows, kind: str, first: Indices, weights: Rows) -> Rows:
        starts = _starts(self._given[kind])[self._curve]
        counts = self._given[kind][self._curve]
        total = np.zeros((len(first), values.shape[1]))
        for offset, column in enumerate(weights.T):
            places = first + offset
            inside = places % counts if self._is_periodic else np.clip(places, 0, counts - 1)
            rows = values[starts + inside]
            if not self._is_periodic:  # Beyond a pinned end lies its neighbour's mirror image.
                beyond = np.flatnonzero(places != inside)
                rows[beyond] = 2 * rows[beyond] - values[(starts + 2 * inside - places)[beyond]]
            total += column[self._step, None] * rows
        return total


def _starts(counts: Indices) -> Indices:
    return np.asarray(np.cumsum(counts) - counts)


def _colors(count: int, slots: Slots, rows: Any) -> dict[str, Any]:
    found = {channels: rows(name) for name, channels in slots.paints}
    return {"colors": painted(count, found)} if found else {}


def _radii(widths: Rows) -> Any:
    radii = np.maximum(widths[:, 0] / 2, 0)
    return float(radii[0]) if radii[0] > 0 and np.ptp(radii) <= 1e-7 * radii[0] else radii
