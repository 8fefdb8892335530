"""The hierarchy of nodes, and their transforms."""

import functools
import graphlib
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.limits import MAX_OBJECTS
from sunlit.kernels.maths.scalars import NONE
from sunlit.scene.transforms import Matrix, identity

_IDENTITY = tuple(identity().ravel().tolist())
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Visit(NamedTuple):
    """Visits are numbered in their order, and `parent` is one of those numbers, or `NONE`."""

    node: Entry
    to_world: Matrix
    is_visible: bool
    number: int
    parent: int


class Lineage:
    """A forest, given as the row of each member's parent, or `NONE`."""

    def __init__(self, parents: Sequence[int]) -> None:
        # Each step joins a member's stretch of ancestors to the next, and so doubles its length.
        self._steps = []
        above = np.array(parents, np.intp)
        while len(rows := np.flatnonzero(above != NONE)):
            self._steps.append((rows, above[rows]))
            above[rows] = above[above[rows]]

    def products(self, matrices: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each member's matrix, taken through those of its ancestors."""
        return self._accumulate(np.matmul, matrices)

    def all_of(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether a flag holds for each member and all its ancestors."""
        return self._accumulate(np.logical_and, flags)

    def _accumulate(self, join: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        totals = values.copy()
        for rows, above in self._steps:
            totals[rows] = join(totals[above], totals[rows])
        return totals


class Hierarchy:
    """A file's nodes. One with several parents, which glTF forbids, appears under each.

    At rest, `parts` has their translations, rotations and scales, and `local` their matrices.
    """

    def __init__(self, root: Entry) -> None:
        nodes = root.children("nodes")
        self.root = root
        self.numbers = {node: number for number, node in enumerate(nodes)}
        self.parts = {
            key: np.array([node.numbers(key, rest) for node in nodes], float).reshape(-1, len(rest))
            for key, rest in _AT_REST.items()
        }
        self.local = _with_matrices(compose(*self.parts.values()), nodes)
        self._children = {node: node.targets("children", "nodes") for node in nodes}
        self._parents = {child: n for n, children in self._children.items() for child in children}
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
        stack: list[tuple[Entry, Visit | None]] = [(node, None) for node in reversed(roots)]
        for number in itertools.count():
            if not stack:
                return
            node, above = stack.pop()
            to_world = self.local[self.numbers[node]]
            if above is None:
                visit = Visit(node, to_world, _is_visible(node), number, NONE)
            else:
                is_visible = above.is_visible and _is_visible(node)
                visit = Visit(node, above.to_world @ to_world, is_visible, number, above.number)
            yield visit
            stack += [(child, visit) for child in reversed(self._children[node])]

    @functools.cached_property
    def lineage(self) -> Lineage:
        """Of all nodes, even those outside the default scene."""
        parents = (self._parents.get(node) for node in self.numbers)
        return Lineage([NONE if each is None else self.numbers[each] for each in parents])

    @functools.cached_property
    def worlds(self) -> NDArray[np.float64]:
        """The transform of each node, at rest."""
        return self.lineage.products(self.local)

    def visibility(self) -> NDArray[np.bool_]:
        """Each node's own flag."""
        return np.array([*map(_is_visible, self.numbers)], bool)

    def under(self, ancestors: Collection[Entry]) -> set[Entry]:
        """These nodes, and all that descend from them."""
        found = {*ancestors}
        for node in reversed(self._bottom_up) if found else ():
            if node in found:
                found.update(self._children[node])
        return found

    def _roots(self) -> list[Entry]:
        if not (scenes := self.root.children("scenes")):
            return [node for node in self._children if node not in self._parents]
        scene = self.root.target("scene", "scenes") if "scene" in self.root else scenes[0]
        return scene.targets("nodes", "nodes")


def rest_weights(node: Entry) -> tuple[float, ...]:
    """Of the morph targets of a node's mesh."""
    return node.numbers("weights") or node.target("mesh", "meshes").numbers("weights")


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
    return compose(translation, as_fractions(rotation), scale)


def _instance_attributes(node: Entry) -> Entry:
    instancing = node.extension("EXT_mesh_gpu_instancing")
    return instancing and instancing.child("attributes")


def _is_visible(node: Entry) -> bool:
    return node.extension("KHR_node_visibility").flag("visible", True)


def _with_matrices(matrices: NDArray[np.float64], nodes: Sequence[Entry]) -> NDArray[np.float64]:
    for index, node in enumerate(nodes):
        if "matrix" in node and (columns := node.numbers("matrix", _IDENTITY)) != _IDENTITY:
            matrices[index].T.flat = columns
    return matrices


def compose(translations: ArrayLike, rotations: ArrayLike, scales: ArrayLike) -> NDArray[Any]:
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
