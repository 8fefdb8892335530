"""A random walk under a surface, from where a path goes in to where it comes out.

A bounce by the subsurface lobe makes a path `dive`. Its next ray is then a whole walk, and ends on
the surface as if it had come from outside. There the path is shaded as on white paper, so shadow
rays, photons and learning need to know nothing of the walk. All of it counts as one bounce.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, rarely, resumable, stage, struct
from sunlit.kernels.geometry.rays import MISS
from sunlit.kernels.geometry.records import LAYERED
from sunlit.kernels.geometry.surfaces import surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.records import BURIED_LAMPS
from sunlit.kernels.materials.flesh import (
    Course,
    choose_gait,
    diffused_share,
    gone_on,
    sample_stride,
    sample_turn,
    walk_weight,
)
from sunlit.kernels.materials.lobes import Flesh
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, TINY, ratio
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, along, dot, largest
from sunlit.kernels.media.records import SOLIDS
from sunlit.kernels.media.solids import index_in
from sunlit.kernels.sampling.sobol import Decision, Sampler, fork_sampler, sample_1d, sample_2d
from sunlit.kernels.sampling.warps import on_unit_sphere, sample_cosine
from sunlit.kernels.transport.buried_lamps import scattered_light, unscattered_light
from sunlit.kernels.transport.paths import NO_TURN, Path, Walk, gather
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.walkers import Walker, cross_flesh
from sunlit.kernels.work import RAY_WORK
from sunlit.kernels.world import World

_LONGEST_WALK = 512  # In steps that are long enough to forget their direction.
_LONGEST_SEARCH = 8192  # For lamps, which no leap would find.
# A walk that comes within this share of a free path of the surface is out, whatever the rounding.
_MARGIN = 1 / 256


@struct
class _Trip:
    walker: Walker
    course: Course
    light: Vec3  # Of the lamps along its way.


@kernel
def dive(arrived: Path, bounced: Path, shading: Shading) -> Path:
    flesh = shading.lobes.subsurface.flesh
    return replace(
        bounced,
        walk=Walk(flesh, shading.surface.object, shading.surface.side, False),
        normal=shading.frame.z,
        inside=arrived.inside,
        sees_page=False,
        turn=NO_TURN,
    )


@stage
def walk_out(world: World, tracer: Tracer, path: Path) -> Path:
    """Takes the place of `travel` for a path that has dived."""
    flesh = path.walk.flesh
    sampler = fork_sampler(path.sampler, Decision.WALK + path.depth)
    chances = abs(path.throughput) / dot(abs(path.throughput), ONE)
    last = path.hit if LAYERED else MISS
    entering = Walker(path.ray, last, path.inside, 0, path.walk.object, False)
    if BURIED_LAMPS:
        path = _gather_lamps(world, tracer, path, entering, chances, sampler)
    trip = _wander(world, tracer, path, entering, chances, sampler, False)
    walker = trip.walker
    weight = walk_weight(flesh, chances, trip.course)
    if rarely(trip.course.collisions >= _most_steps(flesh, False)):
        walker = _leap(world, tracer, path.walk, walker, sampler)
        weight *= diffused_share(flesh, min(walker.hit.distance, 1.0 / TINY))
    weight = _over(weight, flesh.color)
    path = replace(path, rays=path.rays + trip.course.collisions + 1, is_alive=False)
    if walker.hit.primitive == NONE or walker.is_lost or not largest(weight) > 0.0:
        return path
    if SOLIDS:
        walker = _let_out(world, tracer, path, entering, walker, sampler)
        eta = index_in(world.media, walker.inside) / index_in(world.media, path.inside)
        weight /= eta**2
        path = replace(path, eta=path.eta * eta)
    return _emerge(world, replace(path, throughput=path.throughput * weight), walker, sampler)


@kernel
@resumable(RAY_WORK)
def _wander(
    world: World, tracer: Tracer, path: Path, walker: Walker, chances: Vec3, sampler: Sampler,
    seeks_lamps: bool,
) -> _Trip:  # fmt: skip
    flesh = path.walk.flesh
    gait = choose_gait(flesh, chances, sample_2d(sampler, Decision.LIGHT, 0))
    margin = _MARGIN / gait.extinction
    most_steps = _most_steps(flesh, seeks_lamps)
    cosine = dot(path.normal, walker.ray.direction)
    course = Course(0, 0.0, 0.0, cosine, cosine)
    light = ZERO
    while course.collisions < most_steps:
        step = course.collisions
        before = walker
        ray = walker.ray
        stride = sample_stride(gait, course.last_cosine, sample_1d(sampler, Decision.SIDE, step))
        walker = cross_flesh(world, tracer, path.walk, walker, stride, margin)
        length = min(stride, walker.hit.distance)
        if BURIED_LAMPS and seeks_lamps:
            light += scattered_light(world, tracer, path, before, chances, course, length, sampler)
        course = gone_on(course, length)
        if walker.hit.primitive != NONE or step + 1 > gait.lifetime:
            break
        u = sample_2d(sampler, Decision.SCATTER, step)
        direction = sample_turn(gait, path.normal, ray.direction, u)
        origin = along(ray.origin, ray.direction, stride)
        walker = replace(walker, ray=replace(ray, origin=origin, direction=direction))
        course = replace(course, collisions=step + 1, last_cosine=dot(path.normal, direction))
    return _Trip(walker, course, light)


@kernel
def _most_steps(flesh: Flesh, seeks_lamps: bool) -> float:
    longest = _LONGEST_SEARCH if seeks_lamps else _LONGEST_WALK
    return longest / (1.0 - max(0.0, flesh.anisotropy))


@kernel
def _gather_lamps(
    world: World, tracer: Tracer, path: Path, walker: Walker, chances: Vec3, sampler: Sampler
) -> Path:
    """By a walk of its own. One that set out as refracted would find more light than they give."""
    sampler = fork_sampler(sampler, Decision.SHADOW)
    light = unscattered_light(world, tracer, path, walker, sampler)
    inward = sample_cosine(sample_2d(sampler, Decision.LENS, 0))
    ray = replace(walker.ray, direction=to_world(frame_around(-path.normal), inward))
    trip = _wander(world, tracer, path, replace(walker, ray=ray), chances, sampler, True)
    path = replace(path, rays=path.rays + trip.course.collisions + 1)
    return gather(path, _over(light + trip.light, path.walk.flesh.color))


@kernel
def _over(weight: Vec3, color: Vec3) -> Vec3:
    """The subsurface lobe has weighed the path by the colour that it expected."""
    return Vec3(ratio(weight.x, color.x), ratio(weight.y, color.y), ratio(weight.z, color.z))


@kernel
def _let_out(
    world: World, tracer: Tracer, path: Path, entering: Walker, leaving: Walker, sampler: Sampler
) -> Walker:
    """A lower index, such as air's over water, has room for only a share of the light.

    The rest comes out where it went in. So no light is gained or lost, in either direction.
    """
    eta = index_in(world.media, leaving.inside) / index_in(world.media, entering.inside)
    if rarely(sample_1d(sampler, Decision.OPACITY, 0) >= eta**2):
        back = replace(entering, ray=replace(path.ray, direction=path.normal), hit=MISS)
        back = cross_flesh(world, tracer, path.walk, back, INFINITY, 0.0)
        if back.hit.primitive != NONE:
            return back
    return leaving


@kernel
def _leap(world: World, tracer: Tracer, walk: Walk, walker: Walker, sampler: Sampler) -> Walker:
    """End a long walk in one step, and without losing its light.

    It goes to an end of a random chord, more likely the nearer. Diffusion in a ball or under a
    plane comes out at the same places (Malmheden 1934).
    """
    u = sample_2d(sampler, Decision.LENS, 0)
    direction = on_unit_sphere(u.x, u.y)
    choice = sample_1d(sampler, Decision.ROULETTE, 0)
    best = walker
    for end in range(2):
        ray = replace(walker.ray, direction=direction if end == 0 else -direction)
        found = cross_flesh(world, tracer, walk, replace(walker, ray=ray), INFINITY, 0.0)
        if end == 0 or choice * found.hit.distance < (1.0 - choice) * best.hit.distance:
            best = found
    return best


@kernel
def _emerge(world: World, path: Path, walker: Walker, sampler: Sampler) -> Path:
    """The bounce is counted again where it is shaded, and so needs other random numbers."""
    surface = surface_at(world.geometry, walker.ray, walker.hit)
    return replace(
        path,
        ray=replace(walker.ray, origin=surface.position, direction=surface.normal),
        hit=replace(walker.hit, distance=0.0),
        depth=path.depth - 1,
        sampler=fork_sampler(sampler, Decision.WALK),
        inside=walker.inside,
        walk=replace(path.walk, object=NONE, has_emerged=True),
        is_alive=True,
    )
