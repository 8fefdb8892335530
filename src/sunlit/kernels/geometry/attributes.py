"""What textures and normal maps read from a surface."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import INSTANCES, SHAPES, Geometry, Object
from sunlit.kernels.geometry.triangles import (
    area_normal,
    corners_of,
    face_normal,
    interpolate,
    smooth_normal,
)
from sunlit.kernels.maths.frames import Frame, frame_around, frame_toward, to_local, to_world
from sunlit.kernels.maths.scalars import NONE, PI, ROUNDOFF, TAU, atan2, ratio, sign
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    Vec4,
    cross,
    dot,
    largest,
    length,
    normalize,
    xyz,
)


@struct
class Mapping:
    """Texture coordinates, and how they change over a ray's width in two directions."""

    uv: Vec2
    across: Vec2
    along: Vec2


@struct
class TexturePoint:
    position: Vec3
    normal: Vec3  # Smooth, and on the front.
    color: Vec4
    first: Mapping
    second: Mapping


_WHITE = Vec4(1.0, 1.0, 1.0, 1.0)
_STILL = Vec2(0.0, 0.0)


@kernel
def texture_point(
    geometry: Geometry, hit: Hit, position: Vec3, outward: Vec3, width: float
) -> TexturePoint:
    """`width` is that of the ray; 0 reads the finest detail."""
    # A floor that lies on the boundary between a checker's cells must land on one side of it.
    nudged = position + 32.0 * ROUNDOFF * (abs(position) + 0.1 * largest(abs(position)))
    if SHAPES and hit.primitive >= geometry.first_sphere:
        color = _WHITE
        planar = to_local(frame_around(outward), position)
        uv = Vec2(planar.x, planar.y)
        if hit.primitive < geometry.first_polyhedron:
            color = geometry.spheres[hit.primitive - geometry.first_sphere].color
            down = latitude_longitude(outward)
            uv = 1.0 - down
        still = Mapping(uv, _STILL, _STILL)
        return TexturePoint(nudged, outward, color, still, still)

    corners = corners_of(geometry, hit.primitive, hit.instance)
    frame = frame_around(face_normal(corners))
    start = corners.a.position
    b = to_local(frame, corners.b.position - start)
    c = to_local(frame, corners.c.position - start)
    scale = ratio(width, dot(area_normal(corners), frame.z))
    moves = Mapping(hit.barycentrics, Vec2(c.y, -b.y) * scale, Vec2(-c.x, b.x) * scale)
    first = _map(corners.a.uv, corners.b.uv, corners.c.uv, moves)
    smooth = smooth_normal(corners, hit.barycentrics)
    normal = smooth if dot(smooth, outward) > 0.0 else outward
    point = TexturePoint(nudged, normal, _WHITE, first, first)
    if len(geometry.extras) == 0:
        return point
    triangle = geometry.triangles[hit.primitive]
    extras = geometry.extras
    weights = hit.barycentrics
    p = extras[triangle.a]
    q = extras[triangle.b]
    r = extras[triangle.c]
    color = p.color + (q.color - p.color) * weights.x + (r.color - p.color) * weights.y
    return replace(point, color=color, second=_map(p.second_uv, q.second_uv, r.second_uv, moves))


@kernel
def direction_point(direction: Vec3) -> TexturePoint:
    """For a texture that makes its own UVs."""
    nowhere = Mapping(_STILL, _STILL, _STILL)
    return TexturePoint(direction, direction, _WHITE, nowhere, nowhere)


@kernel
def tangent_space(geometry: Geometry, hit: Hit, owner: Object, outward: Vec3) -> Frame:
    """X along increasing u and Y along increasing v, around the outward shading normal."""
    if SHAPES and geometry.first_sphere <= hit.primitive < geometry.first_polyhedron:
        return frame_toward(outward, normalize(Vec3(outward.z, 0.0, -outward.x)))
    tangent = ZERO
    handedness = 1.0
    if owner.first_tangent != NONE:
        first = owner.first_tangent + 3 * (hit.primitive - owner.first_primitive)
        a = geometry.tangents[first]
        b = geometry.tangents[first + 1]
        c = geometry.tangents[first + 2]
        tangent = interpolate(xyz(a), xyz(b), xyz(c), hit.barycentrics)
        handedness = sign(a.w)
        if INSTANCES and hit.instance != NONE:
            tangent = to_world(geometry.instances[hit.instance].axes, tangent)
    tangent = normalize(tangent)
    bitangent = handedness * cross(outward, tangent)
    # MikkTSpace leaves the interpolated tangent as it is, though it is not quite perpendicular.
    return Frame(tangent, bitangent, outward) if length(bitangent) > 0.1 else frame_around(outward)


@kernel
def latitude_longitude(direction: Vec3) -> Vec2:
    """From the top left: +Y at the top, +Z in the middle, and -X three quarters across."""
    polar = atan2(length(Vec3(direction.x, 0.0, direction.z)), direction.y)
    return Vec2(atan2(-direction.x, direction.z) / TAU + 0.5, polar / PI)


@kernel
def _map(a: Vec2, b: Vec2, c: Vec2, moves: Mapping) -> Mapping:
    """Carry barycentrics, and their changes, to the corners' coordinates."""
    b = b - a
    c = c - a
    uv = a + b * moves.uv.x + c * moves.uv.y
    return Mapping(
        uv, b * moves.across.x + c * moves.across.y, b * moves.along.x + c * moves.along.y
    )
