"""What happens to light between two faces, whichever kind of medium lies there.

A stretch is a ray whose `near` and `far` are cut down to the part that has any medium.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.motion import between, carried
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import MOTION
from sunlit.kernels.lights.samples import FAR_AWAY
from sunlit.kernels.maths.boxes import Box, exit_distance
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3, along
from sunlit.kernels.media.even import beer, cross_even
from sunlit.kernels.media.grids import Coefficients, coefficients_at, in_cube
from sunlit.kernels.media.records import GRIDS, MEDIA, Fate, Medium
from sunlit.kernels.media.solids import Inside, holder_of, transparency
from sunlit.kernels.media.tracking import cross_volume, volume_transmittance
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_2d
from sunlit.kernels.sampling.streams import advanced, number_of, start_stream
from sunlit.kernels.world import World

_CUBE = Box(ZERO, ONE)


@struct
class Stretch:
    ray: Ray
    medium: Medium


@kernel
def stretch_of(world: World, inside: Inside, ray: Ray, end: float) -> Stretch:
    media = world.media
    medium = media.table[inside.immersion.medium]
    ray = replace(ray, far=ray.near if medium.is_vacuum else min(end, ray.far, FAR_AWAY))
    if is_empty(ray):
        return Stretch(ray, medium)
    holder = holder_of(inside)
    if holder != NONE and media.solids[holder].medium == inside.immersion.medium:
        # The path may have left by a hole in the mesh.
        wall = exit_distance(media.solids[holder].box, ray.origin, ray.direction)
        ray = replace(ray, far=min(ray.far, wall))
    if is_volume(medium):
        volume = media.volumes[medium.volume]
        still = _at_rest(world, medium, ray)
        origin = in_cube(volume, still.origin)
        ray = _within(ray, _CUBE, origin, to_world(volume.inverse, still.direction))
    elif medium.ceiling < INFINITY:
        top_y = FAR_AWAY if medium.has_z_up else medium.ceiling
        top_z = medium.ceiling if medium.has_z_up else FAR_AWAY
        below = Box(ONE * -FAR_AWAY, Vec3(FAR_AWAY, top_y, top_z))
        ray = _within(ray, below, ray.origin, ray.direction)
    return Stretch(ray, medium)


@kernel
def is_empty(ray: Ray) -> bool:
    return not ray.far > ray.near


@kernel
def is_volume(medium: Medium) -> bool:
    return medium.volume != NONE if GRIDS else False


@kernel
def cross(
    world: World, stretch: Stretch, glass: Vec3, color: Vec3, least_chance: float, sampler: Sampler
) -> Fate:
    """Its distance is from the stretch's start. Only an even medium heeds `least_chance`."""
    ray = stretch.ray
    u = sample_2d(sampler, Decision.FLIGHT, 0)
    if is_volume(stretch.medium):
        stream = start_stream(sampler, ZERO)
        ray = _at_rest(world, stretch.medium, ray)
        return cross_volume(world.media, stretch.medium, ray, glass, color, u, stream)
    return cross_even(stretch.medium, ray.far - ray.near, glass, color, least_chance, u)


@kernel
def transmittance(world: World, inside: Inside, ray: Ray, end: float, sampler: Sampler) -> Vec3:
    """Of glass and media, from the start of a ray to the distance `end`."""
    share = transparency(world.media, inside, ray, end)
    if not MEDIA:
        return share
    stretch = stretch_of(world, inside, ray, end)
    return share if is_empty(stretch.ray) else share * attenuation(world, stretch, sampler)


@kernel
def attenuation(world: World, stretch: Stretch, sampler: Sampler) -> Vec3:
    ray = stretch.ray
    if not is_volume(stretch.medium):
        return beer(stretch.medium.extinction * (ray.far - ray.near))
    stream = start_stream(sampler, ray.origin + ray.direction * ray.far)
    u = Vec2(number_of(stream), number_of(advanced(stream)))
    ray = _at_rest(world, stretch.medium, ray)
    return volume_transmittance(world.media, stretch.medium, ray, u, advanced(stream))


@kernel
def scattering_at(world: World, medium: Medium, ray: Ray, distance: float) -> Vec3:
    return coefficients_on(world, medium, ray, distance).scattering


@kernel
def coefficients_on(world: World, medium: Medium, ray: Ray, distance: float) -> Coefficients:
    if not is_volume(medium):
        return Coefficients(medium.extinction, medium.scattering, medium.emission)
    volume = world.media.volumes[medium.volume]
    ray = _at_rest(world, medium, ray)
    point = in_cube(volume, along(ray.origin, ray.direction, distance))
    return coefficients_at(world.media, medium, volume, point)


@kernel
def _at_rest(world: World, medium: Medium, ray: Ray) -> Ray:
    """The ray as it would run through a moving volume at the time 0, with the same distances."""
    if not MOTION:
        return ray
    carrier = world.media.volumes[medium.volume].carrier
    if carrier == NONE:
        return ray
    back = between(world.geometry, carrier, ray.time, 0.0)
    direction = to_world(back.axes, ray.direction)
    return replace(ray, origin=carried(back, ray.origin), direction=direction)


@kernel
def _within(ray: Ray, box: Box, origin: Vec3, direction: Vec3) -> Ray:
    """`origin` and `direction` are the ray's, in the box's space."""
    near = max(ray.near, -exit_distance(box, origin, -direction))
    return replace(ray, near=near, far=min(ray.far, exit_distance(box, origin, direction)))
