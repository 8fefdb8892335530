"""How things move while the shutter is open.

Time runs from 0 to 1. A thing is at its `to_world` at 0, and passes through the keys of its
`motion` at even steps. Between two keys, its origin moves along a line, it turns the short way at
a steady rate, and what is left of the transform changes linearly.
"""

import reprlib
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks, transforms
from sunlit.scene.transforms import Matrix

MAX_KEYS = 128

Keys: TypeAlias = NDArray[np.float64]
"""An (n, 4, 4) array of transforms."""

_MAX_CONDITION = 1e12
_NEARLY_HALF = 1e-6
_stack = checks.array(np.float64, None, 4, 4, limit=checks.MAX_COORDINATE)
_instant = checks.number(-1e3, 1e3)


class Poses(NamedTuple):
    """Transforms as a stretch, then a turn, then a shift."""

    shifts: NDArray[np.float64]
    turns: NDArray[np.float64]  # Unit quaternions (x, y, z, w), each near the one before it.
    stretches: NDArray[np.float64]  # Upper triangular.


def checked_motion(start: Matrix, motion: Any) -> Keys | None:
    """The keys that follow `start`, from one transform or several. `None` if nothing moves."""
    if motion is None:
        return None
    try:
        shape = np.shape(motion)
    except ValueError:
        shape = ()
    if shape[-2:] != (4, 4):
        raise FieldError("motion", "a 4x4 transform, or a list of them", reprlib.repr(motion))
    keys: Keys = _stack("motion", [motion] if len(shape) == 2 else motion)
    if not 1 <= len(keys) <= MAX_KEYS:
        raise FieldError("motion", f"from 1 to {MAX_KEYS} transforms", len(keys))
    for key in keys:
        transforms.affine("motion", key)
    if (keys == start).all():
        return None
    linear = with_start(start, keys)[:, :3, :3]
    most, _, least = np.linalg.svd(linear, compute_uv=False).T
    if not (most < _MAX_CONDITION * least).all():
        raise FieldError("motion", "invertible at every key", "a transform that flattens")
    if len(set(transforms.mirrors(linear).tolist())) > 1:
        raise FieldError("motion", "mirrored at all keys or at none", "some of each")
    return keys


def checked_shutter(field: str, value: Any) -> tuple[float, float]:
    """When it opens and closes. One number is when it closes, having opened at 0."""
    is_pair = isinstance(value, tuple | list | np.ndarray) and len(value) == 2
    opens, closes = (_instant(field, each) for each in (value if is_pair else (0, value)))
    if closes < opens:
        raise FieldError(field, "a time of opening, and then one of closing", (opens, closes))
    return opens, closes


def with_start(start: Matrix, motion: Keys | None) -> Keys:
    return start[None] if motion is None else np.concatenate([start[None], motion])


def poses_of(keys: Keys) -> Poses:
    """The QR decomposition of each key, which is the form that Embree interpolates.

    `keys` may have further axes in front, for several things at once.
    """
    linear = keys[..., :3, :3]
    first, second, third = np.moveaxis(linear, -1, 0)
    normal = np.cross(first, second)
    side = np.sign(np.vecdot(normal, third))[..., None]  # A mirror is a stretch along X.
    x = side * _unit(first)
    y = _unit(np.cross(normal, first))
    rotations = np.stack([x, y, np.cross(x, y)], axis=-1)
    stretches = np.triu(rotations.mT @ linear)
    turns = _quaternions(rotations.reshape(-1, 3, 3)).reshape(*keys.shape[:-2], 4)
    agree = np.einsum("...j,...j->...", turns[..., :-1, :], turns[..., 1:, :])
    turns[..., 1:, :] *= np.cumprod(np.where(agree < 0, -1, 1), axis=-1)[..., None]
    # Half a turn could go either way, and rounding must not have the last word.
    for *thing, step in np.argwhere(np.abs(agree) < _NEARLY_HALF).tolist():
        turns[*thing, step + 1] += 2 * _NEARLY_HALF * turns[*thing, step]
    return Poses(keys[..., :3, 3], turns, stretches)


def can_blend(keys: Keys) -> NDArray[np.bool_]:
    """Whether these would do for a motion: none flattens, and all are mirrored or none."""
    linear = keys[..., :3, :3].reshape(-1, 3, 3)
    cofactors = transforms.cofactors(linear)
    volumes = np.vecdot(cofactors[:, 0], linear[:, 0])
    least = np.linalg.norm([linear, cofactors], axis=(2, 3)).prod(axis=0) / _MAX_CONDITION
    signs = (np.sign(volumes) * (np.abs(volumes) > least)).reshape(keys.shape[:-2])
    return np.asarray(np.abs(signs.sum(axis=-1)) == keys.shape[-3])


def transforms_at(keys: Keys, times: ArrayLike) -> Keys:
    """The transform at each of some times. Before 0 and after 1, things are at rest."""
    count = keys.shape[-3]
    place = np.clip(np.ravel(times), 0, 1) * (count - 1)
    if count == 1:
        return np.repeat(keys, len(place), axis=-3)
    shifts, turns, stretches = poses_of(keys)
    before = np.minimum(place.astype(int), count - 2)
    share = (place - before)[:, None]
    toward, angles = great_circles(turns)
    angle = share * angles[..., before, None]
    turn = turns[..., before, :] * np.cos(angle) + toward[..., before, :] * np.sin(angle)
    growth = np.diff(stretches, axis=-3)[..., before, :, :]
    stretch = stretches[..., before, :, :] + share[..., None] * growth
    matrices = np.tile(transforms.identity(), (*turn.shape[:-1], 1, 1))
    matrices[..., :3, :3] = rotation_matrices(turn) @ stretch
    matrices[..., :3, 3] = shifts[..., before, :] + share * np.diff(shifts, axis=-2)[..., before, :]
    return matrices


def great_circles(turns: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """From each quaternion to the next: the unit direction in which to set out, and the angle."""
    starts = turns[..., :-1, :]
    cosines = np.vecdot(starts, turns[..., 1:, :])
    toward = turns[..., 1:, :] - cosines[..., None] * starts
    sines = np.linalg.norm(toward, axis=-1)
    return toward / sines.clip(1e-30)[..., None], np.arctan2(sines, cosines)


def rotation_matrices(turns: NDArray[np.float64]) -> NDArray[np.float64]:
    cross = np.cross(np.eye(3), turns[..., None, :3])
    return np.asarray(np.eye(3) + 2 * turns[..., 3, None, None] * cross + 2 * cross @ cross)


def _quaternions(rotations: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row of this matrix is a multiple of it, and the longest is exact (Shepperd 1978)."""
    trace = np.trace(rotations, axis1=1, axis2=2)
    skew = rotations - rotations.mT
    form = np.empty((len(rotations), 4, 4))
    form[:, :3, :3] = rotations + rotations.mT + (1 - trace[:, None, None]) * np.eye(3)
    form[:, :3, 3] = form[:, 3, :3] = skew[:, [2, 0, 1], [1, 2, 0]]
    form[:, 3, 3] = 1 + trace
    return _unit(form[np.arange(len(form)), np.diagonal(form, axis1=1, axis2=2).argmax(axis=1)])


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None])
