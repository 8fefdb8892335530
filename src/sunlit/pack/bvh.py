"""The project's own BVH, over triangles, spheres, polyhedra and instances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import compile_native
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.listing import FACE_MARGIN
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import LIST, TREE, Bvh, BvhNode, Face, Leaf
from sunlit.kernels.precompute.hierarchy import Emission, build_hierarchy
from sunlit.pack.geometry import instance_bounds
from sunlit.pack.hierarchy import new_hierarchy
from sunlit.pack.meshes import area_normals
from sunlit.pack.world import PackedScene
from sunlit.scene.vectors import unit_or_zero

_MAX_LEAF_SIZE = 4
# In a list, a sliver grows in length by this share, which is in proportion to its slenderness.
_MOST_GROWTH = 5e-5
_BLOCK = 1 << 16


def pack_bvh(scene: PackedScene, max_listed: int, *, with_triangles: bool) -> tuple[Bvh, Flag]:
    """The structure, and the flag for searching it: a list if it has `max_listed` or fewer."""
    geometry = scene.world.geometry
    parts = [_shape_leaves(scene)]
    forest = _Forest()
    roots = []
    triangles = _triangle_leaves(geometry, scene.placed if with_triangles else range(0))
    prototypes = [_triangle_leaves(geometry, rows) for rows in scene.prototypes if with_triangles]
    if len(parts[0]) + len(triangles) <= max_listed and not prototypes:
        faces = _faces(triangles)
        if (faces.array["margin"] < _MOST_GROWTH).all():
            return Bvh(
                faces, types.zeros(BvhNode, 0), Buffer(parts[0]), types.zeros(int, 0), 0
            ), LIST
    triangles["is_hidden"][geometry.first_hidden :] = True
    if prototypes:
        roots = [forest.plant(leaves) for leaves in prototypes]
        parts.append(_instance_leaves(geometry, prototypes))
    root = forest.plant(np.concatenate([*parts, triangles]))
    nodes = Buffer[BvhNode](np.concatenate(forest.nodes))
    leaves = Buffer[Leaf](np.concatenate(forest.leaves))
    return Bvh(types.zeros(Face, 0), nodes, leaves, Buffer(np.array(roots, np.int32)), root), TREE


def _faces(triangles: NDArray[Any]) -> Buffer[Face]:
    corners = np.stack([triangles[corner] for corner in "abc"], axis=1).astype(float)
    start = corners[:, 0]
    edges = corners[:, 1:] - corners[:, :1]
    normals = area_normals(corners)
    squares = np.maximum(np.vecdot(normals, normals), 1e-300)[:, None]
    u = np.cross(edges[:, 1], normals) / squares
    v = np.cross(normals, edges[:, 0]) / squares
    faces = types.zeros(Face, len(triangles))
    rows = faces.array
    rate = FACE_MARGIN * np.linalg.norm([u, v, u + v], axis=2).max(axis=0)
    rows["corner"] = start
    rows["normal"] = unit_or_zero(normals)
    rows["u"] = u
    rows["v"] = v
    rows["margin"] = rate * np.abs(edges).max(axis=(1, 2))
    rows["margin_rate"] = rate
    return faces


class _Forest:
    """Trees that share one array of nodes and one of leaves."""

    def __init__(self) -> None:
        self.nodes: list[NDArray[Any]] = []
        self.leaves: list[NDArray[Any]] = []
        self._node_count = self._leaf_count = 0

    def plant(self, leaves: NDArray[Any]) -> int:
        """Build a tree, and return the link to its root."""
        lower, upper = _boxes(leaves)
        margin = BOX_MARGIN * np.maximum(-lower, upper).max(axis=1, keepdims=True)
        tree = new_hierarchy(
            lower - margin, upper + margin, types.zeros(Emission, 0), _MAX_LEAF_SIZE
        )
        compile_native(build_hierarchy)(tree)
        built = tree.nodes.array[: tree.node_count.array[0]]
        is_leaf = built["child"] == 0
        # Siblings are neighbours from row 1 on, and each pair becomes one node.
        to_leaf = ~(self._leaf_count + built["first"])
        to_node = self._node_count + built["child"] // 2
        links = np.where(is_leaf, to_leaf, to_node)
        nodes = np.zeros(len(built) // 2, types.dtype_of(BvhNode))
        nodes["left_box"] = built["bounds"][1::2]
        nodes["right_box"] = built["bounds"][2::2]
        nodes["left"] = links[1::2]
        nodes["right"] = links[2::2]
        ordered = leaves.take(tree.items.array["id"])
        ordered["is_last"][(built["first"] + built["count"] - 1)[is_leaf]] = True
        self.nodes.append(nodes)
        self.leaves.append(ordered)
        self._node_count += len(nodes)
        self._leaf_count += len(leaves)
        return int(links[0])


def _boxes(leaves: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    a = leaves["a"]
    b = leaves["b"]
    c = leaves["c"]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def _new_leaves(primitives: NDArray[Any], a: Any, b: Any, c: Any) -> NDArray[Any]:
    leaves = np.zeros(len(primitives), types.dtype_of(Leaf))
    leaves["primitive"] = primitives
    leaves["a"] = a
    leaves["b"] = b
    leaves["c"] = c
    return leaves


def _triangle_leaves(geometry: Geometry, rows: range) -> NDArray[Any]:
    triangles = geometry.triangles.array[rows.start : rows.stop]
    corners = (geometry.vertices.array["position"][triangles[corner]] for corner in "abc")
    leaves = _new_leaves(np.arange(rows.start, rows.stop), *corners)
    for block in np.split(leaves, range(_BLOCK, len(leaves), _BLOCK)):
        block["normal"] = unit_or_zero(area_normals(np.stack([block[each] for each in "abc"], 1)))
    return leaves


def _shape_leaves(scene: PackedScene) -> NDArray[Any]:
    shapes = scene.shape_bounds
    primitives = scene.world.geometry.first_sphere + np.arange(len(shapes))
    leaves = _new_leaves(primitives, shapes["lower"], shapes["upper"], shapes["upper"])
    leaves["is_hidden"] = shapes["is_hidden"]
    return leaves


def _instance_leaves(geometry: Geometry, prototypes: list[NDArray[Any]]) -> NDArray[Any]:
    instances = geometry.instances.array
    boxes = np.array([(low.min(axis=0), high.max(axis=0)) for low, high in map(_boxes, prototypes)])
    lower, upper = instance_bounds(instances, boxes[:, 0], boxes[:, 1])
    return _new_leaves(~np.arange(len(instances)), lower, upper, upper)
