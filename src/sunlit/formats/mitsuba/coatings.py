"""Mitsuba 0.6's `coating` and `roughcoating`, as Sunlit's coated materials."""

from dataclasses import replace

import numpy as np

from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Node
from sunlit.formats.texture_arithmetic import multiply, power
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


class Coat:
    def __init__(self, node: Node) -> None:
        node.note("is approximated by one of Sunlit's coated materials")
        self._node = node
        self._ior = optics.coat_index(node, "bk7")
        self._facets = optics.facets(node) if node.kind == "roughcoating" else {"roughness": 0.0}
        self._gloss = optics.reflectance(node, "specular_reflectance", 1.0)
        absorption = np.maximum(constant_color(node, "sigma_a", 0), 0)
        self._clarity = np.exp(-absorption * node.number("thickness", 1, 0))

    def over(self, base: Material) -> Material:
        """A base's maps bend the coat too."""
        if isinstance(base, Diffuse):
            coated = self._over_matte(base)
        elif isinstance(base, Metal | RoughMetal):
            coated = self._over_metal(base)
        elif isinstance(base, Mirror):
            coated = self._over_metal(Metal(*optics.MIRROR_INDEX, base.color))
        else:
            raise self._node.error("is supported over a diffuse BSDF or a conductor only")
        return replace(coated, **{name: getattr(base, name) for name in _MAPS})

    def _over_matte(self, base: Diffuse) -> Material:
        """Mitsuba loses what the coat reflects back down, which linear plastic gets back."""
        plastic = self._node.create(
            Plastic, ior=self._ior, nonlinear=False, specular_color=self._gloss, **self._facets
        )
        kept = self._clarity**2 * _escaping_share(self._ior.value)
        return replace(plastic, albedo=multiply(base.albedo, kept))

    def _over_metal(self, base: Metal | RoughMetal) -> Material:
        """In Mitsuba, the metal's index is not against the coat's. Its tint goes into the coat."""
        return self._node.create(
            CoatedMetal,
            roughness=getattr(base, "roughness", 0),
            eta=multiply(base.eta, self._ior.value),
            k=multiply(base.k, self._ior.value),
            anisotropy=getattr(base, "anisotropy", 0),
            coat_ior=self._ior,
            coat_roughness=self._facets["roughness"],
            coat_color=multiply(power(base.color, 0.5), self._clarity),
        )


def _escaping_share(ior: float) -> float:
    """Of diffuse light under a smooth coat, by the fit of Egan and Hilgeman (1979)."""
    return min(1.4399 / ior**2 - 0.7099 / ior + 0.3319 - 0.0636 * ior, 1)
