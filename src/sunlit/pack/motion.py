"""The keys of moving things, and the boxes that they sweep."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.records import Geometry, Key, Motion
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.precompute.sweeps import Sweep, Sweeps, sweep_boxes
from sunlit.scene.motion import Keys, great_circles, poses_of, rotation_matrices
from sunlit.scene.shapes import Shape, Sphere, is_hidden, keys_of
from sunlit.scene.transforms import Matrix

_NO_TURN = 1e-12  # In radians.


def pack_keys(keys: Keys, to_stored: Matrix, origin: NDArray[np.float64]) -> NDArray[Any]:
    """Rows of `Key`, for a thing whose own points were stored after going through `to_stored`.

    Both may have a further axis in front, for several things.
    """
    shifts, turns, stretches = poses_of(keys)
    from_stored = np.linalg.inv(to_stored)[..., None, :, :]
    pivots = shifts - origin
    arms = np.vecdot(stretches, from_stored[..., None, :3, 3])
    toward, angles = great_circles(turns)
    is_straight = angles.max(axis=-1) < _NO_TURN  # Then a far pivot need not cost any precision.
    turned = rotation_matrices(turns[is_straight])
    pivots[is_straight] += np.vecdot(turned, arms[is_straight][..., None, :])
    arms[is_straight] = angles[is_straight] = 0
    rows = np.zeros(keys.shape[:-2], types.dtype_of(Key))
    rows["pivot"] = pivots
    rows["arm"] = arms
    rows["turn"] = turns
    rows["toward"][..., :-1, :] = toward
    rows["arc"][..., :-1] = angles / (2 * np.pi)
    stored = stretches @ from_stored[..., :3, :3]
    for column, axis in enumerate("xyz"):
        rows["stretch"][axis] = stored[..., column]
    return rows


def pack_motions(
    objects: Mapping[int, Shape], spaces: Mapping[int, Matrix], instances: NDArray[Any],
    origin: NDArray[np.float64],
) -> tuple[Buffer[Motion], Buffer[Key]]:  # fmt: skip
    """`Geometry.motions` and `keys`. `spaces` has the `to_stored` of each object that moves."""
    if not spaces:
        return types.zeros(Motion, 0), types.zeros(Key, 0)
    shapes: list[Any] = [objects[index] for index in spaces]
    to_stored = np.array([*spaces.values()])
    counts = np.array([1 + len(each.motion) for each in shapes])
    firsts = np.cumsum(counts) - counts
    keys = types.zeros(Key, counts.sum()).array
    for count in np.unique(counts).tolist():
        chosen = np.flatnonzero(counts == count)
        stack = _stacked_keys([shapes[each] for each in chosen.tolist()])
        keys[firsts[chosen, None] + np.arange(count)] = pack_keys(stack, to_stored[chosen], origin)
    motions = types.zeros(Motion, max(objects) + 1)
    rows = motions.array
    moving = [*spaces]
    rows["instance"] = NONE
    rows["instance"][instances["object"]] = np.arange(len(instances))
    rows["first_key"][moving] = firsts
    rows["is_hidden"][moving] = [is_hidden(objects[index]) for index in moving]
    rows["steps"][moving] = counts - 1
    rows["is_turning"][moving] = np.maximum.reduceat(keys["arc"], firsts) > 0
    rows["reach"][moving] = np.maximum.reduceat(np.abs(keys["pivot"]).max(axis=1), firsts)
    rows["arm"][moving] = np.maximum.reduceat(np.linalg.norm(keys["arm"], axis=1), firsts)
    return motions, Buffer(keys)


def _stacked_keys(shapes: Sequence[Any]) -> Keys:
    """As `keys_of` for each, where all have as many."""
    if any(isinstance(each, Sphere) for each in shapes):
        return np.array([*map(keys_of, shapes)])
    starts = np.array([each.to_world for each in shapes])
    return np.concatenate([starts[:, None], np.array([each.motion for each in shapes])], axis=1)


def moving_rows(geometry: Geometry, objects: NDArray[Any]) -> NDArray[np.intp]:
    """The places, in a list of objects, of those that move."""
    steps = geometry.motions.array["steps"]
    return np.flatnonzero(steps[objects] if len(steps) else [])


def swept_spheres(
    geometry: Geometry, rows: NDArray[Any]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """As `swept_boxes`, for these rows of `Geometry.spheres`."""
    spheres = geometry.spheres.array[rows]
    centres = spheres["anchor"] + spheres["radius"][:, None] * spheres["inward"]
    return swept_boxes(geometry, spheres["object"], centres, centres, spheres["radius"])


def swept_boxes(
    geometry: Geometry, objects: NDArray[Any], lower: Any, upper: Any, radius: Any = 0
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The corners of what a stored box, rounded by `radius`, sweeps with each moving object."""
    motions = geometry.motions.array[objects]
    sweeps = types.zeros(Sweep, len(objects))
    sweeps.array["box"]["lower"] = lower
    sweeps.array["box"]["upper"] = upper
    sweeps.array["radius"] = radius
    sweeps.array["first_key"] = motions["first_key"]
    sweeps.array["steps"] = motions["steps"]
    boxes = types.zeros(Box, len(objects))
    if len(objects):
        compile_once(sweep_boxes)(Sweeps(geometry.keys, sweeps, boxes))
    return boxes.array["lower"], boxes.array["upper"]
