"""The measured substances that pbrt and Mitsuba 0.6 know by name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.tables import rows_of


class Substance(NamedTuple):
    """With the `reduced` scattering, an isotropic medium looks the same where it is thick."""

    absorption: NDArray[np.float64]
    reduced: NDArray[np.float64]
    anisotropy: NDArray[np.float64]
    ior: float


def _substance(row: list[str]) -> Substance:
    absorption, reduced, anisotropy = np.array(row[:9], float).reshape(3, 3)
    return Substance(absorption, reduced, anisotropy, float(row[9]))


SUBSTANCES = {name: _substance(row) for name, *row in rows_of("substances.csv")}
"""By names in lower case."""
SUBSTANCES["orange juice powder"] = SUBSTANCES["orange powder"]  # Mitsuba's name for it.
