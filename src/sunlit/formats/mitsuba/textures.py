"""`<texture>`, as a colour or as a number."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.mitsuba import bitmaps
from sunlit.formats.mitsuba.colors import EMISSION_SPECTRA, SPECTRA, read_color, written_by
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.xml.values import STRING, Written
from sunlit.scene.textures import Channel, ImageTexture, Texture, VertexColor

_GRID_TEXELS = 2048
_BYTE_SCALE = 0.01  # A scale below this is there to undo colours from 0 to 255.


class Attribute(NamedTuple):
    """Of a mesh. One that `is_raw` has its whole numbers as they are stored."""

    name: str
    is_raw: bool


def color(node: Node, name: str, default: Any, *, is_bounded: bool = True) -> Written[Any]:
    """One number, three, or a `Texture`. A spectrum that `is_bounded` is at most 1."""
    builders = _EMISSIONS if node.tag == "emitter" else COLORS
    found = read_color(node, name, is_bounded=is_bounded) or node.child("texture", builders, name)
    return _named(node, name, found, default)


def number(node: Node, name: str, default: Any) -> Written[Any]:
    """A number or a grey `Texture`. A colour gives its mean, and an image its luminance."""
    found = read_color(node, name) or node.child("texture", NUMBERS, name)
    return _as_number(_named(node, name, found, default))


def attribute_names(node: Node) -> dict[Texture, Attribute]:
    """The attribute that each texture reads. A mesh holds a colour in RGB, a number in alpha."""
    return node.workshop.once(attribute_names, dict)


def _named(node: Node, name: str, found: Written[Any] | None, default: Any) -> Written[Any]:
    return found or Written(default, name, str(default), node.location)


def _as_number(written: Written[Any]) -> Written[Any]:
    if isinstance(written.value, Texture):
        return written
    return written.meaning(float(np.mean(written.value)))


def _bitmap(node: Node, *, is_number: bool) -> Written[Any]:
    channel = node.word("channel", (*"rgba", ""), "") if node.is_legacy else ""
    image, header = bitmaps.read_image(node, is_raw=node.flag("raw"))
    texture: Texture = node.create(partial(replace, image), **bitmaps.read_sampling(node))
    if channel:
        texture = Channel(texture, channel)
    elif is_number and header.channels >= 3:
        texture = arithmetic.luminance(texture)
    matrix = bitmaps.FLIP_V @ bitmaps.read_uv_transform(node)
    return written_by(node, node.create(arithmetic.uv_transformed, texture=texture, matrix=matrix))


def _checkerboard(node: Node, *, is_number: bool) -> Written[Any]:
    read = number if is_number else color
    first = read(node, "color0", 0.4)
    second = read(node, "color1", 0.2)
    if is_number and not node.is_legacy:  # Mitsuba 3 does swap them.
        first, second = second, first
    matrix = bitmaps.read_uv_transform(node)
    return written_by(
        node, node.create(arithmetic.uv_checker, first=first, second=second, matrix=matrix)
    )


def _grid(node: Node, *, is_number: bool) -> Written[Any]:
    read = number if is_number else color
    background = read(node, "color0", 0.2)
    lines = read(node, "color1", 0.4)
    from_edge = 0.5 - np.abs((np.arange(_GRID_TEXELS) + 0.5) / _GRID_TEXELS - 0.5)
    row = (from_edge < node.number("line_width", 0.01)).astype(np.float32)[None]
    along_u, along_v = (ImageTexture(each, "linear", nearest=True) for each in (row, row.T))
    mask = node.create(
        arithmetic.uv_transformed,
        texture=arithmetic.mix(along_u, 1.0, along_v),
        matrix=bitmaps.read_uv_transform(node),
    )
    return written_by(node, node.create(arithmetic.mix, first=background, second=lines, mask=mask))


def _scale(node: Node, *, is_number: bool) -> Written[Any]:
    read = number if is_number else color
    factor = read(node, "scale", 1.0)
    source = node.child("texture", NUMBERS if is_number else COLORS) or read(node, "value", 1.0)
    return written_by(node, node.create(arithmetic.multiply, first=source, second=factor))


def _mesh_attribute(node: Node, *, is_number: bool) -> Written[Any]:
    if node.kind == "vertexcolors":
        name = written_by(node, "vertex_color")
    else:
        name = node.require("name", STRING)
    if not name.value.startswith(("vertex_", "face_")):
        raise name.error('a name that starts with "vertex_" or "face_"')
    texture = Channel(VertexColor(), "a") if is_number else VertexColor()
    scale = node.number("scale", 1)
    attribute_names(node)[texture] = Attribute(name.value, is_raw=abs(scale) < _BYTE_SCALE)
    return written_by(node, node.create(arithmetic.multiply, first=texture, second=scale))


def _textures(*, is_number: bool) -> Builders[Written[Any]]:
    builders = {
        "bitmap": _bitmap,
        "checkerboard": _checkerboard,
        "mesh_attribute": _mesh_attribute,
        "gridtexture": _grid,
        "scale": _scale,
        "vertexcolors": _mesh_attribute,
    }
    return {kind: partial(each, is_number=is_number) for kind, each in builders.items()}


COLORS: Builders[Written[Any]] = {**_textures(is_number=False), **SPECTRA}
NUMBERS: Builders[Written[Any]] = {**_textures(is_number=True), **SPECTRA}
_EMISSIONS: Builders[Written[Any]] = {**COLORS, **EMISSION_SPECTRA}
