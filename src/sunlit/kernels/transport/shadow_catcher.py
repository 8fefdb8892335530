"""A ground that the camera sees only by the light that other things take from it, or add.

A camera ray goes on through it, times the light that arrives over the light that would arrive if
nothing were in the way. A ratio of two estimates is biased. So now and then a term is added that
compares twice as many samples with their halves, and these terms sum to the limit (Blanchet and
Glynn 2015; Misso et al. 2022).
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, resumable, stage, struct, uint
from sunlit.kernels.geometry.surfaces import Surface, step_off, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.learning.advice import NO_ADVICE
from sunlit.kernels.learning.records import NO_LINEAGE, Cache
from sunlit.kernels.lights.lighting import light_groups, sample_group, sky_toward
from sunlit.kernels.lights.portals import outlook_of
from sunlit.kernels.lights.records import ENVIRONMENT
from sunlit.kernels.lights.samples import (
    NO_LIGHT,
    LightSample,
    Receiver,
    distant_sample,
    is_distant,
)
from sunlit.kernels.materials.classic import lambert_lobes
from sunlit.kernels.materials.records import CAUGHT_CAUSTICS, CUTOUTS
from sunlit.kernels.materials.sharpness import only_sharp
from sunlit.kernels.maths.frames import frame_around, to_local, to_world
from sunlit.kernels.maths.scalars import INV_PI, NONE, exp, log, ratio
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, dot, largest
from sunlit.kernels.media.records import BENDS, SHEETS
from sunlit.kernels.photons.merging import merged_light
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.sampling.sobol import (
    Decision,
    Sampler,
    fork_sampler,
    sample_1d,
    sample_2d,
    shared_sampler,
    split_sampler,
)
from sunlit.kernels.sampling.warps import power_heuristic, rescale, sample_cosine
from sunlit.kernels.transport.collisions import has_collided
from sunlit.kernels.transport.connections import connect, route_to, sheets_before
from sunlit.kernels.transport.direct_light import gather_emission, gather_sky, is_behind_panes
from sunlit.kernels.transport.paths import Path, gather
from sunlit.kernels.transport.roulette import best_survival_at, play_roulette
from sunlit.kernels.transport.scattering import bounce, roll
from sunlit.kernels.transport.shading import Shading, prepare_shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import find_surface, pass_catcher
from sunlit.kernels.work import BOUNCE_WORK
from sunlit.kernels.world import World

# A survey has a sample of each sun, and this many of the sky, the cosine and all other lights.
_SAMPLE_BITS = 2
_SAMPLES = 1 << _SAMPLE_BITS
_TERM_CHANCE = 1 / 8
_LOG_DECAY = -1.04  # Each further term costs twice as much, and is 2^-1.5 times as likely.


@struct
class _Survey:
    """One sample drawn from many by the light that it would bring (Talbot et al. 2005)."""

    chosen: LightSample
    light: float
    u: float


@struct
class _Sums:
    """Over some surveys: the light with nothing in the way, and what things add to that."""

    light: float
    gain: Vec3


_NO_SUMS = _Sums(0.0, ZERO)


@stage
def catch_shadow(
    world: World,
    tracer: Tracer,
    view: View,
    photons: PhotonMap,
    cache: Cache,
    path: Path,
    surface: Surface,
) -> Path:
    throughput = path.throughput
    if surface.side > 0.0:
        sampler = fork_sampler(path.sampler, surface.object)
        at = replace(path, sampler=sampler, depth=path.depth + 1, throughput=ONE, radiance=ZERO)
        throughput *= _lit_share(world, tracer, view, photons, cache, at, _as_white(path, surface))
    path = replace(path, throughput=throughput)
    return pass_catcher(world, path, surface) if largest(abs(throughput)) > 0.0 else path


@kernel
def _as_white(path: Path, surface: Surface) -> Shading:
    surface = replace(surface, shading_normal=surface.normal)
    frame = frame_around(surface.normal)
    outgoing = to_local(frame, -path.ray.direction)
    return Shading(surface, frame, outgoing, lambert_lobes(ONE), 0.0, True, BENDS, path.inside)


@kernel
@resumable(BOUNCE_WORK)
def _lit_share(
    world: World,
    tracer: Tracer,
    view: View,
    photons: PhotonMap,
    cache: Cache,
    path: Path,
    shading: Shading,
) -> Vec3:
    caustic = (
        _caustic(world, tracer, view, photons, cache, path, shading) if CAUGHT_CAUSTICS else ZERO
    )
    u = sample_1d(shared_sampler(path.sampler, 4), Decision.SHADOW_LEVEL, path.depth)
    level = int(log((1.0 - u) / _TERM_CHANCE) / _LOG_DECAY) if 1.0 - u < _TERM_CHANCE else NONE
    receiver = Receiver(step_off(shading.surface, False), shading.surface.normal)
    lit = ONE
    half = _NO_SUMS
    for part in range(1 if level == NONE else 3):
        sampler = fork_sampler(path.sampler, part)
        sums = _NO_SUMS
        # With one shadow ray for all of its surveys, a term would make the variance infinite.
        for repeat in range(1 if part == 0 else 1 << level):
            survey = _survey(world, receiver, sampler, repeat, path.ray.time)
            gain = caustic
            if survey.light > 0.0:
                arriving = _arriving(world, tracer, view, path, shading, survey.chosen)
                gain += (arriving - 1.0) * survey.light
            sums = _Sums(sums.light + survey.light, sums.gain + gain)
        if part == 0:
            lit += _gain_of(sums)
        elif part == 1:
            half = sums
        else:
            whole = _gain_of(_Sums(half.light + sums.light, half.gain + sums.gain))
            chance = _TERM_CHANCE * exp(level * _LOG_DECAY) * (1.0 - exp(_LOG_DECAY))
            lit += (whole - 0.5 * (_gain_of(half) + _gain_of(sums))) / chance
    return lit


@kernel
def _gain_of(sums: _Sums) -> Vec3:
    """Exactly -1 in a full shadow."""
    gain = sums.gain
    return Vec3(ratio(gain.x, sums.light), ratio(gain.y, sums.light), ratio(gain.z, sums.light))


@kernel
def _survey(
    world: World, receiver: Receiver, sampler: Sampler, repeat: int, time: float
) -> _Survey:
    suns = len(world.lights.suns)
    groups = light_groups(world.lights)
    survey = _Survey(NO_LIGHT, 0.0, sample_1d(sampler, Decision.SIDE, repeat))
    for group in range(groups + 1 if ENVIRONMENT else groups):
        samples = 1 if group < suns else _SAMPLES
        for index in range(samples):
            own = sampler if group < suns else split_sampler(sampler, index, _SAMPLE_BITS)
            u = sample_2d(own, Decision.SHADOW, repeat * (groups + 1) + group)
            if ENVIRONMENT and group == groups:
                direction = to_world(frame_around(receiver.normal), sample_cosine(u))
                sky = sky_toward(world, outlook_of(receiver), direction)
                light = distant_sample(receiver.position, direction)
                cosine = dot(direction, receiver.normal) * INV_PI
                weight = average(sky.radiance) * power_heuristic(cosine, sky.pdf * groups)
            else:
                light = sample_group(world, group, receiver, u, time)
                cosine = dot(light.direction, receiver.normal) * INV_PI
                weight = average(light.weight) * cosine
                if ENVIRONMENT and group >= suns and is_distant(light):
                    weight *= power_heuristic(light.pdf, cosine)
            survey = _offer(survey, light, weight / samples)
    return survey


@kernel
def _offer(survey: _Survey, light: LightSample, weight: float) -> _Survey:
    if not weight > 0.0:
        return survey
    total = survey.light + weight
    chance = weight / total
    if survey.u < chance:
        return _Survey(light, total, rescale(survey.u, 0.0, chance))
    return _Survey(survey.chosen, total, rescale(survey.u, chance, 1.0 - chance))


@kernel
def _arriving(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, light: LightSample
) -> Vec3:
    """The share of a light's irradiance that comes straight, or through panes."""
    normal = shading.surface.normal
    sheets = sheets_before(world, step_off(shading.surface, False), light)
    share = ZERO
    while True:
        route = route_to(world, path, light, sheets, view.max_depth)
        slant = 1.0
        if SHEETS and sheets != 0:
            slant = ratio(dot(route.direction, normal), dot(light.direction, normal))
        if slant > 0.0:
            share += connect(world, tracer, path, shading, route, False).throughput * slant
        if not SHEETS or sheets == 0:
            return share
        sheets = uint(0)


