"""The shapes that are read from files: `obj`, `ply` and `serialized`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.limits import Inflater
from sunlit.formats.mitsuba.meshes import Geometry
from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.mitsuba.serialized import read_serialized
from sunlit.formats.mitsuba.textures import Attribute
from sunlit.formats.obj import read_obj
from sunlit.formats.ply import read_ply_mesh, read_ply_values
from sunlit.formats.xml.values import INTEGER, STRING
from sunlit.scene.color import decode_srgb

_COLORS = "r g b", "red green blue", "diffuse_red diffuse_green diffuse_blue"


def read_geometry(node: Node) -> Geometry:
    if node.kind == "obj":
        return node.file((".obj",), _obj)
    if node.kind == "ply":
        is_srgb = node.is_legacy and node.flag("srgb", True)
        return node.file((".ply",), _srgb_ply if is_srgb else _ply)
    name = node.require("filename", STRING)
    index = node.get_or("shape_index", INTEGER, 0)
    if index.value < 0:
        raise index.error("0 or more")
    path = node.search_path.find(name, (".serialized",))
    inflater = node.workshop.once(Inflater, Inflater)
    with blaming(name.location):
        return node.workshop.once(
            (path, index.value), lambda: _serialized(path, index.value, inflater)
        )


def _obj(path: Path) -> Geometry:
    return Geometry(read_obj(path, as_fans=True))


def _ply(path: Path, *, is_srgb: bool = False) -> Geometry:
    return Geometry(read_ply_mesh(path), partial(_ply_attribute, path, is_srgb))


_srgb_ply = partial(_ply, is_srgb=True)


def _ply_attribute(path: Path, is_srgb: bool, attribute: Attribute) -> NDArray[Any] | None:
    """Mitsuba groups properties by their endings. Colours in whole numbers are sRGB."""
    element, _, stem = attribute.name.lower().partition("_")
    is_color = stem == "color" or stem.endswith("_color")
    spellings = _spellings(stem, "xyz", "012", "123", "x", "0", "1")
    if stem == "color":
        spellings += _COLORS
    elif is_color:
        spellings += _spellings(stem.removesuffix("_color"), "rgb", "r")
    if (found := read_ply_values(path, element, *spellings)) is None:
        return None
    values, dtype = found
    values = np.nan_to_num(values, posinf=0, neginf=0)
    if is_color and dtype.kind in "iu" and not attribute.is_raw:
        return decode_srgb(np.clip(values / np.iinfo(dtype).max, 0, 1))
    return decode_srgb(np.clip(values, 0, 1)) if is_color and is_srgb else values


def _spellings(stem: str, *endings: str) -> list[str]:
    return [" ".join(f"{stem}_{ending}" for ending in each) for each in endings]


def _serialized(path: Path, index: int, inflater: Inflater) -> Geometry:
    mesh = read_serialized(path, index, inflater)
    if mesh.colors is None:
        return Geometry(mesh)
    attributes = {"vertex_color": mesh.colors[:, :3]}
    return Geometry(replace(mesh, colors=None), lambda each: attributes.get(each.name))
