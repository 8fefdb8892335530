"""Choosing a light by its power, distance and orientation (Conty Estevez and Kulla 2018)."""

from sunlit.compiler.language import Buffer, kernel, sqrt, struct
from sunlit.kernels.lights.records import LightNode
from sunlit.kernels.lights.samples import Receiver
from sunlit.kernels.maths.scalars import NONE, TINY, ratio, safe_sqrt, saturate
from sunlit.kernels.maths.vectors import dot
from sunlit.kernels.sampling.warps import rescale

ROOT = 0


@struct
class LightChoice:
    light: int
    chance: float
    u: float  # What is left of the random number.


@kernel
def choose_light(tree: Buffer[LightNode], node: int, receiver: Receiver, u: float) -> LightChoice:
    """One of those under `node`."""
    child = tree[node].child
    chance = 1.0
    while child >= 0:
        left = tree[child]
        right = tree[child + 1]
        to_left = importance(left, receiver)
        to_right = importance(right, receiver)
        if not to_left + to_right > 0.0:
            return LightChoice(NONE, 0.0, u)
        split = to_left / (to_left + to_right)
        share = split if u < split else 1.0 - split
        child = left.child if u < split else right.child
        u = rescale(u, 0.0 if u < split else split, share)
        chance *= share
    return LightChoice(~child, chance, u)


@kernel
def chance_of_leaf(tree: Buffer[LightNode], node: int, receiver: Receiver, leaf: int) -> float:
    child = tree[node].child
    chance = 1.0
    while child >= 0:
        left = tree[child]
        right = tree[child + 1]
        to_left = importance(left, receiver)
        to_right = importance(right, receiver)
        chance *= ratio(to_left if leaf < right.first_leaf else to_right, to_left + to_right)
        child = left.child if leaf < right.first_leaf else right.child
    return chance


@kernel
def importance(node: LightNode, receiver: Receiver) -> float:
    """An estimate of the irradiance from a group of lights, which is zero only if that is."""
    offset = receiver.position - node.centre
    squared = dot(offset, offset)
    falloff = 1.0 / max(TINY, squared + 0.125 * node.radius**2)
    # The greatest height of the receiver over any light's plane, and of any light over its own.
    ahead = dot(offset, node.axis)
    aside = safe_sqrt(squared - ahead**2)
    over_light = node.cos_spread * (ahead + node.depth) + node.sin_spread * (aside + node.radius)
    over_receiver = dot(abs(receiver.normal), node.half_size) - dot(receiver.normal, offset)
    within_spread = ahead * node.sin_spread > aside * node.cos_spread
    gathers_all = dot(receiver.normal, receiver.normal) == 0.0
    emitted = 1.0 if within_spread else saturate(over_light * sqrt(falloff))
    received = 1.0 if gathers_all else saturate(over_receiver * sqrt(falloff))
    return node.power * emitted * received * falloff
