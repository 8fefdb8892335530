"""The path tracer, as stages over a small explicit state.

After `start_path`, a path takes `extend` and `shade` in turn for as long as it is alive. Then
`tally_of` gives its result. `schedules` runs the stages.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.buffers import GLOSSY, NONE, Object, Strategy, Tally, Tracer, View, World
from sunlit.kernels.camera import camera_ray, sample_filter
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.surfaces import (
    Surface,
    facing_viewer,
    leave,
    ray_from,
    surface_at,
    tangent_at,
)
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.lights.lighting import light_pdf, sample_lights
from sunlit.kernels.lights.samples import Receiver, shadow_ray
from sunlit.kernels.materials.bsdf import eval_bsdf, lobes_of, sample_bsdf, total_chance
from sunlit.kernels.materials.lobes import Lobes
from sunlit.kernels.maths.frames import Frame, frame_toward, to_local, to_world
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, largest
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_1d, sample_2d, start_sampler
from sunlit.kernels.sampling.warps import power_heuristic

# Roulette spares paths that carry more than this.
_ROULETTE_THROUGHPUT = 0.35
# From this depth on, even a path that loses no energy may end, so that all do.
_LONG_PATH = 128
_LONG_PATH_SURVIVAL = 0.98


@struct
class Path:
    ray: Ray
    hit: Hit
    throughput: Vec3
    pdf: float  # Of the ray's direction; 0 if sampling a light could not have found it.
    normal: Vec3  # Of the receiver that the ray left.
    depth: int
    radiance: Vec3
    rays: int
    sampler: Sampler
    filter_sign: float
    is_alive: bool


@struct
class Shading:
    """A surface, ready to scatter light toward the viewer."""

    surface: Surface
    frame: Frame
    outgoing: Vec3  # In the frame.
    lobes: Lobes


@kernel
def start_path(view: View, pixel: int, sample: int) -> Path:
    sampler = start_sampler(view.seed, pixel, sample)
    placed = sample_filter(view.filter, sample_2d(sampler, Decision.PIXEL, 0))
    ray = camera_ray(view.camera, pixel, placed.offset)
    return Path(ray, MISS, ONE, 0.0, ZERO, 0, ZERO, 0, sampler, placed.sign, True)


@kernel
def extend(world: World, tracer: Tracer, path: Path, coherent: bool) -> Path:
    """Follow the path's ray to the next surface."""
    hit = closest_hit(world.geometry, tracer, path.ray, path.depth == 0, coherent)
    return replace(path, hit=hit, rays=path.rays + 1, is_alive=hit.primitive != NONE)


@kernel
def shade(world: World, tracer: Tracer, view: View, path: Path) -> Path:
    """Gather the light at the surface that the path has reached, and bounce."""
    hit, path = path.hit, replace(path, is_alive=False)
    surface = surface_at(world.geometry, path.ray, hit)
    owner = world.geometry.objects[surface.object]
    if owner.first_light != NONE and surface.is_front:
        path = _gather(path, _emitted(world, view, path, owner, hit))
    path = replace(path, depth=path.depth + 1)
    if path.depth > view.max_depth:
        return path
    shading = _shade(world, owner, surface, hit, -path.ray.direction)
    if total_chance(shading.lobes) == 0.0:
        return path
    if view.strategy != Strategy.MATERIALS:
        path = _connect_to_light(world, tracer, view, path, shading)
    return _play_roulette(_bounce(path, shading))


@kernel
def tally_of(path: Path) -> Tally:
    """What a finished path adds to its pixel. One that is not finite is dropped and counted."""
    if not abs(average(path.radiance)) < INFINITY:
        return Tally(ZERO, 0.0, 0.0, path.rays, 1)
    sign = path.filter_sign
    return Tally(path.radiance * sign, sign, sign if path.depth > 0 else 0.0, path.rays, 0)


@kernel
def _gather(path: Path, radiance: Vec3) -> Path:
    return replace(path, radiance=path.radiance + path.throughput * radiance)


@kernel
def _emitted(world: World, view: View, path: Path, owner: Object, hit: Hit) -> Vec3:
    """A light's radiance, less the share that the previous bounce got by sampling it."""
    light = world.lights.sources[owner.first_light + hit.primitive - owner.first_primitive]
    if path.pdf == 0.0 or view.strategy == Strategy.MATERIALS:
        return light.radiance
    if view.strategy == Strategy.LIGHTS:
        return ZERO
    receiver = Receiver(path.ray.origin, path.normal)
    return light.radiance * power_heuristic(path.pdf, light_pdf(world, receiver, light))


@kernel
def _shade(world: World, owner: Object, surface: Surface, hit: Hit, outgoing: Vec3) -> Shading:
    material = world.materials[owner.material]
    tangent = tangent_at(world.geometry, hit) if GLOSSY and material.anisotropy != 0.0 else ZERO
    frame = frame_toward(facing_viewer(surface.shading_normal, outgoing), tangent)
    local = to_local(frame, outgoing)
    return Shading(surface, frame, local, lobes_of(material, local))


@kernel
def _connect_to_light(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading
) -> Path:
    receiver = Receiver(leave(shading.surface, False), shading.frame.z)
    light = sample_lights(world, receiver, sample_2d(path.sampler, Decision.LIGHT, path.depth))
    response = eval_bsdf(shading.lobes, shading.outgoing, to_local(shading.frame, light.direction))
    radiance = response.value * light.weight
    if largest(radiance) <= 0.0:
        return path
    if view.strategy == Strategy.MIS:
        radiance *= power_heuristic(light.pdf, response.pdf)
    path = replace(path, rays=path.rays + 1)
    if occluded(world.geometry, tracer, shadow_ray(receiver.position, light)):
        return path
    return _gather(path, radiance)


@kernel
def _bounce(path: Path, shading: Shading) -> Path:
    u = sample_2d(path.sampler, Decision.SCATTER, path.depth)
    scatter = sample_bsdf(shading.lobes, shading.outgoing, u)
    return replace(
        path,
        ray=ray_from(shading.surface, to_world(shading.frame, scatter.incoming), False),
        throughput=path.throughput * scatter.weight,
        pdf=scatter.pdf,
        normal=shading.frame.z,
    )


@kernel
def _play_roulette(path: Path) -> Path:
    limit = 1.0 if path.depth < _LONG_PATH else _LONG_PATH_SURVIVAL
    survival = min(limit, largest(path.throughput) * (1.0 / _ROULETTE_THROUGHPUT))
    if sample_1d(path.sampler, Decision.ROULETTE, path.depth) >= survival:
        return path
    return replace(path, throughput=path.throughput / survival, is_alive=True)
