"""Collapsing a binary tree into the wide one of least cost (Ylitie et al. 2017, section 3).

This is serial code, for the host.
"""

from sunlit.compiler.language import Buffer, kernel, resources, struct, uint
from sunlit.kernels.geometry.wide_nodes import (
    NO_BYTES,
    NO_PLANES,
    SLOTS,
    TO_LEAVES,
    WideNode,
    with_byte,
)
from sunlit.kernels.maths.boxes import Box, centre, half_area
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ZERO, Vec3, dot
from sunlit.kernels.precompute.hierarchy import MAX_TREE_DEPTH, Item, Node
from sunlit.kernels.precompute.quantizing import with_boxes

MOST_PENDING = SLOTS * MAX_TREE_DEPTH

_ITEM_COST = 0.35  # Of testing one, in visits to a node.


@struct
class Share:
    """A node of the binary tree, and how many slots it may take."""

    node: int
    slots: int


@struct
class Pending:
    """A node of the binary tree that is to become a wide one."""

    source: int
    target: int


@struct
class Counts:
    nodes: int
    leaves: int


@resources
class Widening:
    binary: Buffer[Node]  # Parents come before their children.
    items: Buffer[Item]
    max_leaf_size: int
    first_node: int  # Where this tree will lie among others.
    first_leaf: int
    costs: Buffer[float]  # `SLOTS` for each binary node: the least, in up to 1, 2, ... slots.
    shares: Buffer[Share]
    seated: Buffer[int]  # The binary node in each slot.
    boxes: Buffer[Box]
    pending: Buffer[Pending]
    nodes: Buffer[WideNode]
    order: Buffer[int]  # The items' ids. The last of each run is complemented.
    counts: Buffer[Counts]


@kernel
def widen(tree: Widening) -> None:
    for index in range(len(tree.binary) - 1, -1, -1):
        _find_costs(tree, index)
    tree.counts[0] = Counts(1, 0)
    tree.pending[0] = Pending(0, 0)
    pending = 1
    while pending > 0:
        pending -= 1
        due = tree.pending[pending]
        _seat_children(tree, _choose_children(tree, due.source), tree.binary[due.source].bounds)
        pending = _write_node(tree, due.target, pending)


@kernel
def _find_costs(tree: Widening, index: int) -> None:
    node = tree.binary[index]
    least = _cost_as_run(tree, node)
    if node.child != 0:
        least = min(least, half_area(node.bounds) + _cost_of_halves(tree, node, SLOTS))
    tree.costs[index * SLOTS] = least
    for slots in range(2, SLOTS):
        if node.child != 0 and slots <= node.count:
            least = min(least, _cost_of_halves(tree, node, slots))
        tree.costs[index * SLOTS + slots - 1] = least


@kernel
def _cost_as_run(tree: Widening, node: Node) -> float:
    if node.count > tree.max_leaf_size:
        return INFINITY
    return half_area(node.bounds) * _ITEM_COST * node.count


@kernel
def _cost_of_halves(tree: Widening, node: Node, slots: int) -> float:
    least = INFINITY
    for left in range(1, slots):
        least = min(least, _cost_of_parting(tree, node, left, slots - left))
    return least


@kernel
def _cost_of_parting(tree: Widening, node: Node, left: int, right: int) -> float:
    first = node.child * SLOTS
    return tree.costs[first + left - 1] + tree.costs[first + SLOTS + right - 1]


@kernel
def _is_run(tree: Widening, index: int) -> bool:
    node = tree.binary[index]
    is_small = node.count <= tree.max_leaf_size
    return node.child == 0 or (is_small and _cost_as_run(tree, node) <= tree.costs[index * SLOTS])


@kernel
def _choose_children(tree: Widening, source: int) -> int:
    """Fill `shares` with them, and count them."""
    tree.shares[0] = Share(source, SLOTS)
    count = 1
    place = 0
    while place < count:
        share = tree.shares[place]
        node = tree.binary[share.node]
        left = _left_share(tree, node, share.slots)
        right = share.slots - left
        whole = tree.costs[share.node * SLOTS]
        if left > 0 and (count == 1 or _cost_of_parting(tree, node, left, right) <= whole):
            tree.shares[place] = Share(node.child, left)
            tree.shares[count] = Share(node.child + 1, right)
            count += 1
        else:
            place += 1
    return count


@kernel
def _left_share(tree: Widening, node: Node, slots: int) -> int:
    """Of the best way to part a node among some slots, or 0 if there is none."""
    if node.child == 0:
        return 0
    best = slots // 2
    for left in range(1, slots):
        cost = _cost_of_parting(tree, node, left, slots - left)
        if cost < _cost_of_parting(tree, node, best, slots - best):
            best = left
    return best


@kernel
def _seat_children(tree: Widening, count: int, bounds: Box) -> None:
    """Greedily: the child that lies farthest toward the corner of a free slot gets that."""
    for slot in range(SLOTS):
        tree.seated[slot] = NONE
    for waiting in range(count, 0, -1):
        farthest = -INFINITY
        chosen = 0
        seat = NONE
        for place in range(waiting):
            offset = centre(tree.binary[tree.shares[place].node].bounds) - centre(bounds)
            for slot in range(SLOTS):
                reach = dot(offset, Vec3(slot & 1, slot >> 1 & 1, slot >> 2) - 0.5)
                if tree.seated[slot] == NONE and (reach > farthest or seat == NONE):
                    farthest = reach
                    chosen = place
                    seat = slot
        tree.seated[seat] = tree.shares[chosen].node
        tree.shares[chosen] = tree.shares[waiting - 1]


@kernel
def _write_node(tree: Widening, target: int, pending: int) -> int:
    """Those of its children that are nodes become pending. It gives how many are, in all."""
    first = tree.counts[0]
    nodes = 0
    leaves = 0
    offsets = NO_BYTES
    filled = 0
    for slot in range(SLOTS):
        child = tree.seated[slot]
        if child == NONE:
            continue
        filled |= 1 << slot
        tree.boxes[slot] = tree.binary[child].bounds
        if _is_run(tree, child):
            offsets = with_byte(offsets, slot, TO_LEAVES + leaves)
            _write_run(tree, tree.binary[child], first.leaves + leaves)
            leaves += tree.binary[child].count
        else:
            offsets = with_byte(offsets, slot, nodes)
            tree.pending[pending + nodes] = Pending(child, first.nodes + nodes)
            nodes += 1
    node = WideNode(
        ZERO, uint(filled) << 24, tree.first_node + first.nodes, tree.first_leaf + first.leaves,
        offsets, NO_PLANES, NO_PLANES,
    )  # fmt: skip
    tree.nodes[target] = with_boxes(node, tree.boxes)
    tree.counts[0] = Counts(first.nodes + nodes, first.leaves + leaves)
    return pending + nodes


@kernel
def _write_run(tree: Widening, node: Node, first: int) -> None:
    for step in range(node.count):
        item = tree.items[node.first + step].id
        tree.order[first + step] = ~item if step == node.count - 1 else item
