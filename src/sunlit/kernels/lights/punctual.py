"""Point, spot and sun lights. No ray can hit them, so their samples have infinite density."""

from sunlit.compiler.language import kernel, mad
from sunlit.kernels.geometry.rays import plane_error
from sunlit.kernels.lights.records import Lamp, Sun
from sunlit.kernels.lights.samples import FAR_AWAY, LightSample, just_before
from sunlit.kernels.maths.scalars import INFINITY, ratio, saturate
from sunlit.kernels.maths.vectors import Vec3, along, dot, normalize


@kernel
def sample_lamp(lamp: Lamp, intensity: Vec3, origin: Vec3) -> LightSample:
    offset = lamp.position - origin
    direction = normalize(offset)
    fade = saturate(mad(-dot(direction, lamp.direction), lamp.fade_rate, lamp.fade_start))
    # A lamp set exactly in a ceiling must not be shadowed by it.
    target = just_before(
        lamp.position, -direction, plane_error(direction, abs(lamp.position)), origin
    )
    return LightSample(direction, intensity * ratio(fade**2, dot(offset, offset)), INFINITY, target)


@kernel
def sample_sun(sun: Sun, origin: Vec3) -> LightSample:
    return LightSample(sun.toward, sun.irradiance, INFINITY, along(origin, sun.toward, FAR_AWAY))
