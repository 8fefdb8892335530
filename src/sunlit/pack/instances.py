"""Which objects are traced as instances of a prototype, and where those are."""

import collections
from collections.abc import Hashable, Mapping, Sequence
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
from sunlit.scene.materials import Material
from sunlit.scene.memo import Memo
from sunlit.scene.motion import poses_of
from sunlit.scene.moulds import mould_of
from sunlit.scene.shapes import Curves, Mesh
from sunlit.scene.transforms import Matrix, cofactors, identity, mirrors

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
    shapes: Mapping[int, Placeable], movable: frozenset[int], memo: Memo
) -> list[Family]:
    """All that move are in one, and those of which there are many.

    Those that are `movable` from frame to frame have a prototype that does not depend on where they
    are, if their kind allows it.
    """
    listed = [*shapes.values()]
    moving = [index for index, each in shapes.items() if each.motion is not None]
    inputs = [*map(mould_of, listed)], np.fromiter(shapes, int), memo.each(_handedness, listed)
    families = [
        *memo.call(_shared, *inputs, movable.union(moving), movable, shapes=shapes, memo=memo)
    ]
    grouped = {index for each in families for index in each.members}
    for index in moving:
        if index not in grouped and _size(shape := shapes[index]):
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


def _shared(
    _moulds: object, _indices: object, hands: list[int], mobile: frozenset[int],
    movable: frozenset[int], *, shapes: Mapping[int, Placeable], memo: Memo,
) -> list[Family]:  # fmt: skip
    """The families whose prototypes hold wherever their members go."""
    panes = memo.each(_make_panes, [each.material for each in shapes.values()])
    meshes = collections.defaultdict[Hashable, list[int]](list)
    curves = collections.defaultdict[Hashable, list[int]](list)
    for (index, shape), hand, is_clear in zip(shapes.items(), hands, panes, strict=True):
        if not (hand and _size(shape)):
            continue
        if isinstance(shape, Curves):
            curves[hand, curves_key(shape)].append(index)
        elif not shape.light:
            # Panes are marked on the stored triangles, so all who share those must agree.
            meshes[hand, is_clear, id(shape.triangles), vertex_key(shape)].append(index)
    groups = []
    for alike in meshes.values(), curves.values():
        copied = sum(_size(shapes[group[0]]) * (len(group) - 1) for group in alike)
        for group in alike:
            members = group if copied > MAX_COPIED_TRIANGLES else [i for i in group if i in mobile]
            if len(members) > 1 or (members and members[0] in movable):
                groups.append(members)
    firsts = [shapes[group[0]] for group in groups]
    spaces = _centred(firsts)
    spaces[mirrors(matrices_of(firsts)[:, :3, :3]), 0] *= -1
    return [*map(Family, groups, spaces)]


def _make_panes(materials: Sequence[Material]) -> list[bool]:
    return [*map(makes_smooth_panes, materials)]


def _handedness(shapes: Sequence[Placeable]) -> list[int]:
    """-1 if its transform mirrors, and otherwise 1; but 0 if that is too uneven for an instance."""
    linear = matrices_of(shapes)[:, :3, :3]
    limits = np.where([isinstance(each, Curves) for each in shapes], _ROUND, _MAX_CONDITION)
    turned = cofactors(linear)
    volumes = np.vecdot(turned[:, 0], linear[:, 0])
    # These bounds on the singular values settle nearly all, in far less time.
    most, areas = np.linalg.norm([linear, turned], axis=(2, 3))
    least = np.abs(volumes) / areas.clip(np.finfo(float).tiny)
    is_unsure = (least <= _SMALLEST_SCALE) | (most >= limits * least) | (areas < most**2 / limits)
    most[is_unsure], _, least[is_unsure] = np.linalg.svd(linear[is_unsure], compute_uv=False).T
    is_even = (least > _SMALLEST_SCALE) & (most < limits * least)
    hands: list[int] = (is_even * np.sign(volumes)).astype(int).tolist()
    return hands


def _size(shape: Placeable) -> int:
    return len(shape.triangles if isinstance(shape, Mesh) else shape.points)


def _centred(shapes: Sequence[Placeable]) -> NDArray[np.float64]:
    """Matrices that take the middle of each shape's own points to zero."""
    points = [each.positions if isinstance(each, Mesh) else each.points for each in shapes]
    matrices = np.tile(identity(), (len(shapes), 1, 1))
    matrices[:, :3, 3] = -np.reshape([*map(mean_row, points)], (-1, 3))
    return matrices
