"""What the materials of both versions share: colours, indices and facets."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.pbrt.parameters import SPECTRUM_TYPES, Parameters
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.texture_arithmetic import at_most
from sunlit.scene.materials import Diffuse, Glass, Material, Metal, RoughGlass, RoughMetal
from sunlit.scene.textures import ColorInput, NumberInput, Ramp, Texture

DISTRIBUTION = "ggx_correlated"

_SMOOTH_ALPHA = 1e-3
_LEAST_ALPHA = 1e-4
_MOST_LIGHT = 1.01
# pbrt-v3's alpha, as a polynomial in the logarithm of its roughness.
_V3_ALPHA = 0.000640711, 0.0171201, 0.1734, 0.819955, 1.62142
_V3_STOPS = np.geomspace(1e-3, 1, 32)


class Facets(NamedTuple):
    roughness: NumberInput
    anisotropy: NumberInput

    @property
    def is_smooth(self) -> bool:
        return self.roughness == 0


SMOOTH = Facets(0.0, 0.0)


def read_roughness(parameters: Parameters, default: float, prefix: str = "") -> list[NumberInput]:
    """Along u and along v, as the file gives them."""
    both = parameters.number_or_texture(f"{prefix}roughness", default)
    return [parameters.number_or_texture(f"{prefix}{axis}roughness", both) for axis in "uv"]


def read_facets(parameters: Parameters, prefix: str = "") -> Facets:
    """As pbrt-v4 has them."""
    along_u, along_v = read_roughness(parameters, 0.0, prefix)
    exponent = 0.5 if parameters.boolean("remaproughness", True) else 1.0
    return _facets(along_u, along_v, lambda each: _raised(each, exponent), _SMOOTH_ALPHA)


def read_v3_facets(parameters: Parameters, along_u: NumberInput, along_v: NumberInput) -> Facets:
    """Each of its materials has its own names for the two roughnesses."""
    is_remapped = parameters.boolean("remaproughness", True)
    return _facets(along_u, along_v, _v3_alpha if is_remapped else lambda each: each, 0)


def read_albedo(parameters: Parameters, name: str, default: ColorInput) -> Any:
    value = parameters.color_or_texture(name, default)
    if isinstance(value, tuple) and max(value) > 1 and parameters.type_of(name) == "rgb":
        parameters.where(name).warn(f"{named(name)} is above 1, and is taken as 1")
    return at_most(value, 1)


def check_sum(parameters: Parameters, *colors: ColorInput) -> None:
    """Of lobes that can each return all of their colour at once."""
    constants = [np.broadcast_to(each, 3) for each in colors if not isinstance(each, Texture)]
    if np.sum(constants, axis=0).max() > _MOST_LIGHT:
        parameters.location.warn("where this material would add to the light, it is scaled down")


def read_index(parameters: Parameters, name: str, default: NumberInput = 1.5) -> NumberInput:
    """One index for all wavelengths."""
    if parameters.type_of(name) in SPECTRUM_TYPES:
        return arithmetic.luminance(parameters.color(name, 1.0)) or 1.0
    return parameters.number_or_texture(name, default) or 1.0


def metal(facets: Facets, eta: ColorInput, k: ColorInput) -> Material:
    if facets.is_smooth:
        return Metal(eta, k)
    roughness, anisotropy = facets
    return RoughMetal(roughness, eta, k, anisotropy=anisotropy, distribution=DISTRIBUTION)


def glass(facets: Facets, ior: NumberInput, **colors: Any) -> Material:
    if facets.is_smooth or ior == 1:
        return Glass(ior, relative=True, **colors)
    roughness, anisotropy = facets
    return RoughGlass(
        roughness, ior, relative=True, anisotropy=anisotropy, distribution=DISTRIBUTION, **colors
    )


def part(parameters: Parameters, field: str, name: str) -> Material:
    """The named half of a mix."""
    return parameters.scope.material(name, parameters.where(field)) or Diffuse(0.0, opacity=0.0)


def _facets(
    along_u: NumberInput,
    along_v: NumberInput,
    to_alpha: Callable[[NumberInput], NumberInput],
    smooth: float,
) -> Facets:
    alpha_u = to_alpha(along_u)
    alpha_v = alpha_u if along_v == along_u else to_alpha(along_v)
    constants = [each for each in (alpha_u, alpha_v) if not isinstance(each, Texture)]
    if len(constants) == 2 and max(constants) < smooth:
        return SMOOTH
    alphas = (a if isinstance(a, Texture) else max(a, _LEAST_ALPHA) for a in (alpha_u, alpha_v))
    roughness, anisotropy = arithmetic.facets(*alphas)
    return Facets(at_most(roughness, 1), anisotropy)


def _raised(value: NumberInput, exponent: float) -> Any:
    return value if exponent == 1 else arithmetic.power(value, exponent)


def _v3_alpha(roughness: NumberInput) -> NumberInput:
    if isinstance(roughness, Texture):
        return Ramp(roughness, stops=tuple((at, _v3_alpha(at)) for at in _V3_STOPS.tolist()))
    return float(np.polyval(_V3_ALPHA, np.log(max(roughness, _V3_STOPS[0]))))
