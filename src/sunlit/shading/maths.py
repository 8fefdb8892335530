"""Functions of numbers and vectors. Those of numbers act on each field of a vector."""

import math
from typing import Any

from sunlit.compiler import language
from sunlit.kernels.maths import scalars, vectors
from sunlit.kernels.maths.python import NAN
from sunlit.kernels.maths.vectors import Vec3, on_unit_circle

ELEMENTWISE = "__shader_elementwise__"


def elementwise(function: language.F) -> language.F:
    setattr(function, ELEMENTWISE, True)
    return function


@elementwise
def floor(x: float) -> float:
    return language.floor(x)


@elementwise
def ceil(x: float) -> float:
    return -language.floor(-x)


@elementwise
def trunc(x: float) -> float:
    return copysign(floor(abs(x)), x)


@elementwise
def nearest(x: float, ndigits: int = 0) -> float:
    """A half goes to the even neighbour."""
    scale = 10.0**ndigits
    low = floor(x * scale)
    rest = x * scale - low
    return (low + (rest > 0.5 or (rest == 0.5 and low % 2.0 == 1.0))) / scale


@elementwise
def fract(x: float) -> float:
    """What is left above `floor(x)`. It is always below 1."""
    return min(x - language.floor(x), scalars.BELOW_ONE)


@elementwise
def fmod(x: float, y: float) -> float:
    return copysign(abs(x) % abs(y), x)


def divide(x: Any, y: Any) -> Any:
    return x // y, x % y


@elementwise
def sign(x: float) -> float:
    return float(x > 0.0) - float(x < 0.0)


@elementwise
def copysign(x: float, y: float) -> float:
    return scalars.with_sign_of(abs(x), y)


def square(x: Any) -> Any:
    return x * x


@elementwise
def sqrt(x: float) -> float:
    return language.sqrt(x)


@elementwise
def cbrt(x: float) -> float:
    return copysign(abs(x) ** (1 / 3), x)


@elementwise
def exp(x: float) -> float:
    return scalars.exp(x)


def pow(x: Any, y: Any) -> Any:
    return x**y


def exp2(x: Any) -> Any:
    return exp(x * 0.6931471805599453)


@elementwise
def log(x: float, base: float = math.e) -> float:
    natural = scalars.log(x) if x > 0.0 else -math.inf if x == 0.0 else NAN
    return natural if base == math.e else natural / scalars.log(base)


def log2(x: Any) -> Any:
    return _whole_if_near(log(x) * 1.4426950408889634)


def log10(x: Any) -> Any:
    return _whole_if_near(log(x) * 0.4342944819032518)


@elementwise
def _whole_if_near(x: float) -> float:
    """Within its rounding error, so that `floor(log2(8))` is 3."""
    whole = language.floor(x + 0.5)
    return whole if abs(x - whole) <= 2.5e-7 * abs(whole) else x


@elementwise
def sin(x: float) -> float:
    return on_unit_circle(x * (1 / math.tau)).y


@elementwise
def cos(x: float) -> float:
    return on_unit_circle(x * (1 / math.tau)).x


@elementwise
def tan(x: float) -> float:
    point = on_unit_circle(x * (1 / math.tau))
    return point.y / point.x


@elementwise
def asin(x: float) -> float:
    """What rounding has carried past 1 counts as 1. So it does for `acos`."""
    return scalars.atan2(x, scalars.safe_sqrt((1.0 - x) * (1.0 + x)))


@elementwise
def acos(x: float) -> float:
    return scalars.atan2(scalars.safe_sqrt((1.0 - x) * (1.0 + x)), x)


@elementwise
def atan(x: float) -> float:
    return scalars.atan2(x, 1.0)


@elementwise
def atan2(y: float, x: float) -> float:
    return scalars.atan2(y, x)


@elementwise
def sinh(x: float) -> float:
    if abs(x) < 0.1:
        return x * (1.0 + x * x * (1 / 6 + x * x * (1 / 120)))
    return 0.5 * (scalars.exp(x) - scalars.exp(-x))


@elementwise
def cosh(x: float) -> float:
    return 0.5 * (scalars.exp(x) + scalars.exp(-x))


def tanh(x: Any) -> Any:
    return sinh(clamp(x, -20.0, 20.0)) / cosh(clamp(x, -20.0, 20.0))


def radians(x: Any) -> Any:
    return x * (math.pi / 180)


def degrees(x: Any) -> Any:
    return x * (180 / math.pi)


def hypot(*sides: Any) -> Any:
    return sqrt(sum(side * side for side in sides))


def isnan(x: float) -> bool:
    return not abs(x) >= 0.0


def isinf(x: float) -> bool:
    return abs(x) == math.inf


def isfinite(x: float) -> bool:
    return abs(x) < math.inf


def clamp(x: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    """NaN gives `low`. Whole numbers stay whole."""
    return min(high, max(low, x))


def saturate(x: Any) -> Any:
    return clamp(x, 0.0, 1.0)


def mix(a: Any, b: Any, t: Any) -> Any:
    """`a` where `t` is 0, and `b` where it is 1. It mixes lobes too."""
    return a * (1.0 - t) + b * t


def remap(x: Any, low: Any, high: Any, new_low: Any = 0.0, new_high: Any = 1.0) -> Any:
    return mix(new_low, new_high, (x - low) / (high - low))


@elementwise
def step(edge: float, x: float) -> float:
    return float(x >= edge)


@elementwise
def smoothstep(low: float, high: float, x: float) -> float:
    t = scalars.saturate((x - low) / (high - low))
    return t * t * (3.0 - 2.0 * t)


def where(condition: Any, chosen: Any, other: Any) -> Any:
    return chosen if condition else other


def interpolate(x: float, places: Any, values: Any) -> Any:
    """Along straight lines between `values`, which are at these rising `places`."""
    result = values[0]
    for i in range(1, len(places)):
        if x > places[i - 1]:
            result = mix(values[i - 1], values[i], saturate(remap(x, places[i - 1], places[i])))
    return result


def dot(a: Any, b: Any) -> Any:
    return a @ b


def cross(a: Vec3, b: Vec3) -> Vec3:
    return vectors.cross(a, b)


def length(v: Any) -> Any:
    return sqrt(v @ v)


def distance(a: Any, b: Any) -> Any:
    return length(a - b)


def normalize(v: Any) -> Any:
    """The zero vector stays zero."""
    return v * (1.0 / sqrt(max(scalars.TINY, v @ v)))


def reflect(direction: Vec3, normal: Vec3 | None = None) -> Vec3:
    """The mirror image of a direction that points away from the surface, as the result does.

    The normal is +Z unless it is given.
    """
    if normal is None:
        return Vec3(-direction.x, -direction.y, direction.z)
    return vectors.reflect(direction, normal)


def luminance(color: Vec3) -> float:
    return vectors.luminance(color)
