"""The material of hair and fur."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from sunlit.scene import checks
from sunlit.scene.checks import Color
from sunlit.scene.inputs import color_input, number_input
from sunlit.scene.materials import Material
from sunlit.scene.textures import ColorInput, NumberInput

COLOR_FIT = 5.969, -0.215, 2.532, -10.73, 5.574, 0.245
"""Chiang et al. 2016, equation 9: a mass of hair has the colour exp(-fit √absorption), where
these are the fit's coefficients in rising powers of the radial roughness."""

_RADIAL_ROUGHNESS = 0.3


@dataclass(frozen=True)
class Hair(Material):
    """A glassy fibre with pigment in it, for `Curves` (Chiang et al. 2016).

    `color` is about what a thick mass of it shows. `melanin` adds natural pigment as in Cycles,
    from 0 for white hair to 1 for black, and `redness` is the share of that which is red.

    `roughness` spreads light along the fibre, and `radial_roughness` around it. Its scales lean
    toward the strand's first point by `tilt` degrees, which parts the two highlights.
    """

    tag = "Hair"

    color: ColorInput = color_input(1)
    roughness: NumberInput = number_input(0.3)
    _: KW_ONLY
    melanin: NumberInput = number_input(0)
    redness: NumberInput = number_input(0)
    radial_roughness: NumberInput = number_input(_RADIAL_ROUGHNESS)
    ior: NumberInput = number_input(1.55, 1.01, 4)
    tilt: NumberInput = number_input(2, -20, 20)

    @classmethod
    def from_absorption(
        cls, absorption: Color, *, radial_roughness: float = _RADIAL_ROUGHNESS, **inputs: Any
    ) -> Self:
        """With the `color` of a fibre that has this optical depth across its radius."""
        depth = checks.channels(checks.MAX_RADIANCE)("absorption", absorption)
        spread = checks.fraction("radial_roughness", radial_roughness)
        fit = np.polynomial.polynomial.polyval(spread, COLOR_FIT)
        return cls(np.exp(-fit * np.sqrt(depth)), radial_roughness=spread, **inputs)

    def least_roughness(self) -> float:
        return 1.0  # A fibre spreads a beam over a whole cone, however smooth it is.
