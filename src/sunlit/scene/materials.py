"""What surfaces are made of. Any input that takes a number or a colour also takes a texture.

Each class has its recipe in `kernels.materials`.
"""

import functools
import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from sunlit.errors import SceneError
from sunlit.scene import checks
from sunlit.scene.checks import Color
from sunlit.scene.indices import metal
from sunlit.scene.inputs import (
    Declared,
    boolean_input,
    choice_input,
    color_input,
    normal_input,
    number_input,
    optional_texture,
    setting,
    texture_or,
)
from sunlit.scene.subsurface import MAX_ANISOTROPY, inputs_for
from sunlit.scene.textures import ColorInput, Mix, Multiply, NumberInput, Power, Ramp, Texture

DISTRIBUTIONS = "beckmann", "ggx", "ggx_correlated"
BUMP_SHADOWS = "none", "hard", "soft"
HEIGHT_FRAMES = "surface", "tangent"
MAX_PARTS = 256
MAX_METAL_INDEX = 100

_GLASS_IN_AIR = 1.5046 / 1.000277
_DARKEST_ATTENUATION = 1e-12

_slope_scale = checks.number(-1e3, 1e3)
_length = checks.number(-checks.MAX_COORDINATE, checks.MAX_COORDINATE)


def _material(name: str, value: Any) -> Any:
    return checks.instance_of(Material, "a material, such as Diffuse()")(name, value)


def _distribution() -> Any:
    return choice_input(*DISTRIBUTIONS, default="beckmann")


def _eta() -> Any:
    return color_input(metal("gold")[0], high=MAX_METAL_INDEX, is_data=True)


def _k() -> Any:
    return color_input(metal("gold")[1], high=MAX_METAL_INDEX, is_data=True)


@dataclass(frozen=True, kw_only=True)
class Material(Declared):
    """The base of all materials, with the inputs that they share.

    `normal_map` is in tangent space, as 2·rgb - 1, and `normal_strength` scales its slopes.
    `opacity` is the share of rays that the surface stops at all. Camera rays pass through the back
    of a `one_sided` material. Only they meet one that is `camera_only`, so it casts no shadow and
    shows in no reflection. They alone miss one that is not `visible`. One that never `casts_shadow`
    changes the light on nothing else, but shows in mirrors and through glass. `name` is for the
    table of the material ID pass.

    A `height_map` shades the surface as if it were raised by `height_scale` times the map's value.
    That is in the scene's units or, with `height_in_uvs`, in those of the UVs. An opaque material
    may have another one on its `back`, which shares its opacity.

    With `height_frame="tangent"`, a triangle takes v to run at right angles to u, counter-clockwise
    and at the same rate, as pbrt does. With "surface", the slopes are the true ones.

    With `bump_shadows`, a surface loses the light that either map would send across its
    smooth horizon. They are "hard" or, if they set in above that horizon, "soft".
    """

    normal_map: Texture | None = setting(optional_texture, None)
    normal_strength: float = setting(_slope_scale, 1.0)
    opacity: NumberInput = setting(texture_or(checks.fraction), 1.0)
    one_sided: bool = setting(checks.boolean, False)
    name: str = setting(checks.text, "")
    camera_only: bool = setting(checks.boolean, False)
    height_map: Texture | None = setting(optional_texture, None)
    height_scale: float = setting(_length, 1.0)
    height_in_uvs: bool = setting(checks.boolean, False)
    back: "Material | None" = setting(checks.optional(_material), None)
    bump_shadows: str = setting(checks.one_of(BUMP_SHADOWS), "none")
    height_frame: str = setting(checks.one_of(HEIGHT_FRAMES), "surface")
    visible: bool = setting(checks.boolean, True)
    casts_shadow: bool = setting(checks.boolean, True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.parts()) > MAX_PARTS:
            raise SceneError(f"a material is made of more than the limit of {MAX_PARTS} others")

    def parts(self) -> "tuple[Material, ...]":
        """The materials whose recipes it can show."""
        return (self, *self.back.parts()) if self.back else (self,)

    def total_opacity(self) -> NumberInput:
        """With that of its parts."""
        return self.opacity

    def blocks_light(self) -> bool:
        """Whether rays that carry light to other things meet it at all."""
        return self.casts_shadow and not self.camera_only

    def absorption(self) -> Color:
        """The optical depth of a unit of distance behind the surface's front."""
        return 0.0

    def least_roughness(self) -> float:
        """The least that a specular lobe of it can have: the square root of that lobe's width.

        It is 1 if there is no such lobe. Perfect mirrors and refraction do not count.
        """
        return _least(vars(self)["roughness"]) if "roughness" in self.inputs() else 1.0


