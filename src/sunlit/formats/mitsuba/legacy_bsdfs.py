"""The BSDFs that only Mitsuba 0.6 has, as the nearest of Sunlit's."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.bsdfs import SURFACES, diffuse
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.optics import reflectance
from sunlit.formats.mitsuba.textures import number
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.materials import (
    Blend,
    CoatedMetal,
    Diffuse,
    Material,
    Metal,
    Mirror,
    Phong,
    Plastic,
    RoughMetal,
    Translucent,
)
from sunlit.scene.textures import Texture


def _rough_diffuse(node: Node) -> Material:
    node.ignore("use_fast_approx")
    if number(node, "alpha", 0.2).value != 0:
        node.note("is approximated by a smooth matte surface")
    return diffuse(node)


def _translucent(node: Node) -> Material:
    name = "diffuse_transmittance" if node.has("diffuse_transmittance") else "transmittance"
    return node.create(Translucent, reflectance=0, transmittance=reflectance(node, name, 0.5))


def _phong(node: Node) -> Material:
    exponent = number(node, "exponent", 30.0)
    return _matte_and_gloss(
        node, lambda tint: node.create(Phong, color=tint, diffuse=0, specular=1, exponent=exponent)
    )


def _ward(node: Node) -> Material:
    node.word("variant", ("ward", "ward-duer", "balanced"), "balanced")
    node.note("is approximated by Beckmann facets over a matte base")
    facets = optics.facets(node)
    eta, k = optics.MIRROR_INDEX
    return _matte_and_gloss(
        node, lambda tint: node.create(RoughMetal, eta=eta, k=k, color=tint, **facets)
    )


def _matte_and_gloss(node: Node, gloss: Callable[[Any], Material]) -> Material:
    """Their sum, as a blend of brighter ones. Like Mitsuba, it scales down a sum above 1."""
    matte = reflectance(node, "diffuse_reflectance", 0.5).value
    glossy = reflectance(node, "specular_reflectance", 0.2).value
    peaks = [
        None if isinstance(each, Texture) else max(np.max(each), 0.0) for each in (matte, glossy)
    ]
    matte_peak, gloss_peak = peaks
    if gloss_peak is None:
        gloss_peak = 0.5 if matte_peak is None else 1 - min(matte_peak, 0.99)
    if matte_peak is None:
        matte_peak = 1 - min(gloss_peak, 0.99)
    total = max(matte_peak + gloss_peak, 1)
    if not gloss_peak:
        gloss(0.0)
        return node.create(Diffuse, albedo=matte)
    first = node.create(Diffuse, albedo=_over(matte, max(total - gloss_peak, matte_peak)))
    return node.create(
        Blend, first=first, second=gloss(_over(glossy, gloss_peak)), weight=gloss_peak / total
    )


def _over(value: Any, peak: float) -> Any:
    if isinstance(value, Texture):
        return multiply(value, 1 / float(peak))
    return np.divide(value, peak or 1)


def _coating(node: Node) -> Material:
    ior = optics.relative_index(node, "bk7")
    facets = optics.facets(node) if node.kind == "roughcoating" else {"roughness": 0.0}
    depth = node.number("thickness", 1, 0)
    tint = [math.exp(-max(each, 0) * depth) for each in constant_color(node, "sigma_a", 0)]
    base = node.child("bsdf", _COATABLE)
    node.note("is approximated by one of Sunlit's coated materials")
    if isinstance(base, Diffuse):
        albedo = multiply(base.albedo, np.square(tint))
        gloss = reflectance(node, "specular_reflectance", 1.0)
        # Mitsuba loses what the coat reflects back down, which the linear form is nearer to.
        return node.create(
            Plastic, albedo=albedo, ior=ior, nonlinear=False, specular_color=gloss, **facets
        )
    if isinstance(base, Mirror):
        base = Metal(*optics.MIRROR_INDEX, base.color)
    if not isinstance(base, Metal | RoughMetal) or base.color != (1, 1, 1):
        raise node.error("needs a diffuse BSDF, or a conductor with no tint")
    metal = CoatedMetal(getattr(base, "roughness", 0), base.eta, base.k, coat_color=tint)
    return node.create(
        lambda **coat: replace(metal, **coat),
        anisotropy=getattr(base, "anisotropy", 0),
        coat_ior=ior,
        coat_roughness=facets["roughness"],
    )


_COATABLE: Builders[Material] = {
    kind: SURFACES[kind] for kind in ("diffuse", "conductor", "roughconductor")
}

LEGACY_SURFACES: Builders[Material] = {
    "roughdiffuse": _rough_diffuse,
    "difftrans": _translucent,
    "phong": _phong,
    "ward": _ward,
    "coating": _coating,
    "roughcoating": _coating,
}
