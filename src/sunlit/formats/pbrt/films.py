"""How the film exposes the picture. Light adds up linearly, so this becomes a gain on each lamp."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.pbrt.scanner import named
from sunlit.scene import checks, spectra

V3_FILM = "image"
V4_FILMS = "rgb", "gbuffer", "spectral"

_OBSERVER = "cie1931"
_FILE_SETTINGS = "filename", "diagonal", "savefp16", "coordinatesystem"
_SPECTRAL_SETTINGS = "nbuckets", "lambdamin", "lambdamax"

# The x of CIE daylight, as cubics in 1000 / kelvin, up to 7000 K and beyond; and its y from x.
_DAYLIGHT_X = (-4.607, 2.9678, 0.09911, 0.244063), (-2.0064, 1.9018, 0.24748, 0.23704)
_DAYLIGHT_Y = -3.0, 2.87, -0.275

_kelvin = checks.number(2000, 1e6)
_gain = checks.number(0, checks.MAX_RADIANCE)


def read_gain(kind: str, film: Parameters, shutter_time: float) -> NDArray[np.float64]:
    if kind not in (*V4_FILMS, V3_FILM):
        raise unsupported(film.location, "film", kind, (*V4_FILMS, V3_FILM))
    film.ignore(*_FILE_SETTINGS, *_SPECTRAL_SETTINGS)
    clamp = "maxcomponentvalue" if film.version > 3 else "maxsampleluminance"
    if film.number(clamp, None) is not None:
        film.where(clamp).warn(f'"{clamp}" is left out: Sunlit clamps no sample')
    if film.version < 4:
        return np.full(3, _gain("scale", film.number("scale", 1.0)))
    exposure = shutter_time * _gain("iso", film.number("iso", 100.0)) / 100
    return np.asarray(exposure / _balanced_white(film), np.float64)


def _balanced_white(film: Parameters) -> Any:
    """The colour of the light that comes out as white."""
    sensor = film.text("sensor", _OBSERVER)
    if sensor != _OBSERVER:
        film.where("sensor").warn(f"the sensor {named(sensor)} is taken as the standard observer")
    kelvin = film.number("whitebalance", 0.0)
    if not kelvin:
        return np.ones(3)
    # The illuminants' temperatures go by an older value of Planck's second constant.
    kelvin = _kelvin("whitebalance", kelvin) * 1.4388 / 1.438
    if kelvin < 4000:
        return np.array(spectra.blackbody(kelvin))
    x = np.polyval(_DAYLIGHT_X[kelvin > 7000], 1000 / kelvin)
    y = np.polyval(_DAYLIGHT_Y, x)
    return np.array(spectra.xyz_to_rgb(np.array([x, y, 1 - x - y]) / y))
