"""Scattering by a round, rough, absorbing fibre (Marschner et al. 2003; Chiang et al. 2016).

The fibre runs along X, and Z is its round normal. Light is reflected (R), passes through (TT),
is reflected once inside (TRT), or more often. Each of these orders has a share of the light, a
spread in inclination toward X, and one in azimuth around it. Shares and spreads each add up to 1,
so a clear fibre returns all light.
"""

import math

from sunlit.compiler.language import floor, kernel, mad, sqrt, struct
from sunlit.kernels.materials.fresnel import clear_fresnel
from sunlit.kernels.maths.scalars import (
    PI,
    TAU,
    TINY,
    atan2,
    clamp,
    exp,
    lerp,
    log,
    ratio,
    safe_sqrt,
)
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, average, on_unit_circle, splat, turned
from sunlit.kernels.sampling.warps import rescale

_ORDERS = 4
_SMOOTHEST = 0.02
_LOGISTIC_SCALE = math.sqrt(math.pi / 8)
_BESSEL_KNEE = 3.75


@struct
class FibreLobe:
    """A fibre as one view sees it. Angles are a cosine and a sine, and azimuths are in turns."""

    chance: float
    reflected: float
    passed: Vec3
    returned: Vec3
    rest: Vec3
    variance: float  # In inclination, of the reflected light.
    width: float  # In azimuth.
    tilt: Vec2  # Of the scales.
    entry: float  # The azimuth of the view, from the normal.
    refracted: float  # And that of its ray inside.


@struct
class FibreResponse:
    value: Vec3  # It holds no cosine, since a fibre is as wide from all sides.
    pdf: float


@struct
class _Order:
    share: Vec3
    inclination: Vec2  # At which its light is strongest.
    variance: float
    azimuth: float


NO_FIBRE = FibreLobe(0.0, 0.0, ZERO, ZERO, ZERO, 1.0, 1.0, Vec2(1.0, 0.0), 0.0, 0.0)


@kernel
def fibre_lobe(
    outgoing: Vec3, absorption: Vec3, eta: float, roughness: Vec2, tilt: float
) -> FibreLobe:
    """`absorption` is across the radius, and `tilt` in turns. `roughness` is along and around."""
    across = max(TINY, sqrt(outgoing.y**2 + outgoing.z**2))
    inner_across = sqrt(eta**2 - outgoing.x**2)
    sine = outgoing.y / inner_across  # Bravais's law.
    cosine = safe_sqrt(1.0 - sine**2)
    depth = absorption * (2.0 * cosine * eta / inner_across)
    clarity = Vec3(exp(-depth.x), exp(-depth.y), exp(-depth.z))
    reflected = min(clear_fresnel(min(across, outgoing.z), eta), 0.9999)
    echo = clarity * reflected
    passed = clarity * (1.0 - reflected) ** 2
    along = max(_SMOOTHEST, roughness.x)
    around = max(_SMOOTHEST, roughness.y)
    return FibreLobe(
        chance=1.0,
        reflected=reflected,
        passed=passed,
        returned=passed * echo,
        rest=passed * echo * echo / (1.0 - echo),
        variance=(0.726 * along + 0.812 * along**2 + 3.7 * along**20) ** 2,
        width=(0.265 * around + 1.194 * around**2 + 5.372 * around**22) * (_LOGISTIC_SCALE / TAU),
        tilt=on_unit_circle(tilt),
        entry=_azimuth_of(outgoing),
        refracted=atan2(sine, cosine) / TAU,
    )


@kernel
def fibre_albedo(lobe: FibreLobe) -> Vec3:
    return lobe.reflected + lobe.passed + lobe.returned + lobe.rest


@kernel
def eval_fibre(lobe: FibreLobe, outgoing: Vec3, incoming: Vec3) -> FibreResponse:
    inclination = _inclination_of(incoming)
    azimuth = _azimuth_of(incoming)
    tail = _logistic_tail(lobe.width)
    value = ZERO
    for number in range(_ORDERS):
        order = _order_of(lobe, outgoing, number)
        density = _along(order, inclination)
        if number < _ORDERS - 1:
            density *= _logistic(azimuth - order.azimuth, lobe.width) / (1.0 - 2.0 * tail)
        value += order.share * (density / TAU)
    return FibreResponse(value, lobe.chance * ratio(average(value), average(fibre_albedo(lobe))))


