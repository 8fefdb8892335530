"""`<bsdf>`."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sunlit.formats.nori.nodes import Builders, Node
from sunlit.formats.nori.textures import color_texture, number_texture, required_texture
from sunlit.formats.xml.values import FLOAT, STRING, TRIPLE, Written
from sunlit.scene.indices import METALS
from sunlit.scene.materials import (
    Diffuse,
    Glass,
    Kiss,
    Material,
    Mirror,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
)
from sunlit.scene.textures import ImageTexture, Texture

_METALS = "Au", "Cu", "Cr"


def _diffuse(node: Node) -> Diffuse:
    return node.create(Diffuse, albedo=node.get("albedo", TRIPLE))


def _lambertian(node: Node) -> Diffuse:
    return node.create(Diffuse, albedo=color_texture(node))


def _kiss(node: Node) -> Kiss:
    return node.create(
        Kiss,
        base_color=color_texture(node, "baseColor"),
        metallic=number_texture(node, "metallic"),
        roughness=number_texture(node, "roughness"),
        anisotropy=node.get("anisotropy", FLOAT),
        specular=node.get("specular", FLOAT),
        specular_tint=node.get("specularTint", FLOAT),
        clearcoat=node.get("clearcoat", FLOAT),
        clearcoat_roughness=node.get("clearcoatRoughness", FLOAT),
        sheen=node.get("sheen", FLOAT),
        sheen_tint=node.get("sheenTint", FLOAT),
    )


def _ggx(node: Node) -> Kiss:
    roughness = node.get("roughness", FLOAT)
    anisotropy = node.get("anisotropy", FLOAT)
    color = color_texture(node)
    return node.create(
        Kiss, base_color=color, metallic=1, roughness=roughness, anisotropy=anisotropy
    )


def _dielectric(node: Node) -> Glass:
    ior, is_relative = _boundary(node)
    return node.create(Glass, ior=ior, relative=is_relative)


def _rough_dielectric(node: Node) -> RoughGlass:
    roughness = node.get("roughness", FLOAT)
    ior, is_relative = _boundary(node)
    return node.create(RoughGlass, roughness=roughness, ior=ior, relative=is_relative)


def _rough_conductor(node: Node) -> RoughMetal:
    metal = node.get_or("material", STRING, "Au")
    if metal.value not in _METALS:
        raise metal.error(f"one of {', '.join(_METALS)}")
    eta, k = METALS[metal.value]
    return node.create(RoughMetal, roughness=node.get("alpha", FLOAT), eta=eta, k=k)


def _rough_plastic(node: Node, *, alpha_is_width: bool) -> RoughPlastic:
    alpha = node.get_or("alpha", FLOAT, "0.1")
    if alpha_is_width and alpha.value > 0:
        alpha = alpha.meaning(math.sqrt(alpha.value))
    albedo = node.get("kd", TRIPLE)
    ior, _ = _boundary(node)
    return node.create(RoughPlastic, albedo=albedo, roughness=alpha, ior=ior)


def _normal_map(node: Node) -> Material:
    texture: Any = required_texture(node).value
    if not isinstance(texture, Texture):
        texture = ImageTexture(np.array([[texture]]))
    if (material := node.child("bsdf", BSDFS)) is None:
        raise node.location.error(f"{node.element} needs a <bsdf>")
    return replace(material, normal_map=texture)


def _boundary(node: Node) -> tuple[Written[float], bool]:
    """The index inside over the one outside, and whether the file states the outside."""
    inside = node.get_or("intIOR", FLOAT, "1.5046")
    stated = node.get("extIOR", FLOAT)
    outside = stated or FLOAT.read("extIOR", "1.000277", node.location)
    for index in (inside, outside):
        if not 0 < index.value < math.inf:
            raise index.error("a positive number")
    ratio = inside.meaning(inside.value / outside.value, name="intIOR over extIOR")
    return ratio, stated is not None


BSDFS: Builders[Material] = {
    "diffuse": _diffuse,
    "lambertian": _lambertian,
    "mirror": lambda _: Mirror(),
    "dielectric": _dielectric,
    "kazenstandard": _kiss,
    "ggx": _ggx,
    "roughconductor": _rough_conductor,
    "roughplastic": partial(_rough_plastic, alpha_is_width=False),
    "microfacet": partial(_rough_plastic, alpha_is_width=True),
    "roughdielectric": _rough_dielectric,
    "normalmap": _normal_map,
}
