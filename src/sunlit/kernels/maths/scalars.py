"""Elementary functions.

They are series on a reduced range, good to a few units in the last place. Written here, they
vectorise and give the same result on every device.
"""

import math

from sunlit.compiler.language import float_bits, float_from_bits, floor, kernel, mad, sqrt, uint

PI = math.pi
TAU = math.tau
INV_PI = 1 / math.pi
INFINITY = math.inf
ROUNDOFF = 2.0**-24
"""The largest relative error of one operation."""
BELOW_ONE = 1 - 2.0**-24
TINY = 1e-30
"""A floor for divisors, which leaves room for the quotient."""
NONE = -1
"""An index that points at nothing."""

_LN_2 = math.log(2)
_TAN_EIGHTH_PI = math.tan(math.pi / 8)


@kernel
def clamp(x: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    return min(high, max(low, x))


@kernel
def saturate(x: float) -> float:
    return clamp(x, 0.0, 1.0)


@kernel
def lerp(a: float, b: float, t: float) -> float:
    return mad(t, b - a, a)


@kernel
def safe_sqrt(x: float) -> float:
    return sqrt(max(0.0, x))


@kernel
def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or 0 unless the denominator is positive."""
    return numerator / denominator if denominator > 0.0 else 0.0


@kernel
def sign(x: float) -> float:
    """1 or -1; never 0."""
    return with_sign_of(1.0, x)


@kernel
def with_sign_of(magnitude: float, x: float) -> float:
    return float_from_bits(float_bits(magnitude) | float_bits(x) & 0x80000000)


@kernel
def difference_of_products(a: float, b: float, c: float, d: float) -> float:
    """`a * b - c * d` without cancellation (Kahan)."""
    product = c * d
    return mad(a, b, -product) + mad(-c, d, product)


@kernel
def exp(x: float) -> float:
    """Zero below about -87; levels off above 88."""
    x = clamp(x, -88.0, 88.0)
    exponent = floor(mad(x, 1.0 / _LN_2, 0.5))
    r = mad(exponent, -_LN_2, x)
    series = mad(r, mad(r, mad(r, mad(r, 1 / 5040, 1 / 720), 1 / 120), 1 / 24), 1 / 6)
    series = mad(r, mad(r, mad(r, series, 0.5), 1.0), 1.0)
    return series * float_from_bits(uint(int(exponent) + 127) << 23)


@kernel
def log(x: float) -> float:
    """For positive `x`. Zero gives about -88."""
    exponent = (int(float_bits(x)) - int(float_bits(sqrt(0.5)))) >> 23
    mantissa = float_from_bits(float_bits(x) - (uint(exponent) << 23))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    series = s * mad(z, mad(z, mad(z, mad(z, 2 / 9, 2 / 7), 2 / 5), 2 / 3), 2.0)
    return mad(exponent, _LN_2, series)


@kernel
def power(base: float, exponent: float) -> float:
    """For `base` of zero or more."""
    return exp(exponent * log(base))


@kernel
def atan2(y: float, x: float) -> float:
    low = min(abs(x), abs(y))
    high = max(abs(x), abs(y))
    shifted = low > _TAN_EIGHTH_PI * high
    t = ratio(low - high if shifted else low, low + high if shifted else high)
    z = t * t
    series = mad(z, mad(z, mad(z, mad(z, -1 / 15, 1 / 13), -1 / 11), 1 / 9), -1 / 7)
    series = mad(z, mad(z, mad(z, series, 1 / 5), -1 / 3), 1.0)
    angle = mad(t, series, PI / 4 if shifted else 0.0)
    if abs(y) > abs(x):
        angle = PI / 2 - angle
    if x < 0.0:
        angle = PI - angle
    return -angle if y < 0.0 else angle
