"""Spectra, black bodies and other colour spaces, as linear Rec.709.

A spectrum is its values at rising wavelengths, in nanometres. It is linear between them, and zero
outside. A colour that lies outside the gamut loses its negative channels.
"""

import functools
import reprlib
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks
from sunlit.scene.tables import rows_of

Rgb: TypeAlias = tuple[float, float, float]
Floats: TypeAlias = NDArray[np.float64]

VISIBLE = np.arange(360.0, 831.0)
"""The wavelengths that the CIE's 1931 observer sees."""

# The chromaticities of CIE 15, and the white of ACES (SMPTE ST 2065-1).
_WHITES = {
    "A": (0.44758, 0.40745),
    "D50": (0.3457, 0.3585),
    "D65": (0.3127, 0.3290),
    "E": (1 / 3, 1 / 3),
    "F1": (0.3131, 0.3371),
    "F2": (0.3721, 0.3751),
    "F3": (0.4091, 0.3941),
    "F4": (0.4402, 0.4031),
    "F5": (0.3138, 0.3452),
    "F6": (0.3779, 0.3882),
    "F7": (0.3129, 0.3292),
    "F8": (0.3458, 0.3586),
    "F9": (0.3741, 0.3727),
    "F10": (0.3458, 0.3588),
    "F11": (0.3805, 0.3769),
    "F12": (0.4370, 0.4042),
    "acesD60": (0.32168, 0.33767),
}
_GAMUTS = {
    "srgb": ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), _WHITES["D65"]),
    "dci-p3": ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), _WHITES["D65"]),
    "rec2020": ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), _WHITES["D65"]),
    "aces2065-1": ((0.7347, 0.2653), (0.0, 1.0), (0.0001, -0.077), _WHITES["acesD60"]),
}
_WIDEST_SPACE = 100  # As the largest entry of its matrix.

# The two radiation constants, 2hc² and hc/k, and Wien's, for wavelengths in nanometres.
_FIRST_RADIATION = 1.191042972e20
_SECOND_RADIATION = 1.438776877e7
_WIEN = 2.897771955e6

_kelvin = checks.number(100, 1e9)
_samples = checks.array(np.float64, None, limit=1e30)


def _unit_xyz(x: float, y: float) -> Floats:
    return np.array([x / y, 1, (1 - x - y) / y])


def _to_xyz(chromaticities: ArrayLike) -> Floats:
    x, y = np.reshape(chromaticities, (4, 2)).T
    primaries = np.array([x, y, 1 - x - y])[:, :3]
    return np.asarray(primaries * np.linalg.solve(primaries, _unit_xyz(x[3], y[3])))


def _in_gamut(rgb: ArrayLike, high: float = np.inf) -> Rgb:
    red, green, blue = np.asarray(rgb).clip(0, high).tolist()
    return red, green, blue


_FROM_XYZ = np.linalg.inv(_to_xyz(_GAMUTS["srgb"]))

LUMINANCE_WEIGHTS: Rgb = _in_gamut(_to_xyz(_GAMUTS["srgb"])[1])

COLOR_SPACES: dict[str, Floats] = {
    name: _FROM_XYZ @ _to_xyz(each) for name, each in _GAMUTS.items()
}
"""Matrices that take a column of each space to Rec.709. They keep XYZ, and adapt no white."""

ILLUMINANTS: dict[str, Rgb] = {
    name: _in_gamut(np.round(_FROM_XYZ @ _unit_xyz(*white), 6)) for name, white in _WHITES.items()
}
"""The colours of the standard illuminants, at a luminance of 1. "E" is the flat spectrum."""


def space_with(chromaticities: ArrayLike) -> Floats:
    """As in `COLOR_SPACES`, from the x and y of its red, green, blue and white."""
    try:
        with np.errstate(all="ignore"):
            matrix = _FROM_XYZ @ _to_xyz(chromaticities)
    except np.linalg.LinAlgError:
        matrix = np.full((3, 3), np.nan)
    if not np.abs(matrix).max() < _WIDEST_SPACE:
        requirement = "those of three primaries and a white"
        raise FieldError("chromaticities", requirement, np.ravel(chromaticities).round(4).tolist())
    return matrix


def xyz_to_rgb(xyz: ArrayLike) -> Rgb:
    return _in_gamut(_FROM_XYZ @ np.asarray(xyz, float))


def luminance(rgb: ArrayLike) -> float:
    return float(np.broadcast_to(rgb, 3) @ LUMINANCE_WEIGHTS)


def emission_rgb(wavelengths: ArrayLike, values: ArrayLike, *, normalized: bool = False) -> Rgb:
    """The colour of light. Its luminance is 1 if the spectrum is 1, or if it is `normalized`."""
    xyz = _tristimulus(wavelengths, values, under_d65=False)
    return xyz_to_rgb(xyz / xyz[1] if normalized and xyz[1] > 0 else xyz)


def reflectance_rgb(wavelengths: ArrayLike, values: ArrayLike, *, bounded: bool = True) -> Rgb:
    """The colour of a surface in white light, which is D65. If `bounded`, it is at most 1."""
    rgb = _FROM_XYZ @ _tristimulus(wavelengths, values, under_d65=True)
    return _in_gamut(rgb, 1 if bounded else np.inf)


def planck(kelvin: float, *, peak: float | None = None) -> Floats:
    """A black body's radiance at the `VISIBLE` wavelengths: in W/(m² sr nm), or up to `peak`."""
    kelvin = _kelvin("temperature", kelvin)

    def radiance(wavelength: Floats | float) -> Floats:
        energy = _SECOND_RADIATION / (wavelength * kelvin)
        return np.asarray(_FIRST_RADIATION / wavelength**5 / np.expm1(energy))

    return radiance(VISIBLE) * (1 if peak is None else peak / radiance(_WIEN / kelvin))


def blackbody(kelvin: float) -> Rgb:
    """The colour of a glowing body at this temperature, with a luminance of 1."""
    return emission_rgb(VISIBLE, planck(kelvin), normalized=True)


def _tristimulus(wavelengths: ArrayLike, values: ArrayLike, *, under_d65: bool) -> Floats:
    places = _samples("wavelengths", wavelengths)
    heights = _samples("values", values)
    if len(places) < 2 or (np.diff(places) <= 0).any():
        raise FieldError("wavelengths", "two or more, and rising", reprlib.repr(places.tolist()))
    if len(heights) != len(places):
        raise FieldError("values", f"{len(places)}, one for each wavelength", len(heights))
    # The spectrum's own corners are among the steps, so that no narrow line slips between them.
    steps = np.union1d(VISIBLE, places)
    steps = steps[(steps >= max(places[0], VISIBLE[0])) & (steps <= min(places[-1], VISIBLE[-1]))]
    seen = _sensitivities(steps, under_d65) * np.interp(steps, places, heights)
    white = np.trapezoid(_sensitivities(VISIBLE, under_d65)[1], VISIBLE)
    return np.asarray(np.trapezoid(seen, steps) / white)


def _sensitivities(wavelengths: Floats, under_d65: bool) -> Floats:
    tabulated, *columns = _observer()
    curves = np.array([np.interp(wavelengths, tabulated, column) for column in columns])
    return np.asarray(curves[:3] * (curves[3] if under_d65 else 1))


@functools.cache
def _observer() -> Floats:
    return np.array(rows_of("observer.csv"), float).T
