"""The ways in which a camera path finds light, which share it by multiple importance sampling.

A bounced ray may run into a light. A shadow ray may be sent to it, from the last surface or from
the last turn before some panes. Both leave a share to any photons that can come the same way.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct, uint
from sunlit.kernels.geometry.records import LAYERED, Object
from sunlit.kernels.geometry.spheres import is_bulb, is_in_bulb
from sunlit.kernels.geometry.surfaces import Surface, step_off
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.learning.advice import Advice
from sunlit.kernels.learning.guiding import guided_pdf
from sunlit.kernels.learning.light_choice import choose_option, favour_of, sky_part
from sunlit.kernels.learning.records import LEARNING, NO_LIGHT_NOTE, Cache, LightNote
from sunlit.kernels.lights.bearings import Bearing, bearing_of
from sunlit.kernels.lights.environment import Sky
from sunlit.kernels.lights.lighting import (
    light_groups,
    light_pattern,
    light_pdf,
    sample_pick,
    sky_toward,
    sun_toward,
)
from sunlit.kernels.lights.portals import Outlook, outlook_of
from sunlit.kernels.lights.records import ENVIRONMENT, PORTALS, PUNCTUAL, SUN_DISCS
from sunlit.kernels.lights.samples import LightSample, Receiver, is_distant
from sunlit.kernels.materials.bsdf import eval_bsdf
from sunlit.kernels.materials.lobes import BOUNDARIES, FIBRES, PHASE, boundary_width
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH
from sunlit.kernels.maths.frames import to_local
from sunlit.kernels.maths.scalars import INFINITY, NONE, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, average, dot, largest, length
from sunlit.kernels.media.panes import crossed
from sunlit.kernels.media.records import BENDS, PANES, SHEETS
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.photons.weights import glare, hot_spots_of, unmerged_share
from sunlit.kernels.sampling.sobol import Decision, sample_1d, sample_2d, sibling_of
from sunlit.kernels.sampling.warps import power_heuristic
from sunlit.kernels.transport.collisions import is_on_lit_stretch, stretch_share
from sunlit.kernels.transport.connections import (
    Route,
    connect,
    is_connectable,
    route_to,
    sheets_before,
)
from sunlit.kernels.transport.deferral import DEFERRED, Debt, defer
from sunlit.kernels.transport.paths import Path, gather, width_at_hit
from sunlit.kernels.transport.shading import Shading, gathering_normal
from sunlit.kernels.transport.view import Strategy, View
from sunlit.kernels.world import World

_SECOND_ROUTE = 1 / 32
_FAINT_RESPONSE = 0.003  # A hundredth of that of white paper.
_FAINT_ON_HAIR = 0.02  # A quarter of a clear fibre's mean. It saves a third of all rays.


@struct
class _Rivals:
    """Where else the light that a ray has found may have been sampled from."""

    receiver: Receiver
    pdf: float  # Of the bounce from there; 0 if no shadow ray can have been sent.
    caster: int  # Where a photon would have started.
    cell: int  # That chose the lights there.


@struct
class Lit:
    """A path that has sent its shadow rays."""

    path: Path
    note: LightNote


@kernel
def gather_emission(
    world: World, view: View, photons: PhotonMap, cache: Cache, path: Path, surface: Surface,
    owner: Object,
) -> Path:  # fmt: skip
    """The path has run into a light."""
    light = world.lights.sources[owner.first_light + path.hit.primitive - owner.first_primitive]
    if surface.side < 0.0 and not light.two_sided:
        return path
    rivals = _rivals(world, path)
    if surface.side < 0.0 and is_bulb(world.geometry, light.primitive):
        # From outside, it was counted on the way in.
        is_within = is_in_bulb(world.geometry, light.primitive, rivals.receiver.position)
        if not is_within or (PHASE and path.is_from_medium):
            return path
    distance = length(surface.position - rivals.receiver.position)
    width = width_at_hit(path)
    pattern = light_pattern(world, light, path.hit, surface, path.ray.direction, distance, width)
    radiance = light.radiance * pattern
    share = unmerged_share(photons, path.anchor, rivals.caster, average(radiance))
    if rivals.pdf > 0.0:
        tree = light_groups(world.lights) - 1
        favour = favour_of(world.lights, cache, rivals.cell, rivals.receiver, tree, light.leaf)
        pdf = light_pdf(world, favour.node, rivals.receiver, light, path.ray.time) * favour.factor
        share *= _share(view, rivals.pdf, pdf)
    return gather(path, radiance * share)


@kernel
def gather_sky(world: World, view: View, photons: PhotonMap, cache: Cache, path: Path) -> Path:
    """The path has left the scene."""
    rivals = _rivals(world, path)
    if ENVIRONMENT and (not path.sees_page or world.lights.environment.is_visible):
        sky = _sky_ahead(world, path, rivals)
        sky = _favoured(world, cache, rivals, len(world.lights.suns), sky)
        path = _gather_distant(view, photons, path, rivals, sky)
    for index in range(len(world.lights.suns) if SUN_DISCS else 0):
        if not path.sees_page or world.lights.discs[index].is_visible:
            sun = sun_toward(world, index, path.ray.direction)
            sun = _favoured(world, cache, rivals, index, sun)
            path = _gather_distant(view, photons, path, rivals, sun)
    return path


@kernel
def connect_to_light(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, path: Path,
    shading: Shading, advice: Advice,
) -> Lit:  # fmt: skip
    """Sample a light, if the advice is that this branch should."""
    rate = advice.light_rate
    branch = path.lineage.branch
    if LEARNING and sample_2d(path.sampler, Decision.ROULETTE, path.depth).y >= rate - branch:
        return Lit(path, NO_LIGHT_NOTE)
    if view.strategy == Strategy.MATERIALS and not PUNCTUAL:
        return Lit(path, NO_LIGHT_NOTE)
    receiver = Receiver(step_off(shading.surface, False), gathering_normal(shading))
    u = sample_2d(path.sampler, Decision.LIGHT, path.depth)
    u = sibling_of(u, branch) if LEARNING else u
    choice = choose_option(world.lights, cache, advice.cell, receiver, u)
    light = sample_pick(world, choice.pick, receiver, path.ray.time)
    note = LightNote(advice.weight / rate, 0.0, choice.option, choice.odds)
    if DEFERRED:
        route = route_to(world, path, light, uint(0), view.max_depth)
        radiance = _unshadowed(world, view, photons, cache, path, shading, advice, route, 1.0)
        if largest(radiance) > 0.0:
            debt = Debt(radiance, path.throughput, rate, _own_share(world, path, light))
            path = defer(world, path, shading, route, debt)
        return Lit(path, note)
    dark = replace(path, radiance=ZERO)
    lit = send_shadow_rays(world, tracer, view, photons, cache, dark, shading, advice, light)
    found = as_found(lit.radiance, rate, _own_share(world, path, light))
    note = replace(note, found=average(found) * path.lineage.worth)
    return Lit(replace(path, radiance=path.radiance + found, rays=lit.rays), note)


@kernel
def as_found(radiance: Vec3, rate: float, share: float) -> Vec3:
    """What shadow rays add to a path that sends them at this `rate`."""
    return (radiance / rate if LEARNING else radiance) * share


@kernel
def _own_share(world: World, path: Path, light: LightSample) -> float:
    return 1.0 - stretch_share(world, path, light) if is_on_lit_stretch(path) else 1.0


@kernel
def send_shadow_rays(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, path: Path,
    shading: Shading, advice: Advice, light: LightSample,
) -> Path:  # fmt: skip
    """One by each route to the light."""
    sheets = sheets_before(world, step_off(shading.surface, False), light)
    chance = 1.0
    while True:
        route = route_to(world, path, light, sheets, view.max_depth)
        radiance = _unshadowed(world, view, photons, cache, path, shading, advice, route, chance)
        was_free = False
        if largest(radiance) > 0.0:
            through = dot(route.direction, shading.frame.z) < 0.0
            if SHEETS and through and shading.pane >= 0:  # Only from a turn are panes crossed.
                route = replace(route, max_depth=0)
            shadow = connect(world, tracer, path, shading, route, through)
            path = gather(replace(path, rays=path.rays + 1), radiance * shadow.throughput)
            was_free = shadow.turn.passage.sheets == 0 and shadow.is_alive
        if not SHEETS or sheets == 0:
            return path
        # The straight route runs beside the other, so it is seldom open if that met anything.
        sheets = uint(0)
        chance = 1.0 if was_free else _SECOND_ROUTE
        if sample_1d(path.sampler, Decision.ROUTE, path.depth) >= chance:
            return path


@kernel
def _unshadowed(
    world: World, view: View, photons: PhotonMap, cache: Cache, path: Path, shading: Shading,
    advice: Advice, route: Route, chance: float,
) -> Vec3:  # fmt: skip
    """What a route that is taken with this `chance` brings, if nothing is in its way."""
    radiance = _scattered(world, view, photons, cache, path, shading, advice, route) / chance
    if PANES and shading.pane != BENDS:
        radiance = _thinned(path, radiance, _FAINT_RESPONSE * largest(route.light.weight))
    if FIBRES and shading.lobes.fibre.chance > 0.0:
        radiance = _thinned(path, radiance, _FAINT_ON_HAIR * largest(route.light.weight))
    return radiance


@kernel
def _thinned(path: Path, radiance: Vec3, faint: float) -> Vec3:
    """Roulette for shadow rays from a pane or a hair, since most lie far out in its lobe's tail."""
    survival = ratio(largest(radiance), faint)
    if survival >= 1.0:
        return radiance
    u = sample_1d(path.sampler, Decision.THINNING, path.depth)
    return radiance / survival if u < survival else ZERO


