"""The keys of moving things, and the boxes that they sweep."""

from collections.abc import Mapping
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
from sunlit.scene.shapes import Polyhedron, Shape, is_hidden, keys_of
from sunlit.scene.transforms import Matrix

_NO_TURN = 1e-12  # In radians.


def pack_keys(keys: Keys, to_stored: Matrix, origin: NDArray[np.float64]) -> NDArray[Any]:
    """Rows of `Key`, for a thing whose own points were stored after going through `to_stored`."""
    shifts, turns, stretches = poses_of(keys)
    from_stored = np.linalg.inv(to_stored)
    pivots = shifts - origin
    arms = stretches @ from_stored[:3, 3]
    toward, angles = great_circles(turns)
    if angles.max() < _NO_TURN:  # Then a far pivot need not cost any precision.
        pivots += np.einsum("nij,nj->ni", rotation_matrices(turns), arms)
        arms[:] = angles[:] = 0
    rows = types.zeros(Key, len(keys)).array
    rows["pivot"] = pivots
    rows["arm"] = arms
    rows["turn"] = turns
    rows["toward"][:-1] = toward
    rows["arc"][:-1] = angles / (2 * np.pi)
    for axis, column in zip("xyz", (stretches @ from_stored[:3, :3]).T, strict=True):
        rows["stretch"][axis] = column.T
    return rows


def pack_motions(
    objects: Mapping[int, Shape], spaces: Mapping[int, Matrix], instances: NDArray[Any],
    origin: NDArray[np.float64],
) -> tuple[Buffer[Motion], Buffer[Key]]:  # fmt: skip
    """`Geometry.motions` and `keys`. `spaces` has the `to_stored` of each object that moves."""
    if not spaces:
        return types.zeros(Motion, 0), types.zeros(Key, 0)
    parts = []
    for index, to_stored in spaces.items():
        shape = objects[index]
        assert not isinstance(shape, Polyhedron)
        parts.append(pack_keys(keys_of(shape), to_stored, origin))
    keys = np.concatenate(parts, dtype=types.dtype_of(Key))
    counts = np.array([*map(len, parts)])
    firsts = np.cumsum(counts) - counts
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
