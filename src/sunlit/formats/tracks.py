"""Transforms that may change while the shutter is open."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.motion import MAX_KEYS, checked_motion, great_circles, poses_of, transforms_at
from sunlit.scene.transforms import Matrix

Track: TypeAlias = NDArray[np.float64]
"""One matrix, or a stack of them at even steps from the shutter's opening to its closing."""

_ON_A_STEP = 1e-4
_LONGEST_CHORD = math.radians(3)  # It strays from its arc by 0.03% of the radius.


def start_of(track: Track) -> Matrix:
    return track if track.ndim == 2 else track[0]


def fields_of(track: Track) -> dict[str, Any]:
    """Those of a shape or a camera."""
    return {"to_world": start_of(track), "motion": None if track.ndim == 2 else track[1:]}


def within_shutter(
    times: Sequence[float], keys: Sequence[Matrix], opens: float, closes: float
) -> Track:
    """Of something that has `keys` at rising `times`, and rests before and after them."""
    corners = [(each - opens) / (closes - opens) for each in times if opens < each < closes]
    instants = np.linspace(opens, closes, _steps_through(corners) + 1)
    places = np.interp(instants, times, np.arange(len(times)))
    track = np.array([_between(keys, place) for place in places.tolist()])
    return track[0] if np.allclose(track, track[0], 1e-9, 1e-12) else track


def composed(outer: Track, inner: Track) -> Track:
    """With enough steps that what `outer` swings around keeps to its arc."""
    if outer.ndim == 2:
        return outer @ inner
    steps = len(outer) - 1
    if inner.ndim == 2 and not inner[:3, 3].any():
        return outer @ inner
    turn = 2 * great_circles(poses_of(outer).turns)[1].max()
    pieces = max(math.ceil(turn / _LONGEST_CHORD), 1)
    if inner.ndim == 3:
        steps = math.lcm(steps, len(inner) - 1)
    steps = min(steps * min(pieces, max(MAX_KEYS // steps, 1)), MAX_KEYS)
    times = np.linspace(0, 1, steps + 1)
    return transforms_at(outer, times) @ transforms_at(inner.reshape(-1, 4, 4), times)


def _steps_through(corners: Sequence[float]) -> int:
    """The fewest even steps from 0 to 1 that land on each, or else the most that there may be."""
    for steps in range(1, MAX_KEYS):
        places = np.multiply(corners, steps)
        if (np.abs(places - places.round()) < _ON_A_STEP).all():
            return steps
    return MAX_KEYS


def _between(keys: Sequence[Matrix], place: float) -> Matrix:
    index = int(place)
    if place == index or checked_motion(keys[index], keys[index + 1]) is None:
        return keys[index]
    return np.asarray(transforms_at(np.array(keys[index : index + 2]), place - index)[0])
