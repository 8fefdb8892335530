"""Setting photons and scouts on their way.

A photon starts on a surface, and finds its light with a shadow ray. So every kind of light gives
photons, none of them misses the glass, and they come in through windows.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct, uint
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import COINCIDENT
from sunlit.kernels.geometry.stacks import first_in_stack
from sunlit.kernels.geometry.surfaces import Surface, departure, step_off, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.lighting import sample_lights
from sunlit.kernels.lights.samples import NO_LIGHT, Receiver
from sunlit.kernels.materials.bsdf import eval_bsdf
from sunlit.kernels.maths.frames import frame_around, to_local, to_world
from sunlit.kernels.maths.scalars import BELOW_ONE, NONE, PI
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3, dot, largest, length, normalize
from sunlit.kernels.media.records import HAZE, MEDIA, SOLIDS, STATED_SIDES
from sunlit.kernels.media.solids import (
    OUTSIDE,
    Inside,
    added,
    amid,
    boundary_at,
    immersed,
    settled,
    stated_side,
)
from sunlit.kernels.photons.patches import Site
from sunlit.kernels.photons.weights import glare, hot_spots_of
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_1d, sample_2d
from sunlit.kernels.sampling.warps import power_heuristic, sample_cosine
from sunlit.kernels.transport.camera import start_path
from sunlit.kernels.transport.connections import Route, route_to, sheets_before
from sunlit.kernels.transport.paths import Path, new_path
from sunlit.kernels.transport.shading import Shading, gathering_normal
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import is_met, opacity_at, solids_around, stated_medium
from sunlit.kernels.world import World

_THROUGH_SHEETS = 0.875  # The chance of that route, where there are two.


@struct
class Source:
    """The light that a photon carries, if nothing is in the way of its `route`."""

    route: Route
    flux: Vec3
    brightness: float
    caster: int


@struct
class Flight:
    path: Path  # Its throughput is a share of the flux.
    source: Source
    light: float  # The number that chooses its light.
    is_scout: bool
    is_glare: bool  # Then its source is not complete until `glare_from` has been called.


@kernel
def start_scout(world: World, tracer: Tracer, view: View, sampler: Sampler, number: int) -> Flight:
    camera = view.camera
    u = sample_2d(sampler, Decision.PIXEL, 0)
    pixel = int(u.y * camera.height) * camera.width + int(u.x * camera.width)
    path = replace(start_path(world, tracer, view, pixel, number), sampler=sampler)
    route = route_to(world, path, NO_LIGHT, uint(0), 0)
    return Flight(path, Source(route, ONE, 0.0, NONE), 0.0, True, False)


@stage
def start_photon(world: World, tracer: Tracer, view: View, site: Site, sampler: Sampler) -> Flight:
    """The path has come to the site: from its light or, at a hot spot, from where it will go."""
    arrival = Ray(site.position, ZERO, 0.0, 0.0, site.hit.time)
    path = replace(new_path(arrival, sampler), hit=site.hit, anchor=1.0)
    light = min(BELOW_ONE, site.trial.place.z)
    is_glare = dot(site.glare, site.glare) > 0.0
    if is_glare:
        u = sample_2d(sampler, Decision.SCATTER, 0)
        back = to_world(frame_around(site.glare), sample_cosine(u))
        source = Source(route_to(world, path, NO_LIGHT, uint(0), 0), ONE, 0.0, NONE)
    else:
        source = _choose_source(world, view, path, Receiver(site.position, ZERO), light)
        back = source.route.direction
    path = replace(path, ray=replace(path.ray, direction=-back))
    if COINCIDENT:
        path = replace(path, hit=first_in_stack(world.geometry, path.ray, site.hit))
    if path.hit.primitive != site.hit.primitive or path.hit.instance != site.hit.instance:
        return Flight(replace(path, is_alive=False), source, light, False, is_glare)
    surface = surface_at(world.geometry, path.ray, path.hit)
    owner = world.geometry.objects[surface.object]
    spread = PI if is_glare else dot(surface.normal, back)
    flux = source.flux * (site.area * spread * opacity_at(world, path.hit, surface, False))
    if (SOLIDS or MEDIA) and owner.reach > 0.0 and largest(flux) > 0.0:
        outward = Ray(step_off(surface, False), surface.normal, 0.0, owner.reach, path.ray.time)
        last = departure(path.hit, surface, surface.normal, False)
        path = replace(path, inside=solids_around(world, tracer, outward, last))
    elif (SOLIDS or MEDIA) and owner.solid != NONE and surface.side < 0.0:
        path = replace(path, inside=settled(world.media, added(OUTSIDE, owner.solid)))
    if STATED_SIDES and largest(flux) > 0.0:
        path = replace(path, inside=_as_stated(world, tracer, view, path, surface))
    is_there = is_met(boundary_at(world.media, path.inside, owner.solid, surface), owner)
    path = replace(path, is_alive=is_there and largest(flux) > 0.0)
    return Flight(path, replace(source, flux=flux, caster=surface.object), light, False, is_glare)


@kernel
def _as_stated(world: World, tracer: Tracer, view: View, path: Path, surface: Surface) -> Inside:
    """Media are known only at the camera, and on the sides of the faces that name them."""
    medium = stated_side(world.media, surface.object, surface.side)
    if medium != NONE:
        return immersed(path.inside, medium)
    origin = step_off(surface, False)
    sight = view.camera.position - origin
    ray = Ray(origin, normalize(sight), 0.0, length(sight), path.ray.time)
    medium = stated_medium(world, tracer, ray, departure(path.hit, surface, ray.direction, False))
    return amid(world.media, path.inside, HAZE if medium == NONE else medium)


@stage
def glare_from(
    world: World, view: View, path: Path, shading: Shading, so_far: Source, u: float
) -> Source:
    """Just what a camera path would find by its shadow ray, but for the sharp lobes."""
    receiver = Receiver(step_off(shading.surface, False), gathering_normal(shading))
    source = _choose_source(world, view, path, receiver, u)
    light = source.route.light
    incoming = to_local(shading.frame, source.route.direction)
    response = eval_bsdf(shading.lobes, shading.outgoing, incoming)
    share = power_heuristic(light.pdf, response.pdf) if light.pdf > 0.0 else 0.0
    return Source(
        source.route,
        so_far.flux * source.flux * (response.value - response.sharp) * share,
        glare(response, light),
        hot_spots_of(len(world.geometry.objects), so_far.caster),
    )


@kernel
def _choose_source(world: World, view: View, path: Path, receiver: Receiver, u: float) -> Source:
    v = sample_2d(path.sampler, Decision.LIGHT, 0).y
    light = sample_lights(world, receiver, Vec2(u, v), path.ray.time)
    flux = light.weight
    sheets = sheets_before(world, receiver.position, light)
    if sheets != 0:
        is_through = sample_1d(path.sampler, Decision.SIDE, 0) < _THROUGH_SHEETS
        sheets = sheets if is_through else uint(0)
        flux /= _THROUGH_SHEETS if is_through else 1.0 - _THROUGH_SHEETS
    route = route_to(world, path, light, sheets, view.max_depth - 1)
    return Source(route, flux, light.brightness, NONE)
