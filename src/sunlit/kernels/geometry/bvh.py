"""Tracing through our own BVH, one ray at a time against the eight boxes of a node."""

from dataclasses import replace

from sunlit.compiler.language import (
    Float8,
    bits_at_most,
    count_bits,
    float8_from_bytes,
    kernel,
    local_array,
    mad,
    prefetch,
    serial,
    struct,
)
from sunlit.kernels.geometry.intersection import (
    Sight,
    intersect,
    intersect_curve,
    is_sought,
    nearer,
    sight_along,
)
from sunlit.kernels.geometry.motion import instance_at
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import CURVES, INSTANCES, Geometry
from sunlit.kernels.geometry.tracers import EMBREE, Bvh
from sunlit.kernels.geometry.wide_nodes import Bytes, WideNode, filled_slots, link_at, spacing_of
from sunlit.kernels.maths.boxes import rates_of
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import largest
from sunlit.kernels.precompute.hierarchy import MAX_TREE_DEPTH

BOX_MARGIN = 8 * ROUNDOFF
"""Boxes grow by this share of their coordinates and of the ray's, to cover the tests' rounding."""

# A place for each level, of the world's tree and of an instance's.
_DEPTH = MAX_TREE_DEPTH + 2
_DEPTH_WITH_INSTANCES = 2 * _DEPTH


@struct
class _Approach:
    """Along one axis, a ray reaches the coordinate x at the distance x * `rate` + a shift."""

    rate: float
    lower_shift: float
    upper_shift: float
    near_slots: int


@struct
class _Slabs:
    x: _Approach
    y: _Approach
    z: _Approach


@struct
class _Spans:
    """Where a ray is in each box."""

    start: Float8
    end: Float8


@struct
class _Siblings:
    """The children of one node that the ray has yet to visit."""

    node: int
    slots: int


_NO_SIBLINGS = _Siblings(0, 0)


@serial
def search_tree(
    geometry: Geometry, bvh: Bvh, ray: Ray, from_camera: bool, any_will_do: bool, best: Hit
) -> Hit:
    stack = local_array(_Siblings, _DEPTH_WITH_INSTANCES if INSTANCES else _DEPTH)
    top = 0
    instance_top = NONE  # Where it was when the ray went into an instance.
    sight = sight_along(ray, NONE)
    slabs = _slabs_of(ray)
    siblings = _NO_SIBLINGS
    link = bvh.root
    while True:
        instance = _instance_at(bvh, link)
        if link >= 0 or instance != NONE:
            stack[top] = siblings
            top += int(siblings.slots != 0)
            if instance != NONE:
                placed = instance_at(geometry, instance, ray.time)
                origin = to_world(placed.inverse, ray.origin - placed.position)
                direction = to_world(placed.inverse, ray.direction)
                sight = sight_along(replace(ray, origin=origin, direction=direction), instance)
                slabs = _slabs_of(sight.ray)
                link = bvh.roots[placed.prototype]
                instance_top = top
            siblings = _Siblings(link, _slots_met(bvh.nodes[link], slabs, ray.near, best.distance))
        else:
            best = _search_run(geometry, bvh, ~link, sight, from_camera, any_will_do, best)
            if any_will_do and best.primitive != NONE:
                return best
        if siblings.slots == 0:
            if top == 0:
                return best
            if INSTANCES and top == instance_top:
                sight = sight_along(ray, NONE)
                slabs = _slabs_of(ray)
                instance_top = NONE
            top -= 1
            siblings = stack[top]
        nearest = _nearest_of(siblings.slots, slabs)
        siblings = replace(siblings, slots=siblings.slots ^ nearest)
        parent = bvh.nodes[siblings.node]
        link = _link_of(parent, nearest)
        following = _link_of(parent, _nearest_of(siblings.slots, slabs))
        prefetch(bvh.nodes, max(0, following))
        prefetch(bvh.leaves, max(0, ~following))


@kernel
def _instance_at(bvh: Bvh, link: int) -> int:
    """An instance is alone in its run."""
    if INSTANCES and not EMBREE and 0 <= ~link < len(bvh.leaves):
        return max(NONE, ~bvh.leaves[~link].primitive)
    return NONE


@kernel
def _search_run(
    geometry: Geometry, bvh: Bvh, place: int, sight: Sight, from_camera: bool, any_will_do: bool,
    best: Hit,
) -> Hit:  # fmt: skip
    is_last = False
    while not is_last:
        if CURVES and not EMBREE and place >= len(bvh.leaves):
            entry = bvh.segments[place - len(bvh.leaves)]
            is_last = entry < 0
            primitive = ~entry if is_last else entry
            best = nearer(best, intersect_curve(geometry, primitive, sight, best.distance))
        else:
            leaf = bvh.leaves[place]
            is_last = leaf.is_last
            if is_sought(geometry, leaf, from_camera, any_will_do):
                best = nearer(best, intersect(geometry, leaf, sight))
        place += 1
    return best


@kernel
def _slabs_of(ray: Ray) -> _Slabs:
    margin = BOX_MARGIN * largest(abs(ray.origin))
    rate = rates_of(ray.direction)
    return _Slabs(
        _approach(ray.origin.x, rate.x, margin, 0b01010101),
        _approach(ray.origin.y, rate.y, margin, 0b00110011),
        _approach(ray.origin.z, rate.z, margin, 0b00001111),
    )


@kernel
def _approach(origin: float, rate: float, margin: float, lower_slots: int) -> _Approach:
    near_slots = lower_slots if rate > 0.0 else ~lower_slots
    return _Approach(rate, -(origin + margin) * rate, -(origin - margin) * rate, near_slots)


@kernel
def _slots_met(node: WideNode, slabs: _Slabs, near: float, far: float) -> int:
    spacing = spacing_of(node)
    x = _spans(slabs.x, node.origin.x, spacing.x, node.lower.x, node.upper.x)
    y = _spans(slabs.y, node.origin.y, spacing.y, node.lower.y, node.upper.y)
    z = _spans(slabs.z, node.origin.z, spacing.z, node.lower.z, node.upper.z)
    # In this order, a ray that is not finite meets nothing, where it would have met everything.
    start = max(max(x.start, y.start), max(z.start, Float8(near)))
    end = min(min(x.end, y.end), min(z.end, Float8(far)))
    return bits_at_most(start, end) & filled_slots(node)


@kernel
def _spans(
    approach: _Approach, origin: float, spacing: float, lower: Bytes, upper: Bytes
) -> _Spans:
    """The planes come out just as they did for the builder, so they need no margin of their own."""
    lows = mad(float8_from_bytes(lower.low, lower.high), spacing, origin)
    highs = mad(float8_from_bytes(upper.low, upper.high), spacing, origin)
    a = mad(lows, approach.rate, approach.lower_shift)
    b = mad(highs, approach.rate, approach.upper_shift)
    return _Spans(min(a, b), max(a, b))


@kernel
def _link_of(node: WideNode, slot_bit: int) -> int:
    return link_at(node, count_bits(slot_bit - 1))


@kernel
def _nearest_of(slots: int, slabs: _Slabs) -> int:
    """One of the bits."""
    return _nearer_half(_nearer_half(_nearer_half(slots, slabs.z), slabs.y), slabs.x)


@kernel
def _nearer_half(slots: int, approach: _Approach) -> int:
    near = slots & approach.near_slots
    return near if near != 0 else slots
