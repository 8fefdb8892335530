"""Axis-aligned boxes."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import Vec3, largest, maximum, minimum


@struct
class Box:
    lower: Vec3
    upper: Vec3


EMPTY_BOX = Box(Vec3(INFINITY, INFINITY, INFINITY), Vec3(-INFINITY, -INFINITY, -INFINITY))


@kernel
def union(a: Box, b: Box) -> Box:
    return Box(minimum(a.lower, b.lower), maximum(a.upper, b.upper))


@kernel
def centre(box: Box) -> Vec3:
    return 0.5 * (box.lower + box.upper)


@kernel
def half_area(box: Box) -> float:
    size = box.upper - box.lower
    return size.x * size.y + size.y * size.z + size.z * size.x


@kernel
def grown(box: Box, margin: float) -> Box:
    return Box(box.lower - margin, box.upper + margin)


@kernel
def touches(a: Box, b: Box) -> bool:
    return largest(maximum(a.lower - b.upper, b.lower - a.upper)) <= 0.0
