"""Points of a ray, as dense as the light of a lamp beside it (Kulla and Fajardo 2012)."""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.maths.scalars import ROUNDOFF, TAU, TINY, atan2, clamp, ratio
from sunlit.kernels.maths.vectors import Vec3, dot, on_unit_circle, reject


@struct
class Fan:
    """A ray as it is seen from a lamp."""

    foot: float  # The distance along the ray that is nearest to the lamp.
    height: float  # Of the lamp over the ray.
    angle: float  # Between the ray's two ends.


@kernel
def fan_of(ray: Ray, centre: Vec3, radius: float) -> Fan:
    """The ray's `far` must be finite."""
    offset = centre - ray.origin
    foot = dot(offset, ray.direction)
    aside = reject(offset, ray.direction)
    height = sqrt(dot(aside, aside) + radius**2 + (16.0 * ROUNDOFF * foot) ** 2 + TINY)
    # The difference of two arctangents, without its cancellation.
    cosine = height**2 + (ray.near - foot) * (ray.far - foot)
    return Fan(foot, height, atan2(height * (ray.far - ray.near), cosine))


@kernel
def sample_fan(fan: Fan, ray: Ray, u: float) -> float:
    turn = on_unit_circle(u * fan.angle * (1.0 / TAU))
    first = ray.near - fan.foot
    step = ratio((fan.height**2 + first**2) * turn.y, fan.height * turn.x - first * turn.y)
    return clamp(ray.near + step, ray.near, ray.far)


@kernel
def fan_pdf(fan: Fan, distance: float) -> float:
    return ratio(fan.height, fan.angle * (fan.height**2 + (distance - fan.foot) ** 2))
