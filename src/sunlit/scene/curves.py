"""Strands as polylines, from the control points of cubic splines."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError

MAX_POINTS = 100_000_000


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
