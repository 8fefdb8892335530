"""The project's own BVH, over triangles, spheres, polyhedra, curves and instances."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.listing import FACE_MARGIN
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import LIST, TREE, Bvh, Face, Leaf
from sunlit.kernels.geometry.wide_nodes import WideNode
from sunlit.kernels.maths.boxes import Box
from sunlit.pack.curves import placed_curves, segment_boxes
from sunlit.pack.instances import instance_bounds
from sunlit.pack.meshes import area_normals
from sunlit.pack.wide_trees import build_wide_tree, parent_of_two
from sunlit.pack.world import PackedScene
from sunlit.scene.vectors import unit_or_zero

_MAX_LEAF_SIZE = 4
# In a list, a sliver grows in length by this share, which is in proportion to its slenderness.
_MOST_GROWTH = 5e-5
_BLOCK = 1 << 16
_NO_BOXES = types.zeros(Box, 0).array


def pack_bvh(scene: PackedScene, max_listed: int, *, with_triangles: bool) -> tuple[Bvh, Flag]:
    """The structure, and the flag for searching it: a list if it has `max_listed` or fewer.

    Curves and instances go with the triangles.
    """
    return build_bvh(scene, max_listed, with_triangles=with_triangles)[:2]


def build_bvh(
    scene: PackedScene, max_listed: int, *, with_triangles: bool
) -> tuple[Bvh, Flag, NDArray[Any]]:
    """With the box of each prototype too."""
    geometry = scene.world.geometry
    shapes = shape_leaves(scene)
    triangles = triangle_leaves(geometry, scene.placed if with_triangles else range(0))
    prototypes = scene.prototypes if with_triangles else []
    curves = placed_curves(geometry) if with_triangles else range(0)
    if len(shapes) + len(triangles) <= max_listed and not (prototypes or curves):
        faces = _faces(triangles)
        if (faces.array["margin"] < _MOST_GROWTH).all():
            return types.emptied(Bvh, faces=faces, leaves=Buffer(shapes), root=0), LIST, _NO_BOXES
    triangles["is_hidden"][geometry.first_hidden :] = True
    stored = len(geometry.triangles) + len(geometry.instances) if with_triangles else 0
    forest = _Forest(geometry, len(shapes) + stored)
    roots = [forest.plant_prototype(rows) for rows in prototypes]
    boxes = np.array([each.box for each in roots], _NO_BOXES.dtype)
    instances = [instance_leaves(geometry, boxes)] if roots else []
    leaves = np.concatenate([shapes, *instances, triangles])
    trees = [forest.plant(leaves)] if len(leaves) else []
    if curves:
        trees.append(forest.plant_curves(curves))
    root = trees[0].link if len(trees) == 1 else forest.join(*trees)
    return forest.finish(roots, root), TREE, boxes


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


class _Tree(NamedTuple):
    link: int
    root: NDArray[Any]  # Its `WideNode`.
    box: NDArray[Any]  # A `Box`.


class _Forest:
    """Trees that share one array of nodes, one of leaves and one of segments."""

    def __init__(self, geometry: Geometry, all_leaves: int) -> None:
        self._geometry = geometry
        self._nodes = [types.zeros(WideNode, 0).array]
        self._leaves = [types.zeros(Leaf, 0).array]
        self._segments = [types.zeros(int, 0).array]
        self._next_node = self._next_leaf = 0
        self._next_segment = all_leaves

    def plant(self, leaves: NDArray[Any]) -> _Tree:
        has_instances = leaves["primitive"].min() < 0
        longest_run = 1 if has_instances else _MAX_LEAF_SIZE
        tree, order, lasts = self._build(*_boxes(leaves), self._next_leaf, longest_run)
        ordered = leaves.take(order)
        ordered["is_last"] = lasts
        self._leaves.append(ordered)
        self._next_leaf += len(leaves)
        return tree

    def plant_curves(self, rows: range) -> _Tree:
        boxes = segment_boxes(self._geometry, rows)
        tree, order, lasts = self._build(*boxes, self._next_segment, _MAX_LEAF_SIZE)
        primitives = rows.start + order
        primitives[lasts] = ~primitives[lasts]
        self._segments.append(primitives)
        self._next_segment += len(rows)
        return tree

    def plant_prototype(self, rows: range) -> _Tree:
        geometry = self._geometry
        if rows.start >= geometry.first_curve:
            return self.plant_curves(rows)
        leaves = triangle_leaves(geometry, rows)
        if len(geometry.motions):
            owner = geometry.triangles.array["object"][rows.start]
            leaves["is_hidden"] = geometry.motions.array["is_hidden"][owner]
        return self.plant(leaves)

    def join(self, left: _Tree, right: _Tree) -> int:
        """The link to a node over both. It has copies of their roots, which must be neighbours."""
        link = self._next_node
        nodes = np.array([parent_of_two(link + 1, left.box, right.box), left.root, right.root])
        self._nodes.append(nodes)
        self._next_node += len(nodes)
        return link

    def finish(self, roots: list[_Tree], root: int) -> Bvh:
        return Bvh(
            faces=types.zeros(Face, 0),
            nodes=Buffer(np.concatenate(self._nodes)),
            leaves=Buffer(np.concatenate(self._leaves)),
            segments=Buffer(np.concatenate(self._segments)),
            roots=Buffer(np.array([each.link for each in roots], np.int32)),
            root=root,
        )

    def _build(
        self, lower: NDArray[Any], upper: NDArray[Any], first: int, longest_run: int
    ) -> tuple[_Tree, NDArray[np.int32], NDArray[np.bool_]]:
        """The tree, the order in which it has the boxes from `first` on, and which end a run."""
        margin = BOX_MARGIN * np.maximum(-lower, upper).max(axis=1, keepdims=True)
        wide = build_wide_tree(lower - margin, upper + margin, longest_run, self._next_node, first)
        tree = _Tree(self._next_node, wide.nodes[0], wide.box)
        self._nodes.append(wide.nodes)
        self._next_node += len(wide.nodes)
        return tree, wide.order, wide.lasts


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


def triangle_leaves(geometry: Geometry, rows: range) -> NDArray[Any]:
    triangles = geometry.triangles.array[rows.start : rows.stop]
    corners = (geometry.vertices.array["position"][triangles[corner]] for corner in "abc")
    leaves = _new_leaves(np.arange(rows.start, rows.stop), *corners)
    for block in np.split(leaves, range(_BLOCK, len(leaves), _BLOCK)):
        block["normal"] = unit_or_zero(area_normals(np.stack([block[each] for each in "abc"], 1)))
    return leaves


def shape_leaves(scene: PackedScene) -> NDArray[Any]:
    shapes = scene.shape_bounds
    primitives = scene.world.geometry.first_sphere + np.arange(len(shapes))
    leaves = _new_leaves(primitives, shapes["lower"], shapes["upper"], shapes["upper"])
    leaves["is_hidden"] = shapes["is_hidden"]
    return leaves


def instance_leaves(geometry: Geometry, boxes: NDArray[Any]) -> NDArray[Any]:
    """`boxes` has that of each prototype."""
    instances = geometry.instances.array
    lower, upper = instance_bounds(geometry, instances, boxes["lower"], boxes["upper"])
    return _new_leaves(~np.arange(len(instances)), lower, upper, upper)
