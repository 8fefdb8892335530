"""Shadow rays. They pass cut-outs and panes, and are dimmed by the solids that they run through."""

from dataclasses import replace

from sunlit.compiler.language import kernel, resumable, stage, struct, uint
from sunlit.kernels.geometry.rays import MISS, Cone, Ray
from sunlit.kernels.geometry.records import LAYERED, Object
from sunlit.kernels.geometry.spheres import is_bulb
from sunlit.kernels.geometry.stacks import is_covered, next_face
from sunlit.kernels.geometry.surfaces import Surface, beyond, object_of, step_off, surface_at
from sunlit.kernels.geometry.terminator import past_own_facets
from sunlit.kernels.geometry.tracers import EMBREE, Tracer
from sunlit.kernels.geometry.tracing import may_be_veiled, occluded
from sunlit.kernels.lights.bearings import Bearing, allows_shift, bearing_of, is_aimed_at
from sunlit.kernels.lights.portals import is_in_line
from sunlit.kernels.lights.records import PORTALS
from sunlit.kernels.lights.samples import LightSample, shadow_ray
from sunlit.kernels.materials.boundary import eval_boundary
from sunlit.kernels.materials.bsdf import eval_bsdf
from sunlit.kernels.materials.fresnel import refract
from sunlit.kernels.materials.records import CUTOUTS, SHADOWLESS
from sunlit.kernels.maths.frames import to_local
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, dot, largest
from sunlit.kernels.media.panes import (
    Passage,
    aim_through,
    bit,
    crossed,
    is_parallel,
    kick_at,
    kicked,
    pane_of,
    sheets_toward,
)
from sunlit.kernels.media.records import PANES, SHEETS, SMOOTH, SOLIDS
from sunlit.kernels.media.solids import boundary_at, is_outside
from sunlit.kernels.media.stretches import transmittance
from sunlit.kernels.textures.footprints import BROAD, SHADOW_SPREAD
from sunlit.kernels.transport.hiding import (
    is_overlooked,
    slip_out,
    slip_past,
    slipped,
    stays_in_view,
)
from sunlit.kernels.transport.paths import NO_TURN, Path
from sunlit.kernels.transport.scattering import leave, set_off
from sunlit.kernels.transport.shading import Shading, prepare_shading
from sunlit.kernels.transport.visibility import is_met, opacity_at, pass_through
from sunlit.kernels.work import RAY_WORK
from sunlit.kernels.world import World


@struct
class Route:
    """One way for a shadow ray to reach a light."""

    light: LightSample
    sheets: uint  # The rough panes that it must cross, and no others.
    direction: Vec3  # In which it sets out.
    depth: int  # Of the path that it leaves.
    max_depth: int  # Each face of a pane counts as a bounce.


@kernel
def is_connectable(
    world: World, passage: Passage, origin: Vec3, light: Bearing, time: float
) -> bool:
    """Whether a shadow ray from `origin` could have come to the light through these panes."""
    if not passage.is_shifted:
        return True
    if not (is_parallel(passage) and allows_shift(world, light)):
        return False
    if passage.sheets != 0 and passage.sheets != sheets_toward(
        world.media, origin, light.direction
    ):
        return False
    return light.is_distant or is_aimed_at(world.geometry, origin, light, time)


@kernel
def sheets_before(world: World, origin: Vec3, light: LightSample) -> uint:
    """If there are any, then there is a route through them as well as the straight one."""
    if SHEETS and allows_shift(world, bearing_of(light)):
        return sheets_toward(world.media, origin, light.direction)
    return uint(0)


@kernel
def route_to(world: World, path: Path, light: LightSample, sheets: uint, max_depth: int) -> Route:
    direction = light.direction
    if SHEETS and sheets != 0:
        direction = aim_through(world.media, sheets, direction, path.sampler, path.depth)
    return Route(light, sheets, direction, path.depth, max_depth)


