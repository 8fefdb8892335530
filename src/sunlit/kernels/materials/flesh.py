"""Steps through the medium under a surface, and what a walk of them weighs.

A walk keeps to one of six ways of stepping: by the coefficients of one colour, and either as light
does or guided toward the plane of entry (Dwivedi 1982; Křivánek and d'Eon 2014). The density of a
whole walk under each way follows from its `Course` alone. So steps carry no weights, and at the end
the balance heuristic over all six bounds the weight of a walk of any length.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.materials.lobes import Flesh, Lobes
from sunlit.kernels.materials.phase import sample_henyey_greenstein
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import INFINITY, TINY, clamp, exp, log, ratio
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    average,
    component,
    dot,
    largest,
    maximum,
    normalize,
    splat,
)
from sunlit.kernels.media.grids import Coefficients
from sunlit.kernels.sampling.warps import on_unit_sphere, rescale
from sunlit.scene.subsurface import HULST_GAIN, HULST_LOSS, PATHS_IN_RADIUS

# Guided walks carry what is reflected, and the others what passes through.
_GUIDED_SHARE = 0.5
# An unguided walk survives a collision with the albedo to this power. Below 1, more get through.
_MORTALITY = 0.5
_WEAKEST_PULL = 0.01
_STRONGEST_PULL = 0.95
_SHORTEST_PATH = 32.0  # In rounding errors of the surface.


@struct
class Channel:
    """The medium, for one colour."""

    extinction: float
    albedo: float
    pull: float  # The rate at which diffuse light fades with depth, over the extinction.


@struct
class Gait:
    """One way of stepping."""

    extinction: float
    anisotropy: float
    pull: float  # Zero if it is not guided.
    lifetime: float  # It is absorbed at the first collision past so many.


@struct
class Course:
    """All that the density of a walk depends on. Cosines are to the normal at its entry."""

    collisions: int
    length: float
    rise: float  # Along that normal.
    first_cosine: float
    last_cosine: float


@kernel
def within_precision(lobes: Lobes, error: float) -> Lobes:
    """Where rounding by `error` would spoil a colour's steps, it takes longer ones, but less often.

    The rest of it is matte. That keeps both its albedo and the mean distance by which it spreads.
    """
    flesh = lobes.subsurface.flesh
    radius = maximum(flesh.radius, splat(_SHORTEST_PATH * PATHS_IN_RADIUS * error + TINY))
    return _partly_matte(lobes, flesh.radius / radius, replace(flesh, radius=radius))


@kernel
def without_walks(lobes: Lobes) -> Lobes:
    return _partly_matte(lobes, ZERO, lobes.subsurface.flesh)


@kernel
def _partly_matte(lobes: Lobes, kept: Vec3, flesh: Flesh) -> Lobes:
    walked = lobes.subsurface
    share = walked.share * kept
    matte = flesh.color * (walked.share - share)
    diffuse = lobes.diffuse
    diffuse = replace(diffuse, chance=diffuse.chance + average(matte), color=diffuse.color + matte)
    walked = replace(walked, chance=average(flesh.color * share), share=share, flesh=flesh)
    return replace(lobes, diffuse=diffuse, subsurface=walked)


@kernel
def choose_gait(flesh: Flesh, chances: Vec3, u: Vec2) -> Gait:
    """`chances` are those of the colours, and add up to 1."""
    index = int(u.x >= chances.x) + int(u.x >= chances.x + chances.y)
    start = 0.0 if index == 0 else chances.x if index == 1 else chances.x + chances.y
    channel = _channel_of(flesh, index)
    if rescale(u.x, start, component(chances, index)) < _guided_share(flesh):
        return Gait(channel.extinction, 0.0, channel.pull, INFINITY)
    risk = -_MORTALITY * log(channel.albedo)
    lifetime = -log(1.0 - u.y) / risk if risk > 0.0 else INFINITY
    return Gait(channel.extinction, flesh.anisotropy, 0.0, lifetime)


@kernel
def sample_stride(gait: Gait, cosine: float, u: float) -> float:
    """A guided walk takes longer steps toward the surface, and shorter ones away from it."""
    return -log(1.0 - u) / (gait.extinction * (1.0 - gait.pull * cosine))


@kernel
def sample_turn(gait: Gait, normal: Vec3, before: Vec3, u: Vec2) -> Vec3:
    axis = before
    if gait.pull > 0.0:  # With a density of 1 / (1 - pull cosine).
        axis = normal
        slowness = (1.0 - gait.pull) * exp(u.x * _log_contrast(gait.pull))
        local = on_unit_sphere(clamp(1.0 + (slowness - 1.0) / gait.pull, 0.0, 2.0), u.y)
    else:
        local = sample_henyey_greenstein(gait.anisotropy, u)
    return normalize(to_world(frame_around(axis), local))


@kernel
def gone_on(course: Course, distance: float) -> Course:
    rise = course.rise + distance * course.last_cosine
    return replace(course, length=course.length + distance, rise=rise)


@kernel
def walk_weight(flesh: Flesh, chances: Vec3, course: Course) -> Vec3:
    """The light that takes this course, over the chance that any gait does."""
    red = _log_densities(_channel_of(flesh, 0), course)
    green = _log_densities(_channel_of(flesh, 1), course)
    blue = _log_densities(_channel_of(flesh, 2), course)
    light = Vec3(red.x, green.x, blue.x)
    top = largest(light)
    unguided = dot(chances, _exp(Vec3(red.y, green.y, blue.y) - top))
    guided = dot(chances, _exp(Vec3(red.z, green.z, blue.z) - top))
    share = _guided_share(flesh)
    return _exp(light - top) * ratio(1.0, share * guided + (1.0 - share) * unguided)


@kernel
def diffused_share(flesh: Flesh, distance: float) -> Vec3:
    """What is left of light that diffuses to a plane, by way of a point on it this far off."""
    rates = Vec3(_absorbency(flesh.color.x), _absorbency(flesh.color.y), _absorbency(flesh.color.z))
    depth = rates * (sqrt(3.0) * PATHS_IN_RADIUS * distance) / flesh.radius
    return (1.0 + depth) * _exp(-depth)


@kernel
def coefficients_of(flesh: Flesh) -> Coefficients:
    red = _channel_of(flesh, 0)
    green = _channel_of(flesh, 1)
    blue = _channel_of(flesh, 2)
    extinction = Vec3(red.extinction, green.extinction, blue.extinction)
    return Coefficients(extinction, extinction * Vec3(red.albedo, green.albedo, blue.albedo), ZERO)


@kernel
def _channel_of(flesh: Flesh, index: int) -> Channel:
    absorbed = _absorbency(component(flesh.color, index)) ** 2
    scattered = max(0.0, 1.0 - absorbed) / (1.0 - flesh.anisotropy)
    extinction = (absorbed + scattered) * PATHS_IN_RADIUS / component(flesh.radius, index)
    albedo = scattered / (absorbed + scattered)
    # The true rate solves pull = albedo atanh(pull). Another would only be a worse guide.
    pull = clamp(sqrt(1.0 - albedo**3), _WEAKEST_PULL, _STRONGEST_PULL)
    return Channel(extinction, albedo, pull)


@kernel
def _absorbency(color: float) -> float:
    """Van de Hulst's s, for a deep medium of this colour."""
    slope = 1.0 + HULST_LOSS + HULST_GAIN * color
    return 2.0 * (1.0 - color) / (slope + sqrt(slope**2 - 4.0 * HULST_LOSS * (1.0 - color)))


@kernel
def _guided_share(flesh: Flesh) -> float:
    """The guide is made for light that scatters evenly."""
    return _GUIDED_SHARE if flesh.anisotropy == 0.0 else 0.0


@kernel
def _log_densities(channel: Channel, course: Course) -> Vec3:
    """Of light itself, of an unguided walk and of a guided one, less the phase functions.

    In a guided walk, the stretch of each step cancels the bias of the turn before it.
    """
    pull = channel.pull
    kept = log(channel.albedo)
    survivals = Vec3(kept, _MORTALITY * kept, log(2.0 * pull / _log_contrast(pull)))
    ends = (1.0 - pull * course.first_cosine) / (1.0 - pull * course.last_cosine)
    guidance = Vec3(0.0, 0.0, channel.extinction * pull * course.rise + log(ends))
    collisions = (survivals + log(channel.extinction)) * float(course.collisions)
    return collisions + guidance - channel.extinction * course.length


@kernel
def _log_contrast(pull: float) -> float:
    return log((1.0 + pull) / (1.0 - pull))


@kernel
def _exp(v: Vec3) -> Vec3:
    return Vec3(exp(v.x), exp(v.y), exp(v.z))