class _Metallic:
    """A material with the inputs `eta` and `k`."""

    @classmethod
    def named(cls, metal_name: str, /, **inputs: Any) -> Self:
        """With the index of a metal such as "copper" or "Cu"."""
        eta, k = metal(metal_name)
        return cls(**{"eta": eta, "k": k} | inputs)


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

    `diffuse_transmission` is the share of the matte part that comes out behind, as from a leaf.
    Of the rest, `subsurface` is the share that scatters inside a solid, as in wax or skin, and
    spreads over about `subsurface_radius` for each colour. A thin wall has none.

    `anisotropy` roughens reflections along a grain, by glTF's formula. The grain follows u, or the
    red and green of `anisotropy_map`, turned toward v by `anisotropy_rotation` degrees.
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
    _: KW_ONLY
    diffuse_transmission: NumberInput = number_input(0)
    diffuse_transmission_color: ColorInput = color_input(1)
    subsurface: NumberInput = number_input(0)
    subsurface_radius: ColorInput = color_input(
        (0.05, 0.01, 0.005), high=checks.MAX_COORDINATE, is_data=True
    )
    subsurface_anisotropy: NumberInput = number_input(0, -MAX_ANISOTROPY, MAX_ANISOTROPY)
    anisotropy: NumberInput = number_input(0)
    anisotropy_rotation: float = setting(checks.number(-1e6, 1e6), 0.0)
    anisotropy_map: Texture | None = setting(optional_texture, None)

    @classmethod
    def from_coefficients(
        cls, absorption: Color, scattering: Color, mean_cosine: float = 0.0, **inputs: Any
    ) -> Self:
        """With the `subsurface` of a medium that absorbs and scatters so much per unit length."""
        return cls(**inputs_for(absorption, scattering, mean_cosine) | inputs)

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
    are around. The two colours tint what it reflects and what crosses its surface.
    """

    tag = "Glass"
    unhashed = ("relative",)

    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    _: KW_ONLY
    relative: bool = setting(checks.boolean, False)
    reflection_color: ColorInput = color_input(1)
    transmission_color: ColorInput = color_input(1)


@dataclass(frozen=True)
class ThinGlass(Material):
    """Both faces of a smooth pane in one surface, with all of the reflections between them."""

    tag = "ThinGlass"
    thin_walled: ClassVar[bool] = True

    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    reflection_color: ColorInput = color_input(1)
    transmission_color: ColorInput = color_input(1)


@dataclass(frozen=True)
class RoughGlass(Material):
    """Frosted glass. Its facets are as for `RoughMetal`, and the rest is as for `Glass`."""

    tag = "RoughGlass"
    unhashed = ("relative",)

    roughness: NumberInput = number_input(0.1)
    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    _: KW_ONLY
    relative: bool = setting(checks.boolean, False)
    reflection_color: ColorInput = color_input(1)
    transmission_color: ColorInput = color_input(1)
    anisotropy: NumberInput = number_input(0, low=-1)
    distribution: str = _distribution()


@dataclass(frozen=True)
class Metal(Material, _Metallic):
    """A polished metal whose index is `eta` + i`k`, tinted by `color`. The default is gold.

    `Metal.named("copper")` takes the index from a table, as do the other two metals.
    """

    tag = "Metal"

    eta: ColorInput = _eta()
    k: ColorInput = _k()
    color: ColorInput = color_input(1)


@dataclass(frozen=True)
class RoughMetal(Material, _Metallic):
    """A `Metal` with facets, whose width is `roughness` squared.

    That width is times 1 + `anisotropy` along u, and times 1 - `anisotropy` along v. `distribution`
    is "beckmann", "ggx", or "ggx_correlated", whose facets shadow each other a little less.
    """

    tag = "RoughMetal"

    roughness: NumberInput = number_input(0.1)
    eta: ColorInput = _eta()
    k: ColorInput = _k()
    _: KW_ONLY
    color: ColorInput = color_input(1)
    anisotropy: NumberInput = number_input(0, low=-1)
    distribution: str = _distribution()


@dataclass(frozen=True)
class CoatedMetal(Material, _Metallic):
    """A `RoughMetal` under varnish, both with GGX facets.

    `coat_color` is what is left of light that goes straight down through the varnish once.
    """

    tag = "CoatedMetal"

    roughness: NumberInput = number_input(0.3)
    eta: ColorInput = _eta()
    k: ColorInput = _k()
    _: KW_ONLY
    anisotropy: NumberInput = number_input(0, low=-1)
    coat_ior: NumberInput = number_input(1.5, 1, 4)
    coat_roughness: NumberInput = number_input(0)
    coat_color: ColorInput = color_input(1)

    def least_roughness(self) -> float:
        return min(_least(self.roughness), _least(self.coat_roughness))


@dataclass(frozen=True)
class Plastic(Material):
    """A matte base under a clear surface, which is smooth or has facets as for `RoughMetal`.

    Light bounces between the two, which deepens the colour. Without `nonlinear`, the hue stays that
    of `albedo`. `specular_color` tints the surface's reflection.
    """

    tag = "Plastic"

    albedo: ColorInput = color_input(0.5)
    roughness: NumberInput = number_input(0)
    ior: NumberInput = number_input(1.5, 1, 4)
    _: KW_ONLY
    nonlinear: bool = boolean_input(True)
    specular_color: ColorInput = color_input(1)
    anisotropy: NumberInput = number_input(0, low=-1)
    distribution: str = _distribution()


@dataclass(frozen=True)
class RoughPlastic(Material):
    """Nori's plastic: Lambert, plus facets weighted by what the brightest channel leaves of 1."""

    tag = "RoughPlastic"

    albedo: ColorInput = color_input(0.5)
    roughness: NumberInput = number_input(0.1)
    ior: NumberInput = number_input(_GLASS_IN_AIR, 0.1, 10)
    _: KW_ONLY
    distribution: str = _distribution()


