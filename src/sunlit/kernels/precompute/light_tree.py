"""Turning a hierarchy over lights into the light tree. This is serial code, for the host."""

from sunlit.compiler.language import Buffer, kernel, resources
from sunlit.kernels.lights.records import LightNode
from sunlit.kernels.maths.boxes import centre
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import ZERO, Vec3, cross, dot, length, normalize
from sunlit.kernels.precompute.hierarchy import Hierarchy, Node, build_hierarchy


@resources
class LightTree:
    corners: Buffer[Vec3]  # Three for each light.
    nodes: Buffer[LightNode]


@kernel
def build_light_tree(hierarchy: Hierarchy, tree: LightTree) -> None:
    build_hierarchy(hierarchy)
    for index in range(hierarchy.node_count[0]):
        tree.nodes[index] = _bound(hierarchy, tree, hierarchy.nodes[index])


@kernel
def _bound(hierarchy: Hierarchy, tree: LightTree, node: Node) -> LightNode:
    power = 0.0
    axis = ZERO
    for place in range(node.first, node.first + node.count):
        emission = hierarchy.emissions[hierarchy.items[place].id]
        power = power + emission.power
        axis = axis + emission.facing
    axis = normalize(axis)
    middle = centre(node.bounds)
    cos_spread = 1.0
    sin_spread = 0.0
    depth = -INFINITY
    for place in range(node.first, node.first + node.count):
        light = hierarchy.items[place].id
        facing = hierarchy.emissions[light].facing
        cos_spread = min(cos_spread, dot(axis, facing))
        sin_spread = max(sin_spread, length(cross(axis, facing)))
        for corner in range(3 * light, 3 * light + 3):
            depth = max(depth, dot(axis, middle - tree.corners[corner]))
    if cos_spread <= 0.0:
        axis = ZERO
        cos_spread = 0.0
        sin_spread = 1.0
    half_size = node.bounds.upper - middle
    child = node.child if node.child > 0 else ~hierarchy.items[node.first].id
    return LightNode(
        middle, length(half_size), half_size, power, axis, depth,
        cos_spread, sin_spread, node.first, child,
    )  # fmt: skip
