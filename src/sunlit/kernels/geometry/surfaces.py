"""What shading needs to know about a hit, and the rays that leave it."""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct
from sunlit.kernels.geometry.curves import (
    Axis,
    RodPoint,
    is_curve,
    nearest_on_rod,
    rod_error,
    rod_of,
)
from sunlit.kernels.geometry.motion import instance_at, instance_error, sphere_at
from sunlit.kernels.geometry.rays import MISS, Hit, Ray, plane_error
from sunlit.kernels.geometry.records import (
    COINCIDENT,
    CURVES,
    GAPS,
    INSTANCES,
    LAYERED,
    SHAPES,
    Geometry,
)
from sunlit.kernels.geometry.spheres import nearest_on_sphere
from sunlit.kernels.geometry.triangles import (
    corners_at,
    face_normal,
    point_on,
    smooth_normal,
    triangle_error,
)
from sunlit.kernels.maths.frames import to_local, to_world
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF, TINY
from sunlit.kernels.maths.vectors import Vec2, Vec3, along, dot, largest, length, normalize

_CARRYING_ERROR = 32 * ROUNDOFF


@struct
class Surface:
    """Both normals are on the side that the ray came from."""

    position: Vec3
    error: float  # A step this long along the normal surely leaves the surface.
    depth: float  # And one this long against it surely passes through.
    normal: Vec3
    shading_normal: Vec3
    side: float  # 1 on the front, and -1 on the back.
    object: int


@stage
def surface_at(geometry: Geometry, ray: Ray, hit: Hit) -> Surface:
    surface = face_at(geometry, ray, hit)
    if GAPS and not (COINCIDENT and hit.stack.x > 0.0):  # A stack has an order of its own.
        surface = replace(surface, depth=max(surface.depth, geometry.objects[surface.object].gap))
    if not COINCIDENT:
        return surface
    reach = stack_from(hit.stack, surface.side)
    return replace(surface, error=max(surface.error, reach.x), depth=max(surface.depth, reach.y))


@kernel
def stack_from(stack: Vec2, side: float) -> Vec2:
    """A stack's reach toward a ray on this side, and away from it. It is its own inverse."""
    return stack if side > 0.0 else Vec2(stack.y, stack.x)


@kernel
def face_at(geometry: Geometry, ray: Ray, hit: Hit) -> Surface:
    """The surface as it would be with no other face on it."""
    on_ray = along(ray.origin, ray.direction, hit.distance)
    if CURVES and is_curve(geometry, hit.primitive):
        return _on_curve(geometry, ray, hit, on_ray)
    if SHAPES and hit.primitive >= geometry.first_sphere:
        return _on_shape(geometry, ray, hit, on_ray)
    corners = corners_at(geometry, hit)
    normal = face_normal(corners)
    # Barycentrics are precise across the plane and, on a large triangle, the ray is precise in it.
    on_plane = point_on(corners, hit.barycentrics)
    position = along(on_ray, normal, dot(on_plane - on_ray, normal))
    side = _side_of(normal, ray)
    smooth = smooth_normal(corners, hit.barycentrics)
    if not dot(smooth, normal) > 0.0:
        smooth = normal
    error = triangle_error(corners, normal)
    owner = object_of(geometry, hit)
    if INSTANCES and hit.instance != NONE:
        error += instance_error(geometry, instance_at(geometry, hit.instance, hit.time), position)
    if len(geometry.drifts) > 0:
        error += _carrying_error(geometry.drifts[owner], position)
    return Surface(position, error, error, side * normal, side * smooth, side, owner)


@kernel
def _carrying_error(drift: float, position: Vec3) -> float:
    """A tracer may still have a mesh that an update has carried where it was first stored."""
    return _CARRYING_ERROR * (drift + largest(abs(position))) if drift > 0.0 else 0.0


@kernel
def object_of(geometry: Geometry, hit: Hit) -> int:
    if INSTANCES and hit.instance != NONE:
        return geometry.instances[hit.instance].object
    if CURVES and is_curve(geometry, hit.primitive):
        return geometry.curves.segments[hit.primitive - geometry.first_curve].object
    if SHAPES and hit.primitive >= geometry.first_polyhedron:
        return geometry.polyhedra[hit.primitive - geometry.first_polyhedron].object
    if SHAPES and hit.primitive >= geometry.first_sphere:
        return geometry.spheres[hit.primitive - geometry.first_sphere].object
    return geometry.triangles[hit.primitive].object


