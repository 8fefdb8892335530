"""Maps from the unit square to other domains."""

from sunlit.compiler.language import float_bits, kernel, sqrt
from sunlit.kernels.maths.scalars import BELOW_ONE, ROUNDOFF, clamp, lerp, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import Vec2, Vec3, on_unit_circle
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval


@kernel
def rescale(u: float, start: float, width: float) -> float:
    """Stretch the slice that `u` fell in back to [0, 1). Reusing it keeps samples stratified."""
    return clamp((u - start) / width, 0.0, BELOW_ONE)


@kernel
def refill(u: float, width: float, entropy: Vec2) -> float:
    """Restore the low digits that `u` lost in being stretched from a slice of `width`."""
    if width > 1 / 16:
        return u
    noise = to_unit_interval(scramble(float_bits(entropy.x) + scramble(float_bits(entropy.y))))
    u += noise * min(1.0, ROUNDOFF / width)
    return u - 1.0 if u >= 1.0 else u


@kernel
def sample_disk(u: Vec2) -> Vec2:
    """Uniform on the unit disk, by the concentric map (Shirley and Chiu 1997)."""
    a = 2.0 * u.x - 1.0
    b = 2.0 * u.y - 1.0
    if abs(a) > abs(b):
        radius = a
        turns = 0.125 * b / a
    else:
        radius = b
        turns = 0.25 - 0.125 * ratio(a * b, b * b)
    return radius * on_unit_circle(turns)


@kernel
def sample_cosine(u: Vec2) -> Vec3:
    """A direction around +Z with density z / pi."""
    disk = sample_disk(u)
    return Vec3(disk.x, disk.y, safe_sqrt(1.0 - disk.x**2 - disk.y**2))


@kernel
def on_unit_sphere(drop: float, turns: float) -> Vec3:
    """The direction at z = 1 - `drop`. Given this way, narrow cones keep their precision."""
    ring = safe_sqrt(drop * (2.0 - drop)) * on_unit_circle(turns)
    return Vec3(ring.x, ring.y, 1.0 - drop)


@kernel
def sample_barycentrics(u: Vec2) -> Vec2:
    """The weights of a triangle's second and third corners, uniform over its area."""
    root = sqrt(u.x)
    return Vec2(root * (1.0 - u.y), root * u.y)


@kernel
def sample_bilinear(u: Vec2, first: Vec2, last: Vec2) -> Vec2:
    """A point of the unit square, dense in proportion to its values on the first and last rows."""
    x = _sample_linear(u.x, first.x + last.x, first.y + last.y)
    return Vec2(x, _sample_linear(u.y, lerp(first.x, first.y, x), lerp(last.x, last.y, x)))


@kernel
def unsample_bilinear(point: Vec2, first: Vec2, last: Vec2) -> Vec2:
    """The inverse of `sample_bilinear`."""
    top = lerp(first.x, first.y, point.x)
    bottom = lerp(last.x, last.y, point.x)
    x = _unsample_linear(point.x, first.x + last.x, first.y + last.y)
    return Vec2(x, _unsample_linear(point.y, top, bottom))


@kernel
def _unsample_linear(x: float, start: float, end: float) -> float:
    start = ratio(start, start + end)
    return x * (2.0 * start + x * (1.0 - 2.0 * start))


@kernel
def _sample_linear(u: float, start: float, end: float) -> float:
    start = ratio(start, start + end)
    return ratio(u, start + safe_sqrt(start**2 + u * (1.0 - 2.0 * start)))


@kernel
def power_heuristic(chosen: float, other: float) -> float:
    """The share of a sample that was drawn with density `chosen` (Veach and Guibas 1995)."""
    return 1.0 / (1.0 + (other / chosen) ** 2)
