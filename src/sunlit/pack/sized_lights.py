"""Lamps that have a radius, and suns that have an angle.

One that is too small for 32-bit floats to aim at is packed as a light with no size.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.kernels.lights.records import SunDisc
from sunlit.kernels.maths.vectors import ZERO, Vec3
from sunlit.kernels.recipes import recipe_owner
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.lights import AreaLight, Light, PointLight, SpotLight, SunLight
from sunlit.scene.materials import Diffuse
from sunlit.scene.shapes import Sphere

Bulb: TypeAlias = PointLight | SpotLight

_SMALLEST_RADIUS = 1e-5  # Of the lamp's distance from the origin.
_SMALLEST_ANGLE = 0.005
_BLACK = Diffuse(0)
# Two-sided, so that a wall which cuts through a bulb is lit inside it too.
_GLOW = AreaLight(visible=False, two_sided=True)


def split_bulbs(
    lights: Sequence[Light], origin: NDArray[np.float64]
) -> tuple[list[Bulb], list[Light]]:
    """Of the lights that shine, the lamps that need a body, and the rest."""
    bulbs: list[Bulb] = []
    rest: list[Light] = []
    for light in (each for each in lights if np.any(each.color())):
        if isinstance(light, Bulb) and light.radius >= _smallest_radius(light, origin):
            bulbs.append(light)
        else:
            rest.append(light)
    return bulbs, rest


def bodies_of(bulbs: Sequence[Bulb]) -> list[Sphere]:
    """What rays hit. The packer of lights gives them their radiance."""
    return [Sphere(each.position, each.radius, _BLACK, _GLOW) for each in bulbs]


def disc_of(sun: Light) -> SunDisc:
    if not isinstance(sun, SunLight) or sun.angle < _SMALLEST_ANGLE:
        return SunDisc(ZERO, 0.0, ZERO, False)
    if recipe_owner(type(sun)) is not SunLight:
        raise SceneError(f"{type(sun).__name__} has a recipe of its own, so its angle must be 0")
    half_angle = math.radians(sun.angle / 2)
    depth = 2 * math.sin(half_angle / 2) ** 2
    radiance = np.array(sun.irradiance) / (math.pi * math.sin(half_angle) ** 2)
    return SunDisc(Vec3(*np.negative(sun.direction)), depth, Vec3(*radiance), sun.visible)


def _smallest_radius(lamp: Bulb, origin: NDArray[np.float64]) -> float:
    return max(_SMALLEST_RADIUS * math.dist(lamp.position, origin), 1 / MAX_COORDINATE)
