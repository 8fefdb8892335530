"""What shading needs to know about a hit, and the rays that leave it."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Hit, Ray, plane_error
from sunlit.kernels.geometry.records import INSTANCES, SHAPES, Geometry
from sunlit.kernels.geometry.spheres import nearest_on_sphere
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import occluded
from sunlit.kernels.geometry.triangles import (
    corners_of,
    face_normal,
    point_on,
    rise_to_curve,
    smooth_normal,
    triangle_error,
)
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF, TINY, saturate
from sunlit.kernels.maths.vectors import ZERO, Vec3, along, dot, largest, length, normalize

# Rays that leave a face at a smaller cosine than this start from the curve that it stands for.
_TERMINATOR_COSINE = 0.03


@struct
class Surface:
    """Both normals are on the side that the ray came from."""

    position: Vec3
    error: float  # A step this long along the normal surely leaves the surface.
    normal: Vec3
    shading_normal: Vec3
    rise: Vec3
    side: float  # 1 on the front, and -1 on the back.
    object: int


@kernel
def surface_at(geometry: Geometry, ray: Ray, hit: Hit) -> Surface:
    on_ray = along(ray.origin, ray.direction, hit.distance)
    if SHAPES and hit.primitive >= geometry.first_sphere:
        return _on_shape(geometry, ray, hit, on_ray)
    corners = corners_of(geometry, hit.primitive, hit.instance)
    normal = face_normal(corners)
    # Barycentrics are precise across the plane and, on a large triangle, the ray is precise in it.
    on_plane = point_on(corners, hit.barycentrics)
    position = along(on_ray, normal, dot(on_plane - on_ray, normal))
    side = _side_of(normal, ray)
    smooth = smooth_normal(corners, hit.barycentrics)
    rise = ZERO
    if dot(smooth, normal) > 0.0:
        rise = rise_to_curve(corners, hit.barycentrics, on_plane, side)
    else:
        smooth = normal
    error = triangle_error(corners, normal)
    owner = object_of(geometry, hit)
    if INSTANCES and hit.instance != NONE:  # Moving the ray into an instance mixes all axes.
        reach = largest(abs(geometry.instances[hit.instance].position)) + largest(abs(position))
        error += 32.0 * ROUNDOFF * reach
    return Surface(position, error, side * normal, side * smooth, rise, side, owner)


@kernel
def object_of(geometry: Geometry, hit: Hit) -> int:
    if SHAPES and hit.primitive >= geometry.first_polyhedron:
        return geometry.polyhedra[hit.primitive - geometry.first_polyhedron].object
    if SHAPES and hit.primitive >= geometry.first_sphere:
        return geometry.spheres[hit.primitive - geometry.first_sphere].object
    if INSTANCES and hit.instance != NONE:
        return geometry.instances[hit.instance].object
    return geometry.triangles[hit.primitive].object


@kernel
def step_off(surface: Surface, through: bool) -> Vec3:
    return along(surface.position, surface.normal, -surface.error if through else surface.error)


@kernel
def leave(
    geometry: Geometry, tracer: Tracer, surface: Surface, direction: Vec3, through: bool
) -> Vec3:
    """Where a ray starts that is reflected from the surface, or passes `through` it.

    A shading normal can reflect a ray into the true surface. The ray then hits it again at once
    and scatters anew, so no light is lost, and none leaks.
    """
    start = step_off(surface, through)
    grazing = saturate(1.0 - dot(surface.normal, direction) * (1.0 / _TERMINATOR_COSINE))
    height = 0.0 if through else grazing * length(surface.rise)
    if height > surface.error:
        up = normalize(surface.rise)
        if not occluded(geometry, tracer, Ray(start, up, 0.0, height + surface.error)):
            return along(start, up, height)
    return start


@kernel
def beyond(ray: Ray, hit: Hit, surface: Surface) -> Ray:
    """The rest of a ray, past a surface and past any twin of it. Its origin stays."""
    depth = surface.error / max(0.01, abs(dot(surface.normal, ray.direction)))
    return replace(ray, near=hit.distance * (1.0 + 8.0 * ROUNDOFF) + depth + TINY)


@kernel
def _on_shape(geometry: Geometry, ray: Ray, hit: Hit, on_ray: Vec3) -> Surface:
    if hit.primitive < geometry.first_polyhedron:
        sphere = geometry.spheres[hit.primitive - geometry.first_sphere]
        point = nearest_on_sphere(sphere, on_ray)
        position = point.position
        normal = point.normal
        error = point.error
        owner = sphere.object
    else:
        polyhedron = geometry.polyhedra[hit.primitive - geometry.first_polyhedron]
        plane = geometry.planes[polyhedron.first_plane + int(hit.barycentrics.x)]
        normal = plane.normal
        owner = polyhedron.object
        position = along(on_ray, normal, -dot(normal, on_ray) - plane.offset)
        error = plane_error(normal, abs(position))
    side = _side_of(normal, ray)
    return Surface(position, error, side * normal, side * normal, ZERO, side, owner)


@kernel
def _side_of(normal: Vec3, ray: Ray) -> float:
    return 1.0 if dot(normal, ray.direction) < 0.0 else -1.0