@kernel
def _scattered(
    world: World, view: View, photons: PhotonMap, cache: Cache, path: Path, shading: Shading,
    advice: Advice, route: Route,
) -> Vec3:  # fmt: skip
    """A shadow ray's share of what the surface makes of a light, if nothing is in the way."""
    light = route.light
    is_medium = PHASE and shading.surface.object == NONE
    if is_medium and is_in_bulb(world.geometry, light.primitive, shading.surface.position):
        return ZERO
    incoming = to_local(shading.frame, route.direction)
    through = incoming.z < 0.0
    boundary = shading.lobes.boundary
    is_clear = boundary_width(boundary) <= CLEAR_WIDTH
    shows_page = path.sees_page and view.has_page_behind_glass and is_clear
    if BOUNDARIES and through and shows_page and is_distant(light):
        return ZERO
    caster = shading.surface.object if shading.is_fixed else NONE
    if SHEETS and through and shading.pane >= 0:
        eta = 1.0 if boundary.is_thin else boundary.eta.x
        turn = path.turn
        passage = crossed(turn.passage, shading.pane, path.ray.direction, light.direction, eta)
        if is_connectable(world, passage, turn.receiver.position, bearing_of(light), path.ray.time):
            if turn.pdf > 0.0:
                return ZERO
            caster = turn.caster
    response = eval_bsdf(shading.lobes, shading.outgoing, incoming)
    value = response.value
    if PHOTONS:
        spots = hot_spots_of(len(world.geometry.objects), shading.surface.object)
        brightness = glare(response, light) if shading.is_fixed else 0.0
        value = (value - response.sharp) * unmerged_share(photons, path.anchor, spots, brightness)
        value += response.sharp * unmerged_share(photons, path.anchor, caster, light.brightness)
    if view.strategy == Strategy.MIS and light.pdf > 0.0:
        pdf = response.pdf
        if LEARNING and advice.cell != NONE:
            pdf = guided_pdf(cache, advice.guide, route.direction, pdf)
        return value * light.weight * power_heuristic(light.pdf, pdf)
    if view.strategy == Strategy.MATERIALS and light.pdf < INFINITY:
        return ZERO
    return value * light.weight


