"""Which objects are traced as instances of a prototype, and where those are."""

import collections
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.records import Geometry, Instance
from sunlit.pack.curves import curves_key
from sunlit.pack.meshes import vertex_key
from sunlit.pack.motion import moving_rows, swept_boxes
from sunlit.pack.optics import makes_smooth_panes
from sunlit.scene.arrays import mean_row
from sunlit.scene.motion import poses_of
from sunlit.scene.shapes import Curves, Mesh
from sunlit.scene.transforms import Matrix, identity, mirrors

# Copies trace faster than instances, so they are made for as long as they take little memory.
MAX_COPIED_TRIANGLES = 250_000
_MAX_CONDITION = 100
_ROUND = 1 + 1e-6  # The condition of a transform under which a strand stays round.
_SMALLEST_SCALE = 1e-12  # Its inverse, squared, must fit a 32-bit float.

Placeable: TypeAlias = Mesh | Curves


class Family(NamedTuple):
    """Objects with one prototype: the first one's own points, taken through `to_prototype`."""

    members: list[int]
    to_prototype: Matrix


def families_of(
    shapes: Mapping[int, Placeable], kinds: Mapping[int, Hashable], movable: Collection[int] = ()
) -> list[Family]:
    """Of meshes, or of curves. All that move are in one, and those of which there are many.

    `kinds` has what `kinds_of` gives for each. Those that are `movable` from frame to frame have a
    prototype that does not depend on where they are, if their kind allows it.
    """
    alike = collections.defaultdict[Hashable, list[int]](list)
    for index in shapes:
        alike[kinds[index]].append(index)
    groups = [group for kind, group in alike.items() if kind]
    copied = sum(_size(shapes[group[0]]) * (len(group) - 1) for group in groups if len(group) > 1)
    if copied <= MAX_COPIED_TRIANGLES:
        groups = [
            [index for index in group if index in movable or shapes[index].motion is not None]
            for group in groups
        ]
    groups = [group for group in groups if len(group) > 1 or (group and group[0] in movable)]
    spaces = _centred([shapes[group[0]] for group in groups])
    spaces[mirrors(matrices_of([shapes[group[0]] for group in groups])[:, :3, :3]), 0] *= -1
    families = [*map(Family, groups, spaces)]
    grouped = {index for group in groups for index in group}
    for index, shape in shapes.items():
        if shape.motion is not None and _size(shape) and index not in grouped:
            # Its stretch is stored, however uneven, and only its motion is left to the instance.
            stretch = identity()
            stretch[:3, :3] = poses_of(shape.to_world[None]).stretches[0]
            families.append(Family([index], stretch @ _centred([shape])[0]))
    return families


def instances_of(
    families: Sequence[Family], shapes: Mapping[int, Placeable], origin: NDArray[np.float64]
) -> NDArray[Any]:
    """Rows of `Instance`, but for their first primitive. A prototype has its family's number."""
    members = [index for family in families for index in family.members]
    numbers = np.repeat(np.arange(len(families)), [len(each.members) for each in families])
    spaces = np.array([each.to_prototype for each in families]).reshape(-1, 4, 4)
    matrices = matrices_of([shapes[index] for index in members]) @ np.linalg.inv(spaces)[numbers]
    instances = np.zeros(len(matrices), types.dtype_of(Instance))
    instances["position"] = matrices[:, :3, 3] - origin
    instances["object"] = members
    instances["prototype"] = numbers
    linear = matrices[:, :3, :3]
    for name, matrix in ("axes", linear), ("inverse", np.linalg.inv(linear)):
        for column, axis in enumerate("xyz"):
            instances[name][axis] = matrix[..., column]
    return instances


def instance_bounds(
    geometry: Geometry, instances: NDArray[Any], lower: NDArray[Any], upper: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The corners of each instance's box over the whole frame, from those of each prototype's."""
    lower = lower.astype(float)[instances["prototype"]]
    upper = upper.astype(float)[instances["prototype"]]
    axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=-1)
    centre = instances["position"] + np.einsum("nij,nj->ni", axes, (lower + upper) / 2)
    reach = np.einsum("nij,nj->ni", np.abs(axes), (upper - lower) * (0.5 + BOX_MARGIN))
    corners = np.array([centre - reach, centre + reach])
    rows = moving_rows(geometry, instances["object"])
    corners[:, rows] = swept_boxes(geometry, instances["object"][rows], lower[rows], upper[rows])
    return corners[0], corners[1]


def matrices_of(shapes: Sequence[Placeable]) -> NDArray[np.float64]:
    return np.array([each.to_world for each in shapes]).reshape(-1, 4, 4)


def kinds_of(shapes: Sequence[Placeable]) -> list[Hashable]:
    """Equal for those that could share a prototype, and `None` for one that cannot."""
    linear = matrices_of(shapes)[:, :3, :3]
    most, _, least = np.linalg.svd(linear, compute_uv=False).T
    conditions = np.where(least > _SMALLEST_SCALE, most / least.clip(_SMALLEST_SCALE), np.inf)
    facts = zip(shapes, mirrors(linear).tolist(), conditions.tolist(), strict=True)
    # Panes are marked on the stored triangles, so all who share those must agree.
    materials = {id(each.material): each.material for each in shapes}
    is_clear = {key: makes_smooth_panes(each) for key, each in materials.items()}
    kinds: list[Hashable] = []
    for shape, is_mirrored, condition in facts:
        kind: Hashable = None
        if isinstance(shape, Curves):
            if condition < _ROUND and len(shape.points):
                kind = is_mirrored, curves_key(shape)
        elif condition < _MAX_CONDITION and len(shape.triangles) and not shape.light:
            kind = is_mirrored, is_clear[id(shape.material)], id(shape.triangles), vertex_key(shape)
        kinds.append(kind)
    return kinds


def _size(shape: Placeable) -> int:
    return len(shape.triangles if isinstance(shape, Mesh) else shape.points)


def _centred(shapes: Sequence[Placeable]) -> NDArray[np.float64]:
    """Matrices that take the middle of each shape's own points to zero."""
    points = [each.positions if isinstance(each, Mesh) else each.points for each in shapes]
    matrices = np.tile(identity(), (len(shapes), 1, 1))
    matrices[:, :3, 3] = -np.reshape([*map(mean_row, points)], (-1, 3))
    return matrices
