"""What surfaces are made of. Any input that takes a number or a colour also takes a texture."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from sunlit.scene import checks
from sunlit.scene.checks import Color
from sunlit.scene.textures import ColorInput, NumberInput, Texture, texture_or

METALS = {
    "Au": ((0.1431, 0.3750, 1.4425), (3.9832, 2.3857, 1.6032)),
    "Cu": ((0.2004, 0.9240, 1.1022), (3.9129, 2.4528, 2.1422)),
    "Cr": ((4.3697, 2.9167, 1.6547), (5.2064, 4.2314, 3.7549)),
}
"""The `eta` and `k` of some metals."""

_GLASS_IN_AIR = 1.5046 / 1.000277


class Range(NamedTuple):
    """What an input accepts. A texture's values are clamped to it."""

    low: float
    high: float
    is_color: bool


def _color(default: Color, high: float = 1) -> Any:
    return dataclasses.field(default=default, metadata={"range": Range(0, high, True)})


def _number(default: float, low: float = 0, high: float = 1) -> Any:
    return dataclasses.field(default=default, metadata={"range": Range(low, high, False)})


_optional_texture = checks.optional(checks.instance_of(Texture, "a texture"))


@dataclass(frozen=True, kw_only=True)
class Material:
    """The base of all materials, with the inputs that they share.

    `normal_map` is in tangent space, as 2·rgb - 1, and `normal_strength` scales its slopes.
    `opacity` is the share of rays that the surface stops at all. Camera rays pass through the back
    of a `one_sided` material. `name` is for the table of the material ID pass.
    """

    normal_map: Texture | None = None
    normal_strength: float = 1.0
    opacity: NumberInput = 1.0
    one_sided: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            normal_map=_optional_texture,
            normal_strength=checks.number(-1e3, 1e3),
            opacity=texture_or(checks.fraction),
            one_sided=checks.boolean,
            name=checks.text,
        )
        for name, (low, high, is_color) in self.ranges().items():
            constant = checks.color(high) if is_color else checks.number(low, high)
            checks.check_fields(self, **{name: texture_or(constant)})

    @classmethod
    def ranges(cls) -> dict[str, Range]:
        """The inputs of this kind of material, by name."""
        return {
            each.name: each.metadata["range"] for each in dataclasses.fields(cls) if each.metadata
        }


@dataclass(frozen=True)
class Diffuse(Material):
    """A matte, Lambertian surface."""

    tag = "Diffuse"

    albedo: ColorInput = _color(0.5)


@dataclass(frozen=True)
class Kiss(Material):
    """nano-kazen's standard material: Disney diffuse, sheen, GGX specular and a clear coat.

    `anisotropy` runs from -1 to 1, and stretches highlights along increasing u when positive.
    Everything else runs from 0 to 1.
    """

    tag = "Kiss"

    base_color: ColorInput = _color(0.8)
    metallic: NumberInput = _number(0)
    roughness: NumberInput = _number(0.5)
    anisotropy: NumberInput = _number(0, low=-1)
    specular: NumberInput = _number(0.5)
    specular_tint: NumberInput = _number(0.5)
    clearcoat: NumberInput = _number(0)
    clearcoat_roughness: NumberInput = _number(0.5)
    sheen: NumberInput = _number(0)
    sheen_tint: NumberInput = _number(0.5)


@dataclass(frozen=True)
class Principled(Material):
    """The metallic-roughness material of glTF, which neither gains nor loses energy.

    `specular` and `specular_color` scale the reflection that `ior` gives a non-metal. With
    `transmission`, a closed mesh is solid glass, in which white light turns to `attenuation_color`
    over `attenuation_distance`; a `thin_walled` one is a sheet that does not bend light.
    """

    tag = "Principled"

    base_color: ColorInput = _color(0.8)
    metallic: NumberInput = _number(0)
    roughness: NumberInput = _number(0.5)
    ior: NumberInput = _number(1.5, 1, 4)
    specular: NumberInput = _number(1)
    specular_color: ColorInput = _color(1, high=1e4)
    transmission: NumberInput = _number(0)
    thin_walled: bool = False
    attenuation_color: Color = 1.0
    attenuation_distance: float = math.inf
    clearcoat: NumberInput = _number(0)
    clearcoat_roughness: NumberInput = _number(0)
    clearcoat_normal_map: Texture | None = None
    clearcoat_normal_strength: float = 1.0
    sheen_color: ColorInput = _color(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.check_fields(
            self,
            thin_walled=checks.boolean,
            attenuation_color=checks.color(1),
            attenuation_distance=checks.number(1e-12),
            clearcoat_normal_map=_optional_texture,
            clearcoat_normal_strength=checks.number(-1e3, 1e3),
        )


@dataclass(frozen=True)
class Mirror(Material):
    """A perfect mirror."""

    tag = "Mirror"

    color: ColorInput = _color(1)


@dataclass(frozen=True)
class Glass(Material):
    """Smooth glass, behind the surface's front. `ior` is the index inside over the one outside."""

    tag = "Glass"

    ior: NumberInput = _number(_GLASS_IN_AIR, 0.1, 10)


@dataclass(frozen=True)
class RoughGlass(Material):
    """Frosted glass, with Beckmann facets whose width is `roughness` squared."""

    tag = "RoughGlass"

    roughness: NumberInput = _number(0.1)
    ior: NumberInput = _number(_GLASS_IN_AIR, 0.1, 10)


@dataclass(frozen=True)
class RoughMetal(Material):
    """A metal whose index is `eta` + i`k`, with Beckmann facets. The default is gold."""

    tag = "RoughMetal"

    roughness: NumberInput = _number(0.1)
    eta: ColorInput = _color(METALS["Au"][0], high=100)
    k: ColorInput = _color(METALS["Au"][1], high=100)


@dataclass(frozen=True)
class RoughPlastic(Material):
    """Lambert, plus Beckmann reflection weighted by what the brightest channel leaves of 1."""

    tag = "RoughPlastic"

    albedo: ColorInput = _color(0.5)
    roughness: NumberInput = _number(0.1)
    ior: NumberInput = _number(_GLASS_IN_AIR, 0.1, 10)


@dataclass(frozen=True)
class Phong(Material):
    """clTracer's material: `color` times shares of four lobes, scaled down if they pass 1.

    The lobes are Lambert, Phong's cosine to an `exponent`, a mirror, and refraction with no Fresnel
    term.
    """

    tag = "Phong"

    color: ColorInput = _color(0.8)
    diffuse: NumberInput = _number(1)
    specular: NumberInput = _number(0)
    exponent: NumberInput = _number(100, high=1e6)
    mirror: NumberInput = _number(0)
    transmission: NumberInput = _number(0)
    ior: NumberInput = _number(1.5, 0.1, 10)


@dataclass(frozen=True)
class Unlit(Material):
    """Shows `color` as it is, whatever light falls on it."""

    tag = "Unlit"

    color: ColorInput = _color(0.8)


@dataclass(frozen=True)
class ShadowCatcher(Material):
    """The camera sees only the shadows on it. To all other rays it is matte."""

    tag = "ShadowCatcher"

    albedo: ColorInput = _color(0.5)