@kernel
def is_behind_panes(world: World, path: Path) -> bool:
    """Whether a shadow ray from the last turn could have found the light that the path has."""
    turn = path.turn
    if not PANES or turn.passage.panes == 0:
        return False
    light = Bearing(path.ray.direction, path.hit.primitive, path.hit.primitive == NONE)
    return is_connectable(world, turn.passage, turn.receiver.position, light, path.ray.time)


@kernel
def _rivals(world: World, path: Path) -> _Rivals:
    rivals = _Rivals(
        Receiver(path.ray.origin, path.normal), path.pdf, path.caster, path.lineage.cell
    )
    if LAYERED and path.hit.distance == 0.0:  # Light sampling leaves what lies on a light alone.
        rivals = replace(rivals, pdf=0.0, caster=NONE)
    if is_behind_panes(world, path):
        turn = path.turn
        if turn.pdf > 0.0 or rivals.pdf == 0.0:
            return _Rivals(turn.receiver, turn.pdf, turn.caster, turn.cell)
        return replace(rivals, caster=turn.caster)
    return rivals


@kernel
def _sky_ahead(world: World, path: Path, rivals: _Rivals) -> Sky:
    """The ray itself must be in line with a portal, but a shadow ray is aimed from before panes."""
    is_confined = path.depth == 0 or (path.pdf > 0.0 and length(path.normal) > 0.0)
    sky = sky_toward(world, Outlook(path.ray.origin, is_confined), path.ray.direction)
    if PORTALS and is_behind_panes(world, path):
        is_confined = rivals.pdf > 0.0 and outlook_of(rivals.receiver).is_confined
        aimed = sky_toward(
            world, Outlook(rivals.receiver.position, is_confined), path.ray.direction
        )
        return replace(sky, pdf=aimed.pdf)
    return sky


@kernel
def _favoured(world: World, cache: Cache, rivals: _Rivals, group: int, sky: Sky) -> Sky:
    if not (LEARNING and sky.pdf > 0.0 and rivals.pdf > 0.0):
        return sky
    favour = favour_of(world.lights, cache, rivals.cell, rivals.receiver, group, sky_part(sky.u))
    return replace(sky, pdf=sky.pdf * favour.factor)


@kernel
def _gather_distant(view: View, photons: PhotonMap, path: Path, rivals: _Rivals, sky: Sky) -> Path:
    share = 1.0
    if sky.pdf > 0.0:
        share = unmerged_share(photons, path.anchor, rivals.caster, average(sky.radiance))
    if rivals.pdf > 0.0:
        share *= _share(view, rivals.pdf, sky.pdf)
    return gather(path, sky.radiance * share)


@kernel
def _share(view: View, pdf: float, light_pdf: float) -> float:
    """How much of a light is left for the ray that hit it, once light sampling has had its part."""
    if view.strategy == Strategy.MIS:
        return power_heuristic(pdf, light_pdf)
    return 0.0 if view.strategy == Strategy.LIGHTS and light_pdf > 0.0 else 1.0
