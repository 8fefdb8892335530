"""Which surfaces stop a ray, given cut-outs, one-sided faces and solids that overlap."""

from dataclasses import replace

from sunlit.compiler.language import kernel, resumable, stage, struct
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.records import LAYERED, Object
from sunlit.kernels.geometry.stacks import next_face
from sunlit.kernels.geometry.surfaces import Surface, beyond, object_of, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.materials.records import CAMERA_ONLY, CUTOUTS, HIDDEN, ONE_SIDED, SHADOWLESS
from sunlit.kernels.maths.scalars import INFINITY, NONE, saturate
from sunlit.kernels.maths.vectors import Vec2, Vec3, average, largest
from sunlit.kernels.media.records import LIT_STRETCHES, MEDIA, SOLIDS, VACUUM
from sunlit.kernels.media.solids import (
    OUTSIDE,
    Boundary,
    Inside,
    added,
    amid,
    boundary_at,
    glass_absorption,
    holds,
    is_outside,
    settled,
    stated_side,
    transparency,
    without,
)
from sunlit.kernels.media.stretches import Stretch, cross, is_empty, is_volume, stretch_of
from sunlit.kernels.sampling.sobol import Decision, fork_sampler
from sunlit.kernels.sampling.warps import rescale
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.transport.collisions import collided_at
from sunlit.kernels.transport.hiding import (
    as_seen,
    is_hidden,
    is_overlooked,
    slip_between,
    slip_past,
)
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import PROBE
from sunlit.kernels.work import RAY_WORK
from sunlit.kernels.world import World

# A lit stretch ends after this many mean free paths.
_LIT_DEPTH = 8.0


@struct
class Journey:
    """A path at the end of its ray, and what it was like where its lit stretch began."""

    path: Path
    inside: Inside
    throughput: Vec3


@kernel
def find_surface(
    world: World, tracer: Tracer, path: Path, from_camera: bool, coherent: bool, u: float
) -> Path:
    return travel(world, tracer, path, from_camera, coherent, u, 0.0).path


@kernel
@resumable(RAY_WORK)
def travel(
    world: World, tracer: Tracer, path: Path, from_camera: bool, coherent: bool, u: float,
    least_chance: float,
) -> Journey:  # fmt: skip
    """Take a path to the first surface that stops it, or to where a medium scatters it.

    A surface does if `u` is below its opacity. An even medium does with at least `least_chance`.
    """
    geometry = world.geometry
    media = world.media
    ray = path.ray
    hit = path.hit if LAYERED else MISS
    inside = path.inside
    throughput = path.throughput
    eta = path.eta
    radiance = path.radiance
    sampler = path.sampler
    collision = INFINITY
    lit = Vec2(0.0, 0.0)
    lit_inside = inside
    lit_throughput = throughput
    while True:
        hit = next_face(geometry, tracer, ray, hit, from_camera, coherent)
        felt = as_seen(world, inside) if HIDDEN and from_camera else inside
        if MEDIA and (PHASE or not PROBE):  # A probe has no use for dimming alone.
            stretch = stretch_of(world, felt, ray, hit.distance)
            if not is_empty(stretch.ray):
                entering = throughput * transparency(media, felt, ray, stretch.ray.near)
                if LIT_STRETCHES and stretch.medium.is_lit_along and lit.y == 0.0:
                    lit = _lit_part(stretch)
                    lit_inside = inside
                    lit_throughput = entering
                glass = glass_absorption(media, felt)
                fate = cross(world, stretch, glass, abs(throughput), least_chance, sampler)
                sampler = fork_sampler(sampler, Decision.FLIGHT)
                radiance += entering * fate.glow
                throughput *= fate.weight
                collision = stretch.ray.near + fate.distance
        if SOLIDS:
            end = min(hit.distance, collision) if MEDIA else hit.distance
            throughput *= transparency(media, felt, ray, end)
        is_spent = MEDIA and not PROBE and not largest(abs(throughput)) > 0.0
        if is_spent or (PHASE and collision < INFINITY):
            hit = replace(MISS, distance=collision)
            break
        may_pass = ((ONE_SIDED or HIDDEN) and from_camera) or (SOLIDS and not is_outside(inside))
        if hit.primitive == NONE or not (may_pass or (CUTOUTS and _has_holes(world, hit))):
            break
        surface = surface_at(geometry, ray, hit)
        owner = geometry.objects[surface.object]
        boundary = boundary_at(media, inside, owner.solid, surface)
        # A light that casts no shadow must still be gathered, so `shade` passes that.
        is_passed = SHADOWLESS and is_overlooked(world, owner, path) and owner.first_light == NONE
        is_unseen = HIDDEN and from_camera and is_hidden(world, owner)
        is_one_sided = ONE_SIDED and from_camera and world.materials.table[owner.material].one_sided
        if (HIDDEN or SHADOWLESS) and (is_passed or is_unseen):
            slip = slip_between(world, inside, boundary.beyond)
            slip = slip_past(world, inside, owner) if SHADOWLESS and is_passed else slip
            boundary = replace(boundary, beyond=slip.inside)
            throughput /= slip.eta**2
            eta *= slip.eta
        elif is_met(boundary, owner) and not (is_one_sided and surface.side < 0.0):
            opacity = opacity_at(world, hit, surface, from_camera)
            if u < opacity:
                break
            u = rescale(u, opacity, 1.0 - opacity)
        inside = boundary.beyond
        ray = beyond(ray, hit, surface)
    path = replace(
        path,
        hit=hit,
        inside=inside,
        throughput=throughput,
        eta=eta,
        rays=path.rays + 1,
        is_alive=hit.primitive != NONE,
    )
    if MEDIA:
        path = replace(path, radiance=radiance, sampler=sampler, lit=lit)
        path = collided_at(path, collision) if collision < INFINITY else path
    return Journey(path, lit_inside, lit_throughput)


