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
    rotations, stretches = np.linalg.qr(linear)
    signs = np.sign(np.diagonal(stretches, axis1=-2, axis2=-1))
    signs[..., 0] *= np.sign(np.linalg.det(linear))  # A mirror is a stretch along X.
    rotations = rotations * signs[..., None, :]
    turns = _quaternions(rotations.reshape(-1, 3, 3)).reshape(*keys.shape[:-2], 4)
    agree = np.einsum("...j,...j->...", turns[..., :-1, :], turns[..., 1:, :])
    turns[..., 1:, :] *= np.cumprod(np.where(agree < 0, -1, 1), axis=-1)[..., None]
    # Half a turn could go either way, and rounding must not have the last word.
    for *thing, step in np.argwhere(np.abs(agree) < _NEARLY_HALF).tolist():
        turns[*thing, step + 1] += 2 * _NEARLY_HALF * turns[*thing, step]
    return Poses(keys[..., :3, 3], turns, stretches * signs[..., None])


def transforms_at(keys: Keys, times: ArrayLike) -> Keys:
    """The transform at each of some times. Before 0 and after 1, things are at rest."""
    place = np.clip(np.ravel(times), 0, 1) * (len(keys) - 1)
    if len(keys) == 1:
        return np.repeat(keys, len(place), axis=0)
    shifts, turns, stretches = poses_of(keys)
    before = np.minimum(place.astype(int), len(keys) - 2)
    after = before + 1
    share = (place - before)[:, None]
    toward, angles = great_circles(turns)
    angle = share * angles[before, None]
    turn = turns[before] * np.cos(angle) + toward[before] * np.sin(angle)
    stretch = stretches[before] + share[..., None] * (stretches[after] - stretches[before])
    matrices = np.tile(transforms.identity(), (len(place), 1, 1))
    matrices[:, :3, :3] = rotation_matrices(turn) @ stretch
    matrices[:, :3, 3] = shifts[before] + share * (shifts[after] - shifts[before])
    return matrices


def great_circles(turns: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """From each quaternion to the next: the unit direction in which to set out, and the angle."""
    cosines = np.vecdot(turns[:-1], turns[1:])
    toward = turns[1:] - cosines[:, None] * turns[:-1]
    sines = np.linalg.norm(toward, axis=1)
    return toward / sines.clip(1e-30)[:, None], np.arctan2(sines, cosines)


def rotation_matrices(turns: NDArray[np.float64]) -> NDArray[np.float64]:
    cross = np.cross(np.eye(3), turns[:, None, :3])
    return np.asarray(np.eye(3) + 2 * turns[:, 3, None, None] * cross + 2 * cross @ cross)


def _quaternions(rotations: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each is the leading eigenvector of a symmetric matrix (Bar-Itzhack 2000)."""
    trace = np.trace(rotations, axis1=1, axis2=2)
    skew = rotations - rotations.swapaxes(1, 2)
    form = np.empty((len(rotations), 4, 4))
    form[:, :3, :3] = rotations + rotations.swapaxes(1, 2) - trace[:, None, None] * np.eye(3)
    form[:, :3, 3] = form[:, 3, :3] = skew[:, [2, 0, 1], [1, 2, 0]]
    form[:, 3, 3] = trace
    return np.linalg.eigh(form)[1][..., -1]
