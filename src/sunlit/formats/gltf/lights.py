"""KHR_lights_punctual, whose lights shine along their node's -Z."""

import math
import re

from sunlit.files.sources import blaming
from sunlit.formats.gltf.entries import Entry
from sunlit.scene.lights import Light, PointLight, SpotLight, SunLight
from sunlit.scene.transforms import Matrix

EXTENSION = "KHR_lights_punctual"

# What an intensity of 1 is worth, beside an emission of 1: in a lamp, and in a sun.
_SCALES = {
    "gltf": (1, 1),
    "blender": (1 / 683, 1 / 683),  # It turns the watts of lights into lumens, but not of emission.
    "blender-raw": (1 / (4 * math.pi), 1),  # A lamp's whole power in watts.
}
LIGHT_UNITS = ("auto", *_SCALES)

_ENDLESS = 1e18  # A range from here on stands for none.
_BLENDER = re.compile(r"Khronos glTF Blender I/O v(\d{1,4})\.(\d{1,4})")
_FIRST_BLENDER_IN_LUMENS = (3, 4)


class Lights:
    """glTF has no exposure, so the unit of its lights goes by who wrote the file."""

    def __init__(self, root: Entry, units: str) -> None:
        self._table = root.extension(EXTENSION)
        blender = _blender_version(root)
        self._is_from_blender = blender is not None
        if units == "auto" and blender is not None:
            units = "blender" if blender >= _FIRST_BLENDER_IN_LUMENS else "blender-raw"
        self._lamp_scale, self._sun_scale = _SCALES["gltf" if units == "auto" else units]

    def place(self, node: Entry, to_world: Matrix) -> Light | None:
        """A node's light, unless it needs a direction and the node's scale leaves it none."""
        light = node.extension(EXTENSION).target("light", "lights", self._table)
        scales = {
            "directional": self._sun_scale,
            "point": self._lamp_scale,
            "spot": self._lamp_scale,
        }
        intensity = light.choice("type", scales) * light.number("intensity", 1)
        color = [max(0, intensity * each) for each in light.numbers("color", (1, 1, 1))]
        kind = light.text("type")
        position = to_world[:3, 3]
        direction = -to_world[:3, 2]
        cone = self._cone(light.child("spot"))
        reach = light.number("range", 0)
        max_distance = reach if 0 < reach < _ENDLESS else math.inf
        with blaming(light):
            if kind == "point":
                return PointLight(position, color, max_distance)
            if not direction.any():
                return None
            if kind == "spot":
                return SpotLight(position, direction, color, *cone, max_distance)
            return SunLight(direction, color)

    def _cone(self, spot: Entry) -> tuple[float, float]:
        """The inner and outer angles, in degrees."""
        outer = min(max(spot.number("outerConeAngle", math.pi / 4), 0), math.pi / 2)
        inner = min(max(spot.number("innerConeAngle", 0), 0), outer)
        if self._is_from_blender and inner < outer:
            inner = _inner_angle_as_in_cycles(inner, outer)
        return math.degrees(inner), math.degrees(outer)


def _blender_version(root: Entry) -> tuple[int, int] | None:
    generator = root.child("asset").values.get("generator")
    found = _BLENDER.search(generator) if isinstance(generator, str) else None
    return (int(found[1]), int(found[2])) if found else None


def _inner_angle_as_in_cycles(inner: float, outer: float) -> float:
    """Blender writes a spot's blend as a share of its angle, but renders it as one of its cosine.

    Cycles fades by a smooth step, which passes 1/2 of the light, and glTF by a square, which passes
    1/3. So a fade that is 3/4 as wide loses the same light.
    """
    blend = 1 - inner / outer
    cosine = math.cos(outer) + 0.75 * blend * (1 - math.cos(outer))
    return min(math.acos(cosine), outer)