@dataclass(frozen=True)
class Substrate(Material):
    """Ashikhmin and Shirley's varnished matte surface, with GGX facets.

    `specular_color` is the reflectance head on, and the base gets what that leaves.
    """

    tag = "Substrate"

    albedo: ColorInput = color_input(0.5)
    specular_color: ColorInput = color_input(0.04)
    roughness: NumberInput = number_input(0.3)
    _: KW_ONLY
    anisotropy: NumberInput = number_input(0, low=-1)


@dataclass(frozen=True)
class Uber(Material):
    """The plain sum of four lobes, each with its colour, which is scaled down where it passes 1.

    They are Lambert's, the reflection of GGX facets, and the reflection and the refraction of
    smooth glass. All but the first have the Fresnel term of `ior`. `relative` is as for `Glass`.
    """

    tag = "Uber"

    albedo: ColorInput = color_input(0.25)
    specular_color: ColorInput = color_input(0.25)
    roughness: NumberInput = number_input(0.3)
    ior: NumberInput = number_input(1.5, 0.1, 10)
    _: KW_ONLY
    reflection_color: ColorInput = color_input(0)
    transmission_color: ColorInput = color_input(0)
    anisotropy: NumberInput = number_input(0, low=-1)
    relative: bool = setting(checks.boolean, False)

    def least_roughness(self) -> float:
        return 1.0 if self.specular_color == (0, 0, 0) else _least(self.roughness)


