"""Mitsuba 0.6's `coating` and `roughcoating`, as Sunlit's coated materials."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.texture_arithmetic import multiply, power
from sunlit.formats.xml.values import Written
from sunlit.scene.materials import (
    CoatedMetal,
    Diffuse,
    Material,
    Metal,
    Mirror,
    Plastic,
    RoughMetal,
)

_MAPS = "normal_map", "normal_strength", "height_map", "height_scale", "bump_shadows", "opacity"


def coated(node: Node, base: Material) -> Material:
    """A base's maps bend the coat too."""
    ior = optics.coat_index(node, "bk7")
    facets = optics.facets(node) if node.kind == "roughcoating" else {"roughness": 0.0}
    depth = node.number("thickness", 1, 0) * np.maximum(constant_color(node, "sigma_a", 0), 0)
    if isinstance(base, Mirror):
        base = Metal(*optics.MIRROR_INDEX, base.color, **_maps(base))
    if isinstance(base, Diffuse):
        coat = _over_matte(node, base, ior, np.exp(-depth), facets)
    elif isinstance(base, Metal | RoughMetal):
        coat = _over_metal(node, base, ior, np.exp(-depth), facets["roughness"])
    else:
        raise node.error("is supported over a diffuse BSDF or a conductor only")
    node.note("is approximated by one of Sunlit's coated materials")
    return replace(coat, **_maps(base))


def _maps(material: Material) -> dict[str, Any]:
    return {name: getattr(material, name) for name in _MAPS}


def _over_matte(
    node: Node, base: Diffuse, ior: Written[float], clarity: Any, facets: dict[str, Any]
) -> Material:
    """Mitsuba loses what the coat reflects back down, all of which linear plastic gets back."""
    gloss = optics.reflectance(node, "specular_reflectance", 1.0)
    plastic = node.create(Plastic, ior=ior, nonlinear=False, specular_color=gloss, **facets)
    return replace(plastic, albedo=multiply(base.albedo, clarity**2 * _escaping_share(ior.value)))


def _escaping_share(ior: float) -> float:
    """Of diffuse light under a smooth coat, by the fit of Egan and Hilgeman (1979)."""
    return min(1.4399 / ior**2 - 0.7099 / ior + 0.3319 - 0.0636 * ior, 1)


def _over_metal(
    node: Node, base: Metal | RoughMetal, ior: Written[float], clarity: Any, roughness: Any
) -> Material:
    """In Mitsuba, the metal's index is not against the coat's. Its tint goes into the coat."""
    metal = CoatedMetal(getattr(base, "roughness", 0), anisotropy=getattr(base, "anisotropy", 0))
    return node.create(
        partial(replace, metal),
        eta=multiply(base.eta, ior.value),
        k=multiply(base.k, ior.value),
        coat_ior=ior,
        coat_roughness=roughness,
        coat_color=multiply(power(base.color, 0.5), clarity),
    )
