"""Building a binary tree over boxes, top down, with the binned surface-area heuristic (Wald 2007).

With `ORIENTED`, items are lights: splits also part them by their normals, and the cost grows with
the solid angle that a group shines into. This is serial code, for the host.
"""

from dataclasses import replace

from sunlit.compiler.language import Buffer, Flag, kernel, resources, struct
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, centre, half_area, union
from sunlit.kernels.maths.scalars import INFINITY, ratio
from sunlit.kernels.maths.vectors import Vec3, component, dot, length

ORIENTED = Flag("items have a direction and a power")

MAX_BINS = 16
MAX_TREE_DEPTH = 64

# Halving the items from here on keeps any tree within its greatest depth.
_LAST_FREE_DEPTH = MAX_TREE_DEPTH - 32
# What visiting a node costs, in tests of one item.
_NODE_COST = 0.7


@struct
class Item:
    bounds: Box
    id: int


@struct
class Emission:
    facing: Vec3  # Zero for all ways.
    power: float


@struct
class Node:
    bounds: Box
    first: int
    count: int
    child: int  # The first of two neighbours; 0 in a leaf.
    depth: int


@struct
class Group:
    bounds: Box
    facing: Box
    weight: float


@resources
class Hierarchy:
    items: Buffer[Item]  # Sorted in place, so that each node holds a run of them.
    emissions: Buffer[Emission]  # By id.
    max_leaf_size: int
    nodes: Buffer[Node]
    node_count: Buffer[int]
    pending: Buffer[int]
    bins: Buffer[Group]
    costs: Buffer[float]


@struct
class _Split:
    """Items go left if their key along `axis` falls in a bin below `bin`."""

    axis: int
    start: float
    scale: float
    bin: int
    cost: float


_NO_GROUP = Group(EMPTY_BOX, EMPTY_BOX, 0.0)
_NO_SPLIT = _Split(0, 0.0, 0.0, 0, INFINITY)


@kernel
def build_hierarchy(tree: Hierarchy) -> None:
    tree.nodes[0] = Node(EMPTY_BOX, 0, len(tree.items), 0, 0)
    tree.pending[0] = 0
    node_count = 1
    pending = 1
    while pending > 0:
        pending -= 1
        index = tree.pending[pending]
        node = tree.nodes[index]
        whole = _NO_GROUP
        keys = EMPTY_BOX
        for place in range(node.first, node.first + node.count):
            group = _group_of(tree, tree.items[place])
            whole = _merge(whole, group)
            keys = union(keys, Box(centre(group.bounds), centre(group.bounds)))
        node = replace(node, bounds=whole.bounds)
        split = _best_split(tree, node, keys, whole.facing)
        pays = split.cost + _NODE_COST * half_area(whole.bounds) < _cost(whole)
        if node.count > tree.max_leaf_size or (pays and not ORIENTED):
            left = _partition(tree, node, split)
            depth = node.depth + 1
            right = node.count - left
            tree.nodes[node_count] = Node(EMPTY_BOX, node.first, left, 0, depth)
            tree.nodes[node_count + 1] = Node(EMPTY_BOX, node.first + left, right, 0, depth)
            tree.pending[pending] = node_count + 1
            tree.pending[pending + 1] = node_count
            node = replace(node, child=node_count)
            node_count = node_count + 2
            pending = pending + 2
        tree.nodes[index] = node
    tree.node_count[0] = node_count


@kernel
def _best_split(tree: Hierarchy, node: Node, centres: Box, facing: Box) -> _Split:
    best = _NO_SPLIT
    if node.depth >= _LAST_FREE_DEPTH:
        return best
    bins = min(MAX_BINS, 2 * node.count)
    for axis in range(6 if ORIENTED else 3):
        keys = centres if axis < 3 else facing
        start = component(keys.lower, axis % 3)
        scale = ratio(0.999 * bins, component(keys.upper, axis % 3) - start)
        if not 0.0 < scale < INFINITY:
            continue
        split = _Split(axis, start, scale, 0, INFINITY)
        for slot in range(bins):
            tree.bins[slot] = _NO_GROUP
        for place in range(node.first, node.first + node.count):
            group = _group_of(tree, tree.items[place])
            slot = _bin_of(group, split)
            tree.bins[slot] = _merge(tree.bins[slot], group)
        side = _NO_GROUP
        for slot in range(bins - 1, 0, -1):
            side = _merge(side, tree.bins[slot])
            tree.costs[slot] = _cost(side)
        side = _NO_GROUP
        for slot in range(1, bins):
            side = _merge(side, tree.bins[slot - 1])
            if _cost(side) + tree.costs[slot] < best.cost:
                best = replace(split, bin=slot, cost=_cost(side) + tree.costs[slot])
    return best


@kernel
def _partition(tree: Hierarchy, node: Node, split: _Split) -> int:
    """Move the items that go left to the front, and count them."""
    if split.cost == INFINITY:
        return node.count // 2
    boundary = node.first
    for place in range(node.first, node.first + node.count):
        item = tree.items[place]
        if _bin_of(_group_of(tree, item), split) < split.bin:
            tree.items[place] = tree.items[boundary]
            tree.items[boundary] = item
            boundary += 1
    return boundary - node.first


@kernel
def _bin_of(group: Group, split: _Split) -> int:
    key = centre(group.facing) if ORIENTED and split.axis >= 3 else centre(group.bounds)
    return int((component(key, split.axis % 3) - split.start) * split.scale)


@kernel
def _group_of(tree: Hierarchy, item: Item) -> Group:
    if not ORIENTED:
        return Group(item.bounds, EMPTY_BOX, 1.0)
    emission = tree.emissions[item.id]
    return Group(item.bounds, Box(emission.facing, emission.facing), emission.power)


@kernel
def _merge(a: Group, b: Group) -> Group:
    facing = union(a.facing, b.facing) if ORIENTED else EMPTY_BOX
    return Group(union(a.bounds, b.bounds), facing, a.weight + b.weight)


@kernel
def _cost(group: Group) -> float:
    if group.weight == 0.0:
        return INFINITY
    if not ORIENTED:
        return group.weight * half_area(group.bounds)
    # A group's estimate errs with its diagonal, which counts even when it is flat or a line.
    size = group.bounds.upper - group.bounds.lower
    spread = min(2.0, length(group.facing.upper - group.facing.lower))
    return group.weight * dot(size, size) * (1.0 + 1.5 * spread)
