"""A photon's path, from its start to where it lands."""

from dataclasses import replace

from sunlit.compiler.language import kernel, parallel, resumable
from sunlit.kernels.geometry.rays import Cone, Ray
from sunlit.kernels.geometry.records import MOTION, Object
from sunlit.kernels.geometry.spheres import is_bulb
from sunlit.kernels.geometry.surfaces import step_off, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.bearings import allows_shift, bearing_of
from sunlit.kernels.materials.lobes import NO_LOBES
from sunlit.kernels.materials.records import BLENDS, CUTOUTS, SHADOWLESS
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH, SHARP_WIDTH, sharp_chance
from sunlit.kernels.maths.scalars import INFINITY, INV_PI, NONE, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, average, dot, largest
from sunlit.kernels.media.records import BENDS, PANES
from sunlit.kernels.media.stretches import scattering_at
from sunlit.kernels.photons.bounces import echo_chance, pass_on
from sunlit.kernels.photons.moments import as_kept
from sunlit.kernels.photons.patches import choose_site
from sunlit.kernels.photons.records import Aim, Photon, Volley
from sunlit.kernels.photons.starts import Flight, Source, glare_from, start_photon, start_scout
from sunlit.kernels.photons.strands import (
    FROM_INSIDE,
    FROM_OUTSIDE,
    centre_of,
    is_strand,
    strand_at,
)
from sunlit.kernels.photons.weights import view_width
from sunlit.kernels.sampling.sobol import Decision, fork_sampler, sample_1d, start_sampler
from sunlit.kernels.textures.footprints import BROAD, PHOTON_WIDTH
from sunlit.kernels.transport.camera import sample_time
from sunlit.kernels.transport.collisions import collision_shading, has_collided, position_of
from sunlit.kernels.transport.connections import connect, is_connectable
from sunlit.kernels.transport.hiding import is_shadowless
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.roulette import best_survival_at, play_roulette
from sunlit.kernels.transport.scattering import leave
from sunlit.kernels.transport.shading import Shading, first_sharp_width, prepare_shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import opacity_at, pass_through, travel
from sunlit.kernels.work import BOUNCE_WORK, STEP_WORK
from sunlit.kernels.world import World

_LOST = Photon(ZERO, 0.0, ZERO, 0.0, ZERO, 0.0, NONE, 0, NONE, 0.0)
_SCOUT_LANDING = 0.6
_POLISHED_LANDING = 0.25  # Such a lobe shows only a small highlight of what lands on it.
_COLLISION_CHANCE = 0.5  # At least, so that a beam shows in a thin haze.
_PASSING_LANDING = 0.25
_BLENDED_LANDING = 0.5  # The path that merges it may see another part of the blend.


@kernel
def trace_photons(world: World, tracer: Tracer, view: View, aim: Aim, volley: Volley) -> None:
    for index in parallel(len(volley.photons)):
        trace_photon(world, tracer, view, aim, volley, index)


@kernel
def trace_photon(
    world: World, tracer: Tracer, view: View, aim: Aim, volley: Volley, index: int
) -> None:
    number = volley.first + index
    sampler = start_sampler(volley.seed, 0, number)
    light = sample_1d(sampler, Decision.LIGHT, 0)
    time = sample_time(view, sampler) if MOTION else 0.0
    site = choose_site(world.geometry, aim, volley, number, light, time)
    if volley.from_camera:
        flight = start_scout(world, tracer, view, sampler, number)
    else:
        flight = start_photon(world, tracer, view, site, sampler)
    photon = _fly(world, tracer, view, flight)
    if flight.is_glare and photon.brightness <= aim.least_glare:
        photon = _LOST
    volley.photons[index] = replace(photon, patch=site.trial.patch)
    if len(volley.trials) > 0:
        importance = _importance(aim, photon.position)
        width = view_width(view.camera, photon.position)
        volley.trials[index] = replace(
            site.trial,
            position=site.position,
            area=site.area,
            importance=importance,
            view_width=width,
        )


