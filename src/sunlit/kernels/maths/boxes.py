"""Axis-aligned boxes."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import INFINITY, sign
from sunlit.kernels.maths.vectors import Vec3, largest, maximum, minimum


@struct
class Box:
    lower: Vec3
    upper: Vec3


EMPTY_BOX = Box(Vec3(INFINITY, INFINITY, INFINITY), Vec3(-INFINITY, -INFINITY, -INFINITY))

_SLOWEST = 1e-20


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


@kernel
def exit_distance(box: Box, origin: Vec3, direction: Vec3) -> float:
    """How far a ray from inside the box goes before it is out."""
    x = _time_to_wall(box.lower.x - origin.x, box.upper.x - origin.x, direction.x)
    y = _time_to_wall(box.lower.y - origin.y, box.upper.y - origin.y, direction.y)
    z = _time_to_wall(box.lower.z - origin.z, box.upper.z - origin.z, direction.z)
    return min(x, y, z)


@kernel
def box_around(a: Vec3, b: Vec3, c: Vec3) -> Box:
    return Box(minimum(a, minimum(b, c)), maximum(a, maximum(b, c)))


@kernel
def rates_of(direction: Vec3) -> Vec3:
    """How far a ray goes for each unit of each coordinate. It is never infinite."""
    return Vec3(_reciprocal(direction.x), _reciprocal(direction.y), _reciprocal(direction.z))


@kernel
def _reciprocal(x: float) -> float:
    return sign(x) / max(abs(x), _SLOWEST)


@kernel
def _time_to_wall(lower: float, upper: float, speed: float) -> float:
    return (upper if speed > 0.0 else -lower) / max(abs(speed), _SLOWEST)
