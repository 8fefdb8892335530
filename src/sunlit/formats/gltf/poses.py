"""Moving vertices to their default pose, by morph targets and by a skin."""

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

Vertices: TypeAlias = dict[str, NDArray[Any]]
"""Rows by the name of their attribute, such as POSITION."""


@dataclass(frozen=True, eq=False)
class Skin:
    joints: NDArray[np.float64]  # For each, the transform from the mesh's space to the world's.


class Pose(NamedTuple):
    """What a node does to the vertices of its mesh."""

    weights: tuple[float, ...]
    skin: Skin | None = None
    is_mirrored: bool = False  # Then the front of the posed triangles is their clockwise side.


def morph(
    vertices: Vertices, primitive: Entry, weights: Sequence[float], accessors: Accessors
) -> None:
    for target, weight in zip(primitive.children("targets"), weights, strict=False):
        for name in [name for name in vertices if weight and name in target]:
            rows = vertices[name]
            accessors.storage.reserve(rows.size, target)
            widest = 4 if name == "COLOR_0" else rows.shape[1]
            offsets = accessors.read(target, name, range(2, widest + 1), len(rows))
            if offsets.shape[1] > rows.shape[1]:  # Colours with no alpha are opaque.
                rows = np.pad(rows, [(0, 0), (0, 1)], constant_values=1)
            vertices[name] = rows.astype(np.float64)
            vertices[name][:, : offsets.shape[1]] += weight * offsets


def read_skin(skin: Entry, hierarchy: Hierarchy, accessors: Accessors) -> Skin:
    joints = [hierarchy.to_world(joint) for joint in skin.targets("joints", "nodes")]
    matrices = np.reshape(joints, (-1, 4, 4))
    if "inverseBindMatrices" not in skin:
        return Skin(matrices)
    unbind = accessors.read(skin, "inverseBindMatrices", [16])[: len(joints)]
    if len(unbind) < len(joints):
        raise skin.error(f"it has {len(joints)} joints, but {len(unbind)} inverseBindMatrices")
    return Skin(matrices @ unbind.reshape(-1, 4, 4).mT)


def bend(vertices: Vertices, source: PlainSource, joints: NDArray[np.float64]) -> None:
    """Linear blend skinning. A vertex with no weight stays where it is."""
    count = len(vertices["POSITION"])
    blend = np.zeros((count, 3, 4))
    total = np.zeros(count)
    for layer in itertools.takewhile(lambda n: f"JOINTS_{n}" in source.attributes, range(8)):
        weights = as_fractions(source.attribute(f"WEIGHTS_{layer}", [4], count))
        indices = np.where(weights != 0, source.attribute(f"JOINTS_{layer}", [4], count), 0)
        indices = indices.astype(np.int64)
        check_indices(indices, len(joints), source.attributes, "joints")
        for index, weight in zip(indices.T, weights.T, strict=True):
            blend += weight[:, None, None] * joints[index, :3]
            total += weight
    blend = np.where(total[:, None, None] > 0, blend / total[:, None, None], np.eye(3, 4))
    linear = blend[..., :3]
    vertices["POSITION"] = _apply(linear, vertices["POSITION"]) + blend[..., 3]
    if "NORMAL" in vertices:
        cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
        handedness = np.sign(np.vecdot(cofactors[:, 0], linear[:, 0]))[:, None]
        vertices["NORMAL"] = handedness * _apply(cofactors, vertices["NORMAL"])
        if (tangents := vertices.get("TANGENT")) is not None:
            turned = _apply(linear, tangents[:, :3])
            vertices["TANGENT"] = np.hstack([turned, handedness * tangents[:, 3:]])


def _apply(matrices: NDArray[np.float64], vectors: NDArray[Any]) -> NDArray[np.float64]:
    products: NDArray[np.float64] = np.vecdot(matrices, vectors[:, None])
    return products