@kernel
@resumable(BOUNCE_WORK)
def _fly(world: World, tracer: Tracer, view: View, flight: Flight) -> Photon:
    path = flight.path
    source = flight.source
    is_scout = flight.is_scout
    panes = 0  # Between the light and the start.
    echoes = 0  # How many more reflections to favour.
    if PANES and not (is_scout or flight.is_glare):
        echoes = 2 if allows_shift(world, bearing_of(source.route.light)) else 0
    has_turned = not PANES or is_scout
    while path.is_alive:
        is_first = path.depth == 0 and not is_scout
        if not is_first:
            u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
            watchful = replace(path, is_in_view=True)  # It may land on what casts no shadow.
            path = travel(
                world, tracer, watchful, path.depth == 0, False, u, _COLLISION_CHANCE
            ).path
            path = replace(path, is_in_view=False)
            if not path.is_alive:
                break
        if has_collided(path):
            is_spare = not has_turned and _is_spare(world, path, source, position_of(path))
            return _LOST if is_spare else _landed_in_medium(world, view, path, source, panes)
        surface = surface_at(world.geometry, path.ray, path.hit)
        if is_bulb(world.geometry, path.hit.primitive):
            path = pass_through(path, surface)
            continue
        owner = world.geometry.objects[surface.object]
        if BROAD:
            width = PHOTON_WIDTH * view_width(view.camera, surface.position)
            path = replace(path, cone=Cone(width, 0.0))
        shading = prepare_shading(world, path, surface, owner)
        is_spare = False
        if not (has_turned or is_first):
            is_spare = _is_spare(world, path, source, step_off(surface, False))
        may_land = not (is_first or is_spare)
        landing = _landing_chance(world, owner, shading, is_scout) if may_land else 0.0
        is_passing = SHADOWLESS and is_shadowless(world, owner) and not is_scout
        if is_passing:
            landing *= _PASSING_LANDING
        if sample_1d(path.sampler, Decision.LANDING, path.depth) < landing:
            share = path.throughput * (path.eta**2 / landing)
            if is_scout:
                share *= shading.lobes.albedo
            elif CUTOUTS:  # The path that merges it has been stopped by the same chance.
                share /= opacity_at(world, path.hit, surface, False)
            return _landed(world, view, path, shading, source, share, path.depth + panes)
        if SHADOWLESS and is_passing:
            if is_first:  # It would never leave, and such a surface sends no light on.
                break
            sampler = fork_sampler(path.sampler, Decision.LANDING)
            path = replace(path, sampler=sampler, throughput=path.throughput / (1.0 - landing))
            path = pass_through(path, surface)
            continue
        if path.depth + panes >= view.max_depth or not (shading.is_fixed or is_scout):
            break
        onward = replace(path, depth=path.depth + 1, throughput=path.throughput / (1.0 - landing))
        is_echo = echoes > 0 and shading.pane != BENDS
        if is_first and flight.is_glare:
            source = glare_from(world, view, path, shading, source, flight.light)
            back = Ray(step_off(surface, False), -path.ray.direction, 0.0, INFINITY, path.ray.time)
            onward = leave(world, tracer, onward, shading, back, False)
        else:
            echo = echo_chance(echoes, path.depth + panes) if is_echo else 0.0
            onward = pass_on(world, tracer, view, onward, shading, is_scout, echo)
        is_crossing = PANES and onward.turn.passage.panes > 0
        if (is_spare and not is_crossing) or not largest(onward.throughput * source.flux) > 0.0:
            break
        has_turned = has_turned or not is_crossing
        if is_first:
            route = replace(source.route, max_depth=0) if is_crossing else source.route
            through = dot(route.direction, shading.frame.z) < 0.0
            shadow = connect(world, tracer, path, shading, route, through)
            onward = replace(onward, throughput=onward.throughput * shadow.throughput)
            panes = shadow.depth
            # An echo needs a face that the light has crossed to turn it round again.
            echoes = echoes if is_crossing or (is_echo and panes > 0) else 0
        if not is_crossing:
            echoes -= 1
        if is_echo:  # Roulette goes by the throughput, and would undo the boost.
            faintness = average(onward.throughput) * onward.eta**2
            source = replace(source, flux=source.flux * faintness)
            onward = replace(onward, throughput=onward.throughput * ratio(1.0, faintness))
        # As if off a rough surface, since few photons that are trapped in glass are ever seen.
        survival = best_survival_at(world.media, onward, NO_LOBES)
        path = play_roulette(replace(onward, is_alive=False), survival)
    return _LOST


