"""What textures and normal maps read from a surface."""

from dataclasses import replace

from sunlit.compiler.language import Flag, kernel, stage, struct
from sunlit.kernels.geometry.curves import is_curve, rod_of
from sunlit.kernels.geometry.motion import between, carried, instance_at, moves, pose_of
from sunlit.kernels.geometry.palettes import PALETTES, color_at
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import (
    CURVES,
    INSTANCES,
    MOTION,
    SHAPES,
    Geometry,
    Object,
    VertexExtra,
)
from sunlit.kernels.geometry.surfaces import curve_point, object_of
from sunlit.kernels.geometry.triangles import (
    area_normal,
    corners_at,
    face_normal,
    interpolate,
    smooth_normal,
)
from sunlit.kernels.maths.frames import (
    Frame,
    frame_around,
    frame_toward,
    inverse_of,
    to_local,
    to_world,
)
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
    maximum,
    normalize,
    xyz,
)
from sunlit.kernels.textures.footprints import BROAD

OWN_SPACES = Flag("textures in their objects' own spaces")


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
    space: int  # Its row in `Textures.spaces`.


@struct
class _Spot:
    position: Vec3
    normal: Vec3


_WHITE = Vec4(1.0, 1.0, 1.0, 1.0)
_STILL = Vec2(0.0, 0.0)


@stage
def texture_point(
    geometry: Geometry, hit: Hit, position: Vec3, outward: Vec3, width: float
) -> TexturePoint:
    """`width` is that of the ray; 0 reads the finest detail.

    What moves is painted where it is at time 0, so that a pattern in space goes along with it.
    """
    spot = _painted_at(geometry, hit, _Spot(position, outward))
    size = maximum(abs(position), abs(spot.position)) if MOTION else abs(position)
    # A floor that lies on the boundary between a checker's cells must land on one side of it.
    nudged = spot.position + 32.0 * ROUNDOFF * (size + 0.1 * largest(size))
    space = 1 + object_of(geometry, hit) if OWN_SPACES else 0
    if CURVES and is_curve(geometry, hit.primitive):
        return _on_strand(geometry, hit, position, _Spot(nudged, spot.normal), space)
    if SHAPES and hit.primitive >= geometry.first_sphere:
        color = _WHITE
        planar = to_local(frame_around(outward), position)
        uv = Vec2(planar.x, planar.y)
        step = Vec2(width, width)
        if hit.primitive < geometry.first_polyhedron:
            sphere = geometry.spheres[hit.primitive - geometry.first_sphere]
            color = sphere.color
            step = Vec2(0.5, 1.0) * ratio(width, PI * sphere.radius)
            down = latitude_longitude(spot.normal)
            uv = 1.0 - down
        whole = Mapping(uv, _STILL, _STILL)
        if BROAD:
            whole = Mapping(uv, Vec2(step.x, 0.0), Vec2(0.0, step.y))
        return TexturePoint(nudged, spot.normal, color, whole, whole, space)

    corners = corners_at(geometry, hit)
    frame = frame_around(face_normal(corners))
    start = corners.a.position
    b = to_local(frame, corners.b.position - start)
    c = to_local(frame, corners.c.position - start)
    scale = ratio(width, dot(area_normal(corners), frame.z))
    steps = Mapping(hit.barycentrics, Vec2(c.y, -b.y) * scale, Vec2(-c.x, b.x) * scale)
    first = _map(corners.a.uv, corners.b.uv, corners.c.uv, steps)
    smooth = smooth_normal(corners, hit.barycentrics)
    normal = smooth if dot(smooth, outward) > 0.0 else outward
    normal = _painted_at(geometry, hit, _Spot(position, normal)).normal
    point = TexturePoint(nudged, normal, _WHITE, first, first, space)
    if len(geometry.extras) == 0:
        return point
    triangle = geometry.triangles[hit.primitive]
    extras = geometry.extras
    weights = hit.barycentrics
    p = extras[triangle.a]
    q = extras[triangle.b]
    r = extras[triangle.c]
    color = p.color + (q.color - p.color) * weights.x + (r.color - p.color) * weights.y
    color = _looked_up(geometry, hit, color)
    return replace(point, color=color, second=_map(p.second_uv, q.second_uv, r.second_uv, steps))


@kernel
def direction_point(direction: Vec3) -> TexturePoint:
    """For a texture that makes its own UVs."""
    nowhere = Mapping(_STILL, _STILL, _STILL)
    return TexturePoint(direction, direction, _WHITE, nowhere, nowhere, 0)


@kernel
def tangent_space(geometry: Geometry, hit: Hit, owner: Object, outward: Vec3) -> Frame:
    """X along increasing u and Y along increasing v, around the outward shading normal."""
    if CURVES and is_curve(geometry, hit.primitive):
        axis = rod_of(geometry, hit.primitive).axis
        if INSTANCES and hit.instance != NONE:
            axis = normalize(to_world(instance_at(geometry, hit.instance, hit.time).axes, axis))
        return frame_toward(outward, axis)
    if SHAPES and geometry.first_sphere <= hit.primitive < geometry.first_polyhedron:
        east = Vec3(outward.z, 0.0, -outward.x)
        if MOTION and moves(geometry, object_of(geometry, hit)):
            east = cross(pose_of(geometry, object_of(geometry, hit), hit.time).axes.y, outward)
        return frame_toward(outward, normalize(east))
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
            tangent = to_world(instance_at(geometry, hit.instance, hit.time).axes, tangent)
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
def _painted_at(geometry: Geometry, hit: Hit, spot: _Spot) -> _Spot:
    if MOTION and moves(geometry, object_of(geometry, hit)):
        back = between(geometry, object_of(geometry, hit), hit.time, 0.0)
        normal = to_local(inverse_of(back.axes), spot.normal)
        return _Spot(carried(back, spot.position), normalize(normal))
    return spot


@kernel
def _on_strand(
    geometry: Geometry, hit: Hit, position: Vec3, spot: _Spot, space: int
) -> TexturePoint:
    curves = geometry.curves
    paint = VertexExtra(_WHITE, _STILL)
    if len(curves.extras) > 0:
        first = curves.segments[hit.primitive - geometry.first_curve].point
        share = curve_point(geometry, hit, position).share
        a = curves.extras[first]
        b = curves.extras[first + 1]
        color = _looked_up(geometry, hit, a.color + (b.color - a.color) * share)
        paint = VertexExtra(color, a.second_uv + (b.second_uv - a.second_uv) * share)
    still = Mapping(paint.second_uv, _STILL, _STILL)
    return TexturePoint(spot.position, spot.normal, paint.color, still, still, space)


@kernel
def _looked_up(geometry: Geometry, hit: Hit, paint: Vec4) -> Vec4:
    return color_at(geometry.palettes, object_of(geometry, hit), paint) if PALETTES else paint


@kernel
def _map(a: Vec2, b: Vec2, c: Vec2, steps: Mapping) -> Mapping:
    """Carry barycentrics, and their changes, to the corners' coordinates."""
    b = b - a
    c = c - a
    uv = a + b * steps.uv.x + c * steps.uv.y
    return Mapping(
        uv, b * steps.across.x + c * steps.across.y, b * steps.along.x + c * steps.along.y
    )
