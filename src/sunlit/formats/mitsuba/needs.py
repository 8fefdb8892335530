"""What a material and a light need of the mesh that they are on."""

from typing import NamedTuple

from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.mitsuba.textures import Attribute, attribute_names
from sunlit.formats.placing import needs_uvs
from sunlit.scene.inputs import nodes_of
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Material
from sunlit.scene.textures import VertexColor


class Needs(NamedTuple):
    uvs: bool = False
    tangents: bool = False
    color: Attribute | None = None
    number: Attribute | None = None


def needs_of(node: Node, material: Material, light: AreaLight | None) -> Needs:
    return node.workshop.once((Needs, material, light), lambda: _find(node, material, light))


def _find(node: Node, material: Material, light: AreaLight | None) -> Needs:
    names = attribute_names(node)
    colors: set[Attribute] = set()
    numbers: set[Attribute] = set()
    for part in nodes_of((material, light)) if names else ():
        if part in names:
            (colors if isinstance(part, VertexColor) else numbers).add(names[part])
    if max(len(colors), len(numbers)) > 1:
        used = ", ".join(sorted(each.name for each in colors | numbers))
        raise node.error(
            f"uses {used}; only one attribute as a colour and one as a number is supported"
        )
    tangents = any(each.normal_map or getattr(each, "anisotropy", 0) for each in material.parts())
    uvs = needs_uvs(material) or needs_uvs(light)
    return Needs(uvs, tangents, min(colors, default=None), min(numbers, default=None))