@kernel
def connect(
    world: World, tracer: Tracer, path: Path, shading: Shading, route: Route, through: bool
) -> Path:
    """The shadow ray as a path of its own, whose throughput is the share of light that arrives.

    It is alive unless a surface has stopped it.
    """
    shadow = cast(world, path, shading, route, through)
    if not through:
        ray = past_own_facets(world.geometry, tracer, path.hit, shading.surface, shadow.ray)
        shadow = replace(shadow, ray=ray)
    return follow_shadow(world, tracer, shadow, route)


@kernel
def cast(world: World, path: Path, shading: Shading, route: Route, through: bool) -> Path:
    """The shadow ray as it sets out. If reflected, it has yet to be taken `past_own_facets`."""
    origin = step_off(shading.surface, through)
    ray = shadow_ray(origin, route.light, path.ray.time)
    if SHEETS and route.sheets != 0:
        ray = Ray(origin, route.direction, 0.0, INFINITY, path.ray.time)
    shadow = set_off(path, shading, ray, through)
    shadow = replace(shadow, throughput=ONE, is_alive=False, turn=NO_TURN)
    if BROAD:
        shadow = replace(shadow, cone=Cone(shadow.cone.width, SHADOW_SPREAD))
    if SHADOWLESS and path.is_in_view:
        incoming = to_local(shading.frame, route.direction)
        pdf = eval_bsdf(shading.lobes, shading.outgoing, incoming).pdf
        shadow = replace(shadow, is_in_view=pdf > 0.0 and stays_in_view(path, pdf))
    if SHADOWLESS and not shadow.is_in_view:
        shadow = slipped(shadow, slip_out(world, shadow.inside, shading.surface.object))
    return shadow


@stage
@resumable(RAY_WORK)
def follow_shadow(world: World, tracer: Tracer, shadow: Path, route: Route) -> Path:
    """The ray ends just before the light.

    Where other faces lie on that, it goes on until it meets the light, and so passes the same faces
    as any other ray would. So does a ray that a pane has moved aside.
    """
    geometry = world.geometry
    light = replace(MISS, primitive=route.light.primitive)
    is_hidden = False
    if LAYERED and light.primitive != NONE and is_covered(geometry, light, -shadow.ray.direction):
        is_hidden = True
        shadow = replace(shadow, ray=replace(shadow.ray, far=INFINITY))
    is_veiled = (PANES or CUTOUTS) and may_be_veiled(geometry, tracer, shadow.ray)
    is_stacked = LAYERED and (is_hidden or shadow.hit.stack.x > 0.0)
    # Without Embree any ray may be veiled, and most that could pass only cut-outs still meet none.
    must_walk = is_stacked or (is_veiled and (PANES or EMBREE)) or (SHEETS and route.sheets != 0)
    if not must_walk:
        if not occluded(geometry, tracer, shadow.ray):
            share = _transmittance(world, shadow, shadow.ray.far)
            return replace(shadow, throughput=shadow.throughput * share, is_alive=True)
        if not (is_veiled or (SOLIDS and not is_outside(shadow.inside))):
            return _blocked(shadow)
    is_open = False
    while largest(shadow.throughput) > 0.0:
        hit = next_face(geometry, tracer, shadow.ray, shadow.hit, False, False)
        share = _transmittance(world, shadow, hit.distance)
        shadow = replace(shadow, hit=hit, throughput=shadow.throughput * share)
        if hit.primitive == NONE:
            is_open = light.primitive == NONE or shadow.ray.far < INFINITY
            break
        if (LAYERED or PANES) and hit.primitive == light.primitive:
            # In the stack that it starts from, only a bounce finds the light.
            is_open = hit.distance > 0.0 or shadow.turn.passage.is_shifted
            break
        shadow = _pass_face(world, tracer, shadow, route)
    shadow = replace(shadow, is_alive=is_open)
    if PANES:
        passage = shadow.turn.passage
        is_open = is_open and is_parallel(passage) and passage.sheets == route.sheets
        if PORTALS and route.light.needs_portal and passage.is_shifted:
            ray = shadow.ray
            is_open = is_open and is_in_line(world.lights.environment, ray.origin, ray.direction)
    return shadow if is_open else _blocked(shadow)