@kernel
def sample_fibre(lobe: FibreLobe, outgoing: Vec3, u: Vec2, spin: float) -> Vec3:
    """In proportion to the mean of the channels. `spin` is a third random number."""
    target = u.x * average(fibre_albedo(lobe))
    chosen = 0
    start = 0.0
    end = 0.0
    for number in range(_ORDERS):
        share = average(_share_of(lobe, number))
        if target >= end and share > 0.0:
            chosen = number
            start = end
        end += share
    order = _order_of(lobe, outgoing, chosen)
    sine = _sample_along(order, Vec2(rescale(target, start, average(order.share)), spin))
    azimuth = u.y
    if chosen < _ORDERS - 1:
        tail = _logistic_tail(lobe.width)
        below = clamp(lerp(tail, 1.0 - tail, u.y), 1e-7, 1.0 - 1e-7)
        azimuth = order.azimuth + lobe.width * log(below / (1.0 - below))
    ring = on_unit_circle(azimuth) * safe_sqrt((1.0 - sine) * (1.0 + sine))
    return Vec3(sine, ring.y, ring.x)


@kernel
def _share_of(lobe: FibreLobe, number: int) -> Vec3:
    if number < 2:
        return splat(lobe.reflected) if number == 0 else lobe.passed
    return lobe.returned if number == 2 else lobe.rest


@kernel
def _order_of(lobe: FibreLobe, outgoing: Vec3, number: int) -> _Order:
    """The scales turn R by twice their tilt toward the root, TT by once back, and TRT by four."""
    twice = turned(lobe.tilt, lobe.tilt)
    shift = Vec2(1.0, 0.0)
    widening = 4.0
    if number == 0:
        shift = Vec2(twice.x, -twice.y)
        widening = 1.0
    elif number == 1:
        shift = lobe.tilt
        widening = 0.25
    elif number == 2:
        shift = turned(twice, twice)
    peak = turned(_inclination_of(-outgoing), shift)
    azimuth = number * (2.0 * lobe.refracted + 0.5) - lobe.entry
    inclination = Vec2(abs(peak.x), peak.y)
    return _Order(_share_of(lobe, number), inclination, lobe.variance * widening, azimuth)


@kernel
def _along(order: _Order, inclination: Vec2) -> float:
    """Over the inclination's sine: a spherical Gaussian, swept about X (d'Eon et al. 2011)."""
    sharpness = 1.0 / order.variance
    gap = inclination - order.inclination
    exponent = -0.5 * sharpness * (gap.x**2 + gap.y**2)
    swept = _scaled_bessel(sharpness * inclination.x * order.inclination.x, exponent)
    return swept * sharpness / (1.0 - exp(-2.0 * sharpness))


@kernel
def _sample_along(order: _Order, u: Vec2) -> float:
    far = exp(-2.0 / order.variance)
    drop = min(2.0, -order.variance * log(lerp(1.0, far, u.x)))
    aside = safe_sqrt(drop * (2.0 - drop)) * on_unit_circle(u.y).x
    return clamp((1.0 - drop) * order.inclination.y + aside * order.inclination.x, -1.0, 1.0)


@kernel
def _scaled_bessel(x: float, exponent: float) -> float:
    """I₀(x) exp(`exponent` - x), by Abramowitz and Stegun's 9.8.1 and 9.8.2."""
    if x < _BESSEL_KNEE:
        t = (x / _BESSEL_KNEE) ** 2
        series = mad(t, mad(t, mad(t, 0.0045813, 0.0360768), 0.2659732), 1.2067492)
        series = mad(t, mad(t, mad(t, series, 3.0899424), 3.5156229), 1.0)
        exponent -= x
    else:
        t = _BESSEL_KNEE / x
        series = mad(t, mad(t, mad(t, 0.00392377, -0.01647633), 0.02635537), -0.02057706)
        series = mad(t, mad(t, mad(t, series, 0.00916281), -0.00157565), 0.00225319)
        series = mad(t, mad(t, series, 0.01328592), 0.39894228) / sqrt(x)
    return series * exp(exponent)


@kernel
def _logistic(turns: float, width: float) -> float:
    """The density of an azimuth this far from the peak, the shorter way round."""
    fall = exp(-abs(turns - floor(turns + 0.5)) / width)
    return fall / (width * (1.0 + fall) ** 2)


@kernel
def _logistic_tail(width: float) -> float:
    """The share that lies beyond half a turn on one side, and is cut off."""
    fall = exp(-0.5 / width)
    return fall / (1.0 + fall)


@kernel
def _inclination_of(direction: Vec3) -> Vec2:
    return Vec2(sqrt(direction.y**2 + direction.z**2), direction.x)


@kernel
def _azimuth_of(direction: Vec3) -> float:
    return atan2(direction.y, direction.z) * (0.5 / PI)
