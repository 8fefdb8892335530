"""The two ways to find light, which share each contribution by multiple importance sampling."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.records import LAYERED, Object
from sunlit.kernels.geometry.surfaces import Surface, departure, step_off
from sunlit.kernels.geometry.terminator import past_own_facets
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.environment import Sky
from sunlit.kernels.lights.lighting import (
    light_pattern,
    light_pdf,
    sample_lights,
    sky_toward,
    sun_toward,
)
from sunlit.kernels.lights.records import ENVIRONMENT, PUNCTUAL, SUN_DISCS
from sunlit.kernels.lights.samples import Receiver, shadow_ray
from sunlit.kernels.materials.bsdf import eval_bsdf
from sunlit.kernels.materials.lobes import BOUNDARIES
from sunlit.kernels.maths.frames import to_local
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import ZERO, Vec3, largest
from sunlit.kernels.sampling.sobol import Decision, sample_2d
from sunlit.kernels.sampling.warps import power_heuristic
from sunlit.kernels.transport.paths import Path, gather
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import Strategy, View
from sunlit.kernels.transport.visibility import transmittance
from sunlit.kernels.world import World


@kernel
def gather_emission(world: World, view: View, path: Path, surface: Surface, owner: Object) -> Path:
    """The path has run into a light."""
    light = world.lights.sources[owner.first_light + path.hit.primitive - owner.first_primitive]
    if surface.side < 0.0 and not light.two_sided:
        return path
    pattern = light_pattern(world, light, path.hit, surface, path.ray.direction, path.hit.distance)
    radiance = light.radiance * pattern
    is_adjacent = LAYERED and path.hit.distance == 0.0  # Light sampling leaves those alone.
    if path.pdf > 0.0 and not is_adjacent:
        radiance *= _share(
            view, path, light_pdf(world, Receiver(path.ray.origin, path.normal), light)
        )
    return gather(path, radiance)


@kernel
def gather_sky(world: World, view: View, path: Path) -> Path:
    """The path has left the scene."""
    if path.depth == 0 and view.is_transparent:
        return path
    if ENVIRONMENT:
        path = _gather_distant(view, path, sky_toward(world, path.ray.direction))
    if SUN_DISCS and path.depth > 0:
        for index in range(len(world.lights.suns)):
            path = _gather_distant(view, path, sun_toward(world, index, path.ray.direction))
    return path


@kernel
def _gather_distant(view: View, path: Path, sky: Sky) -> Path:
    return gather(path, sky.radiance * (_share(view, path, sky.pdf) if path.pdf > 0.0 else 1.0))


@kernel
def connect_to_light(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading
) -> Path:
    """Sample a light, and send a shadow ray to it."""
    if view.strategy == Strategy.MATERIALS and not PUNCTUAL:
        return path
    receiver = Receiver(step_off(shading.surface, False), gathering_normal(shading))
    light = sample_lights(world, receiver, sample_2d(path.sampler, Decision.LIGHT, path.depth))
    incoming = to_local(shading.frame, light.direction)
    response = eval_bsdf(shading.lobes, shading.outgoing, incoming)
    radiance = response.value * light.weight
    if largest(radiance) <= 0.0 or (view.strategy == Strategy.MATERIALS and light.pdf < INFINITY):
        return path
    if view.strategy == Strategy.MIS:
        radiance *= power_heuristic(light.pdf, response.pdf)
    through = incoming.z < 0.0
    ray = shadow_ray(step_off(shading.surface, through), light)
    if not through:
        ray = past_own_facets(world.geometry, tracer, path.hit, shading.surface, ray)
    last = departure(path.hit, shading.surface, ray.direction, through)
    share = transmittance(world, tracer, ray, last, light.primitive)
    return gather(replace(path, rays=path.rays + 1), radiance * share)


@kernel
def gathering_normal(shading: Shading) -> Vec3:
    transmits = BOUNDARIES and largest(shading.lobes.boundary.transmission) > 0.0
    return ZERO if transmits else shading.frame.z


@kernel
def _share(view: View, path: Path, light_pdf: float) -> float:
    """How much of a light is left for the ray that hit it, once light sampling has had its part."""
    if view.strategy == Strategy.MIS:
        return power_heuristic(path.pdf, light_pdf)
    return 0.0 if view.strategy == Strategy.LIGHTS and light_pdf > 0.0 else 1.0
