"""Point, spot and sun lights.

A recipe gives the light with no size. No ray can hit that, so its samples have infinite density.
"""

import enum
from dataclasses import replace

from sunlit.compiler.language import Switch, dispatch, kernel
from sunlit.kernels.geometry.attributes import direction_point
from sunlit.kernels.geometry.rays import plane_error
from sunlit.kernels.lights.records import PATTERNED_LAMPS, SPOT_FALLOFFS, Lights, Punctual
from sunlit.kernels.lights.samples import FAR_AWAY, LightSample, Receiver, just_before
from sunlit.kernels.maths.scalars import INFINITY, NONE, TAU, atan2, ratio, saturate
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec3,
    along,
    cross,
    dot,
    largest,
    length,
    maximum,
    normalize,
    on_unit_circle,
    xyz,
)
from sunlit.kernels.recipes import recipe
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.textures.records import Textures
from sunlit.scene.lights import PointLight, SpotLight, SunLight

_NEAREST = 1e-9  # Any intensity over its square still fits a float.


class Falloff(enum.IntEnum):
    """The choices of `SpotLight.falloff`."""

    SQUARED = 0
    QUARTIC = 1
    SMOOTH = 2
    LINEAR = 3


@kernel
def sample_point(receiver: Receiver, position: Vec3, intensity: Vec3) -> LightSample:
    offset = position - receiver.position
    direction = normalize(offset)
    # A lamp set exactly in a ceiling must not be shadowed by it.
    error = plane_error(direction, abs(position))
    target = just_before(position, -direction, error, receiver.position)
    weight = intensity * ratio(1.0, dot(offset, offset))
    return LightSample(direction, weight, INFINITY, target, NONE, INFINITY, False)


@recipe(PointLight)
def sample_lamp(
    receiver: Receiver, position: Vec3, intensity: Vec3, max_distance: float
) -> LightSample:
    offset = position - receiver.position
    fade = saturate(1.0 - (dot(offset, offset) / max_distance**2) ** 2)
    return sample_point(receiver, position, intensity * fade)


@recipe(SpotLight)
def sample_spot(
    receiver: Receiver, position: Vec3, direction: Vec3, intensity: Vec3, inner_angle: float,
    outer_angle: float, max_distance: float, falloff: int,
) -> LightSample:  # fmt: skip
    outward = normalize(receiver.position - position)
    cosine = dot(outward, direction)
    inner = on_unit_circle(inner_angle * (1 / 360)).x
    outer = on_unit_circle(outer_angle * (1 / 360)).x
    ramp = saturate((cosine - outer) / max(inner - outer, 1e-5))
    fade = ramp**2
    if SPOT_FALLOFFS and falloff == Falloff.QUARTIC:
        fade *= fade
    elif SPOT_FALLOFFS and falloff == Falloff.SMOOTH:
        fade *= 3.0 - 2.0 * ramp
    elif SPOT_FALLOFFS and falloff == Falloff.LINEAR:
        angle = atan2(length(cross(outward, direction)), cosine) * (360.0 / TAU)
        fade = saturate((outer_angle - angle) / max(outer_angle - inner_angle, 1e-5))
    return sample_lamp(receiver, position, intensity * fade, max_distance)


@recipe(SunLight)
def sample_sun(receiver: Receiver, direction: Vec3, irradiance: Vec3) -> LightSample:
    target = along(receiver.position, -direction, FAR_AWAY)
    return LightSample(-direction, irradiance, INFINITY, target, NONE, INFINITY, False)


PUNCTUAL_RECIPES = Switch(
    "the recipes of lights", LightSample, (sample_lamp, sample_spot, sample_sun)
)


@kernel
def sample_punctual(lights: Lights, light: Punctual, receiver: Receiver) -> LightSample:
    """Without any pattern."""
    return dispatch(PUNCTUAL_RECIPES, light.kind, lights.slots, light.first_slot, receiver)


@kernel
def sample_patterned(
    lights: Lights, textures: Textures, lamp: Punctual, receiver: Receiver
) -> LightSample:
    sample = sample_punctual(lights, lamp, receiver)
    if PATTERNED_LAMPS and lamp.pattern != NONE and largest(sample.weight) > 0.0:
        pattern = eval_texture(textures, lamp.pattern, direction_point(-sample.direction))
        return replace(sample, weight=sample.weight * maximum(ZERO, xyz(pattern)))
    return sample


@kernel
def bulb_intensity(
    lights: Lights, textures: Textures, bulb: Punctual, direction: Vec3, distance: float
) -> Vec3:
    """What its recipe sends back along a ray that has come this far in this `direction`."""
    distance = max(distance, _NEAREST)
    receiver = Receiver(direction * -distance, ZERO)
    return sample_patterned(lights, textures, bulb, receiver).weight * distance**2
