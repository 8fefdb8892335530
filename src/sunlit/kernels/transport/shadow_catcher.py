"""A ground that the camera sees only where it is in shadow."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.surfaces import Surface, beyond, departure, step_off
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.lighting import sample_lights, sky_toward
from sunlit.kernels.lights.records import ENVIRONMENT
from sunlit.kernels.lights.samples import FAR_AWAY, Receiver, shadow_ray
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import INFINITY, INV_PI, NONE
from sunlit.kernels.maths.vectors import average, dot
from sunlit.kernels.sampling.sobol import Decision, sample_1d, sample_2d, split_sampler
from sunlit.kernels.sampling.warps import power_heuristic, rescale, sample_cosine
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.visibility import transmittance
from sunlit.kernels.world import World

_CANDIDATES = 16


@kernel
def catch_shadow(world: World, tracer: Tracer, path: Path, surface: Surface) -> Path:
    """Stop a camera ray as often as the light is blocked here, and otherwise let it go on.

    One direction is resampled from several by the light it would bring (Talbot et al. 2005).
    """
    origin = step_off(surface, False)
    normal = surface.normal
    chosen = Ray(origin, normal, 0.0, 0.0)
    chosen_light = NONE
    total = 0.0
    u = sample_1d(path.sampler, Decision.SIDE, 0)
    for index in range(_CANDIDATES if surface.side > 0.0 else 0):
        point = sample_2d(split_sampler(path.sampler, index >> 1, 3), Decision.LIGHT, index & 1)
        primitive = NONE
        if ENVIRONMENT and index & 1 == 1:
            direction = to_world(frame_around(normal), sample_cosine(point))
            sky = sky_toward(world, direction)
            ray = Ray(origin, direction, 0.0, INFINITY)
            weight = average(sky.radiance) * power_heuristic(
                dot(direction, normal) * INV_PI, sky.pdf
            )
        else:
            light = sample_lights(world, Receiver(origin, normal), point)
            cosine = dot(light.direction, normal) * INV_PI
            ray = shadow_ray(origin, light)
            primitive = light.primitive
            weight = average(light.weight) * cosine
            if ENVIRONMENT:
                weight *= power_heuristic(light.pdf, cosine) if ray.far > 0.5 * FAR_AWAY else 1.0
        if weight > 0.0:
            total += weight
            chance = weight / total
            chosen = ray if u < chance else chosen
            chosen_light = primitive if u < chance else chosen_light
            u = rescale(u, 0.0, chance) if u < chance else rescale(u, chance, 1.0 - chance)
    last = departure(path.hit, surface, chosen.direction, False)
    if total > 0.0 and u >= transmittance(world, tracer, chosen, last, chosen_light):
        return replace(path, depth=1)
    return replace(path, ray=beyond(path.ray, path.hit, surface), is_alive=True)
