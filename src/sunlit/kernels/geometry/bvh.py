"""Tracing through our own binary BVH."""

from dataclasses import replace

from sunlit.compiler.language import kernel, local_array, mad, struct
from sunlit.kernels.geometry.intersection import (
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
from sunlit.kernels.maths.boxes import Box, rates_of
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import Vec3, largest, maximum, minimum
from sunlit.kernels.precompute.hierarchy import MAX_TREE_DEPTH

BOX_MARGIN = 8 * ROUNDOFF
"""Boxes grow by this share of their coordinates and of the ray's, to cover the tests' rounding."""

_DONE = -(2**31)
_LEAVE_INSTANCE = _DONE + 1
_STACK_SIZE = 2 * MAX_TREE_DEPTH + 4


@struct
class _Slabs:
    """A ray reaches the coordinate x at the distance x * `rate` + a shift."""

    rate: Vec3
    lower_shift: Vec3
    upper_shift: Vec3


@kernel
def search_tree(
    geometry: Geometry, bvh: Bvh, ray: Ray, from_camera: bool, any_will_do: bool, best: Hit
) -> Hit:
    """Near child first, in the while-while form of Aila and Laine (2009)."""
    stack = local_array(int, _STACK_SIZE)
    stack[0] = _DONE
    sight = sight_along(ray, NONE)
    slabs = _slabs_of(ray)
    link = bvh.root
    top = 0
    while True:
        while link >= 0:
            node = bvh.nodes[link]
            left = _entry(node.left_box, slabs, ray.near, best.distance)
            right = _entry(node.right_box, slabs, ray.near, best.distance)
            link = node.left if left <= right else node.right
            if max(left, right) < INFINITY:
                top += 1
                stack[top] = node.right if left <= right else node.left
            elif min(left, right) == INFINITY:
                link = stack[top]
                top = top - 1
        if link == _DONE:
            return best
        is_last = True
        if INSTANCES and link == _LEAVE_INSTANCE:
            sight = sight_along(ray, NONE)
            slabs = _slabs_of(ray)
        elif CURVES and not EMBREE and ~link >= len(bvh.leaves):
            entry = bvh.segments[~link - len(bvh.leaves)]
            is_last = entry < 0
            primitive = ~entry if is_last else entry
            best = nearer(best, intersect_curve(geometry, primitive, sight, best.distance))
            if any_will_do and best.primitive != NONE:
                return best
        else:
            leaf = bvh.leaves[~link]
            is_last = leaf.is_last
            if INSTANCES and not EMBREE and leaf.primitive < 0:
                if not is_last:
                    top += 1
                    stack[top] = link - 1
                instance = instance_at(geometry, ~leaf.primitive, ray.time)
                stack[top + 1] = _LEAVE_INSTANCE
                stack[top + 2] = bvh.roots[instance.prototype]
                top = top + 2
                is_last = True
                origin = to_world(instance.inverse, ray.origin - instance.position)
                inside = replace(
                    ray, origin=origin, direction=to_world(instance.inverse, ray.direction)
                )
                sight = sight_along(inside, ~leaf.primitive)
                slabs = _slabs_of(inside)
            elif is_sought(geometry, leaf, from_camera, any_will_do):
                best = nearer(best, intersect(geometry, leaf, sight))
                if any_will_do and best.primitive != NONE:
                    return best
        if is_last:
            link = stack[top]
            top = top - 1
        else:
            link -= 1


@kernel
def _slabs_of(ray: Ray) -> _Slabs:
    margin = BOX_MARGIN * largest(abs(ray.origin))
    rate = rates_of(ray.direction)
    return _Slabs(rate, -(ray.origin + margin) * rate, -(ray.origin - margin) * rate)


@kernel
def _entry(box: Box, slabs: _Slabs, near: float, far: float) -> float:
    """Where the ray enters the box; infinite if it misses."""
    a = _crossings(box.lower, slabs.rate, slabs.lower_shift)
    b = _crossings(box.upper, slabs.rate, slabs.upper_shift)
    starts = minimum(a, b)
    ends = maximum(a, b)
    start = max(max(near, starts.x), max(starts.y, starts.z))
    return start if start <= min(min(far, ends.x), min(ends.y, ends.z)) else INFINITY


@kernel
def _crossings(corner: Vec3, rate: Vec3, shift: Vec3) -> Vec3:
    return Vec3(
        mad(corner.x, rate.x, shift.x),
        mad(corner.y, rate.y, shift.y),
        mad(corner.z, rate.z, shift.z),
    )