@kernel
@resumable(BOUNCE_WORK)
def _caustic(
    world: World,
    tracer: Tracer,
    view: View,
    photons: PhotonMap,
    cache: Cache,
    path: Path,
    shading: Shading,
) -> Vec3:
    """The light that comes by sharp lobes, and that no shadow ray from here can find."""
    if PHOTONS:
        merge = merged_light(world, tracer, view, photons, cache, path, shading, NO_ADVICE)
        path = gather(path, merge.light)
    path = replace(path, anchor=1.0, eta=1.0, lineage=NO_LINEAGE)
    first = path.depth
    while path.depth <= view.max_depth:
        survival = best_survival_at(world.media, path, shading.lobes)
        path = bounce(world, tracer, view, replace(path, is_alive=False), shading, roll(path))
        path = play_roulette(path if path.depth == first else _unrivalled(path), survival)
        if not path.is_alive:
            break
        u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
        path = find_surface(world, tracer, path, False, False, u)
        if not path.is_alive:
            if not _is_direct(world, path, first):
                path = gather_sky(world, view, photons, cache, path)
            break
        if has_collided(path):
            break
        surface = surface_at(world.geometry, path.ray, path.hit)
        owner = world.geometry.objects[surface.object]
        if owner.first_light != NONE and not _is_direct(world, path, first):
            path = gather_emission(world, view, photons, cache, path, surface, owner)
        if not world.materials.table[owner.material].is_sharp:
            break
        path = replace(path, depth=path.depth + 1)
        shading = prepare_shading(world, path, surface, owner)
        shading = replace(shading, lobes=only_sharp(shading.lobes))
    return path.radiance


@kernel
def _unrivalled(path: Path) -> Path:
    """After a bounce from which no shadow ray was sent."""
    turn = path.turn if path.turn.passage.panes > 0 else replace(path.turn, pdf=0.0)
    return replace(path, pdf=0.0, turn=turn)


@kernel
def _is_direct(world: World, path: Path, first: int) -> bool:
    return path.depth == first or (path.turn.pdf > 0.0 and is_behind_panes(world, path))
