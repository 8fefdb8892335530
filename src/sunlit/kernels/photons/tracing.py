"""A photon's path, from its start to where it lands.

It starts on a smooth surface, and finds its light with a shadow ray. So every kind of light gives
photons, none of them misses the glass, and they come in through windows.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, parallel, struct, uint
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import COINCIDENT
from sunlit.kernels.geometry.stacks import first_in_stack
from sunlit.kernels.geometry.surfaces import departure, step_off, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.bearings import bearing_of
from sunlit.kernels.lights.lighting import sample_lights
from sunlit.kernels.lights.samples import NO_LIGHT, Receiver
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH, SHARP_WIDTH, only_sharp, sharp_chance
from sunlit.kernels.maths.scalars import INFINITY, INV_PI, NONE, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, average, dot, largest, splat
from sunlit.kernels.media.records import PANES, SOLIDS
from sunlit.kernels.media.solids import OUTSIDE, added, boundary_at
from sunlit.kernels.photons.patches import Site, choose_site
from sunlit.kernels.photons.records import Aim, Photon, Volley
from sunlit.kernels.photons.weights import view_width
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_1d, sample_2d, start_sampler
from sunlit.kernels.transport.camera import start_path
from sunlit.kernels.transport.connections import (
    Route,
    connect,
    is_connectable,
    route_to,
    sheets_before,
)
from sunlit.kernels.transport.paths import Path, new_path
from sunlit.kernels.transport.roulette import play_roulette
from sunlit.kernels.transport.scattering import bounce
from sunlit.kernels.transport.shading import Shading, prepare_shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import find_surface, is_met, opacity_at, solids_around
from sunlit.kernels.world import World

_LOST = Photon(ZERO, 0.0, ZERO, 0.0, ZERO, 0.0, NONE, 0)
_THROUGH_SHEETS = 0.875  # The chance of that route, where there are two.
_SCOUT_LANDING = 0.6
# The odds of landing on a glossy lobe, which could also pass the photon on.
_GLOSSY_LANDING = 0.25


@struct
class _Flight:
    path: Path  # Its throughput is a share of the `flux`.
    route: Route
    flux: Vec3


@kernel
def trace_photons(world: World, tracer: Tracer, view: View, aim: Aim, volley: Volley) -> None:
    for index in parallel(len(volley.photons)):
        number = volley.first + index
        sampler = start_sampler(volley.seed, 0, number)
        site = choose_site(world.geometry, aim, volley, number)
        if volley.from_camera:
            flight = _start_scout(world, tracer, view, sampler)
        else:
            flight = _start_photon(world, tracer, view, site, sampler)
        photon = _fly(world, tracer, view, flight, volley.from_camera)
        volley.photons[index] = photon
        if len(volley.trials) > 0:
            importance = _importance(aim, photon.position)
            width = view_width(view.camera, photon.position)
            volley.trials[index] = replace(site.trial, importance=importance, view_width=width)


@kernel
def _start_scout(world: World, tracer: Tracer, view: View, sampler: Sampler) -> _Flight:
    camera = view.camera
    u = sample_2d(sampler, Decision.PIXEL, 0)
    pixel = int(u.y * camera.height) * camera.width + int(u.x * camera.width)
    path = replace(start_path(world, tracer, view, pixel, 0), sampler=sampler)
    return _Flight(path, route_to(world, path, NO_LIGHT, uint(0), 0), splat(1.0))


@kernel
def _start_photon(
    world: World, tracer: Tracer, view: View, site: Site, sampler: Sampler
) -> _Flight:
    """As if it had just come from its light. Whether anything is in the way is found later."""
    light = sample_lights(
        world, Receiver(site.position, ZERO), sample_2d(sampler, Decision.LIGHT, 0)
    )
    flux = light.weight * site.area
    sheets = sheets_before(world, site.position, light)
    if sheets != 0:
        is_through = sample_1d(sampler, Decision.SIDE, 0) < _THROUGH_SHEETS
        sheets = sheets if is_through else uint(0)
        flux /= _THROUGH_SHEETS if is_through else 1.0 - _THROUGH_SHEETS
    path = replace(new_path(Ray(site.position, ZERO, 0.0, 0.0), sampler), hit=site.hit, anchor=1.0)
    route = route_to(world, path, light, sheets, view.max_depth - 1)
    path = replace(path, ray=replace(path.ray, direction=-route.direction))
    if COINCIDENT:
        path = replace(path, hit=first_in_stack(world.geometry, path.ray, site.hit))
    if path.hit.primitive != site.hit.primitive or path.hit.instance != site.hit.instance:
        return _Flight(replace(path, is_alive=False), route, ZERO)
    surface = surface_at(world.geometry, path.ray, path.hit)
    owner = world.geometry.objects[surface.object]
    flux *= dot(surface.normal, route.direction) * opacity_at(world, path.hit, surface, False)
    if SOLIDS and owner.reach > 0.0 and largest(flux) > 0.0:
        outward = Ray(step_off(surface, False), surface.normal, 0.0, owner.reach)
        last = departure(path.hit, surface, surface.normal, False)
        path = replace(path, inside=solids_around(world, tracer, outward, last))
    elif SOLIDS and owner.solid != NONE and surface.side < 0.0:
        path = replace(path, inside=added(OUTSIDE, owner.solid))
    is_there = is_met(boundary_at(world.media, path.inside, owner.solid, surface), owner)
    return _Flight(replace(path, is_alive=is_there and largest(flux) > 0.0), route, flux)


@kernel
def _fly(world: World, tracer: Tracer, view: View, flight: _Flight, is_scout: bool) -> Photon:
    path = flight.path
    route = flight.route
    flux = flight.flux
    caster = NONE
    crossings = 0
    has_turned = not PANES or is_scout
    while path.is_alive:
        is_first = path.depth == 0 and not is_scout
        if not is_first:
            u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
            path = find_surface(world, tracer, path, path.depth == 0, False, u)
            if not path.is_alive:
                break
        surface = surface_at(world.geometry, path.ray, path.hit)
        shading = prepare_shading(world, path, surface, world.geometry.objects[surface.object])
        # Light that has only crossed panes is left to shadow rays, from here or for another photon.
        is_spare = False
        if not (has_turned or is_first):
            origin = step_off(surface, False)
            is_spare = is_connectable(world, path.turn.passage, origin, bearing_of(route.light))
        landing = 0.0 if is_first or is_spare else _landing_chance(shading, is_scout)
        if sample_1d(path.sampler, Decision.LANDING, path.depth) < landing:
            flux *= path.throughput * (path.eta**2 / landing)
            flux *= shading.lobes.albedo if is_scout else splat(1.0)
            return _landed(path, shading, flux, route, caster, path.depth + crossings)
        if path.depth + crossings >= view.max_depth or not (shading.is_fixed or is_scout):
            break
        if not is_scout:
            shading = replace(shading, lobes=only_sharp(shading.lobes))
        onward = bounce(world, tracer, view, replace(path, depth=path.depth + 1), shading)
        is_crossing = PANES and onward.turn.passage.panes > 0
        if is_spare and not is_crossing:
            break
        has_turned = has_turned or not is_crossing
        weight = 1.0 if is_scout else _for_light(shading, path.ray.direction, onward.ray.direction)
        onward = replace(onward, throughput=onward.throughput * (weight / (1.0 - landing)))
        if is_first and largest(onward.throughput) > 0.0:
            allowed = replace(route, max_depth=0) if is_crossing else route
            shadow = connect(world, tracer, path, shading, allowed, False)
            onward = replace(onward, throughput=onward.throughput * shadow.throughput)
            caster = surface.object
            crossings = shadow.depth
        path = play_roulette(replace(onward, is_alive=False), onward.pdf == 0.0)
    return _LOST


@kernel
def _landing_chance(shading: Shading, is_scout: bool) -> float:
    lobes = shading.lobes
    passing = sharp_chance(lobes, SHARP_WIDTH) if shading.is_fixed else lobes.delta.chance
    clear = sharp_chance(lobes, CLEAR_WIDTH) if shading.is_fixed and shading.pane < 0 else passing
    if is_scout:
        return _SCOUT_LANDING * (1.0 - clear)
    landing = 1.0 - passing + _GLOSSY_LANDING * (passing - clear)
    return ratio(landing, landing + passing)


@kernel
def _for_light(shading: Shading, before: Vec3, after: Vec3) -> float:
    """Smooth normals weigh light and sight differently (Veach 1997, 5.3)."""
    normal = shading.surface.normal
    smooth = shading.frame.z
    if dot(after, normal) * dot(after, smooth) <= 0.0:
        return 0.0
    return abs(
        dot(before, smooth) * dot(after, normal) / (dot(before, normal) * dot(after, smooth))
    )


@kernel
def _landed(
    path: Path, shading: Shading, flux: Vec3, route: Route, caster: int, bounces: int
) -> Photon:
    if not 0.0 < average(flux) < INFINITY:
        return _LOST
    surface = shading.surface
    toward = -path.ray.direction
    cosine = dot(surface.normal, toward)
    brightness = route.light.brightness
    return Photon(
        surface.position, average(flux), flux, cosine, toward, brightness, caster, bounces
    )


@kernel
def _importance(aim: Aim, point: Vec3) -> float:
    """The share of the picture in a unit of area. Its long tails lead the aim from afar."""
    total = 0.0
    for index in range(len(aim.watchers)):
        watcher = aim.watchers[index]
        offset = (point - watcher.position) / watcher.size
        total += watcher.weight / (watcher.size * (1.0 + dot(offset, offset))) ** 2
    return total * INV_PI
