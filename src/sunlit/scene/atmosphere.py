"""The light of a clear sky and of its sun, in linear Rec.709. Angles are in radians.

A luminance of 1 is that of a flat spectrum of 1 W/(m² sr nm), which is 73,000 cd/m².
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.checks import Color
from sunlit.scene.spectra import Floats, emission_rgb
from sunlit.scene.tables import rows_of

SUN_ANGLE = 0.5358
"""The sun's mean width, in degrees."""

SUN_SOLID_ANGLE = 4 * math.pi * math.sin(math.radians(SUN_ANGLE) / 4) ** 2

SUN_ELEVATIONS = np.arange(2, 90, 3)
"""The degrees at which Hošek and Wilkie's sun is tabulated."""

_OZONE = 0.35  # Centimetres of the pure gas.
_WATER = 2.0  # Centimetres of rain.


def sky_radiance(
    turbidity: float, albedo: Color, elevation: float, height: NDArray[Any], cosine: NDArray[Any]
) -> NDArray[Any]:
    """Hošek and Wilkie (2012), for a sun at this `elevation`.

    `height` and `cosine` are the cosines of each direction's angle to the zenith and to the sun.
    """
    dark, white = _at_turbidity(_table("sky.csv").reshape(10, 2, 6, 3, 10), turbidity)
    controls = dark + (white - dark) * np.reshape(albedo, (-1, 1))
    t = math.cbrt(elevation / (math.pi / 2))
    bernstein = [math.comb(5, n) * t**n * (1 - t) ** (5 - n) for n in range(6)]
    a, b, c, d, e, f, g, i, h, mean = np.tensordot(bernstein, controls, 1).T.astype(cosine.dtype)
    height = height[..., None]
    cosine = cosine[..., None]
    gradient = 1 + a * np.exp(b / (height + 0.01))
    aureole = (1 + cosine**2) / (1 + h**2 - 2 * h * cosine) ** 1.5
    around = c + d * np.exp(e * np.arccos(cosine)) + f * cosine**2 + g * aureole
    return np.asarray(np.maximum(mean * gradient * (around + i * np.sqrt(height)), 0))


def hosek_sun(turbidity: float, elevation: float) -> Floats:
    """The irradiance that Hošek and Wilkie (2013) fitted to go with their sky."""
    colors = _at_turbidity(_table("sun.csv").reshape(10, -1, 3), turbidity)
    found = [np.interp(math.degrees(elevation), SUN_ELEVATIONS, each) for each in colors.T]
    return np.array(found).clip(0)


def preetham_sun(turbidity: float, elevation: float) -> Floats:
    """The irradiance that is left after scattering and absorption (Preetham et al. 1999)."""
    wavelengths, outside, ozone, vapour = _table("absorption.csv").T
    microns = wavelengths / 1000
    air_mass = 1 / (math.sin(elevation) + 0.15 * (3.885 + math.degrees(elevation)) ** -1.253)
    rayleigh = 0.008735 * microns**-4.08
    aerosol = (0.04608366 * turbidity - 0.04586026) * microns**-1.3
    water = vapour * _WATER * air_mass
    depth = air_mass * (rayleigh + aerosol + ozone * _OZONE)
    depth += 0.2385 * water / (1 + 20.07 * water) ** 0.45
    return np.array(emission_rgb(wavelengths, SUN_SOLID_ANGLE * outside * np.exp(-depth)))


SUN_MODELS = {"hosek": hosek_sun, "preetham": preetham_sun}


def _at_turbidity(levels: Floats, turbidity: float) -> Floats:
    """The first axis of `levels` runs over the turbidities 1 to 10."""
    weights = np.maximum(1 - abs(np.arange(1, 11) - turbidity), 0)
    return np.asarray(np.tensordot(weights, levels, 1))


@functools.cache
def _table(name: str) -> Floats:
    return np.array(rows_of(name), float)