@kernel
def _lit_part(stretch: Stretch) -> Vec2:
    ray = stretch.ray
    if is_volume(stretch.medium):
        return Vec2(ray.near, ray.far)
    return Vec2(ray.near, min(ray.far, ray.near + _LIT_DEPTH / average(stretch.medium.extinction)))


@kernel
def pass_through(path: Path, surface: Surface) -> Path:
    """Go on as if the surface were not there."""
    return replace(path, ray=beyond(path.ray, path.hit, surface), is_alive=True)


@kernel
def pass_catcher(world: World, path: Path, surface: Surface) -> Path:
    """A shadow catcher stands for a surface in the picture behind it, where a haze would end."""
    if MEDIA and not is_volume(world.media.table[path.inside.immersion.ambient]):
        path = replace(path, inside=amid(world.media, path.inside, VACUUM))
    return pass_through(path, surface)


@kernel
def is_met(boundary: Boundary, owner: Object) -> bool:
    """A light shines even where another solid fills it."""
    return boundary.is_there or owner.first_light != NONE


@stage
@resumable(RAY_WORK)
def solids_around(world: World, tracer: Tracer, ray: Ray, last: Hit) -> Inside:
    """Those at the start of a ray that ends outside them all: it leaves them without entering."""
    geometry = world.geometry
    around = OUTSIDE
    entered = OUTSIDE
    while True:
        last = next_face(geometry, tracer, ray, last, False, False)
        if last.primitive == NONE:
            return settled(world.media, around)
        surface = surface_at(geometry, ray, last)
        solid = geometry.objects[surface.object].solid
        if solid != NONE:
            if world.media.solids[solid].is_miswound:
                around = without(around, solid) if holds(around, solid) else added(around, solid)
            elif surface.side > 0.0:
                entered = added(entered, solid)
            elif holds(entered, solid):
                entered = without(entered, solid)
            else:
                around = added(around, solid)
        ray = beyond(ray, last, surface)


@stage
@resumable(RAY_WORK)
def stated_medium(world: World, tracer: Tracer, ray: Ray, last: Hit) -> int:
    """At the start of a ray, by the first face on it that states its sides; else `NONE`."""
    while True:
        last = next_face(world.geometry, tracer, ray, last, False, False)
        if last.primitive == NONE:
            return NONE
        surface = surface_at(world.geometry, ray, last)
        medium = stated_side(world.media, surface.object, surface.side)
        if medium != NONE:
            return medium
        ray = beyond(ray, last, surface)


@kernel
def _has_holes(world: World, hit: Hit) -> bool:
    geometry = world.geometry
    material = world.materials.table[geometry.objects[object_of(geometry, hit)].material]
    if SHADOWLESS and material.is_shadowless:
        return True
    return material.opacity != NONE or material.camera_only


@stage
def opacity_at(world: World, hit: Hit, surface: Surface, from_camera: bool) -> float:
    if not CUTOUTS:
        return 1.0
    material = world.materials.table[world.geometry.objects[surface.object].material]
    if CAMERA_ONLY and material.camera_only and not from_camera:
        return 0.0
    texture = material.opacity
    if texture == NONE:
        return 1.0
    point = texture_point(world.geometry, hit, surface.position, surface.normal * surface.side, 0.0)
    return saturate(eval_texture(world.textures, texture, point).x)
