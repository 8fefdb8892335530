"""`<emitter>`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sunlit.formats.environments import from_mitsuba
from sunlit.formats.mitsuba.bitmaps import read_image
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.sensors import field_of_view
from sunlit.formats.mitsuba.skies import SKIES
from sunlit.formats.mitsuba.textures import color
from sunlit.formats.projectors import projector
from sunlit.formats.texture_arithmetic import multiply
from sunlit.formats.xml.values import Numbers, Written
from sunlit.images.reading import read_header
from sunlit.scene import transforms
from sunlit.scene.camera import Camera
from sunlit.scene.lights import AreaLight, Environment, Light, PointLight, SpotLight, SunLight
from sunlit.scene.patterns import Coordinates, Mapped, own_directions, slide_coordinates
from sunlit.scene.textures import Channel, ImageTexture, Multiply, Power, Texture, UvTransform
from sunlit.scene.transforms import Matrix

T = TypeVar("T")

_UNEVEN = 1e-3
_DISTORTING = 1e-2
_NARROWEST = 1e-6


def _area(node: Node) -> AreaLight:
    return node.create(AreaLight, radiance=color(node, "radiance", 1.0))


def _point(node: Node) -> list[Light]:
    position = _vector_or_column(node, "position", 3)
    return [
        node.create(PointLight, position=position, intensity=constant_color(node, "intensity", 1))
    ]


def _directional(node: Node) -> list[Light]:
    direction = _vector_or_column(node, "direction", 2)
    irradiance = np.array(constant_color(node, "irradiance", 1.0))
    if isinstance(direction, np.ndarray) and abs((size := math.hypot(*direction)) - 1) > _UNEVEN:
        node.note(f"is scaled, so as in Mitsuba it is {size:g} times as strong")
        irradiance *= size
    return [node.create(SunLight, direction=direction, irradiance=irradiance)]


def _spot(node: Node) -> list[Light]:
    to_world = node.transform()
    scales = np.linalg.svd(to_world[:3, :3], compute_uv=False)
    if np.ptp(scales) > _UNEVEN * scales[0]:
        raise node.error("is not supported with an uneven scale")
    cutoff = node.number("cutoff_angle", 20, 0, 180)
    spot = node.create(
        SpotLight,
        position=to_world[:3, 3],
        direction=to_world[:3, 2],
        intensity=constant_color(node, "intensity", 1),
        inner_angle=min(node.number("beam_width", 0.75 * cutoff, 0), cutoff),
        outer_angle=cutoff,
        falloff="linear",
    )
    slide = color(node, "texture", 1.0).value
    if not isinstance(slide, Texture):
        return [node.create(partial(replace, spot), intensity=multiply(spot.intensity, slide))]
    half = max(math.tan(math.radians(cutoff)), _NARROWEST, key=abs)
    uvs = node.create(lambda: slide_coordinates(to_world, half, -half))
    return [node.create(lambda: replace(spot, pattern=Mapped(slide, uvs)))]


def _projector(node: Node) -> list[Light]:
    """Its `irradiance` is what a white screen shows, one unit away."""
    to_world = node.transform()
    slide = color(node, "irradiance", 1.0).value
    width, height = _resolution(slide)
    lens = node.create(Camera, **field_of_view(node, width, height))
    half = math.tan(math.radians(lens.fov) / 2) / (width if lens.fov_axis == "x" else height)
    intensity = math.pi * node.number("scale", 1, 0)
    spot = node.create(lambda: projector(to_world, intensity, slide, -half * width, half * height))
    return [node.create(lambda: _evened(spot, to_world))]


def _resolution(texture: Any) -> tuple[int, int]:
    """Only a bitmap has any but 1x1."""
    while isinstance(texture, UvTransform):
        texture = texture.source
    if not isinstance(texture, ImageTexture) or not isinstance(texture.source, Path):
        return 1, 1
    header = read_header(texture.source)
    return header.width, header.height


def _evened(spot: SpotLight, to_world: Matrix) -> SpotLight:
    """Making up for a screen's distance and slant: by 1 / cos³, if nothing is scaled."""
    forms = transforms.identity()
    forms[:2, :3] = own_directions(to_world)[2, :3], to_world[:3, 2]
    factors = Power(Coordinates("normal", forms), (-2, -1, 0))
    gain = Multiply(Channel(factors, "r"), Channel(factors, "g"))
    return replace(spot, pattern=multiply(spot.pattern or 1.0, gain))


def _vector_or_column(node: Node, name: str, column: int) -> Written[Numbers] | Matrix:
    if node.has(name) and node.has("to_world"):
        raise node.error(f'takes "{name}" or "to_world", not both')
    return node.vector(name) or node.transform()[:3, column]


def _constant(node: Node) -> list[Environment]:
    node.transform()
    return [node.create(Environment, radiance=constant_color(node, "radiance", 1))]


def _environment_map(node: Node) -> list[Environment]:
    node.ignore("mis_compensation")
    image, _ = read_image(node)
    scale = node.number("scale", 1, 0)
    to_world = node.transform()
    found = node.create(from_mitsuba, image=image, intensity=scale, to_world=to_world)
    if abs(math.hypot(*to_world[:3, 1]) - 1) > _DISTORTING:
        node.note("is scaled, which is left out; in Mitsuba it distorts the map")
    return [found]


def _unattached(node: Node) -> list[Light]:
    if "id" not in node.element.attributes:
        raise node.error("belongs in a <shape>")
    node.ignore_rest()
    return []


def _emitter(build: Callable[[Node], T], node: Node) -> T:
    node.ignore("sampling_weight")
    node.take_children("medium")  # The one around it, which paths find for themselves.
    return build(node)


_BUILDERS: Builders[Sequence[Any]] = {
    "point": _point,
    "spot": _spot,
    "projector": _projector,
    "directional": _directional,
    "constant": _constant,
    "envmap": _environment_map,
    "area": _unattached,
    **SKIES,
}

AREA_EMITTERS: Builders[AreaLight] = {"area": partial(_emitter, _area)}
EMITTERS: Builders[Sequence[Any]] = {
    kind: partial(_emitter, each) for kind, each in _BUILDERS.items()
}
"""Each gives lights and environments."""
