"""Testing a ray against one primitive."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.curves import distance_to_curve
from sunlit.kernels.geometry.motion import sphere_at
from sunlit.kernels.geometry.rays import ALONE, Hit, Ray
from sunlit.kernels.geometry.records import SHAPES, Geometry
from sunlit.kernels.geometry.spheres import is_bulb, sphere_chord
from sunlit.kernels.geometry.tracers import EMBREE, Leaf
from sunlit.kernels.geometry.triangles import Corners, face_normal
from sunlit.kernels.maths.frames import frame_around
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, normalize


@struct
class Sight:
    """A ray, with two axes across it. Inside an instance, its direction has any length."""

    ray: Ray
    across: Vec3
    up: Vec3
    instance: int


@kernel
def sight_along(ray: Ray, instance: int) -> Sight:
    frame = frame_around(ray.direction if instance == NONE else normalize(ray.direction))
    return Sight(ray, frame.x, frame.y, instance)


@kernel
def is_sought(geometry: Geometry, leaf: Leaf, from_camera: bool, is_shadow: bool) -> bool:
    return not (
        (from_camera and leaf.is_hidden) or (is_shadow and is_bulb(geometry, leaf.primitive))
    )


@kernel
def intersect(geometry: Geometry, leaf: Leaf, sight: Sight) -> Hit:
    """The first hit past the ray's start. Its distance is infinite if there is none.

    The tests choose between values and do not branch, since hits and misses are hard to predict.
    """
    if EMBREE or (SHAPES and leaf.primitive >= geometry.first_sphere):
        return intersect_shape(geometry, leaf.primitive, sight.ray)
    return intersect_triangle(leaf, sight)


@kernel
def intersect_shape(geometry: Geometry, primitive: int, ray: Ray) -> Hit:
    if primitive >= geometry.first_polyhedron:
        return _intersect_polyhedron(geometry, primitive, ray)
    return _intersect_sphere(geometry, primitive, ray)


@kernel
def intersect_curve(geometry: Geometry, primitive: int, sight: Sight, far: float) -> Hit:
    distance = distance_to_curve(geometry, primitive, replace(sight.ray, far=far))
    return Hit(distance, Vec2(0.0, 0.0), primitive, sight.instance, ALONE, sight.ray.time)


@kernel
def nearer(best: Hit, other: Hit) -> Hit:
    return other if other.distance < best.distance else best


@kernel
def intersect_triangle(leaf: Leaf, sight: Sight) -> Hit:
    """Watertight, after Woop et al. (2013).

    A vertex projects to one point whichever triangle it serves, and rounding can turn an edge
    function to zero but cannot reverse it. So a ray that slips past one triangle hits the next.
    """
    ray = sight.ray
    a = _project(sight, leaf.a)
    b = _project(sight, leaf.b)
    c = _project(sight, leaf.c)
    at_a = _edge(b, c)
    at_b = _edge(c, a)
    at_c = _edge(a, b)
    total = at_a + at_b + at_c
    is_inside = min(at_a, at_b, at_c) >= 0.0 if total > 0.0 else max(at_a, at_b, at_c) <= 0.0
    distance = dot(leaf.a - ray.origin, leaf.normal) / dot(ray.direction, leaf.normal)
    distance = distance if is_inside and total != 0.0 and distance > ray.near else INFINITY
    barycentrics = Vec2(at_b, at_c) * (1.0 / total)
    return Hit(distance, barycentrics, leaf.primitive, sight.instance, ALONE, ray.time)


@kernel
def intersect_corners(corners: Corners, primitive: int, sight: Sight) -> Hit:
    """For a triangle that is in no tracer's tree."""
    a = corners.a.position
    normal = face_normal(corners)
    leaf = Leaf(a, corners.b.position, corners.c.position, normal, primitive, False, True)
    return intersect_triangle(leaf, sight)


@kernel
def _project(sight: Sight, vertex: Vec3) -> Vec2:
    offset = vertex - sight.ray.origin
    return Vec2(dot(offset, sight.across), dot(offset, sight.up))


@kernel
def _edge(a: Vec2, b: Vec2) -> float:
    return a.x * b.y - a.y * b.x


@kernel
def _intersect_sphere(geometry: Geometry, primitive: int, ray: Ray) -> Hit:
    sphere = sphere_at(geometry, primitive, ray.time)
    chord = sphere_chord(sphere, ray.origin, ray.direction)
    distance = chord.start if chord.start > ray.near else chord.end
    distance = distance if chord.start < chord.end else INFINITY
    distance = distance if distance > ray.near else INFINITY
    return Hit(distance, Vec2(0.0, 0.0), primitive, NONE, ALONE, ray.time)


@kernel
def _intersect_polyhedron(geometry: Geometry, primitive: int, ray: Ray) -> Hit:
    """Clip the ray to each half-space. The first barycentric names the face."""
    polyhedron = geometry.polyhedra[primitive - geometry.first_polyhedron]
    start = -INFINITY
    end = INFINITY
    entry = 0
    leaving = 0
    for face in range(polyhedron.planes):
        plane = geometry.planes[polyhedron.first_plane + face]
        height = dot(plane.normal, ray.origin) + plane.offset
        climb = dot(plane.normal, ray.direction)
        crossing = -height / climb
        if climb < 0.0 and crossing > start:
            start = crossing
            entry = face
        if climb > 0.0 and crossing < end:
            end = crossing
            leaving = face
        if climb == 0.0 and height > 0.0:
            start = INFINITY
    distance = start if start > ray.near else end
    distance = distance if start <= end and distance > ray.near else INFINITY
    side = entry if start > ray.near else leaving
    return Hit(distance, Vec2(side, 0.0), primitive, NONE, ALONE, ray.time)
