"""Hair as Mitsuba and pbrt give it: by its absorption or its pigments, which may be textures."""

import math
from typing import Any

from sunlit.formats.texture_arithmetic import add, at_most, multiply, power
from sunlit.scene.hair import COLOR_FIT, Hair
from sunlit.scene.textures import ColorInput, NumberInput, Texture

# The absorption of a unit of each pigment (d'Eon et al. 2011).
_EUMELANIN = 0.419, 0.697, 1.37
_PHEOMELANIN = 0.187, 0.4, 1.05


def pigment_absorption(eumelanin: NumberInput, pheomelanin: NumberInput) -> Any:
    brown = multiply(at_most(eumelanin, math.inf), _EUMELANIN)
    red = multiply(at_most(pheomelanin, math.inf), _PHEOMELANIN)
    return add(brown, red)


def absorbing_hair(absorption: ColorInput, radial_roughness: NumberInput, **inputs: Any) -> Hair:
    if not isinstance(absorption, Texture) and not isinstance(radial_roughness, Texture):
        return Hair.from_absorption(absorption, radial_roughness=radial_roughness, **inputs)
    fit: Any = 0.0
    for coefficient in reversed(COLOR_FIT):
        fit = add(multiply(fit, radial_roughness), coefficient)
    color = power(1 / math.e, multiply(fit, power(absorption, 0.5)))
    return Hair(color, radial_roughness=radial_roughness, **inputs)
