"""The light of lamps that lie under a surface, such as a flame that has sunk into its candle.

A walk passes through such lamps, so shadow rays alone find them.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.geometry.spheres import is_in_bulb
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.lighting import light_groups, sample_group
from sunlit.kernels.lights.samples import LightSample, Receiver, shadow_ray
from sunlit.kernels.materials.flesh import Course, coefficients_of, gone_on, walk_weight
from sunlit.kernels.materials.phase import henyey_greenstein
from sunlit.kernels.maths.scalars import INV_PI, NONE, PI, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, along, dot, largest, length
from sunlit.kernels.media.even import beer
from sunlit.kernels.sampling.equiangular import fan_of, fan_pdf, sample_fan
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_1d, sample_2d
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.walkers import Walker, cross_flesh
from sunlit.kernels.world import World

# A shadow ray that would pass less light than this is traced less often.
_FAINT = 0.01


@kernel
def unscattered_light(
    world: World, tracer: Tracer, path: Path, walker: Walker, sampler: Sampler
) -> Vec3:
    """At the point where the path has gone in."""
    u = sample_2d(sampler, Decision.SHADOW, 0)
    light = _sample_lamps(world, Receiver(walker.ray.origin, -path.normal), u, path.ray.time)
    cosine = max(0.0, -dot(path.normal, light.direction))
    roulette = sample_1d(sampler, Decision.SHADOW_LEVEL, 0)
    return _arriving(world, tracer, path, walker, 0.0, light, roulette) * (cosine * INV_PI)


@kernel
def scattered_light(
    world: World, tracer: Tracer, path: Path, walker: Walker, chances: Vec3, course: Course,
    stride: float, sampler: Sampler,
) -> Vec3:  # fmt: skip
    """From one point of the step that follows `course`, times the walk's weight up to there."""
    flesh = path.walk.flesh
    step = course.collisions
    ray = replace(walker.ray, near=0.0, far=stride)
    u = sample_2d(sampler, Decision.STRETCH_LIGHT, step)
    aim = _sample_lamps(world, Receiver(ray.origin, ZERO), u, ray.time)
    size = ratio(length(aim.target - ray.origin), sqrt(PI * aim.pdf))  # From its solid angle.
    fan = fan_of(ray, aim.target, size)
    dice = sample_2d(sampler, Decision.STRETCH, step)
    distance = sample_fan(fan, ray, dice.x)
    point = along(ray.origin, ray.direction, distance)
    light = _sample_lamps(world, Receiver(point, ZERO), u, ray.time)
    arriving = _arriving(world, tracer, path, walker, distance, light, dice.y)
    if not largest(arriving) > 0.0:
        return ZERO
    phase = henyey_greenstein(flesh.anisotropy, dot(ray.direction, light.direction))
    weight = walk_weight(flesh, chances, gone_on(course, distance))
    scattering = coefficients_of(flesh).scattering
    return arriving * weight * scattering * ratio(phase, fan_pdf(fan, distance))


@kernel
def _sample_lamps(world: World, receiver: Receiver, u: Vec2, time: float) -> LightSample:
    """Suns and skies are outside. The last group has all other lights."""
    return sample_group(world, light_groups(world.lights) - 1, receiver, u, time)


@kernel
def _arriving(
    world: World, tracer: Tracer, path: Path, walker: Walker, distance: float, light: LightSample,
    u: float,
) -> Vec3:  # fmt: skip
    """At a `distance` along the walker's ray. No light does that would have to leave the flesh."""
    point = along(walker.ray.origin, walker.ray.direction, distance)
    shadow = shadow_ray(point, light, walker.ray.time)
    share = beer(coefficients_of(path.walk.flesh).extinction * shadow.far)
    chance = min(1.0, largest(share) / _FAINT)
    is_lit = largest(light.weight) > 0.0 and not is_in_bulb(world.geometry, light.primitive, point)
    if not (is_lit and u < chance):
        return ZERO
    if distance > 0.0:
        walker = cross_flesh(world, tracer, path.walk, walker, distance, 0.0)
    walker = cross_flesh(world, tracer, path.walk, replace(walker, ray=shadow), shadow.far, 0.0)
    return light.weight * share / chance if walker.hit.primitive == NONE else ZERO
