"""Light in a volume, without bias, by null collisions that make each cell even."""

from sunlit.compiler.language import kernel, resumable, stage, uint
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.scalars import INFINITY, ratio
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3, along, dot, largest, maximum
from sunlit.kernels.media.even import beer
from sunlit.kernels.media.grids import coefficients_at, density_at
from sunlit.kernels.media.majorants import next_halt, track_of
from sunlit.kernels.media.records import GLOWING_MEDIA, Fate, Media, Medium
from sunlit.kernels.sampling.streams import advanced, number_of
from sunlit.kernels.work import STEP_WORK

# Below these weights, roulette may end a path, or a shadow ray.
_FAINT_PATH = 1 / 64
_FAINT_SHADOW = 1 / 8


@stage
@resumable(STEP_WORK)
def cross_volume(
    media: Media, medium: Medium, ray: Ray, glass: Vec3, color: Vec3, u: Vec2, stream: uint
) -> Fate:
    """Spectral tracking (Kutz et al. 2017), for light of this `color`. Absorption only dims it.

    `u` serves the first collision, and `stream` the others. `glass` is as for `cross_even`.
    """
    volume = media.volumes[medium.volume]
    track = track_of(volume, ray)
    distance = 0.0
    weight = ONE
    glow = ZERO
    while largest(weight) > 0.0:
        halt = next_halt(media, volume, track, distance, u.x, False)
        distance = halt.distance
        if distance >= track.length:
            break
        found = coefficients_at(
            media, medium, volume, along(track.origin, track.direction, distance)
        )
        weight *= 1.0 / halt.rate
        if GLOWING_MEDIA:
            glow += weight * found.emission * beer(glass * distance)
        scattered = weight * found.scattering
        weight *= maximum(ZERO, halt.rate - found.extinction)
        chance = ratio(dot(color, scattered), dot(color, scattered + weight)) if PHASE else 0.0
        if u.y < chance:
            return Fate(distance, scattered / chance, glow)
        spare = (u.y - chance) / (1.0 - chance)
        weight = _unless_faint(weight / (1.0 - chance), _FAINT_PATH, spare)
        stream = advanced(advanced(stream))
        u = Vec2(number_of(stream), number_of(advanced(stream)))
    return Fate(INFINITY, weight, glow)


@stage
@resumable(STEP_WORK)
def volume_transmittance(media: Media, medium: Medium, ray: Ray, u: Vec2, stream: uint) -> Vec3:
    """Residual ratio tracking (Novák et al. 2014). Each cell's least density is taken exactly.

    `u.x` serves the first collision, and `u.y` all of the roulette.
    """
    volume = media.volumes[medium.volume]
    track = track_of(volume, ray)
    distance = 0.0
    weight = ONE
    flight = u.x
    while distance < track.length:
        halt = next_halt(media, volume, track, distance, flight, True)
        distance = halt.distance
        weight *= beer(medium.extinction * halt.mass)
        if distance < track.length:
            density = density_at(media, volume, along(track.origin, track.direction, distance))
            weight *= maximum(ZERO, 1.0 - medium.extinction * (density - halt.least) / halt.rate)
        if largest(weight) <= _FAINT_SHADOW * u.y:
            return ZERO
        stream = advanced(stream)
        flight = number_of(stream)
    return _unless_faint(weight, _FAINT_SHADOW, u.y)


@kernel
def _unless_faint(weight: Vec3, limit: float, u: float) -> Vec3:
    survival = largest(weight) / limit
    return weight / min(1.0, survival) if u < survival else ZERO
