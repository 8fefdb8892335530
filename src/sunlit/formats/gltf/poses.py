"""Moving vertices into a pose, by morph targets and by a skin."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions, check_indices
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.nodes import Hierarchy
from sunlit.formats.gltf.vertex_sources import PlainSource
from sunlit.scene.transforms import cofactors, identity

Vertices: TypeAlias = dict[str, NDArray[Any]]
"""Rows by the name of their attribute, such as POSITION."""


@dataclass(frozen=True, eq=False)
class Skin:
    nodes: NDArray[np.intp]  # Those of its joints.
    unbind: NDArray[Any]

    def joints(self, worlds: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each, the transform from the mesh's space to the world's, given that of each node."""
        return np.asarray(worlds[self.nodes] @ self.unbind)


class Pose(NamedTuple):
    """What a node does to the vertices of its mesh."""

    weights: tuple[float, ...]
    skin: Skin | None = None
    is_mirrored: bool = False  # Then the front of the posed triangles is their clockwise side.
    is_animated: bool = False  # Its weights change, or its joints move.


class Binding(NamedTuple):
    """A row for each vertex, and a column for each joint that may pull it."""

    joints: NDArray[np.intp]
    weights: NDArray[np.float64]


class Deformer(NamedTuple):
    """A primitive's vertices at `rest`, the offsets of its morph `targets`, and its joints."""

    rest: Vertices
    targets: list[Vertices]
    binding: Binding | None

    def posed(self, weights: Sequence[float], joints: NDArray[np.float64] | None) -> Vertices:
        """Attributes that nothing changes keep their arrays."""
        vertices = {**self.rest}
        for target, weight in zip(self.targets, weights, strict=False):
            for name, offsets in target.items() if weight else ():
                vertices[name] = _morphed(vertices[name], weight, offsets)
        if self.binding and joints is not None:
            _bend(vertices, self.binding, joints)
        return vertices

    def changing(self) -> set[str]:
        """The attributes that some pose may change."""
        bent = {"POSITION", "NORMAL", "TANGENT"} if self.binding else set()
        return bent.union(*self.targets) & self.rest.keys()


def read_deformer(
    vertices: Vertices, primitive: Entry, source: PlainSource, pose: Pose, accessors: Accessors
) -> Deformer:
    """Of a pose that is not animated, only the targets that have a weight are read."""
    count = len(vertices["POSITION"])
    weights = itertools.chain(pose.weights, itertools.repeat(0))
    targets = [
        _read_target(target, vertices, accessors) if weight or pose.is_animated else {}
        for target, weight in zip(primitive.children("targets"), weights, strict=False)
    ]
    if pose.skin is None:
        return Deformer(vertices, targets, None)
    accessors.storage.reserve(count, primitive)
    return Deformer(vertices, targets, _read_binding(source, count, len(pose.skin.nodes)))


def read_skin(skin: Entry, hierarchy: Hierarchy, accessors: Accessors) -> Skin:
    joints = np.array([hierarchy.numbers[each] for each in skin.targets("joints", "nodes")], int)
    if "inverseBindMatrices" not in skin:
        return Skin(joints, identity())
    unbind = accessors.read(skin, "inverseBindMatrices", [16])[: len(joints)]
    if len(unbind) < len(joints):
        raise skin.error(f"it has {len(joints)} joints, but {len(unbind)} inverseBindMatrices")
    return Skin(joints, unbind.reshape(-1, 4, 4).mT)


def _read_target(target: Entry, vertices: Vertices, accessors: Accessors) -> Vertices:
    offsets = {}
    for name, rows in vertices.items():
        if name in target:
            accessors.storage.reserve(rows.size, target)
            widest = 4 if name == "COLOR_0" else rows.shape[1]
            offsets[name] = accessors.read(target, name, range(2, widest + 1), len(rows))
    return offsets


def _read_binding(source: PlainSource, count: int, joint_count: int) -> Binding:
    joints = []
    weights = []
    for layer in itertools.takewhile(lambda n: f"JOINTS_{n}" in source.attributes, range(8)):
        weights.append(as_fractions(source.attribute(f"WEIGHTS_{layer}", [4], count)))
        given = source.attribute(f"JOINTS_{layer}", [4], count)
        joints.append(np.where(weights[-1] != 0, given, 0).astype(np.intp))
        check_indices(joints[-1], joint_count, source.attributes, "joints")
    return Binding(np.hstack(joints), np.hstack(weights, dtype=np.float64))


def _morphed(rows: NDArray[Any], weight: float, offsets: NDArray[Any]) -> NDArray[np.float64]:
    if offsets.shape[1] > rows.shape[1]:  # Colours with no alpha are opaque.
        rows = np.pad(rows, [(0, 0), (0, 1)], constant_values=1)
    morphed = rows.astype(np.float64)
    morphed[:, : offsets.shape[1]] += float(weight) * offsets
    return morphed


def _bend(vertices: Vertices, binding: Binding, joints: NDArray[np.float64]) -> None:
    """Linear blend skinning. A vertex with no weight stays where it is."""
    count = len(vertices["POSITION"])
    blend = np.zeros((count, 3, 4))
    total = np.zeros(count)
    for index, weight in zip(binding.joints.T, binding.weights.T, strict=True):
        if weight.any():
            blend += weight[:, None, None] * joints[:, :3].take(index, axis=0)
            total += weight
    blend = np.where(total[:, None, None] > 0, blend / total[:, None, None], np.eye(3, 4))
    linear = blend[..., :3]
    vertices["POSITION"] = _apply(linear, vertices["POSITION"]) + blend[..., 3]
    if "NORMAL" in vertices:
        turns = cofactors(linear)
        handedness = np.sign(np.vecdot(turns[:, 0], linear[:, 0]))[:, None]
        vertices["NORMAL"] = handedness * _apply(turns, vertices["NORMAL"])
        if (tangents := vertices.get("TANGENT")) is not None:
            turned = _apply(linear, tangents[:, :3])
            vertices["TANGENT"] = np.hstack([turned, handedness * tangents[:, 3:]])


def _apply(matrices: NDArray[np.float64], vectors: NDArray[Any]) -> NDArray[np.float64]:
    products: NDArray[np.float64] = np.vecdot(matrices, vectors[:, None])
    return products
