"""The share of light that crosses a clear surface, rough or smooth, as a curve over its cosine.

A lobe carries the curve, so that it can be evaluated for any direction without a table.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import saturate
from sunlit.kernels.maths.vectors import ZERO, Vec3, Vec4, dot, xyz

POWERS = 0, 1, 2, 4, 8, 16, 32


@struct
class Coating:
    """What it holds back is the sum of these times the `POWERS` of 1 - cosine."""

    low: Vec4
    high: Vec3


NO_COATING = Coating(Vec4(0.0, 0.0, 0.0, 0.0), ZERO)


@kernel
def transmittance(coating: Coating, cosine: float) -> float:
    x = 1.0 - cosine
    eighth = x**8
    low = dot(xyz(coating.low), Vec3(1.0, x, x**2)) + coating.low.w * x**4
    return saturate(1.0 - low - dot(coating.high, Vec3(eighth, eighth**2, eighth**4)))


def fitted_coating(held_back: Callable[[NDArray[np.float64]], NDArray[np.float64]]) -> Coating:
    """The nearest to a function of the cosine. It is rounded, to be the same on all machines."""
    cosines = np.linspace(0, 1, 400)
    terms = np.linalg.lstsq((1 - cosines[:, None]) ** POWERS, held_back(cosines))[0]
    factors = terms.round(5).tolist()
    return Coating(Vec4(*factors[:4]), Vec3(*factors[4:]))
