"""Which lights a ray still finds after a pane has moved it sideways."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.intersection import intersect_corners, intersect_shape, sight_along
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import SHAPES, Geometry
from sunlit.kernels.geometry.surfaces import object_of
from sunlit.kernels.geometry.triangles import corners_at
from sunlit.kernels.lights.records import TEXTURED_LIGHTS
from sunlit.kernels.lights.samples import LightSample, face_of_light, is_distant
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.world import World


@struct
class Bearing:
    """A light, and the direction in which a path ends on it."""

    direction: Vec3
    primitive: int
    is_distant: bool


@kernel
def bearing_of(sample: LightSample) -> Bearing:
    return Bearing(sample.direction, sample.primitive, is_distant(sample))


@kernel
def allows_shift(world: World, bearing: Bearing) -> bool:
    """Whether it is far away, or has a surface that is equally bright all over."""
    if bearing.primitive == NONE or not TEXTURED_LIGHTS:
        return bearing.is_distant or bearing.primitive != NONE
    hit = face_of_light(world.geometry, bearing.primitive, 0.0)
    owner = world.geometry.objects[object_of(world.geometry, hit)]
    light = world.lights.sources[owner.first_light]
    opacity = world.materials.table[owner.material].opacity
    return light.texture == NONE and light.coat == NONE and light.beam == NONE and opacity == NONE


@kernel
def is_aimed_at(geometry: Geometry, origin: Vec3, bearing: Bearing, time: float) -> bool:
    """Whether a straight ray would meet the light's primitive."""
    ray = Ray(origin, bearing.direction, 0.0, INFINITY, time)
    if SHAPES and bearing.primitive >= geometry.first_sphere:
        return intersect_shape(geometry, bearing.primitive, ray).distance < INFINITY
    corners = corners_at(geometry, face_of_light(geometry, bearing.primitive, time))
    hit = intersect_corners(corners, bearing.primitive, sight_along(ray, NONE))
    return hit.distance < INFINITY
