"""Unit vectors in the shading frame, whose +Z is the normal."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

_FLIP = np.array([1, 1, -1])


def direction(z: ArrayLike, azimuth: ArrayLike) -> Array:
    radius = np.sqrt(1 - np.square(z))
    return np.stack(np.broadcast_arrays(radius * np.cos(azimuth), radius * np.sin(azimuth), z), -1)


def from_angles(polar: Array, azimuth: Array) -> Array:
    """Unlike `direction`, it is precise next to the poles."""
    radius = np.sin(polar)
    return np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth), np.cos(polar)], -1)


def angles_of(directions: Array) -> Array:
    """Rows of the angle from +Z, and the azimuth from 0 to 2π."""
    x, y, z = np.asarray(directions, float).T
    return np.stack([np.arctan2(np.hypot(x, y), z), np.arctan2(-y, -x) + np.pi], -1)


def mirrored(directions: Array) -> Array:
    """As they are in the frame of the surface's other side."""
    return np.asarray(directions * _FLIP)


def all_around(side: int, random: np.random.Generator) -> Array:
    """`side` squared directions, spread evenly over the sphere."""
    z, turn = (np.indices((side, side)) + random.random((2, side, side))).reshape(2, -1) / side
    return direction(2 * z - 1, 2 * np.pi * turn)
