"""Sampling a glowing sphere, uniformly over the cone that it fills."""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.geometry.records import BULBS, Sphere
from sunlit.kernels.geometry.spheres import (
    from_centre,
    nearest_on_sphere,
    sphere_chord,
    sphere_power,
)
from sunlit.kernels.lights.records import Light
from sunlit.kernels.lights.samples import NO_LIGHT, LightSample, just_before
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import TAU
from sunlit.kernels.maths.vectors import UP, Vec2, Vec3, along, average, normalize
from sunlit.kernels.sampling.warps import on_unit_sphere

# In a cone less deep than this, rounding moves a ray by a fair share of the sphere's radius.
_SPECK_DEPTH = 5e-11


@kernel
def sphere_pdf(sphere: Sphere, point: Vec3) -> float:
    return 1.0 / (TAU * _cone_depth(sphere, point))


@kernel
def sample_sphere(sphere: Sphere, light: Light, origin: Vec3, u: Vec2) -> LightSample:
    depth = _cone_depth(sphere, origin)
    is_inside = depth == 2.0
    if is_inside and not light.two_sided:
        return NO_LIGHT
    frame = frame_around(UP if is_inside else -normalize(from_centre(sphere, origin)))
    direction = to_world(frame, on_unit_sphere(u.y * depth, u.x))
    chord = sphere_chord(sphere, origin, direction)
    reached = along(origin, direction, chord.end if is_inside else chord.start)
    if BULBS and depth < _SPECK_DEPTH:
        reached = along(sphere.anchor, sphere.inward - direction, sphere.radius)
    point = nearest_on_sphere(sphere, reached)
    facing = -point.normal if is_inside else point.normal
    target = just_before(point.position, facing, point.error, origin)
    weight = light.radiance * (TAU * depth)
    pdf = 1.0 / (TAU * depth)
    return LightSample(
        direction, weight, pdf, target, light.primitive, average(light.radiance), False
    )


@kernel
def _cone_depth(sphere: Sphere, point: Vec3) -> float:
    """One less the cosine of the cone's half-angle; 2 from inside."""
    power = sphere_power(sphere, point)
    squared = power + sphere.radius**2
    return sphere.radius**2 / (squared * (1.0 + sqrt(power / squared))) if power > 0.0 else 2.0
