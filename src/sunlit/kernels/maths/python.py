"""Python's operators on floats, which the kernel language itself leaves out."""

import math

from sunlit.compiler.language import floor, kernel, mad
from sunlit.kernels.maths.scalars import INFINITY, power

NAN = math.nan


@kernel
def floor_divide(a: float, b: float) -> float:
    quotient = floor(a / b)
    return quotient - 1.0 if mad(-quotient, b, a) * b < 0.0 else quotient


@kernel
def modulo(a: float, b: float) -> float:
    """It has the sign of `b`, and never rounds to `b` itself, so that it is safe as an index."""
    rest = mad(-floor(a / b), b, a)
    if rest * b < 0.0:
        rest += b
    return 0.0 if abs(rest) >= abs(b) else rest


@kernel
def whole_power(base: float, exponent: int) -> float:
    """By repeated squaring, which is exact for powers of two."""
    product = 1.0
    bits = max(0, abs(exponent))
    while bits != 0:
        if bits & 1 != 0:
            product *= base
        base *= base
        bits >>= 1
    return product if exponent >= 0 else 1.0 / product


@kernel
def real_power(base: float, exponent: float) -> float:
    """NaN where Python's would be complex."""
    size = power(abs(base), exponent)
    if base == 0.0:
        size = 0.0 if exponent > 0.0 else 1.0 if exponent == 0.0 else INFINITY
    if base >= 0.0:
        return size
    if base < 0.0 and exponent == floor(exponent):
        return size if modulo(exponent, 2.0) == 0.0 else -size
    return NAN
