"""The path tracer, as stages over a small explicit state.

After `start_path`, a path takes `extend` and `shade` in turn for as long as it is alive. Then
`tally_of` gives its result. `schedules` runs the stages.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.rays import MISS, Cone, Ray
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.geometry.surfaces import departure, step_off, surface_at
from sunlit.kernels.geometry.terminator import past_own_facets
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.records import ENVIRONMENT, SUN_DISCS
from sunlit.kernels.materials.bsdf import sample_bsdf
from sunlit.kernels.materials.lobes import GLOWING, spread_chance
from sunlit.kernels.materials.records import ABSORBING, CUTOUTS, SHADOW_CATCHER
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, exp
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, largest
from sunlit.kernels.sampling.sobol import Decision, sample_1d, sample_2d, start_sampler
from sunlit.kernels.transport.camera import camera_ray, sample_filter
from sunlit.kernels.transport.direct_light import (
    connect_to_light,
    gather_emission,
    gather_sky,
    gathering_normal,
)
from sunlit.kernels.transport.paths import Path, gather
from sunlit.kernels.transport.probes import probe
from sunlit.kernels.transport.shading import Shading, prepare_shading
from sunlit.kernels.transport.shadow_catcher import catch_shadow
from sunlit.kernels.transport.view import PROBE, Quantity, View
from sunlit.kernels.transport.visibility import find_surface
from sunlit.kernels.work import Tally
from sunlit.kernels.world import World

# Roulette spares paths that carry more than this.
_ROULETTE_THROUGHPUT = 0.5
# From this depth on, even a path that loses no energy may end, so that all do.
_LONG_PATH = 128
_LONG_PATH_SURVIVAL = 0.98
# Unfiltered data passes report any surface that is more opaque than this.
_FAINTEST_SURFACE = 0.01


@kernel
def start_path(view: View, pixel: int, sample: int) -> Path:
    sampler = start_sampler(view.seed, pixel, sample)
    placed = sample_filter(view.filter, sample_2d(sampler, Decision.PIXEL, 0))
    beam = camera_ray(view.camera, pixel, placed.offset, sampler)
    return Path(
        ray=beam.ray, hit=MISS, depth=0, sampler=sampler, throughput=ONE, pdf=0.0, normal=ZERO,
        radiance=ZERO, rays=0, filter_sign=placed.sign, is_alive=True, cone=beam.cone, eta=1.0,
        medium=NONE, outer_medium=NONE, roughness=0.0,
    )  # fmt: skip


@kernel
def extend(world: World, tracer: Tracer, view: View, path: Path, coherent: bool) -> Path:
    """Follow the path's ray to the next surface, or out to the sky."""
    u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
    if PROBE and view.quantity >= Quantity.POSITION:
        u = _FAINTEST_SURFACE
    hit = find_surface(world, tracer, path.ray, path.hit, path.depth == 0, coherent, u)
    path = replace(path, hit=hit, rays=path.rays + 1, is_alive=hit.primitive != NONE)
    if (ENVIRONMENT or SUN_DISCS) and not PROBE and not path.is_alive:
        return gather_sky(world, view, path)
    return path


@kernel
def shade(world: World, tracer: Tracer, view: View, path: Path) -> Path:
    """Gather the light at the surface that the path has reached, and bounce."""
    if PROBE:
        return probe(world, tracer, view, path)
    path = _absorb(world, replace(path, is_alive=False))
    surface = surface_at(world.geometry, path.ray, path.hit)
    owner = world.geometry.objects[surface.object]
    material = world.materials.table[owner.material]
    if SHADOW_CATCHER and material.catches_shadows and path.depth == 0:
        return catch_shadow(world, tracer, path, surface)
    if owner.first_light != NONE:
        path = gather_emission(world, view, path, surface, owner)
    path = replace(path, depth=path.depth + 1)
    shading = prepare_shading(world, path, surface, owner)
    if GLOWING:
        path = gather(path, shading.lobes.glow)
    if path.depth > view.max_depth or (view.is_direct_only and path.pdf > 0.0):
        return path
    if spread_chance(shading.lobes) > 0.0:
        path = connect_to_light(world, tracer, view, path, shading)
    return _play_roulette(_bounce(world, tracer, view, path, shading, owner))


@kernel
def tally_of(path: Path) -> Tally:
    """What a finished path adds to its pixel. One that is not finite is dropped and counted."""
    if not abs(average(path.radiance)) < INFINITY:
        return Tally(ZERO, 0.0, 0.0, path.rays, 1)
    sign = path.filter_sign
    return Tally(path.radiance * sign, sign, sign if path.depth > 0 else 0.0, path.rays, 0)


@kernel
def _absorb(world: World, path: Path) -> Path:
    """Beer's law, along the ray that just ended."""
    if not ABSORBING or path.medium == NONE:
        return path
    depth = world.materials.table[path.medium].absorption * -path.hit.distance
    return replace(
        path, throughput=path.throughput * Vec3(exp(depth.x), exp(depth.y), exp(depth.z))
    )


@kernel
def _bounce(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, owner: Object
) -> Path:
    u = sample_2d(path.sampler, Decision.SCATTER, path.depth)
    side = sample_1d(path.sampler, Decision.SIDE, path.depth)
    scatter = sample_bsdf(shading.lobes, shading.outgoing, u, side)
    through = scatter.incoming.z < 0.0
    direction = to_world(shading.frame, scatter.incoming)
    medium = path.medium
    outer = path.outer_medium
    if ABSORBING and through and not shading.lobes.boundary.is_thin:
        enters = shading.surface.side > 0.0
        # Where two solids touch, a path enters the next before it leaves the last.
        remaining = path.medium if owner.material == outer else outer
        medium = owner.material if enters else remaining
        outer = path.medium if enters else NONE
    ray = Ray(step_off(shading.surface, through), direction, 0.0, INFINITY)
    if not through:
        ray = past_own_facets(world.geometry, tracer, path.hit, shading.surface, ray)
    return replace(
        path,
        ray=ray,
        hit=departure(path.hit, shading.surface, direction, through),
        throughput=path.throughput * scatter.weight,
        pdf=scatter.pdf,
        normal=gathering_normal(shading),
        cone=Cone(path.cone.width + path.cone.spread * path.hit.distance, path.cone.spread),
        eta=path.eta * scatter.eta,
        medium=medium,
        outer_medium=outer,
        roughness=path.roughness + view.regularization * shading.roughness,
    )


@kernel
def _play_roulette(path: Path) -> Path:
    limit = 1.0 if path.depth < _LONG_PATH else _LONG_PATH_SURVIVAL
    # Refraction thins radiance only until the path comes out again.
    strength = largest(path.throughput) * path.eta**2
    survival = min(limit, strength * (1.0 / _ROULETTE_THROUGHPUT))
    if path.depth == 1 and strength > 0.0:  # A faint reflection may be all that a dark pixel shows.
        survival = 1.0
    if survival < 1.0 and sample_1d(path.sampler, Decision.ROULETTE, path.depth) >= survival:
        return path
    return replace(path, throughput=path.throughput * (1.0 / survival), is_alive=True)
