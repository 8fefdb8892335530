"""What surfaces are made of. Any input that takes a number or a colour also takes a texture.

Each class has its recipe in `kernels.materials`.
"""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from sunlit.scene import checks
from sunlit.scene.checks import Color
from sunlit.scene.inputs import (
    Declared,
    boolean_input,
    color_input,
    normal_input,
    number_input,
    optional_texture,
    setting,
    texture_or,
)
from sunlit.scene.textures import ColorInput, NumberInput, Texture

METALS = {
    "Au": ((0.1431, 0.3750, 1.4425), (3.9832, 2.3857, 1.6032)),
    "Cu": ((0.2004, 0.9240, 1.1022), (3.9129, 2.4528, 2.1422)),
    "Cr": ((4.3697, 2.9167, 1.6547), (5.2064, 4.2314, 3.7549)),
}
"""The `eta` and `k` of some metals."""

_GLASS_IN_AIR = 1.5046 / 1.000277
_DARKEST_ATTENUATION = 1e-12

_slope_scale = checks.number(-1e3, 1e3)


@dataclass(frozen=True, kw_only=True)
class Material(Declared):
    """The base of all materials, with the inputs that they share.

    `normal_map` is in tangent space, as 2·rgb - 1, and `normal_strength` scales its slopes.
    `opacity` is the share of rays that the surface stops at all. Camera rays pass through the back
    of a `one_sided` material. Only they meet one that is `camera_only`, so it casts no shadow and
    shows in no reflection. `name` is for the table of the material ID pass.
    """

    normal_map: Texture | None = setting(optional_texture, None)
    normal_strength: float = setting(_slope_scale, 1.0)
    opacity: NumberInput = setting(texture_or(checks.fraction), 1.0)
    one_sided: bool = setting(checks.boolean, False)
    name: str = setting(checks.text, "")
    camera_only: bool = setting(checks.boolean, False)

    def absorption(self) -> Color:
        """The optical depth of a unit of distance behind the surface's front."""
        return 0.0

    def least_roughness(self) -> float:
        """The least that a specular lobe of it can have: the square root of that lobe's width.

        It is 1 if there is no such lobe. Perfect mirrors and refraction do not count.
        """
        return _least(vars(self)["roughness"]) if "roughness" in self.inputs() else 1.0


@dataclass(frozen=True)
class Diffuse(Material):
    """A matte, Lambertian surface."""

    tag = "Diffuse"

    albedo: ColorInput = color_input(0.5)


@dataclass(frozen=True)
class Kiss(Material):
    """nano-kazen's standard material: Disney diffuse, sheen, GGX specular and a clear coat.

    `anisotropy` runs from -1 to 1, and stretches highlights along increasing u when positive.
    Everything else runs from 0 to 1.
    """

    tag = "Kiss"

    base_color: ColorInput = color_input(0.8)
    metallic: NumberInput = number_input(0)
    roughness: NumberInput = number_input(0.5)
    anisotropy: NumberInput = number_input(0, low=-1)
    specular: NumberInput = number_input(0.5)
    specular_tint: NumberInput = number_input(0.5)
    clearcoat: NumberInput = number_input(0)
    clearcoat_roughness: NumberInput = number_input(0.5)
    sheen: NumberInput = number_input(0)
    sheen_tint: NumberInput = number_input(0.5)

    def least_roughness(self) -> float:
        # Even with no `specular`, the base reflects at grazing angles.
        coat = 0.01 + 0.29 * _least(self.clearcoat_roughness) if self.clearcoat else 1.0
        return min(_least(self.roughness), coat)


