"""`<emitter>`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from sunlit.formats.environments import from_mitsuba
from sunlit.formats.mitsuba.bitmaps import read_image
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.skies import SKIES
from sunlit.formats.mitsuba.textures import color
from sunlit.formats.xml.values import Numbers, Written
from sunlit.scene.lights import AreaLight, Environment, Light, PointLight, SpotLight, SunLight
from sunlit.scene.transforms import Matrix

T = TypeVar("T")

_UNEVEN = 1e-3
_DISTORTING = 1e-2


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
    node.refuse("texture")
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
    return [spot]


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
    return build(node)


_BUILDERS: Builders[Sequence[Any]] = {
    "point": _point,
    "spot": _spot,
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
