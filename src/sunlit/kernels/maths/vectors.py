"""Points, directions and colours."""

from sunlit.compiler.language import Vector, floor, kernel, mad, sqrt, struct
from sunlit.kernels.maths.scalars import TAU, TINY, difference_of_products


@struct
class Vec2(Vector):
    """Two numbers, such as UVs."""

    x: float
    y: float


@struct
class Vec3(Vector):
    """A point, a direction or a colour."""

    x: float
    y: float
    z: float


@struct
class Vec4(Vector):
    """Four numbers, such as a colour and its alpha."""

    x: float
    y: float
    z: float
    w: float


ZERO = Vec3(0.0, 0.0, 0.0)
ONE = Vec3(1.0, 1.0, 1.0)
UP = Vec3(0.0, 0.0, 1.0)
"""The normal, in the shading frame."""

_REC709_LUMINANCE = Vec3(0.212671, 0.715160, 0.072169)


@kernel
def splat(x: float) -> Vec3:
    return Vec3(x, x, x)


@kernel
def xyz(v: Vec4) -> Vec3:
    return Vec3(v.x, v.y, v.z)


@kernel
def dot(a: Vec3, b: Vec3) -> float:
    return mad(a.x, b.x, mad(a.y, b.y, a.z * b.z))


@kernel
def cross(a: Vec3, b: Vec3) -> Vec3:
    """Accurate also for nearly parallel vectors, such as the edges of a sliver."""
    return Vec3(
        difference_of_products(a.y, b.z, a.z, b.y),
        difference_of_products(a.z, b.x, a.x, b.z),
        difference_of_products(a.x, b.y, a.y, b.x),
    )


@kernel
def length(v: Vec3) -> float:
    return sqrt(dot(v, v))


@kernel
def normalize(v: Vec3) -> Vec3:
    """The zero vector stays zero."""
    return v * (1.0 / sqrt(max(TINY, dot(v, v))))


@kernel
def along(start: Vec3, direction: Vec3, t: float) -> Vec3:
    """`start + t * direction`."""
    return Vec3(
        mad(direction.x, t, start.x), mad(direction.y, t, start.y), mad(direction.z, t, start.z)
    )


@kernel
def mix(a: Vec3, b: Vec3, t: float) -> Vec3:
    return along(a, b - a, t)


@kernel
def reject(v: Vec3, axis: Vec3) -> Vec3:
    """The part of `v` that is perpendicular to a unit `axis`."""
    return along(v, axis, -dot(v, axis))


@kernel
def reflect(outgoing: Vec3, normal: Vec3) -> Vec3:
    return along(-outgoing, normal, 2.0 * dot(outgoing, normal))


@kernel
def minimum(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@kernel
def maximum(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@kernel
def largest(v: Vec3) -> float:
    return max(v.x, v.y, v.z)


@kernel
def smallest(v: Vec3) -> float:
    return min(v.x, v.y, v.z)


@kernel
def average(v: Vec3) -> float:
    return (v.x + v.y + v.z) * (1 / 3)


@kernel
def component(v: Vec3, axis: int) -> float:
    return v.x if axis == 0 else v.y if axis == 1 else v.z


@kernel
def luminance(color: Vec3) -> float:
    return dot(color, _REC709_LUMINANCE)


@kernel
def on_unit_circle(turns: float) -> Vec2:
    """The cosine and the sine of `turns` whole turns."""
    quarters = floor(mad(turns, 4.0, 0.5))
    r = TAU * mad(quarters, -0.25, turns)
    z = r * r
    sine = r * mad(z, mad(z, mad(z, mad(z, 1 / 362880, -1 / 5040), 1 / 120), -1 / 6), 1.0)
    cosine = mad(z, mad(z, mad(z, mad(z, 1 / 40320, -1 / 720), 1 / 24), -0.5), 1.0)
    point = Vec2(-sine, cosine) if int(quarters) & 1 != 0 else Vec2(cosine, sine)
    return -point if int(quarters) & 2 != 0 else point


@kernel
def turned(v: Vec2, angle: Vec2) -> Vec2:
    """Counter-clockwise, by the angle with that cosine and sine."""
    return Vec2(v.x * angle.x - v.y * angle.y, v.y * angle.x + v.x * angle.y)
