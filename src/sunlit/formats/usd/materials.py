"""UsdPreviewSurface and Autodesk's Standard Surface as `Principled`."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sunlit.formats.texture_arithmetic import add, at_most, mix, multiply, power
from sunlit.formats.usd.networks import PREVIEW, Lookup, Network, Node, Numbers, Reader, Transform
from sunlit.images.reading import read_header
from sunlit.images.udim import find_tiles
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Blend, Diffuse, Material, Principled, ThinGlass
from sunlit.scene.patterns import Mapped
from sunlit.scene.textures import (
    Channel,
    EncodedImage,
    ImageTexture,
    Ramp,
    Texture,
    UvTransform,
    VertexColor,
)

_USUAL_REFLECTANCE = 0.04  # Head on, at an index of 1.5.
_GLASSY = 0.15  # The roughness up to which a clear surface is a pane of glass.
_RANGES = Principled.ranges()
_VERTEX_COLOR = VertexColor()


class UvSet(NamedTuple):
    number: int


class Paint(NamedTuple):
    """These channels of a shape's `colors`."""

    channels: str


Supply: TypeAlias = Numbers | UvSet | Paint
"""How a shape gives a primvar to its material."""


class Surface(NamedTuple):
    material: Material
    light: AreaLight | None


class Conventions(NamedTuple):
    """What holds for a whole stage. `gain` is its camera's exposure, as a factor."""

    metres: float
    gain: float
    is_from_blender: bool


def surface_of(
    network: Network, supplies: Mapping[str, Supply], conventions: Conventions, is_two_sided: bool
) -> Surface:
    inputs = _Inputs(network, supplies)
    if not network.kind:
        color = inputs.color("diffuseColor", 0)
        return Surface(Diffuse(color, opacity=inputs.number("opacity", 1)), None)
    material: Material
    if network.kind == PREVIEW:
        solid = _preview(inputs, network.name, conventions.metres)
        glow = inputs.color("emissiveColor", 0, MAX_RADIANCE)
        opacity = inputs.number("opacity", 1)
        # Those who paint an opacity, and Blender, mean by it where there is a surface at all.
        is_cut_out = isinstance(opacity, Texture) or conventions.is_from_blender
        mode = network.opacity_mode or ("presence" if is_cut_out else "transparent")
        material = _see_through(solid, opacity, inputs.number("opacityThreshold", 0), mode)
    else:
        material = solid = _standard(inputs, network.name)
        glow = multiply(
            inputs.number("emission", 0, MAX_RADIANCE), inputs.color("emission_color", 1)
        )
    glow = multiply(glow, conventions.gain)
    if not isinstance(glow, Texture) and not np.any(glow):
        return Surface(material, None)
    return Surface(material, AreaLight(glow, two_sided=is_two_sided, coat=solid.clearcoat))


def _preview(inputs: "_Inputs", name: str, metres: float) -> Principled:
    fields = {
        "roughness": inputs.number("roughness", 0.5),
        "clearcoat": inputs.number("clearcoat", 0),
        "normal_map": inputs.normal_map(),
        "name": name,
    }
    if fields["clearcoat"]:
        fields["clearcoat_roughness"] = inputs.number("clearcoatRoughness", 0.01)
        fields["clearcoat_normal_map"] = fields["normal_map"]
    if isinstance(height := inputs.number("displacement", 0), Texture):
        fields |= {"height_map": height, "height_scale": metres}
    if inputs.number("useSpecularWorkflow", 0):
        reflectance = inputs.color("specularColor", 0)
        fields["specular_color"] = multiply(reflectance, 1 / _USUAL_REFLECTANCE)
    else:
        fields["ior"] = inputs.ior("ior")
        fields["metallic"] = inputs.number("metallic", 0)
    return Principled(inputs.color("diffuseColor", 0.18), **fields)


def _standard(inputs: "_Inputs", name: str) -> Principled:
    """Its three colours for what is below the gloss become one."""
    transmission = inputs.number("transmission", 0)
    subsurface = inputs.number("subsurface", 0)
    color = multiply(inputs.number("base", 1), inputs.color("base_color", 0.8))
    color = mix(color, inputs.color("subsurface_color", 1), subsurface)
    coat = inputs.number("coat", 0)
    return Principled(
        mix(color, inputs.color("transmission_color", 1), transmission),
        metallic=inputs.number("metalness", 0),
        roughness=inputs.number("specular_roughness", 0.2),
        ior=inputs.ior("specular_IOR"),
        specular=inputs.number("specular", 1),
        specular_color=inputs.color("specular_color", 1),
        transmission=transmission,
        thin_walled=bool(inputs.number("thin_walled", 0)),
        clearcoat=coat,
        clearcoat_roughness=inputs.number("coat_roughness", 0.1) if coat else 0,
        sheen_color=multiply(inputs.number("sheen", 0), inputs.color("sheen_color", 1)),
        sheen_roughness=inputs.number("sheen_roughness", 0.3),
        normal_map=inputs.normal_map(),
        opacity=inputs.number("opacity", 1),
        name=name,
    )


