"""Choosing a light for a whole stretch of a ray, by the same tree that serves a point."""

from sunlit.compiler.language import Buffer, kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.lights.records import LightNode
from sunlit.kernels.lights.tree import ROOT
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.sampling.equiangular import fan_of
from sunlit.kernels.sampling.warps import rescale


@struct
class LeafChoice:
    node: int
    chance: float


@kernel
def choose_along(tree: Buffer[LightNode], ray: Ray, u: float) -> LeafChoice:
    node = ROOT
    chance = 1.0
    while tree[node].child >= 0:
        child = tree[node].child
        to_left = _importance(tree[child], ray)
        split = ratio(to_left, to_left + _importance(tree[child + 1], ray))
        share = split if u < split else 1.0 - split
        node = child if u < split else child + 1
        u = rescale(u, 0.0 if u < split else split, share)
        chance *= share
    return LeafChoice(node, chance)


@kernel
def _importance(node: LightNode, ray: Ray) -> float:
    """Its power over the squared distance, summed along the ray."""
    fan = fan_of(ray, node.centre, 0.5 * node.radius)
    return node.power * fan.angle / fan.height
