"""The shape of one triangle."""

from sunlit.compiler.language import Buffer, kernel, struct
from sunlit.kernels.geometry.motion import instance_at
from sunlit.kernels.geometry.rays import Hit, plane_error
from sunlit.kernels.geometry.records import INSTANCES, Geometry, Instance, Triangle, Vertex
from sunlit.kernels.maths.boxes import Box, box_around
from sunlit.kernels.maths.frames import to_local, to_world
from sunlit.kernels.maths.scalars import NONE, TINY
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    cross,
    dot,
    largest,
    maximum,
    normalize,
)


@struct
class Corners:
    a: Vertex
    b: Vertex
    c: Vertex


@kernel
def corners_of(geometry: Geometry, primitive: int) -> Corners:
    """As they are stored."""
    return corners_among(geometry.vertices, geometry.triangles[primitive])


@kernel
def corners_among(vertices: Buffer[Vertex], triangle: Triangle) -> Corners:
    return Corners(vertices[triangle.a], vertices[triangle.b], vertices[triangle.c])


@kernel
def triangle_box(corners: Corners) -> Box:
    return box_around(corners.a.position, corners.b.position, corners.c.position)


@kernel
def corners_at(geometry: Geometry, face: Hit) -> Corners:
    """In world space."""
    stored = corners_of(geometry, face.primitive)
    if INSTANCES and face.instance != NONE:
        placed = instance_at(geometry, face.instance, face.time)
        return Corners(_place(placed, stored.a), _place(placed, stored.b), _place(placed, stored.c))
    return stored


@kernel
def interpolate(a: Vec3, b: Vec3, c: Vec3, barycentrics: Vec2) -> Vec3:
    return along(along(a, b - a, barycentrics.x), c - a, barycentrics.y)


@kernel
def point_on(corners: Corners, barycentrics: Vec2) -> Vec3:
    return interpolate(corners.a.position, corners.b.position, corners.c.position, barycentrics)


@kernel
def area_normal(corners: Corners) -> Vec3:
    """Out of the front, and twice as long as the triangle is large."""
    return cross(corners.b.position - corners.a.position, corners.c.position - corners.a.position)


@kernel
def face_normal(corners: Corners) -> Vec3:
    return _direction_of(area_normal(corners))


@kernel
def smooth_normal(corners: Corners, barycentrics: Vec2) -> Vec3:
    """The interpolated vertex normal; zero where the triangle is flat-shaded."""
    a = corners.a.normal
    b = corners.b.normal
    c = corners.c.normal
    if min(dot(a, a), dot(b, b), dot(c, c)) == 0.0:
        return ZERO
    return normalize(interpolate(a, b, c, barycentrics))


@kernel
def barycentrics_of(corners: Corners, point: Vec3) -> Vec2:
    start = corners.a.position
    normal = face_normal(corners)
    b = corners.b.position - start
    c = corners.c.position - start
    p = point - start
    return Vec2(dot(cross(p, c), normal), dot(cross(b, p), normal)) / dot(cross(b, c), normal)


@kernel
def rise_to_curve(corners: Corners, barycentrics: Vec2, side: float) -> Vec3:
    """From a point on the face up to the convex surface that its normals imply (Hanika 2021)."""
    point = point_on(corners, barycentrics)
    a = _rise_to(corners.a, point, side)
    b = _rise_to(corners.b, point, side)
    return interpolate(a, b, _rise_to(corners.c, point, side), barycentrics)


@kernel
def triangle_error(corners: Corners, normal: Vec3) -> float:
    """How far off its plane a point must be for every intersector to agree on the side."""
    return plane_error(normal, magnitudes_of(corners))


@kernel
def magnitudes_of(corners: Corners) -> Vec3:
    """The largest of each coordinate, which sets the size of rounding errors."""
    a = abs(corners.a.position)
    return maximum(a, maximum(abs(corners.b.position), abs(corners.c.position)))


@kernel
def _direction_of(v: Vec3) -> Vec3:
    """Like `normalize`, for areas, whose squares can leave the range of floats."""
    return normalize(v * (1.0 / max(TINY, largest(abs(v)))))


@kernel
def _rise_to(corner: Vertex, point: Vec3, side: float) -> Vec3:
    return corner.normal * (side * max(0.0, side * dot(corner.position - point, corner.normal)))


@kernel
def _place(instance: Instance, vertex: Vertex) -> Vertex:
    position = to_world(instance.axes, vertex.position) + instance.position
    return Vertex(position, normalize(to_local(instance.inverse, vertex.normal)), vertex.uv)
