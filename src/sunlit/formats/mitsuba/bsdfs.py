"""The BSDFs that hold no other. They are made two-sided, and `adapters` blackens their backs."""

import math
from typing import Any

import numpy as np

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.fibres import absorbing_hair, pigment_absorption
from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.nodes import NUMBER, Builders, Node
from sunlit.formats.mitsuba.optics import reflectance
from sunlit.formats.mitsuba.textures import color, number
from sunlit.scene.materials import (
    Diffuse,
    Disney,
    Glass,
    Material,
    Metal,
    Mirror,
    Plastic,
    RoughGlass,
    RoughMetal,
    ThinGlass,
)
from sunlit.scene.textures import Texture

_LEAST_REFRACTION = 1.001
_DISNEY_INPUTS = {
    "metallic": "metallic",
    "specular_tint": "spec_tint",
    "transmission": "spec_trans",
    "sheen": "sheen",
    "sheen_tint": "sheen_tint",
    "flatness": "flatness",
    "clearcoat": "clearcoat",
    "clearcoat_gloss": "clearcoat_gloss",
}


def diffuse(node: Node) -> Material:
    is_renamed = node.is_legacy and node.has("diffuse_reflectance")
    name = "diffuse_reflectance" if is_renamed else "reflectance"
    return node.create(Diffuse, albedo=reflectance(node, name, 0.5))


def _conductor(node: Node) -> Material:
    eta, k = optics.complex_index(node)
    tint = reflectance(node, "specular_reflectance", 1.0)
    if node.kind == "roughconductor":
        return node.create(RoughMetal, eta=eta, k=k, color=tint, **optics.facets(node))
    if not isinstance(eta.value, Texture) and not np.any(eta.value):
        return node.create(Mirror, color=tint)
    return node.create(Metal, eta=eta, k=k, color=tint)


def _dielectric(node: Node) -> Material:
    inputs = {
        "ior": optics.relative_index(node, "bk7"),
        "reflection_color": reflectance(node, "specular_reflectance", 1.0),
        "transmission_color": reflectance(node, "specular_transmittance", 1.0),
    }
    if node.kind == "thindielectric":
        return node.create(ThinGlass, **inputs)
    if node.kind == "roughdielectric":
        return node.create(RoughGlass, relative=True, **inputs, **optics.facets(node))
    return node.create(Glass, relative=True, **inputs)


def _plastic(node: Node) -> Material:
    return node.create(
        Plastic,
        albedo=reflectance(node, "diffuse_reflectance", 0.5),
        ior=optics.coat_index(node, "polypropylene"),
        nonlinear=node.flag("nonlinear"),
        specular_color=reflectance(node, "specular_reflectance", 1.0),
        **(optics.facets(node) if node.kind == "roughplastic" else {}),
    )


def _principled(node: Node) -> Material:
    node.ignore(
        *(f"{lobe}_sampling_rate" for lobe in ("main_specular", "clearcoat", "diffuse_reflectance"))
    )
    inputs = {field: _share(node, name, 0.0) for field, name in _DISNEY_INPUTS.items()}
    if node.has("eta") and node.has("specular"):
        raise node.error('takes "eta" or "specular", not both')
    head_on = math.sqrt(0.08 * node.number("specular", 0.5, 0, 4.5))
    ior = node.get_or("eta", NUMBER, (1 + head_on) / (1 - head_on))
    if ior.value == 1 and inputs["transmission"] != 0:
        ior = ior.meaning(_LEAST_REFRACTION)
    return node.create(
        Disney,
        base_color=reflectance(node, "base_color", 0.5),
        ior=ior,
        relative=True,
        **inputs,
        **_disney_facets(node),
    )


def _hair(node: Node) -> Material:
    if node.has("sigma_a") and (node.has("eumelanin") or node.has("pheomelanin")):
        raise node.error('takes "sigma_a" or pigments, not both')
    pigments = node.number("eumelanin", 1.3, 0), node.number("pheomelanin", 0.2, 0)
    scale = node.number("scale", 1, 0)
    if node.has("sigma_a"):
        given = color(node, "sigma_a", 0.0, is_bounded=False)
        absorption = given.meaning(arithmetic.multiply(given.value, scale))
    else:
        absorption = pigment_absorption(*pigments)
    tilt = node.get_or("scale_tilt", NUMBER, 2)
    return node.create(
        absorbing_hair,
        absorption=absorption,
        roughness=node.get_or("longitudinal_roughness", NUMBER, 0.3),
        radial_roughness=node.get_or("azimuthal_roughness", NUMBER, 0.3),
        ior=optics.relative_index(node, "amber"),
        tilt=tilt.meaning(-tilt.value),
    )


def _disney_facets(node: Node) -> dict[str, Any]:
    roughness, anisotropy = arithmetic.disney_facets(
        _share(node, "roughness", 0.5), _share(node, "anisotropic", 0.0)
    )
    return {"roughness": optics.within_reach(node, roughness), "anisotropy": anisotropy}


def _share(node: Node, name: str, default: float) -> Any:
    written = number(node, name, default)
    if isinstance(written.value, Texture) or 0 <= written.value <= 1:
        return written.value
    if written.value < 0:
        raise written.error("a number from 0 to 1")
    written.location.warn(f"{written.name} is above 1, and is taken as 1")
    return 1.0


SURFACES: Builders[Material] = {
    "diffuse": diffuse,
    "conductor": _conductor,
    "roughconductor": _conductor,
    "dielectric": _dielectric,
    "roughdielectric": _dielectric,
    "thindielectric": _dielectric,
    "plastic": _plastic,
    "roughplastic": _plastic,
    "principled": _principled,
    "hair": _hair,
    "null": lambda _: Diffuse(0, opacity=0),
}
