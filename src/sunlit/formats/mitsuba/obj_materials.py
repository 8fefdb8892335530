"""Mitsuba 0.6 splits an OBJ file by its materials, which come from the scene or from MTL files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sunlit.formats.mitsuba.adapters import BSDFS
from sunlit.formats.mitsuba.legacy_bsdfs import phong
from sunlit.formats.mitsuba.meshes import Geometry
from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.mitsuba.sides import one_sided
from sunlit.formats.obj import read_obj_parts
from sunlit.formats.obj.library import Library
from sunlit.formats.obj.mtl import Definition
from sunlit.formats.obj.texture_maps import TextureMaps
from sunlit.formats.text.names import printable
from sunlit.scene.color import decode_srgb
from sunlit.scene.materials import Diffuse, Glass, Material, Metal, Phong
from sunlit.scene.textures import ColorInput

# Values of `illum`.
_PHONG_MODEL = 2
_GLASS_MODELS = 4, 6, 7, 9
_METAL_MODELS = 5, 8
_MAX_EXPONENT = Phong.ranges()["exponent"].high


def split_by_material(node: Node) -> list[tuple[Geometry, Material | None]] | None:
    """The parts, each with any material of its own; or `None` if one BSDF covers the file."""
    node.ignore("collapse")
    node.refuse("shape_index")
    loads_materials = node.flag("load_materials", True)
    names = node.child_names("bsdf")
    if names == [""] or not (names or loads_materials):
        return None
    parts, library = node.file((".obj",), _read_parts)
    if len(names) == 1 and names[0] not in parts:  # Exporters name it "bsdf" out of habit.
        names = [""]
    named: dict[str, Material] = {}
    for name, child in zip(names, node.take_children("bsdf"), strict=True):
        named[name] = node.build(child, BSDFS)
        if name and name not in parts:
            child.element.location.warn(f"the OBJ file has no material for {child.element}")
    found: list[tuple[Geometry, Material | None]] = []
    for name, geometry in parts.items():
        material = named.get(name) or named.get("")
        if material is None and loads_materials and name and (source := library().definition(name)):
            material = node.workshop.once(source, partial(_from_mtl, *source, name))
        found.append((geometry, material))
    return found


def _from_mtl(source: Definition, maps: TextureMaps, name: str) -> Material:
    """As 0.6 reads it: colours are sRGB, heights are in the scene's units, and nothing glows."""
    surface = replace(
        _illumination_model(source, maps),
        height_map=maps.heights(source)[0],
        bump_shadows="hard",
        opacity=maps.number(source, "map_d") or source.number("d", 1),
        name=printable(name),
    )
    return one_sided(surface)


def _illumination_model(source: Definition, maps: TextureMaps) -> Material:
    def color(keyword: str) -> ColorInput:
        return maps.color(source, f"map_{keyword}") or decode_srgb(source.color(keyword, 0))

    model = source.number("illum", 0, high=10)
    if model in _GLASS_MODELS:
        return Glass(relative=True)
    if model in _METAL_MODELS:
        return Metal.named("Al")
    if model == _PHONG_MODEL and (exponent := source.number("ns", 0, _MAX_EXPONENT)):
        return phong(color("kd"), color("ks"), exponent)
    return Diffuse(color("kd"))


def _read_parts(path: Path) -> tuple[dict[str, Geometry], Callable[[], Library]]:
    meshes, library = read_obj_parts(path)
    return {name: Geometry(mesh) for name, mesh in meshes.items()}, library