@dataclass(frozen=True)
class Translucent(Material):
    """A thin matte sheet, as of paper or a leaf, that scatters light to both sides.

    The two colours are scaled down where their sum passes 1.
    """

    tag = "Translucent"

    reflectance: ColorInput = color_input(0.25)
    transmittance: ColorInput = color_input(0.25)


@dataclass(frozen=True)
class Disney(Material):
    """Disney's material of 2015, as Mitsuba has it.

    `flatness` makes the matte part look as if light spread beneath it. `anisotropy` is as for
    `RoughMetal`, and `relative` as for `Glass`.
    """

    tag = "Disney"

    base_color: ColorInput = color_input(0.5)
    metallic: NumberInput = number_input(0)
    roughness: NumberInput = number_input(0.5)
    _: KW_ONLY
    anisotropy: NumberInput = number_input(0, low=-1)
    ior: NumberInput = number_input(1.5, 1, 4)
    specular_tint: NumberInput = number_input(0)
    transmission: NumberInput = number_input(0)
    sheen: NumberInput = number_input(0)
    sheen_tint: NumberInput = number_input(0)
    flatness: NumberInput = number_input(0)
    clearcoat: NumberInput = number_input(0)
    clearcoat_gloss: NumberInput = number_input(0)
    relative: bool = setting(checks.boolean, False)

    def least_roughness(self) -> float:
        return min(_least(self.roughness), 0.001**0.25 if self.clearcoat else 1.0)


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


@dataclass(frozen=True)
class Blend(Material):
    """`first` where `weight` is 0, and `second` where it is 1.

    Each keeps its own maps, back and opacity. One that has no normal or height map takes the
    blend's.
    """

    tag = "Blend"

    first: Material = setting(_material)
    second: Material = setting(_material)
    weight: NumberInput = setting(texture_or(checks.fraction), 0.5)

    @functools.cached_property
    def halves(self) -> tuple[Material, Material]:
        """`first` and `second`, with the maps that they take."""
        return self._with_maps(self.first), self._with_maps(self.second)

    def parts(self) -> tuple[Material, ...]:
        shown = (*self.halves, self.back) if self.back else self.halves
        return tuple(part for each in shown for part in each.parts())

    def absorption(self) -> Color:
        return max((each.absorption() for each in self.halves), key=np.sum)

    def total_opacity(self) -> NumberInput:
        return self._total_opacity

    def second_chance(self) -> NumberInput:
        """The share of `second` in what stops a ray."""
        first, second = (each.total_opacity() for each in self.halves)
        if first == second:
            return self.weight
        return Multiply(self._mixed(0, second), Power(self._mixed(first, second), -1))

    @functools.cached_property
    def _total_opacity(self) -> NumberInput:
        first, second = (each.total_opacity() for each in self.halves)
        if first == second == 1:
            return self.opacity
        if first == second == 0:
            return 0.0
        return Multiply(self.opacity, self._mixed(first, second))

    def _mixed(self, first: NumberInput, second: NumberInput) -> Texture:
        return Mix(Ramp(first), Ramp(second), Ramp(self.weight))

    def _with_maps(self, half: Material) -> Material:
        if (self.normal_map or self.height_map) and half.bump_shadows == "none":
            half = replace(half, bump_shadows=self.bump_shadows)
        if self.normal_map and not half.normal_map:
            half = replace(half, normal_map=self.normal_map, normal_strength=self.normal_strength)
        if self.height_map and not half.height_map:
            names = "height_map", "height_scale", "height_in_uvs", "height_frame"
            half = replace(half, **{name: getattr(self, name) for name in names})
        return half


def _least(value: NumberInput) -> float:
    return 0.0 if isinstance(value, Texture) else float(value)
