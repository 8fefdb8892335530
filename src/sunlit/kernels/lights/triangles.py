"""Sampling a glowing triangle."""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.triangles import (
    Corners,
    area_normal,
    face_normal,
    point_on,
    triangle_error,
)
from sunlit.kernels.lights.records import Light
from sunlit.kernels.lights.samples import NO_LIGHT, LightSample, Receiver, just_before
from sunlit.kernels.maths.scalars import TAU, atan2, lerp, ratio
from sunlit.kernels.maths.vectors import (
    Vec2,
    Vec3,
    along,
    average,
    cross,
    dot,
    length,
    normalize,
    on_unit_circle,
    reject,
)
from sunlit.kernels.sampling.warps import on_unit_sphere, sample_barycentrics, sample_bilinear

# Below this, sampling by area is as good, and spherical trigonometry loses its precision.
_MIN_SOLID_ANGLE = 1e-3
_MIN_CORNER_WEIGHT = 0.05


@struct
class SphericalTriangle:
    a: Vec3
    b: Vec3
    c: Vec3
    solid_angle: float


@kernel
def seen_from(corners: Corners, point: Vec3) -> SphericalTriangle:
    """The solid angle is Van Oosterom and Strackee's (1983)."""
    a = corners.a.position - point
    b = corners.b.position - point
    c = corners.c.position - point
    to_a = 1.0 / length(a)
    to_b = 1.0 / length(b)
    to_c = 1.0 / length(c)
    a = a * to_a
    b = b * to_b
    c = c * to_c
    volume = abs(dot(a, area_normal(corners))) * to_b * to_c
    return SphericalTriangle(a, b, c, 2.0 * atan2(volume, 1.0 + dot(a, b) + dot(a + b, c)))


@kernel
def triangle_pdf(corners: Corners, point: Vec3) -> float:
    return ratio(1.0, seen_from(corners, point).solid_angle)


@kernel
def sample_triangle(corners: Corners, light: Light, receiver: Receiver, u: Vec2) -> LightSample:
    origin = receiver.position
    normal = face_normal(corners)
    height = dot(origin - corners.a.position, normal)
    if light.two_sided and height < 0.0:
        normal = -normal
        height = -height
    seen = seen_from(corners, origin)
    if not (height > 0.0 and seen.solid_angle > 0.0):
        return NO_LIGHT
    if seen.solid_angle < _MIN_SOLID_ANGLE:
        point = point_on(corners, sample_barycentrics(u))
        distance = length(point - origin)
        direction = (point - origin) / distance
        weight = 0.5 * abs(dot(area_normal(corners), normal)) / distance**2 * (height / distance)
    else:
        warped = _favour_cosine(seen, receiver.normal, u)
        direction = _sample_solid_angle(seen, Vec2(warped.x, warped.y))
        if dot(direction, normal) > -1e-7:
            return NO_LIGHT
        point = along(origin, direction, -height / dot(direction, normal))
        weight = seen.solid_angle / warped.z
    target = just_before(point, normal, triangle_error(corners, normal), origin)
    pdf = 1.0 / seen.solid_angle
    return LightSample(
        direction,
        light.radiance * weight,
        pdf,
        target,
        light.primitive,
        average(light.radiance),
        False,
    )


@kernel
def _favour_cosine(seen: SphericalTriangle, normal: Vec3, u: Vec2) -> Vec3:
    """Warp `u` bilinearly by the corners' cosines; Z is the density (Hart et al. 2020)."""
    a = max(_MIN_CORNER_WEIGHT, dot(seen.a, normal))
    b = max(_MIN_CORNER_WEIGHT, dot(seen.b, normal))
    c = max(_MIN_CORNER_WEIGHT, dot(seen.c, normal))
    warped = sample_bilinear(u, Vec2(b, b), Vec2(a, c))
    density = 4.0 * lerp(b, lerp(a, c, warped.x), warped.y) / (a + 2.0 * b + c)
    return Vec3(warped.x, warped.y, density)


@kernel
def _sample_solid_angle(seen: SphericalTriangle, u: Vec2) -> Vec3:
    """Uniform over the triangle (Arvo 1995): cut off a share of it, and pick along the cut."""
    a = seen.a
    b = seen.b
    toward_c = normalize(reject(seen.c - a, a))
    # Solving the solid angle's formula for the cut's end gives the tangent of half its arc.
    half_angle = on_unit_circle(u.x * seen.solid_angle * (0.5 / TAU))
    rise = 0.5 * dot(a + b, a + b) * half_angle.y
    run = abs(dot(b - a, cross(a, toward_c))) * half_angle.x - dot(b - a, toward_c) * half_angle.y
    scale = 1.0 / sqrt(rise**2 + run**2)
    rise = rise * scale
    run = run * scale
    chord = along(a, toward_c * run - a * rise, 2.0 * rise) - b
    polar = on_unit_sphere(u.y * 0.5 * dot(chord, chord), 0.0)
    return normalize(along(b * polar.z, normalize(reject(chord, b)), polar.x))
