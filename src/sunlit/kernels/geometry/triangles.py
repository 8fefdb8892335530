"""The shape of one triangle."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.buffers import Geometry, Vertex
from sunlit.kernels.geometry.rays import plane_error
from sunlit.kernels.maths.scalars import TINY, sign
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
    triangle = geometry.triangles[primitive]
    vertices = geometry.vertices
    return Corners(vertices[triangle.a], vertices[triangle.b], vertices[triangle.c])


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
    a, b, c = corners.a.normal, corners.b.normal, corners.c.normal
    if min(dot(a, a), dot(b, b), dot(c, c)) == 0.0:
        return ZERO
    return normalize(interpolate(a, b, c, barycentrics))


@kernel
def u_tangent(corners: Corners) -> Vec3:
    """The direction of increasing u; zero if the UVs give none."""
    first, second = corners.b.uv - corners.a.uv, corners.c.uv - corners.a.uv
    edge_b, edge_c = (
        corners.b.position - corners.a.position,
        corners.c.position - corners.a.position,
    )
    winding = sign(first.x * second.y - first.y * second.x)
    return _direction_of(edge_b * second.y - edge_c * first.y) * winding


@kernel
def triangle_error(corners: Corners, normal: Vec3) -> float:
    """How far off its plane a point must be for every intersector to agree on the side."""
    a, b, c = corners.a.position, corners.b.position, corners.c.position
    return plane_error(normal, maximum(maximum(abs(a), abs(b)), abs(c)))


@kernel
def _direction_of(v: Vec3) -> Vec3:
    """Like `normalize`, for areas, whose squares can leave the range of floats."""
    return normalize(v * (1.0 / max(TINY, largest(abs(v)))))
