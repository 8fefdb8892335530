"""The hierarchy of nodes, and their transforms."""

import graphlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.limits import MAX_OBJECTS
from sunlit.scene.transforms import Matrix, identity

_IDENTITY = tuple(identity().ravel().tolist())
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Visit(NamedTuple):
    node: Entry
    to_world: Matrix
    is_visible: bool


class Hierarchy:
    """A file's nodes. One with several parents, which glTF forbids, appears under each."""

    def __init__(self, root: Entry) -> None:
        nodes = root.children("nodes")
        self._root = root
        self._children = {node: node.targets("children", "nodes") for node in nodes}
        self._parents = {child: n for n, children in self._children.items() for child in children}
        self._local = dict(zip(nodes, _local_transforms(nodes), strict=True))
        self._world: dict[Entry, Matrix] = {}
        try:
            self._bottom_up = [*graphlib.TopologicalSorter(self._children).static_order()]
        except graphlib.CycleError as error:
            raise error.args[1][0].error("the nodes form a cycle: it is its own ancestor") from None

    def walk(self, count_objects: Callable[[Entry], int]) -> Iterator[Visit]:
        """The nodes of the default scene, in order."""
        roots = self._roots()
        sizes: dict[Entry, int] = {}
        for node in self._bottom_up:
            size = max(1, count_objects(node)) + sum(map(sizes.__getitem__, self._children[node]))
            sizes[node] = min(size, MAX_OBJECTS + 1)
        if sum(sizes[node] for node in roots) > MAX_OBJECTS:
            raise max(roots, key=sizes.__getitem__).error(
                f"the scene passes the limit of {MAX_OBJECTS:,} nodes and placed primitives"
            )
        stack = [Visit(node, self._local[node], _is_visible(node)) for node in reversed(roots)]
        while stack:
            visit = stack.pop()
            yield visit
            for child in reversed(self._children[visit.node]):
                to_world = visit.to_world @ self._local[child]
                stack.append(Visit(child, to_world, visit.is_visible and _is_visible(child)))

    def to_world(self, node: Entry) -> Matrix:
        """The transform of any node, even one outside the default scene."""
        if not self._world:
            for each in reversed(self._bottom_up):
                above = self._world[self._parents[each]] if each in self._parents else identity()
                self._world[each] = above @ self._local[each]
        return self._world[node]

    def _roots(self) -> list[Entry]:
        if not (scenes := self._root.children("scenes")):
            return [node for node in self._children if node not in self._parents]
        scene = self._root.target("scene", "scenes") if "scene" in self._root else scenes[0]
        return scene.targets("nodes", "nodes")


def instance_count(node: Entry) -> int:
    attributes = _instance_attributes(node)
    names = [name for name in attributes.values if name in attributes]
    return attributes.target(names[0], "accessors").integer("count") if names else 1


def instance_transforms(node: Entry, accessors: Accessors) -> NDArray[np.float64] | None:
    """(n, 4, 4) placements of a node's mesh within the node, if it has instances."""
    if not (attributes := _instance_attributes(node)):
        return None
    count = instance_count(node)
    translation, rotation, scale = (
        accessors.read(attributes, key.upper(), [len(rest)], count)
        if key.upper() in attributes
        else np.tile(np.array(rest, float), (count, 1))
        for key, rest in _AT_REST.items()
    )
    return _compose(translation, as_fractions(rotation), scale)


def _instance_attributes(node: Entry) -> Entry:
    instancing = node.extension("EXT_mesh_gpu_instancing")
    return instancing and instancing.child("attributes")


def _is_visible(node: Entry) -> bool:
    return node.extension("KHR_node_visibility").flag("visible", True)


def _local_transforms(nodes: Sequence[Entry]) -> NDArray[np.float64]:
    translations, rotations, scales = (
        np.reshape([node.numbers(key, rest) for node in nodes], (-1, len(rest)))
        for key, rest in _AT_REST.items()
    )
    matrices = _compose(translations, rotations, scales)
    for index, node in enumerate(nodes):
        if "matrix" in node and (columns := node.numbers("matrix", _IDENTITY)) != _IDENTITY:
            matrices[index].T.flat = columns
    return matrices


def _compose(translations: ArrayLike, rotations: ArrayLike, scales: ArrayLike) -> NDArray[Any]:
    """Matrices from rows of each. A quaternion need not have unit length."""
    quaternions = np.asarray(rotations, np.float64)
    x, y, z, w = quaternions.T
    cross = np.moveaxis(np.array([[0 * x, -z, y], [z, 0 * x, -x], [-y, x, 0 * x]]), 2, 0)
    gain = 2 / np.maximum(np.vecdot(quaternions, quaternions), 1e-30)
    turns = np.eye(3) + gain[:, None, None] * (w[:, None, None] * cross + cross @ cross)
    matrices = np.tile(identity(), (len(quaternions), 1, 1))
    matrices[:, :3, :3] = turns * np.asarray(scales)[:, None]
    matrices[:, :3, 3] = translations
    return matrices
