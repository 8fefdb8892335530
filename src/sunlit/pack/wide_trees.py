"""Setting up the compiled builder of wide trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.wide_nodes import SLOTS, WideNode
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.precompute.hierarchy import Emission, build_hierarchy
from sunlit.kernels.precompute.quantizing import Joint, fit_joint
from sunlit.kernels.precompute.widening import MOST_PENDING, Counts, Pending, Share, Widening, widen
from sunlit.pack.hierarchy import new_hierarchy


class WideTree(NamedTuple):
    nodes: NDArray[Any]  # The root comes first.
    box: NDArray[Any]
    order: NDArray[np.int32]  # The row of the box that each leaf has.
    lasts: NDArray[np.bool_]  # Whether each ends its run.


def build_wide_tree(
    lower: NDArray[Any], upper: NDArray[Any], longest_run: int, first_node: int, first_leaf: int
) -> WideTree:
    """Over one or more boxes. Its links count from `first_node` and `first_leaf`."""
    hierarchy = new_hierarchy(lower, upper, types.zeros(Emission, 0), longest_run)
    compile_once(build_hierarchy)(hierarchy)
    binary = hierarchy.nodes.array[: hierarchy.node_count.array[0]]
    tree = Widening(
        Buffer(binary), hierarchy.items, longest_run, first_node, first_leaf,
        costs=types.zeros(float, SLOTS * len(binary)),
        shares=types.zeros(Share, SLOTS),
        seated=types.zeros(int, SLOTS),
        boxes=types.zeros(Box, SLOTS),
        pending=types.zeros(Pending, MOST_PENDING),
        nodes=types.zeros(WideNode, 1 + len(binary) // 2),
        order=types.zeros(int, len(lower)),
        counts=types.zeros(Counts, 1),
    )  # fmt: skip
    compile_once(widen)(tree)
    nodes = tree.nodes.array[: tree.counts.array["nodes"][0]].copy()
    order = tree.order.array
    return WideTree(nodes, binary["bounds"][0].copy(), np.maximum(order, ~order), order < 0)


def parent_of_two(first_node: int, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """A `WideNode` for two nodes with these boxes."""
    joint = Joint(types.zeros(WideNode, 1), Buffer(np.array([left, right])))
    node = joint.node.array
    node["header"] = 0b11 << 24
    node["first_node"] = first_node
    node["offsets"]["low"] = 1 << 8
    compile_once(fit_joint)(joint)
    parent: NDArray[Any] = node[0]
    return parent


def sizes_of(nodes: NDArray[Any]) -> NDArray[np.float32]:
    """The sum of the sides of each node's box."""
    words = np.ascontiguousarray(nodes["header"]).view(np.uint8).reshape(-1, 4)
    planes = np.ascontiguousarray(nodes["upper"]).view(np.uint8).reshape(-1, 3, SLOTS)
    sides = np.ldexp(planes.max(axis=2).astype(np.float32), words[:, :3].astype(int) - 127)
    sizes: NDArray[np.float32] = sides.sum(axis=1)
    return sizes