@kernel
def _transmittance(world: World, shadow: Path, end: float) -> Vec3:
    return transmittance(world, shadow.inside, shadow.ray, end, shadow.sampler)


@stage
def _pass_face(world: World, tracer: Tracer, shadow: Path, route: Route) -> Path:
    owner = world.geometry.objects[object_of(world.geometry, shadow.hit)]
    transmits = world.materials.table[owner.material].transmits
    is_lamp = is_bulb(world.geometry, shadow.hit.primitive)
    if not (CUTOUTS or transmits or is_lamp):
        return _blocked(shadow)
    surface = surface_at(world.geometry, shadow.ray, shadow.hit)
    if SHADOWLESS and is_overlooked(world, owner, shadow):
        return slipped(pass_through(shadow, surface), slip_past(world, shadow.inside, owner))
    boundary = boundary_at(world.media, shadow.inside, owner.solid, surface)
    is_there = is_met(boundary, owner) and not is_lamp
    opacity = opacity_at(world, shadow.hit, surface, False) if is_there else 0.0
    passed = replace(
        shadow,
        ray=beyond(shadow.ray, shadow.hit, surface),
        inside=boundary.beyond,
        throughput=shadow.throughput * (1.0 - opacity),
    )
    may_cross = opacity > 0.0 and shadow.depth < route.max_depth
    if (
        PANES
        and may_cross
        and transmits
        and (not boundary.bends or _may_shift(world, shadow, route))
    ):
        passed = _cross_pane(world, tracer, shadow, route, surface, owner, passed)
    return passed


@kernel
def _may_shift(world: World, shadow: Path, route: Route) -> bool:
    """Whether the face is that of a flat pane by which the route can be moved aside."""
    pane = pane_of(world.media, shadow.hit.primitive)
    is_due = pane == SMOOTH
    if SHEETS and pane >= 0:
        is_due = route.sheets & ~shadow.turn.passage.sheets & bit(pane) != 0
    return is_due and allows_shift(world, bearing_of(route.light))


@kernel
def _cross_pane(
    world: World, tracer: Tracer, shadow: Path, route: Route, surface: Surface, owner: Object,
    passed: Path,
) -> Path:  # fmt: skip
    """`passed` has the light that goes through holes in the surface. This adds the rest."""
    shading = prepare_shading(world, replace(shadow, depth=shadow.depth + 1), surface, owner)
    lobes = shading.lobes
    before = shadow.ray.direction
    passage = shadow.turn.passage
    if shading.pane == SMOOTH and lobes.delta.eta == 1.0:
        through = (shadow.throughput - passed.throughput) * lobes.delta.refraction
        return replace(passed, throughput=passed.throughput + through, depth=shadow.depth + 1)
    if not _may_shift(world, shadow, route):
        return passed
    if shading.pane == SMOOTH:
        eta = lobes.delta.eta
        after = refract(-before, shading.frame.z, eta)
        share = lobes.delta.refraction / eta**2
    elif SHEETS and shading.pane >= 0:
        kick = kick_at(
            world.media, shading.pane, route.light.direction, shadow.sampler, route.depth
        )
        normal = world.media.sheets[shading.pane].normal
        eta = 1.0 if lobes.boundary.is_thin else lobes.boundary.eta.x
        after = kicked(before, normal, kick.offset / passage.index, eta)
        value = eval_boundary(
            lobes.boundary, shading.outgoing, to_local(shading.frame, after)
        ).value
        # A kick is drawn over the plane, and the light is summed over the directions before it.
        density = kick.pdf * passage.index**2 * abs(dot(before, normal))
        share = value / density if dot(after, after) > 0.0 else ZERO
    else:
        return passed
    ray = Ray(step_off(surface, True), after, 0.0, INFINITY, shadow.ray.time)
    return replace(
        leave(world, tracer, shadow, shading, ray, True),
        throughput=shadow.throughput * share,
        depth=shadow.depth + 1,
        turn=replace(shadow.turn, passage=crossed(passage, shading.pane, before, after, eta)),
    )


@kernel
def _blocked(shadow: Path) -> Path:
    return replace(shadow, throughput=ZERO)