def _see_through(solid: Principled, opacity: Any, threshold: Any, mode: str) -> Material:
    if threshold and not isinstance(threshold, Texture):
        if isinstance(opacity, Texture):
            return replace(solid, opacity=Ramp(opacity, stops=((threshold, 0), (threshold, 1))))
        return replace(solid, opacity=float(opacity >= threshold))
    if opacity == 1 or mode == "presence":
        return replace(solid, opacity=opacity)
    if not isinstance(solid.roughness, Texture) and solid.roughness <= _GLASSY:
        return Blend(ThinGlass(solid.ior), solid, opacity, name=solid.name)
    # Rough reflections at full strength, and a sharp view through: what stops rays reflects more.
    stopped = add(multiply(opacity, 1 - _USUAL_REFLECTANCE), _USUAL_REFLECTANCE)
    brighter = multiply(solid.specular_color, power(stopped, -1.0))
    return replace(solid, opacity=stopped, specular_color=brighter)


class _Inputs:
    def __init__(self, network: Network, supplies: Mapping[str, Supply]) -> None:
        self._nodes = network.inputs
        self._supplies = supplies
        self._images: dict[object, Texture] = {}

    def color(self, name: str, default: float, high: float = 1) -> Any:
        return at_most(self._value(self._nodes.get(name, (default,))), high)

    def number(self, name: str, default: float, high: float = 1) -> Any:
        value = self.color(name, default, high)
        return value[0] if isinstance(value, tuple) else value

    def ior(self, name: str) -> Any:
        low, high, _ = _RANGES["ior"]
        ior = self.number(name, 1.5, high)
        return ior if isinstance(ior, Texture) else max(ior, low)

    def normal_map(self) -> Texture | None:
        """Sunlit's maps hold (normal + 1) / 2, as does any that was given no scale and no bias."""
        node = self._nodes.get("normal")
        if not isinstance(node, Lookup):
            return None
        if any(node.bias[:3]) or node.scale[:3] != (1, 1, 1):
            scale = tuple(each / 2 for each in node.scale)
            node = node._replace(scale=scale, bias=tuple((each + 1) / 2 for each in node.bias))
        value = self._value(node)
        return value if isinstance(value, Texture) else None

    def _value(self, node: Node) -> Any:
        if isinstance(node, Lookup):
            scale, bias = ([each[i] for i in node.channels] for each in (node.scale, node.bias))
            return add(multiply(self._channels(node), _constant(scale)), _constant(bias))
        if isinstance(node, Transform):
            return 0.0
        if not isinstance(node, Reader):
            return _constant(node)
        supply = self._supplies.get(node.name, node.fallback)
        if isinstance(supply, Paint):
            is_one = len(supply.channels) == 1
            return Channel(_VERTEX_COLOR, supply.channels) if is_one else _VERTEX_COLOR
        return _constant(node.fallback if isinstance(supply, UvSet) else supply)

    def _channels(self, node: Lookup) -> Texture:
        tiles = [self._image(node, tile) for tile in node.images]
        if len(node.channels) == 1:
            tiles = [Channel(each, "rgba"[node.channels[0]]) for each in tiles]
        return functools.reduce(operator.add, tiles)

    def _image(self, node: Lookup, tile: int | None) -> Texture:
        """One for all the channels that are read of it."""
        key = node.origin, node.colorspace, tile
        if key not in self._images:
            source = node.images[tile]
            space = _guessed_space(source) if node.colorspace == "auto" else node.colorspace
            image = ImageTexture(source, space, node.wrap, origin=node.origin)
            self._images[key] = self._mapped(image, node.uvs, tile)
        return self._images[key]

    def _mapped(self, image: ImageTexture, uvs: Node, tile: int | None) -> Texture:
        transforms = []
        while isinstance(uvs, Transform):
            transforms.append(uvs)
            uvs = uvs.uvs
        assert isinstance(uvs, Reader)
        supply = self._supplies.get(uvs.name, uvs.fallback)
        image = replace(image, uv_set=supply.number if isinstance(supply, UvSet) else 0)
        texture: Texture = image
        if tile is not None:
            texture = UvTransform(
                replace(image, wrap="black"), offset=(-(tile % 10), -(tile // 10))
            )
        for _, (across, up), rotation, (u, v) in transforms:
            texture = UvTransform(texture, (across, up), rotation, (u, v))
        if isinstance(supply, UvSet | Paint):
            return texture
        return Mapped(texture, (*supply, 0, 0)[:3])


def _constant(numbers: Any) -> Any:
    return float(numbers[0]) if len(numbers) == 1 else (*numbers, 0.0)[:3]


def _guessed_space(source: Path | EncodedImage) -> str:
    """As the specification has it, whatever the image is used for."""
    if isinstance(source, Path) and (tiles := find_tiles(source)):
        source = next(iter(tiles.values()))
    header = read_header(source)
    return "srgb" if header.dtype == np.uint8 and header.channels >= 3 else "linear"