@dataclass(frozen=True)
class Principled(Material):
    """The metallic-roughness material of glTF, which neither gains nor loses energy.

    `specular` and `specular_color` scale the reflection that `ior` gives a non-metal. With
    `transmission`, a closed mesh is solid glass, in which white light turns to `attenuation_color`
    over `attenuation_distance`; a `thin_walled` one is a sheet that does not bend light.

    `iridescence` is the share of the surface that lies under a thin film, as of soap or oil, whose
    `iridescence_thickness` is in nanometres.
    """

    tag = "Principled"

    base_color: ColorInput = color_input(0.8)
    metallic: NumberInput = number_input(0)
    roughness: NumberInput = number_input(0.5)
    ior: NumberInput = number_input(1.5, 1, 4)
    specular: NumberInput = number_input(1)
    specular_color: ColorInput = color_input(1, high=1e4)
    transmission: NumberInput = number_input(0)
    thin_walled: bool = boolean_input(False)
    attenuation_color: Color = setting(checks.color(1), 1.0)
    attenuation_distance: float = setting(checks.number(1e-12), math.inf)
    clearcoat: NumberInput = number_input(0)
    clearcoat_roughness: NumberInput = number_input(0)
    clearcoat_normal_map: Texture | None = normal_input(strength="clearcoat_normal_strength")
    clearcoat_normal_strength: float = setting(_slope_scale, 1.0)
    sheen_color: ColorInput = color_input(0)
    sheen_roughness: NumberInput = number_input(0.5)
    iridescence: NumberInput = number_input(0)
    iridescence_ior: NumberInput = number_input(1.3, 1, 4)
    iridescence_thickness: NumberInput = number_input(400, high=1e5)

    def absorption(self) -> Color:
        tint = np.maximum(self.attenuation_color, _DARKEST_ATTENUATION)
        return np.divide(-np.log(tint), self.attenuation_distance)

    def least_roughness(self) -> float:
        has_gloss = self.specular != 0 and self.ior != 1
        has_facets = has_gloss or self.metallic or self.transmission or self.iridescence
        base = _least(self.roughness) if has_facets else 1.0
        coat = _least(self.clearcoat_roughness) if self.clearcoat else 1.0
        return min(base, coat)


@dataclass(frozen=True)
class Mirror(Material):
    """A perfect mirror."""

    tag = "Mirror"

    color: ColorInput = color_input(1)


@dataclass(frozen=True)
class Glass(Material):
    """Smooth glass of index `ior`, behind the surface's front.

    With `relative`, `ior` is the index behind the surface over the one in front, whatever solids
    are around.
    """

    tag = "Glass"
    unhashed = ("relative",)

    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    _: KW_ONLY
    relative: bool = setting(checks.boolean, False)


@dataclass(frozen=True)
class RoughGlass(Material):
    """Frosted glass, with Beckmann facets whose width is `roughness` squared.

    `relative` is as for `Glass`.
    """

    tag = "RoughGlass"
    unhashed = ("relative",)

    roughness: NumberInput = number_input(0.1)
    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    _: KW_ONLY
    relative: bool = setting(checks.boolean, False)


@dataclass(frozen=True)
class RoughMetal(Material):
    """A metal whose index is `eta` + i`k`, with Beckmann facets. The default is gold."""

    tag = "RoughMetal"

    roughness: NumberInput = number_input(0.1)
    eta: ColorInput = color_input(METALS["Au"][0], high=100, is_data=True)
    k: ColorInput = color_input(METALS["Au"][1], high=100, is_data=True)


@dataclass(frozen=True)
class RoughPlastic(Material):
    """Lambert, plus Beckmann reflection weighted by what the brightest channel leaves of 1."""

    tag = "RoughPlastic"

    albedo: ColorInput = color_input(0.5)
    roughness: NumberInput = number_input(0.1)
    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)


@dataclass(frozen=True)
class Phong(Material):
    """clTracer's material: `color` times shares of four lobes, scaled down if they pass 1.

    The lobes are Lambert, Phong's cosine to an `exponent`, a mirror, and refraction with no Fresnel
    term. `relative` is as for `Glass`.
    """

    tag = "Phong"
    unhashed = ("relative",)

    color: ColorInput = color_input(0.8)
    diffuse: NumberInput = number_input(1)
    specular: NumberInput = number_input(0)
    exponent: NumberInput = number_input(100, high=1e6)
    mirror: NumberInput = number_input(0)
    transmission: NumberInput = number_input(0)
    ior: NumberInput = number_input(1.5, 0.1, 10)
    _: KW_ONLY
    relative: bool = setting(checks.boolean, False)

    def least_roughness(self) -> float:
        if not self.specular:
            return 1.0
        if isinstance(self.exponent, Texture):
            return 0.0
        return math.sqrt(math.sqrt(2 / (self.exponent + 2)))


@dataclass(frozen=True)
class Unlit(Material):
    """Shows `color` as it is, whatever light falls on it."""

    tag = "Unlit"

    color: ColorInput = color_input(0.8)


@dataclass(frozen=True)
class ShadowCatcher(Material):
    """The camera sees only the shadows on it. To all other rays it is matte."""

    tag = "ShadowCatcher"

    albedo: ColorInput = color_input(0.5)


def _least(value: NumberInput) -> float:
    return 0.0 if isinstance(value, Texture) else float(value)
