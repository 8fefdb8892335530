"""What shading needs to know about a hit, and the rays that leave it."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.buffers import Geometry
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.triangles import (
    corners_of,
    face_normal,
    point_on,
    smooth_normal,
    triangle_error,
    u_tangent,
)
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import Vec3, along, dot, normalize, reject

_MIN_VIEW_COSINE = 1e-3


@struct
class Surface:
    """Both normals are on the side that the ray came from."""

    position: Vec3
    error: float  # A step this long along the normal surely leaves the surface.
    normal: Vec3
    shading_normal: Vec3
    is_front: bool
    object: int


@kernel
def surface_at(geometry: Geometry, ray: Ray, hit: Hit) -> Surface:
    corners = corners_of(geometry, hit.primitive)
    normal = face_normal(corners)
    # Barycentrics are precise across the plane and, on a large triangle, the ray is precise in it.
    on_plane = point_on(corners, hit.barycentrics)
    on_ray = along(ray.origin, ray.direction, hit.distance)
    position = along(on_ray, normal, dot(on_plane - on_ray, normal))
    smooth = smooth_normal(corners, hit.barycentrics)
    if dot(smooth, normal) <= 0.0:
        smooth = normal
    is_front = dot(normal, ray.direction) < 0.0
    side = 1.0 if is_front else -1.0
    error = triangle_error(corners, normal)
    owner = geometry.triangles[hit.primitive].object
    return Surface(position, error, side * normal, side * smooth, is_front, owner)


@kernel
def tangent_at(geometry: Geometry, hit: Hit) -> Vec3:
    return u_tangent(corners_of(geometry, hit.primitive))


@kernel
def facing_viewer(normal: Vec3, outgoing: Vec3) -> Vec3:
    """Tilt a shading normal just enough for the viewer to be above its horizon."""
    if dot(normal, outgoing) >= _MIN_VIEW_COSINE:
        return normal
    return normalize(along(normalize(reject(normal, outgoing)), outgoing, _MIN_VIEW_COSINE))


@kernel
def leave(surface: Surface, through: bool) -> Vec3:
    """Where a ray starts that is reflected from the surface, or passes `through` it.

    A shading normal can reflect a ray into the true surface. The ray then hits it again at once
    and scatters anew, so no light is lost, and none leaks.
    """
    return along(surface.position, surface.normal, -surface.error if through else surface.error)


@kernel
def ray_from(surface: Surface, direction: Vec3, through: bool) -> Ray:
    return Ray(leave(surface, through), direction, 0.0, INFINITY)
