"""How a colour and a radius stand for the medium under a surface, and the way back."""

import math
from typing import Any

import numpy as np

from sunlit.scene import checks
from sunlit.scene.checks import Color

PATHS_IN_RADIUS = 4 * math.pi
"""How many free paths, each long enough to forget its direction, make up a radius in Cycles."""
MAX_ANISOTROPY = 0.9

# Van de Hulst (1980): a deep medium returns (1 - s)(1 - LOSS s) / (1 + GAIN s) of diffuse light,
# where s² is the share of absorption in its reduced extinction.
HULST_LOSS = 0.139
HULST_GAIN = 1.17

_coefficient = checks.channels(checks.MAX_RADIANCE)
_mean_cosine = checks.number(-1, 1, exclusive=True)


def inputs_for(absorption: Color, scattering: Color, mean_cosine: float) -> dict[str, Any]:
    """Those of `Principled`, for coefficients per unit length."""
    absorbed = np.array(_coefficient("absorption", absorption))
    scattered = np.array(_coefficient("scattering", scattering))
    anisotropy = _mean_cosine("mean_cosine", mean_cosine)
    reduced = absorbed + scattered * (1 - anisotropy)
    reduced = np.maximum(reduced, PATHS_IN_RADIUS / checks.MAX_COORDINATE)
    s = np.sqrt(absorbed / reduced)
    return {
        "subsurface": 1.0,
        "base_color": (1 - s) * (1 - HULST_LOSS * s) / (1 + HULST_GAIN * s),
        "subsurface_radius": np.minimum(PATHS_IN_RADIUS / reduced, checks.MAX_COORDINATE),
        "subsurface_anisotropy": min(max(anisotropy, -MAX_ANISOTROPY), MAX_ANISOTROPY),
    }
