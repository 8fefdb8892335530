"""Fitting a tree's boxes to leaves that have moved. This is serial code, for the host."""

from sunlit.compiler.language import Buffer, kernel, resources
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.tracers import Leaf
from sunlit.kernels.geometry.wide_nodes import SLOTS, WideNode, filled_slots, link_at
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, box_around, grown, union
from sunlit.kernels.maths.vectors import largest, maximum
from sunlit.kernels.precompute.quantizing import box_of_all, with_boxes


@resources
class Refit:
    """The nodes from `first` on make one tree, in which parents come before their children."""

    nodes: Buffer[WideNode]
    leaves: Buffer[Leaf]
    first: int
    bounds: Buffer[Box]  # Of each of those nodes, before rounding.
    boxes: Buffer[Box]  # For each slot.


@kernel
def refit_tree(refit: Refit) -> None:
    for step in range(len(refit.nodes) - refit.first):
        index = len(refit.nodes) - 1 - step
        node = refit.nodes[index]
        for slot in range(SLOTS):
            if filled_slots(node) >> slot & 1 != 0:
                refit.boxes[slot] = _box_of(refit, link_at(node, slot))
        refit.bounds[index - refit.first] = box_of_all(node, refit.boxes)
        refit.nodes[index] = with_boxes(node, refit.boxes)


@kernel
def _box_of(refit: Refit, link: int) -> Box:
    if link >= 0:
        return refit.bounds[link - refit.first]
    box = EMPTY_BOX
    while True:
        leaf = refit.leaves[~link]
        own = box_around(leaf.a, leaf.b, leaf.c)
        box = union(box, grown(own, BOX_MARGIN * largest(maximum(-own.lower, own.upper))))
        if leaf.is_last:
            return box
        link -= 1
