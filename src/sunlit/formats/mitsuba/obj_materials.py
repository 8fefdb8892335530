"""Mitsuba 0.6 splits an OBJ file by its materials, which come from the scene or from MTL files."""

from collections.abc import Callable
from pathlib import Path

from sunlit.formats.mitsuba.adapters import BSDFS
from sunlit.formats.mitsuba.meshes import Geometry
from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.obj import read_obj_parts
from sunlit.formats.obj.library import Library
from sunlit.scene.materials import Material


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
        if material is None and loads_materials and name:
            material = library().surface(library().resolve(name), False).get("material")
        found.append((geometry, material))
    return found


def _read_parts(path: Path) -> tuple[dict[str, Geometry], Callable[[], Library]]:
    meshes, library = read_obj_parts(path)
    return {name: Geometry(mesh) for name, mesh in meshes.items()}, library