@kernel
def _is_spare(world: World, path: Path, source: Source, point: Vec3) -> bool:
    """Light that has only crossed panes is left to shadow rays, from here or for another photon."""
    light = bearing_of(source.route.light)
    return is_connectable(world, path.turn.passage, point, light, path.ray.time)


@kernel
def _landed_in_medium(world: World, view: View, path: Path, source: Source, panes: int) -> Photon:
    """Over its optical depth, a medium is worth as much to the picture as a surface."""
    share = path.throughput * path.eta**2
    if source.caster != NONE:  # Else it is a scout.
        medium = world.media.table[path.inside.immersion.medium]
        rates = scattering_at(world, medium, path.ray, path.hit.distance)
        depth = rates * view_width(view.camera, position_of(path))
        share = Vec3(ratio(share.x, depth.x), ratio(share.y, depth.y), ratio(share.z, depth.z))
    return _landed(
        world, view, path, collision_shading(world.media, path), source, share, path.depth + panes
    )


@kernel
def _landing_chance(world: World, owner: Object, shading: Shading, is_scout: bool) -> float:
    """A glossy lobe can both merge a photon and pass it on."""
    if BLENDS and not is_scout and world.materials.makeups[owner.material].is_blended:
        return _BLENDED_LANDING
    material = world.materials.table[owner.material]
    lobes = shading.lobes
    passing = sharp_chance(lobes, SHARP_WIDTH) if shading.is_fixed else lobes.delta.chance
    merging = 1.0 - passing
    if shading.is_fixed and shading.pane < 0:
        clear = sharp_chance(lobes, CLEAR_WIDTH)
        polished = clear - sharp_chance(lobes, first_sharp_width(material))
        merging = 1.0 - clear + _POLISHED_LANDING * polished
    return _SCOUT_LANDING * merging if is_scout else ratio(merging, merging + passing)


@kernel
def _landed(
    world: World,
    view: View,
    path: Path,
    shading: Shading,
    source: Source,
    share: Vec3,
    bounces: int,
) -> Photon:
    flux = source.flux * share
    if not 0.0 < average(flux) < INFINITY:
        return _LOST
    toward = -path.ray.direction
    photon = Photon(
        position=shading.surface.position,
        strength=average(flux),
        flux=flux,
        cosine=dot(shading.surface.normal, toward),
        toward=toward,
        brightness=source.brightness,
        caster=source.caster,
        bounces=bounces,
        patch=NONE,
        phase=0.0,
    )
    strand = strand_at(world, view.camera, path.hit, shading.surface)
    if is_strand(strand):
        if not 0.0 < strand.share < 1.0:  # Its caps are no part of its width.
            return _LOST
        side = FROM_OUTSIDE if shading.surface.side > 0.0 else FROM_INSIDE
        photon = replace(photon, position=centre_of(strand), cosine=side)
    return as_kept(world.geometry, view, shading.surface.object, photon, path.ray.time)


@kernel
@resumable(STEP_WORK)
def _importance(aim: Aim, point: Vec3) -> float:
    """The share of the picture in a unit of area. Its long tails lead the aim from afar."""
    total = 0.0
    for index in range(len(aim.watchers)):
        watcher = aim.watchers[index]
        offset = (point - watcher.position) / watcher.size
        total += watcher.weight / (watcher.size * (1.0 + dot(offset, offset))) ** 2
    return total * INV_PI
