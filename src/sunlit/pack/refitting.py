"""The project's own BVH after an update: as it was, refitted to what has moved, or built anew."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.tracers import TREE, Bvh
from sunlit.kernels.geometry.wide_nodes import SLOTS, WideNode
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.precompute.refitting import Refit, refit_tree
from sunlit.pack.bvh import build_bvh, instance_leaves, shape_leaves, triangle_leaves
from sunlit.pack.curves import placed_curves
from sunlit.pack.stored import StoredMesh
from sunlit.pack.wide_trees import sizes_of
from sunlit.pack.world import PackedScene
from sunlit.scene.memo import same

LEAST_REFITTED = 20_000
"""Leaves. A smaller tree is built again."""

_MOST_DECAY = 2  # Of the typical size of its larger boxes.
_MEASURED_NODES = 256


class _Contents(NamedTuple):
    """What a tree holds. While its `layout` stays, each leaf keeps its primitive."""

    layout: list[Any]
    meshes: list[StoredMesh]
    places: list[Any]


class PlantedBvh(NamedTuple):
    bvh: Bvh
    flag: Flag
    prototype_boxes: NDArray[Any]
    contents: _Contents
    built_size: float


def plant_bvh(
    earlier: PlantedBvh | None, scene: PackedScene, max_listed: int, *, with_triangles: bool
) -> PlantedBvh:
    """As `pack_bvh`."""
    contents = _contents(scene, with_triangles)
    if earlier and same(contents, earlier.contents):
        return earlier
    if earlier and _may_refit(earlier, contents, scene):
        bvh = _refitted(earlier, contents, scene, with_triangles)
        if _typical_size(bvh) <= _MOST_DECAY * earlier.built_size:
            return earlier._replace(bvh=bvh, contents=contents)
    bvh, flag, boxes = build_bvh(scene, max_listed, with_triangles=with_triangles)
    return PlantedBvh(bvh, flag, boxes, contents, _typical_size(bvh))


def _contents(scene: PackedScene, with_triangles: bool) -> _Contents:
    geometry = scene.world.geometry
    stored = scene.stored
    layout: list[Any] = [with_triangles, geometry.first_sphere, len(scene.shape_bounds)]
    if not with_triangles:
        return _Contents(layout, [], [scene.shape_bounds])
    layout += [stored.meshes[stored.placed :], scene.prototypes, len(scene.placed)]
    layout += [geometry.first_hidden, geometry.curves, geometry.instances.array["prototype"]]
    layout += [geometry.motions.array["is_hidden"]]
    places = [stored.starts, scene.shape_bounds, geometry.instances, geometry.keys]
    return _Contents(layout, stored.meshes[: stored.placed], places)


def _may_refit(earlier: PlantedBvh, contents: _Contents, scene: PackedScene) -> bool:
    """The world's tree must be the last, and so not be joined to one of curves."""
    bvh = earlier.bvh
    is_last = not (len(bvh.segments) and placed_curves(scene.world.geometry))
    is_large = earlier.flag is TREE and len(bvh.leaves) >= LEAST_REFITTED
    return is_last and is_large and same(contents.layout, earlier.contents.layout)


def _refitted(
    earlier: PlantedBvh, contents: _Contents, scene: PackedScene, with_triangles: bool
) -> Bvh:
    geometry = scene.world.geometry
    bvh = earlier.bvh
    parts = [shape_leaves(scene)]
    if with_triangles:
        starts = scene.stored.starts.tolist()
        known = set(zip(earlier.contents.meshes, earlier.contents.places[0].tolist(), strict=False))
        for mesh, start, end in zip(contents.meshes, starts, starts[1:], strict=False):
            if (mesh, start) not in known:
                parts.append(triangle_leaves(geometry, range(start, end)))
                parts[-1]["is_hidden"] = start >= geometry.first_hidden
        if len(geometry.instances):
            parts.append(instance_leaves(geometry, earlier.prototype_boxes))
    leaves = _copy(bvh.leaves.array)
    # The complement of an instance's index counts from the end.
    places = np.empty(geometry.first_curve + len(geometry.instances), np.int32)
    places[leaves["primitive"]] = np.arange(len(leaves), dtype=np.int32)
    for part in parts:
        rows = places[part["primitive"]]
        part["is_last"] = leaves["is_last"][rows]
        leaves[rows] = part
    nodes = Buffer[WideNode](_copy(bvh.nodes.array))
    bounds = types.zeros(Box, len(nodes) - bvh.root)
    refit = Refit(nodes, Buffer(leaves), bvh.root, bounds, types.zeros(Box, SLOTS))
    compile_once(refit_tree)(refit)
    return replace(bvh, nodes=refit.nodes, leaves=refit.leaves)


def _copy(rows: NDArray[Any]) -> NDArray[Any]:
    return rows.view(np.uint8).copy().view(rows.dtype)


def _typical_size(bvh: Bvh) -> float:
    """Nodes that hold things which have moved apart grow, and rays then visit far more of them."""
    if not len(bvh.nodes):
        return 0.0
    sizes = sizes_of(bvh.nodes.array[bvh.root :])
    count = min(len(sizes), _MEASURED_NODES)
    return float(np.partition(sizes, -count)[-count])
