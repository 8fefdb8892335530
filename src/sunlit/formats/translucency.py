"""Subsurface scattering as Mitsuba and pbrt give it: a medium behind a refracting surface."""

from dataclasses import replace
from typing import Any

import numpy as np

from sunlit.scene.checks import Color
from sunlit.scene.materials import Principled


def translucent(
    absorption: Color, scattering: Color, mean_cosine: float = 0.0, *, ior: float, **inputs: Any
) -> Principled:
    """`Principled` lets all light out, so its colour makes up for what the surface turns back.

    That light crosses the medium again, and loses the same share each time (Saunderson 1942).
    """
    material = Principled.from_coefficients(absorption, scattering, mean_cosine, ior=ior, **inputs)
    once = np.asarray(material.base_color)
    turned = _inner_reflectance(ior)
    return replace(material, base_color=np.minimum(once * (1 - turned) / (1 - once * turned), 1))


def _inner_reflectance(ior: float) -> float:
    """Of diffuse light, by the fit of Egan and Hilgeman (1973)."""
    return max(-1.440 / ior**2 + 0.710 / ior + 0.668 + 0.0636 * ior, 0)
