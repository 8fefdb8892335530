"""A random walk under a surface, from where a path goes in to where it comes out.

A bounce by the subsurface lobe makes a path `dive`. Its next ray is then a whole walk, and ends on
the surface as if it had come from outside. There the path is shaded as on white paper, so shadow
rays, photons and learning need to know nothing of the walk. All of it counts as one bounce.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, rarely, struct
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.records import COINCIDENT, LAYERED
from sunlit.kernels.geometry.stacks import next_face
from sunlit.kernels.geometry.surfaces import beyond, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.materials.flesh import (
    Course,
    choose_gait,
    diffused_share,
    sample_stride,
    sample_turn,
    walk_weight,
)
from sunlit.kernels.maths.scalars import INFINITY, NONE, TINY, ratio
from sunlit.kernels.maths.vectors import ONE, Vec3, along, dot, largest
from sunlit.kernels.media.solids import Inside, boundary_at
from sunlit.kernels.sampling.sobol import Decision, Sampler, fork_sampler, sample_1d, sample_2d
from sunlit.kernels.sampling.warps import on_unit_sphere
from sunlit.kernels.transport.paths import NO_TURN, Path, Walk
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.world import World

_LONGEST_WALK = 512  # In steps that are long enough to forget their direction.
# A walk that comes within this share of a free path of the surface is out, whatever the rounding.
_MARGIN = 1 / 256


@struct
class _Walker:
    ray: Ray
    hit: Hit  # The way out, once it has found one.
    inside: Inside
    nesting: int  # How many more solids of flesh it is in than at first.
    sole: int  # The object that it entered, until it meets other flesh.
    is_lost: bool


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


@kernel
def walk_out(world: World, tracer: Tracer, path: Path) -> Path:
    """Takes the place of `travel` for a path that has dived."""
    flesh = path.walk.flesh
    sampler = fork_sampler(path.sampler, Decision.WALK + path.depth)
    chances = abs(path.throughput) / dot(abs(path.throughput), ONE)
    gait = choose_gait(flesh, chances, sample_2d(sampler, Decision.LIGHT, 0))
    margin = _MARGIN / gait.extinction
    longest = _LONGEST_WALK / (1.0 - max(0.0, flesh.anisotropy))
    last = path.hit if LAYERED else MISS
    walker = _Walker(path.ray, last, path.inside, 0, path.walk.object, False)
    cosine = dot(path.normal, path.ray.direction)
    course = Course(0, 0.0, 0.0, cosine, cosine)
    while course.collisions < longest:
        step = course.collisions
        ray = walker.ray
        stride = sample_stride(gait, course.last_cosine, sample_1d(sampler, Decision.SIDE, step))
        walker = _cross(world, tracer, path.walk, walker, stride, margin)
        course = _gone_on(course, min(stride, walker.hit.distance))
        if walker.hit.primitive != NONE or step + 1 > gait.lifetime:
            break
        u = sample_2d(sampler, Decision.SCATTER, step)
        direction = sample_turn(gait, path.normal, ray.direction, u)
        origin = along(ray.origin, ray.direction, stride)
        walker = replace(walker, ray=replace(ray, origin=origin, direction=direction))
        course = replace(course, collisions=step + 1, last_cosine=dot(path.normal, direction))
    weight = walk_weight(flesh, chances, course)
    if rarely(course.collisions >= longest):
        walker = _leap(world, tracer, path.walk, walker, sampler)
        weight *= diffused_share(flesh, min(walker.hit.distance, 1.0 / TINY))
    # The subsurface lobe has weighed the path by the colour that it expected.
    color = flesh.color
    weight = Vec3(ratio(weight.x, color.x), ratio(weight.y, color.y), ratio(weight.z, color.z))
    path = replace(path, rays=path.rays + course.collisions + 1, is_alive=False)
    if walker.hit.primitive == NONE or walker.is_lost or not largest(weight) > 0.0:
        return path
    return _emerge(world, replace(path, throughput=path.throughput * weight), walker, sampler)


@kernel
def _gone_on(course: Course, distance: float) -> Course:
    rise = course.rise + distance * course.last_cosine
    return replace(course, length=course.length + distance, rise=rise)


@kernel
def _cross(
    world: World, tracer: Tracer, walk: Walk, walker: _Walker, stride: float, margin: float
) -> _Walker:
    """Along the ray, to the first face that leads out of all flesh. It passes other things.

    Any face of the sole object leads out, however it is wound. But an opaque face that lies on
    another absorbs the walk, or light would get in through the floor under a figure.
    """
    geometry = world.geometry
    ray = replace(walker.ray, near=0.0, far=stride + margin)
    hit = walker.hit
    while True:
        hit = next_face(geometry, tracer, ray, hit, False, False)
        if hit.primitive == NONE:
            break
        surface = surface_at(geometry, ray, hit)
        owner = geometry.objects[surface.object]
        material = world.materials.table[owner.material]
        is_entry = surface.side == walk.side and surface.object != walker.sole
        if material.has_subsurface and not is_entry and walker.nesting == 0:
            return replace(walker, hit=hit)
        if COINCIDENT and hit.stack.x > 0.0 and not (material.has_subsurface or material.transmits):
            return replace(walker, hit=hit, is_lost=True)
        if hit.distance > stride:
            break
        if material.has_subsurface:
            walker = replace(walker, nesting=walker.nesting + (1 if is_entry else -1), sole=NONE)
        else:
            boundary = boundary_at(world.media, walker.inside, owner.solid, surface)
            walker = replace(walker, inside=boundary.beyond)
        ray = beyond(ray, hit, surface)
    return replace(walker, hit=MISS)


@kernel
def _leap(world: World, tracer: Tracer, walk: Walk, walker: _Walker, sampler: Sampler) -> _Walker:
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
        found = _cross(world, tracer, walk, replace(walker, ray=ray), INFINITY, 0.0)
        if end == 0 or choice * found.hit.distance < (1.0 - choice) * best.hit.distance:
            best = found
    return best


@kernel
def _emerge(world: World, path: Path, walker: _Walker, sampler: Sampler) -> Path:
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
