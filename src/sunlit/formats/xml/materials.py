"""`<bsdf>` and `<texture>`."""

from sunlit.formats.xml.nodes import Builders, Node
from sunlit.formats.xml.values import FLOAT, TRIPLE, Numbers, Written
from sunlit.scene.materials import Diffuse, Kiss, Material


def _diffuse(node: Node) -> Diffuse:
    return node.create(Diffuse, albedo=node.get("albedo", TRIPLE))


def _kiss(node: Node) -> Kiss:
    return node.create(
        Kiss,
        base_color=_color_texture(node, "baseColor"),
        metallic=_scalar_texture(node, "metallic"),
        roughness=_scalar_texture(node, "roughness"),
        anisotropy=node.get("anisotropy", FLOAT),
        specular=node.get("specular", FLOAT),
        specular_tint=node.get("specularTint", FLOAT),
        clearcoat=node.get("clearcoat", FLOAT),
        clearcoat_roughness=node.get("clearcoatRoughness", FLOAT),
        sheen=node.get("sheen", FLOAT),
        sheen_tint=node.get("sheenTint", FLOAT),
    )


def _color_texture(node: Node, id: str) -> Written[Numbers] | None:
    color = node.child("texture", _TEXTURES, id=id)
    return None if color is None else color.meaning(color.value, name=f"color of {id}")


def _scalar_texture(node: Node, id: str) -> Written[float] | None:
    color = node.child("texture", _TEXTURES, id=id)
    return None if color is None else color.meaning(color.value[0], name=f"red channel of {id}")


def _constant(node: Node) -> Written[Numbers]:
    return node.get_or("color", TRIPLE, "0.5")


BSDFS: Builders[Material] = {"diffuse": _diffuse, "kazenstandard": _kiss}

_TEXTURES: Builders[Written[Numbers]] = {"constanttexture": _constant}