@kernel
def as_whole_fibre(geometry: Geometry, hit: Hit, surface: Surface) -> Surface:
    """For a material that stands for all that happens in a strand: rays leave from its far side."""
    if not is_curve(geometry, hit.primitive):
        return surface
    rod = rod_of(geometry, hit.primitive)
    radius = curve_point(geometry, hit, surface.position).radius
    # On a cone, the far side slants away. So it does inside a bend, which the tenth allows for.
    across = radius + 1.1 * radius / max(0.5, 1.0 - 2.0 * rod.slope**2) + surface.error
    return replace(surface, depth=across) if surface.side > 0.0 else replace(surface, error=across)


@kernel
def curve_point(geometry: Geometry, hit: Hit, near: Vec3) -> RodPoint:
    """The point of the segment that is nearest to another, in world space."""
    rod = rod_of(geometry, hit.primitive)
    if not (INSTANCES and hit.instance != NONE):
        return nearest_on_rod(rod, near)
    instance = instance_at(geometry, hit.instance, hit.time)
    point = nearest_on_rod(rod, to_world(instance.inverse, near - instance.position))
    position = instance.position + to_world(instance.axes, point.position)
    normal = to_local(instance.inverse, point.normal)
    return RodPoint(position, normalize(normal), point.radius / length(normal), point.share)


@kernel
def curve_axis(geometry: Geometry, hit: Hit) -> Axis:
    """That of the segment, in world space."""
    rod = rod_of(geometry, hit.primitive)
    end = along(rod.start, rod.axis, rod.length)
    if not (INSTANCES and hit.instance != NONE):
        return Axis(rod.start, end)
    instance = instance_at(geometry, hit.instance, hit.time)
    start = instance.position + to_world(instance.axes, rod.start)
    return Axis(start, instance.position + to_world(instance.axes, end))


@kernel
def step_off(surface: Surface, through: bool) -> Vec3:
    return along(surface.position, surface.normal, -surface.depth if through else surface.error)


@kernel
def departure(hit: Hit, surface: Surface, direction: Vec3, through: bool) -> Hit:
    """The face that a ray from `step_off` has last met.

    There is none if a shading normal has turned the ray back toward the surface.
    """
    turns_back = (dot(surface.normal, direction) < 0.0) != through
    return MISS if not LAYERED or turns_back else replace(hit, distance=0.0)


@kernel
def beyond(ray: Ray, hit: Hit, surface: Surface) -> Ray:
    """The rest of a ray, past a surface and all faces that lie on it. Its origin stays."""
    depth = surface.depth
    if COINCIDENT and hit.stack.x > 0.0:  # All faces of a stack have the distance of one.
        on_ray = along(ray.origin, ray.direction, hit.distance)
        depth = max(0.0, depth + dot(on_ray - surface.position, surface.normal))
    depth /= max(0.01, abs(dot(surface.normal, ray.direction)))
    return replace(ray, near=hit.distance * (1.0 + 8.0 * ROUNDOFF) + depth + TINY)


@kernel
def _on_shape(geometry: Geometry, ray: Ray, hit: Hit, on_ray: Vec3) -> Surface:
    if hit.primitive < geometry.first_polyhedron:
        sphere = sphere_at(geometry, hit.primitive, hit.time)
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
    return Surface(position, error, error, side * normal, side * normal, side, owner)


@kernel
def _on_curve(geometry: Geometry, ray: Ray, hit: Hit, on_ray: Vec3) -> Surface:
    rod = rod_of(geometry, hit.primitive)
    point = curve_point(geometry, hit, on_ray)
    error = rod_error(rod, point.share)
    if INSTANCES and hit.instance != NONE:
        instance = instance_at(geometry, hit.instance, hit.time)
        error *= length(to_local(instance.axes, point.normal))
        error += instance_error(geometry, instance, point.position)
    side = _side_of(point.normal, ray)
    normal = side * point.normal
    return Surface(point.position, error, error, normal, normal, side, object_of(geometry, hit))


@kernel
def _side_of(normal: Vec3, ray: Ray) -> float:
    return 1.0 if dot(normal, ray.direction) < 0.0 else -1.0
