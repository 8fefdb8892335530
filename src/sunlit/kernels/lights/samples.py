"""What every kind of light is asked, and what it answers."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.motion import sole_instance
from sunlit.kernels.geometry.rays import ALONE, Hit, Ray, plane_error
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import UP, ZERO, Vec2, Vec3, along, largest, length

FAR_AWAY = 1e12
"""Beyond any scene."""


@struct
class Receiver:
    """A point that gathers light from the side of its normal; from all sides if that is zero."""

    position: Vec3
    normal: Vec3


@struct
class LightSample:
    """A direction toward a light.

    `pdf` serves only to share work with material sampling. It may leave out refinements of the
    true density, as long as `light_pdf` leaves out the same.
    """

    direction: Vec3
    weight: Vec3  # Radiance over the true density.
    pdf: float
    target: Vec3  # Where the shadow ray ends.
    primitive: int  # Of a light that has a surface.
    brightness: float  # The mean radiance that a ray would find there; infinite if none can.
    needs_portal: bool  # The light arrives only if the shadow ray ends up in line with one.


NO_LIGHT = LightSample(UP, ZERO, 0.0, ZERO, NONE, 0.0, False)


@kernel
def face_of_light(geometry: Geometry, primitive: int, time: float) -> Hit:
    return Hit(0.0, Vec2(0.0, 0.0), primitive, sole_instance(geometry, primitive), ALONE, time)


@kernel
def distant_sample(origin: Vec3, direction: Vec3) -> LightSample:
    """For a shadow ray that asks only how open this direction is."""
    return replace(NO_LIGHT, direction=direction, target=along(origin, direction, FAR_AWAY))


@kernel
def is_distant(sample: LightSample) -> bool:
    """Whether it is of a sun or of the environment."""
    return largest(abs(sample.target)) > 0.25 * FAR_AWAY


@kernel
def just_before(point: Vec3, normal: Vec3, error: float, origin: Vec3) -> Vec3:
    """Lift a point off a light, so that a shadow ray from `origin` cannot hit the light itself."""
    return along(point, normal, error + plane_error(normal, abs(point - origin)))


@kernel
def shadow_ray(origin: Vec3, sample: LightSample, time: float) -> Ray:
    distance = length(sample.target - origin)
    direction = (sample.target - origin) * (1.0 / distance) if distance > 0.0 else sample.direction
    return Ray(origin, direction, 0.0, distance * (1.0 - 8.0 * ROUNDOFF), time)
