"""What happens to light between two faces, whichever kind of medium lies there.

A stretch is a ray whose `near` and `far` are cut down to the part that has any medium.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.lights.samples import FAR_AWAY
from sunlit.kernels.maths.boxes import Box, exit_distance
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3, along
from sunlit.kernels.media.even import beer, cross_even
from sunlit.kernels.media.grids import coefficients_at, in_cube
from sunlit.kernels.media.records import GRIDS, MEDIA, Fate, Media, Medium
from sunlit.kernels.media.solids import Inside, holder_of, transparency
from sunlit.kernels.media.tracking import cross_volume, volume_transmittance
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_2d
from sunlit.kernels.sampling.streams import advanced, number_of, start_stream

_CUBE = Box(ZERO, ONE)


@struct
class Stretch:
    ray: Ray
    medium: Medium


@kernel
def stretch_of(media: Media, inside: Inside, ray: Ray, end: float) -> Stretch:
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
        origin = in_cube(volume, ray.origin)
        ray = _within(ray, _CUBE, origin, to_world(volume.inverse, ray.direction))
    elif medium.ceiling < INFINITY:
        below = Box(ONE * -FAR_AWAY, Vec3(FAR_AWAY, medium.ceiling, FAR_AWAY))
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
    media: Media, stretch: Stretch, glass: Vec3, color: Vec3, least_chance: float, sampler: Sampler
) -> Fate:
    """Its distance is from the stretch's start. Only an even medium heeds `least_chance`."""
    ray = stretch.ray
    u = sample_2d(sampler, Decision.FLIGHT, 0)
    if is_volume(stretch.medium):
        stream = start_stream(sampler, ZERO)
        return cross_volume(media, stretch.medium, ray, glass, color, u, stream)
    return cross_even(stretch.medium, ray.far - ray.near, glass, color, least_chance, u)


@kernel
def transmittance(media: Media, inside: Inside, ray: Ray, end: float, sampler: Sampler) -> Vec3:
    """Of glass and media, from the start of a ray to the distance `end`."""
    share = transparency(media, inside, ray, end)
    if not MEDIA:
        return share
    stretch = stretch_of(media, inside, ray, end)
    return share if is_empty(stretch.ray) else share * attenuation(media, stretch, sampler)


@kernel
def attenuation(media: Media, stretch: Stretch, sampler: Sampler) -> Vec3:
    ray = stretch.ray
    if not is_volume(stretch.medium):
        return beer(stretch.medium.extinction * (ray.far - ray.near))
    stream = start_stream(sampler, ray.origin + ray.direction * ray.far)
    u = Vec2(number_of(stream), number_of(advanced(stream)))
    return volume_transmittance(media, stretch.medium, ray, u, advanced(stream))


@kernel
def scattering_at(media: Media, medium: Medium, ray: Ray, distance: float) -> Vec3:
    if not is_volume(medium):
        return medium.scattering
    volume = media.volumes[medium.volume]
    point = in_cube(volume, along(ray.origin, ray.direction, distance))
    return coefficients_at(media, medium, volume, point).scattering


@kernel
def _within(ray: Ray, box: Box, origin: Vec3, direction: Vec3) -> Ray:
    """`origin` and `direction` are the ray's, in the box's space."""
    near = max(ray.near, -exit_distance(box, origin, -direction))
    return replace(ray, near=near, far=min(ray.far, exit_distance(box, origin, direction)))
