"""Fitting a tree's boxes to leaves that have moved. This is serial code, for the host."""

from sunlit.compiler.language import Buffer, kernel, resources
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.tracers import BvhNode, Leaf
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, box_around, grown, union
from sunlit.kernels.maths.vectors import largest, maximum


@resources
class Refit:
    """The nodes from `first` on make one tree, in which parents come before their children."""

    nodes: Buffer[BvhNode]
    leaves: Buffer[Leaf]
    first: int


@kernel
def refit_tree(refit: Refit) -> None:
    for step in range(len(refit.nodes) - refit.first):
        index = len(refit.nodes) - 1 - step
        node = refit.nodes[index]
        left = _box_of(refit, node.left)
        refit.nodes[index] = BvhNode(left, _box_of(refit, node.right), node.left, node.right)


@kernel
def _box_of(refit: Refit, link: int) -> Box:
    if link >= 0:
        return union(refit.nodes[link].left_box, refit.nodes[link].right_box)
    box = EMPTY_BOX
    while True:
        leaf = refit.leaves[~link]
        own = box_around(leaf.a, leaf.b, leaf.c)
        box = union(box, grown(own, BOX_MARGIN * largest(maximum(-own.lower, own.upper))))
        if leaf.is_last:
            return box
        link -= 1
