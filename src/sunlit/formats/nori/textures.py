"""`<texture>`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.formats.nori.nodes import Builders, Node
from sunlit.formats.xml.values import FLOAT, STRING, TRIPLE, Written
from sunlit.images.reading import read_header
from sunlit.images.udim import find_tiles
from sunlit.scene.lights import Environment
from sunlit.scene.textures import ImageTexture, Mix, Multiply, Ramp, Texture, UvTransform


def color_texture(node: Node, id: str | None = None) -> Written[Any] | None:
    """A child texture: three numbers if it is constant, and otherwise a `Texture`."""
    found = node.child("texture", _TEXTURES, id=id)
    return found and found.meaning(found.value, name=f"color of {id or 'the texture'}")


def number_texture(node: Node, id: str) -> Written[Any] | None:
    found = color_texture(node, id)
    if found is None or isinstance(found.value, Texture):
        return found
    return found.meaning(found.value[0], name=f"red channel of {id}")


def required_texture(node: Node) -> Written[Any]:
    if (found := color_texture(node)) is None:
        raise node.location.error(f"{node.element} needs a <texture>")
    return found


def _constant(node: Node) -> Written[Any]:
    return node.get_or("color", TRIPLE, "0.5")


def _image(node: Node) -> Written[Any]:
    path = node.file("filename", _checked_image)
    colorspace = node.get_or("colorspace", STRING, "srgb")
    texture: Texture = ImageTexture(path, colorspace.value.strip(), origin=str(node.location))
    scale = node.get_or("scale", FLOAT, "1")
    if scale.value != 1:  # It is scaled about the top left corner.
        offset = scale.meaning((0, 1 - scale.value))
        texture = node.create(UvTransform, source=texture, scale=scale, offset=offset)
    return _written(node, texture)


def _checked_image(path: Path) -> Path:
    for file in (find_tiles(path) or {0: path}).values():
        read_header(file)
    return path


def _ramp(node: Node) -> Written[Any]:
    low = node.get("min", TRIPLE)
    high = node.get("max", TRIPLE)
    return _written(node, node.create(Ramp, source=required_texture(node), low=low, high=high))


def _blend(node: Node) -> Written[Any]:
    mode = node.get_or("blendmode", STRING, "mix")
    first, second, mask = (color_texture(node, id) for id in ("input1", "input2", "mask"))
    if mode.value == "multiply":
        return _written(node, node.create(Multiply, first=first or 0, second=second or 1))
    if mode.value != "mix":
        raise mode.error("mix or multiply")
    return _written(node, node.create(Mix, first=first, second=second, mask=mask))


def _written(node: Node, texture: Texture) -> Written[Any]:
    return Written(texture, "texture", str(node.element), node.location)


def _background(node: Node) -> Environment:
    radiance = required_texture(node)
    radiance = radiance.meaning(_floats_as_linear(radiance.value))
    return node.create(Environment, radiance=radiance, intensity=node.get("intensity", FLOAT))


def _floats_as_linear(texture: Any) -> Any:
    """In an environment, sRGB is a default that applies to whole-number images alone."""
    if isinstance(texture, ImageTexture):
        return (
            replace(texture, colorspace="auto")
            if str(texture.colorspace).lower() == "srgb"
            else texture
        )
    if not isinstance(texture, Texture):
        return texture
    inputs = {name: value for name, value in vars(texture).items() if isinstance(value, Texture)}
    return replace(texture, **{name: _floats_as_linear(value) for name, value in inputs.items()})


BACKGROUNDS: Builders[Environment] = {"background": _background}

_TEXTURES: Builders[Written[Any]] = {
    "constanttexture": _constant,
    "imagetexture": _image,
    "colorramp": _ramp,
    "blend": _blend,
}
