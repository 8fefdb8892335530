"""Media that are the same throughout, where all has a closed form."""

from sunlit.compiler.language import kernel, mad
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.scalars import INFINITY, exp, log, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, average, dot
from sunlit.kernels.media.records import GLOWING_MEDIA, Fate, Medium

_SERIES_LIMIT = 1 / 32


@kernel
def beer(depth: Vec3) -> Vec3:
    """The share of light that crosses these optical depths."""
    return Vec3(exp(-depth.x), exp(-depth.y), exp(-depth.z))


@kernel
def cross_even(
    medium: Medium, length: float, glass: Vec3, color: Vec3, least_chance: float, u: Vec2
) -> Fate:
    """Light of this `color` scatters or passes, by the share of it that does each.

    So none is lost to absorption by chance. One channel sets the distance, and the balance
    heuristic weighs all three. The absorption of any `glass` there is applied to the glow alone.
    """
    extinction = medium.extinction
    passed = beer(extinction * length)
    glow = medium.emission * _mean_flights(extinction + glass, length) if GLOWING_MEDIA else ZERO
    shares = color * medium.scattering * _mean_flights(extinction, length)
    scattered = shares.x + shares.y + shares.z
    if not (PHASE and scattered > 0.0):
        return Fate(INFINITY, passed, glow)
    chance = max(least_chance, scattered / (scattered + dot(color, passed)))
    if u.x >= chance:
        return Fate(INFINITY, passed / (1.0 - chance), glow)
    pick = u.y * scattered
    rate = extinction.x if pick < shares.x else extinction.y
    rate = rate if pick < shares.x + shares.y else extinction.z
    distance = sample_flight(rate, length, u.x / chance)
    density = medium.scattering * beer(extinction * distance)
    return Fate(distance, density * ratio(scattered, chance * dot(color, density)), glow)


@kernel
def mean_flight(rate: float, length: float) -> float:
    """The integral of exp(-rate t) from 0 to `length`."""
    depth = rate * length
    series = mad(depth, mad(depth, mad(depth, -1 / 24, 1 / 6), -0.5), 1.0)
    return length * series if depth < _SERIES_LIMIT else (1.0 - exp(-depth)) / rate


@kernel
def _mean_flights(rates: Vec3, length: float) -> Vec3:
    x = mean_flight(rates.x, length)
    return Vec3(x, mean_flight(rates.y, length), mean_flight(rates.z, length))


@kernel
def sample_flight(rate: float, length: float, u: float) -> float:
    """A distance up to `length`, with the density of `flight_pdf`."""
    linear = u * mean_flight(rate, length)
    lost = linear * rate
    series = mad(lost, mad(lost, mad(lost, 0.25, 1 / 3), 0.5), 1.0)
    distance = linear * series if lost < _SERIES_LIMIT else -log(max(0.0, 1.0 - lost)) / rate
    return min(distance, length)


@kernel
def flight_pdf(rate: float, length: float, distance: float) -> float:
    return ratio(exp(-rate * distance), mean_flight(rate, length))


@kernel
def scattering_density(medium: Medium, distance: float) -> float:
    """How likely white light is to scatter first at this distance."""
    return average(medium.scattering * beer(medium.extinction * distance))
