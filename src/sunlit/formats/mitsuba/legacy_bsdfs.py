"""The BSDFs that only Mitsuba 0.6 has, as the nearest of Sunlit's."""

from dataclasses import replace
from typing import Any

import numpy as np

from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.bsdfs import diffuse
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.optics import reflectance
from sunlit.formats.mitsuba.textures import number
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.materials import Blend, Diffuse, Material, Phong, RoughMetal, Translucent
from sunlit.scene.textures import ColorInput, NumberInput, Texture


def _rough_diffuse(node: Node) -> Material:
    node.ignore("use_fast_approx")
    if number(node, "alpha", 0.2).value != 0:
        node.note("is approximated by a smooth matte surface")
    return diffuse(node)


def _translucent(node: Node) -> Material:
    name = "diffuse_transmittance" if node.has("diffuse_transmittance") else "transmittance"
    return node.create(Translucent, reflectance=0, transmittance=reflectance(node, name, 0.5))


def _phong(node: Node) -> Material:
    return node.create(phong, exponent=number(node, "exponent", 30.0), **_reflectances(node))


def phong(matte: ColorInput, glossy: ColorInput, exponent: NumberInput) -> Material:
    return _matte_and_gloss(matte, glossy, Phong(diffuse=0, specular=1, exponent=exponent))


def _ward(node: Node) -> Material:
    node.word("variant", ("ward", "ward-duer", "balanced"), "balanced")
    node.note("is approximated by Beckmann facets over a matte base")
    eta, k = optics.MIRROR_INDEX
    gloss = node.create(RoughMetal, eta=eta, k=k, **optics.facets(node))
    return node.create(_matte_and_gloss, gloss=gloss, **_reflectances(node))


def _reflectances(node: Node) -> dict[str, Any]:
    return {
        "matte": reflectance(node, "diffuse_reflectance", 0.5),
        "glossy": reflectance(node, "specular_reflectance", 0.2),
    }


def _matte_and_gloss(matte: Any, glossy: Any, gloss: Phong | RoughMetal) -> Material:
    """Their sum, as a blend of brighter ones. Like Mitsuba, it scales down a sum above 1."""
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
        return Diffuse(matte)
    first = Diffuse(_over(matte, max(total - gloss_peak, matte_peak)))
    return Blend(first, replace(gloss, color=_over(glossy, gloss_peak)), gloss_peak / total)


def _over(value: Any, peak: float) -> Any:
    if isinstance(value, Texture):
        return multiply(value, 1 / float(peak))
    return np.divide(value, peak or 1)


LEGACY_SURFACES: Builders[Material] = {
    "roughdiffuse": _rough_diffuse,
    "difftrans": _translucent,
    "phong": _phong,
    "ward": _ward,
}
