"""Smooth curves through values at given times."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float64]


def hermite(start: Rows, leaving: Rows, end: Rows, arriving: Rows, share: Rows | float) -> Rows:
    """The cubic with these values and slopes at 0 and at 1. One that rests does so to the bit."""
    rest = 1 - share
    bends = share * rest * (rest * leaving - share * arriving)
    return np.asarray(start + share**2 * (3 - 2 * share) * (end - start) + bends)


def through(times: Rows, values: Rows, time: float) -> Rows:
    """Catmull and Rom's spline, for uneven times. It rests where two neighbours are equal.

    It is periodic if its last row equals its first.
    """
    spans = np.diff(times)[:, None]
    speeds = np.diff(values, axis=0) / spans
    ends = (-1, 0) if np.allclose(values[0], values[-1]) else (0, -1)
    speeds, spans = (np.vstack([each[ends[0]], each, each[ends[1]]]) for each in (speeds, spans))
    # The slope of the parabola through each key and its neighbours.
    slopes = (spans[1:] * speeds[:-1] + spans[:-1] * speeds[1:]) / (spans[:-1] + spans[1:])
    slopes[(speeds[:-1] == 0) | (speeds[1:] == 0)] = 0
    key = int(np.clip(times.searchsorted(time, "right") - 1, 0, len(times) - 2))
    span = times[key + 1] - times[key]
    share = min(max((time - times[key]) / span, 0), 1)
    return hermite(values[key], span * slopes[key], values[key + 1], span * slopes[key + 1], share)
