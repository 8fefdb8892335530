"""KHR_lights_punctual, whose lights shine along their node's -Z."""

import math
from collections.abc import Sequence

from sunlit.files.sources import blaming
from sunlit.formats.gltf.entries import Entry
from sunlit.scene.lights import Light, PointLight, SpotLight, SunLight
from sunlit.scene.transforms import Matrix

EXTENSION = "KHR_lights_punctual"

_LUMENS_PER_WATT = 683
# Files made for viewers, where 1 is about white, stay below these lux and candelas.
_BRIGHTEST_UNITLESS = {"directional": 50, "point": 250, "spot": 250}


def read_lights(placed: Sequence[tuple[Entry, Matrix]]) -> list[Light]:
    """The lights of some nodes, all in one unit, since glTF has no exposure to go with them."""
    lights = [
        (node.extension(EXTENSION).target("light", "lights", node.root.extension(EXTENSION)), pose)
        for node, pose in placed
    ]
    is_too_bright = [
        light.number("intensity", 1) > light.choice("type", _BRIGHTEST_UNITLESS)
        for light, _ in lights
    ]
    unit = 1 / _LUMENS_PER_WATT if any(is_too_bright) else 1
    return [_read_light(light, pose, unit) for light, pose in lights if pose[:3, 2].any()]


def _read_light(light: Entry, to_world: Matrix, unit: float) -> Light:
    kind = light.text("type")
    intensity = unit * light.number("intensity", 1)
    color = [max(0, intensity * each) for each in light.numbers("color", (1, 1, 1))]
    position = to_world[:3, 3]
    direction = -to_world[:3, 2]
    cone = light.child("spot")
    outer = min(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 90)
    inner = min(math.degrees(cone.number("innerConeAngle", 0)), outer)
    with blaming(light):
        if kind == "directional":
            return SunLight(direction, color)
        if kind == "spot":
            return SpotLight(position, direction, color, inner, outer)
        return PointLight(position, color)
