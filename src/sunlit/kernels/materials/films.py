"""Interference in a thin, clear film (Belcour and Barla 2017).

Airy's sum of the waves that bounce in the film is a series in the cosine of their phase. Each term
is a fringe across the spectrum, whose colour is known in closed form, so no wavelength is sampled.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.maths.scalars import exp
from sunlit.kernels.maths.vectors import (
    ONE,
    ZERO,
    Vec3,
    Vec4,
    largest,
    maximum,
    minimum,
    on_unit_circle,
)

# Rec.709's matching functions as four Gaussian bands over the wave number, fitted to CIE 1931 and
# balanced so that an even spectrum is white. Lengths are in nanometres.
_WAVELENGTHS = Vec4(451.1, 550.3, 575.8, 612.1)
_COHERENCE_LENGTHS = Vec4(2023.0, 1713.0, 2307.0, 3228.0)
_FIRST_BAND = Vec3(0.0681, -0.1251, 1.1552)
_SECOND_BAND = Vec3(-1.2458, 1.5326, -0.1088)
_THIRD_BAND = Vec3(1.1617, -0.0995, -0.0655)
_FOURTH_BAND = Vec3(1.0160, -0.3080, 0.0191)

_MAX_ORDERS = 48
_FAINTEST_ORDER = 1e-3
_MIN_COSINE = 1e-3
_MAX_AMPLITUDE = 0.9999


@struct
class Film:
    """A film between the air and a base. Its reflectance counts times `weight`."""

    weight: Vec3
    ior: float
    thickness: float  # In nanometres.
    base: Vec3  # Its index of refraction.


@struct
class _Series:
    """For one polarisation, `mean` (1 + 2 Σ `ratio`^m cos(m phase)) passes the film."""

    mean: Vec3
    ratio: Vec3


NO_FILM = Film(ZERO, 1.0, 0.0, ONE)


@kernel
def index_for(head_on: Vec3) -> Vec3:
    """The real index of refraction that has this reflectance."""
    amplitude = minimum(_root(head_on), ONE * _MAX_AMPLITUDE)
    return (1.0 + amplitude) / (1.0 - amplitude)


@kernel
def immersed(film: Film, index: float) -> Film:
    """The film in air that acts as this one does in a medium. It vanishes in a denser one."""
    return replace(film, ior=max(1.0, film.ior / index), thickness=film.thickness * index)


@kernel
def film_color(film: Film, cosine: float) -> Vec3:
    if largest(film.weight) > 0.0:
        return film.weight * film_reflectance(film, cosine)
    return ZERO


@kernel
def film_reflectance(film: Film, cosine: float) -> Vec3:
    """For unpolarised light that meets it at this `cosine` in the air."""
    air = max(_MIN_COSINE, cosine)
    # Each medium's index times the cosine in it.
    inner = sqrt(film.ior**2 - 1.0 + air**2)
    base = _root(film.base * film.base - 1.0 + air**2)
    across = _series(air, inner, base)
    along = _series(air, inner / film.ior**2, base / (film.base * film.base))
    passed = 0.5 * _sum(across, along, 2.0 * film.thickness * inner)
    return maximum(ZERO, minimum(ONE, 1.0 - passed))


@kernel
def _series(air: float, inner: float, base: Vec3) -> _Series:
    top = (air - inner) / (air + inner)
    bottom = (inner - base) / (inner + base)
    ratio = -top * bottom
    return _Series((1.0 - top**2) * (1.0 - bottom * bottom) / (1.0 - ratio * ratio), ratio)


@kernel
def _sum(across: _Series, along: _Series, path_difference: float) -> Vec3:
    """Both series, over the spectrum. Order m has the contrast of the first, to the power m²."""
    turns = path_difference / _WAVELENGTHS
    spread = path_difference / _COHERENCE_LENGTHS
    first = Vec4(_cosine(turns.x), _cosine(turns.y), _cosine(turns.z), _cosine(turns.w))
    fading = Vec4(
        exp(-(spread.x**2)), exp(-(spread.y**2)), exp(-(spread.z**2)), exp(-(spread.w**2))
    )
    previous = Vec4(1.0, 1.0, 1.0, 1.0)
    wave = first
    contrast = fading
    step = fading
    fringe = ZERO
    across_term = 2.0 * across.mean
    along_term = 2.0 * along.mean
    total = across.mean + along.mean
    for _ in range(_MAX_ORDERS):
        fringe = _color(wave * contrast)
        across_term *= across.ratio
        along_term *= along.ratio
        total += (across_term + along_term) * fringe
        if largest(abs(across_term) + abs(along_term)) * contrast.w < _FAINTEST_ORDER:
            break
        following = 2.0 * first * wave - previous
        previous = wave
        wave = following
        step *= fading * fading
        contrast *= step
    # The further orders take the last one's colour, which is exact as the film vanishes.
    rest = across_term * across.ratio / (1.0 - across.ratio)
    return total + fringe * (rest + along_term * along.ratio / (1.0 - along.ratio))


@kernel
def _color(bands: Vec4) -> Vec3:
    shorter = _FIRST_BAND * bands.x + _SECOND_BAND * bands.y
    return shorter + _THIRD_BAND * bands.z + _FOURTH_BAND * bands.w


@kernel
def _cosine(turns: float) -> float:
    return on_unit_circle(turns).x


@kernel
def _root(v: Vec3) -> Vec3:
    return Vec3(sqrt(v.x), sqrt(v.y), sqrt(v.z))
