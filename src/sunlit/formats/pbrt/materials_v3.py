"""pbrt-v3's materials."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sunlit.formats.pbrt import scattering, surfaces
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.surfaces import Facets, check_sum, read_albedo, read_index, read_v3_facets
from sunlit.formats.texture_arithmetic import add, at_most, disney_facets, luminance, multiply
from sunlit.scene.indices import METALS
from sunlit.scene.materials import (
    MAX_METAL_INDEX,
    Blend,
    Diffuse,
    Disney,
    Material,
    Mirror,
    Substrate,
    Translucent,
    Uber,
)
from sunlit.scene.textures import ColorInput, NumberInput, Texture

_IOR = 1.5


def mix(parameters: Parameters) -> Material:
    first, second = (
        surfaces.part(parameters, field, parameters.text(field, ""))
        for field in ("namedmaterial1", "namedmaterial2")
    )
    return Blend(second, first, _grey(parameters, "amount", 0.5))


def _matte(parameters: Parameters) -> Material:
    if parameters.number_or_texture("sigma", 0.0) != 0:
        parameters.where("sigma").warn('"sigma" is left out, so the surface is Lambertian')
    return Diffuse(read_albedo(parameters, "Kd", 0.5))


def _plastic(parameters: Parameters) -> Material:
    """pbrt gives its two indices the wrong way round, and keeps that for its scenes' sake."""
    matte, gloss = (read_albedo(parameters, name, 0.25) for name in ("Kd", "Ks"))
    check_sum(parameters, matte, gloss)
    return Uber(matte, gloss, _even_facets(parameters).roughness, 1 / _IOR, relative=True)


def _substrate(parameters: Parameters) -> Material:
    matte, gloss = (read_albedo(parameters, name, 0.5) for name in ("Kd", "Ks"))
    roughness, anisotropy = read_v3_facets(parameters, *_along_axes(parameters, 0.1))
    return Substrate(matte, gloss, roughness, anisotropy=anisotropy)


def _along_axes(parameters: Parameters, default: float) -> list[NumberInput]:
    return [parameters.number_or_texture(f"{axis}roughness", default) for axis in "uv"]


def _even_facets(parameters: Parameters) -> Facets:
    roughness = parameters.number_or_texture("roughness", 0.1)
    return read_v3_facets(parameters, roughness, roughness)


def _metal(parameters: Parameters) -> Material:
    eta, k = map(parameters.index_or_texture, ("eta", "k"), METALS["Cu"])
    facets = read_v3_facets(parameters, *surfaces.read_roughness(parameters, 0.01))
    return surfaces.metal(facets, *(at_most(each, MAX_METAL_INDEX) for each in (eta, k)))


def _mirror(parameters: Parameters) -> Material:
    return Mirror(read_albedo(parameters, "Kr", 0.9))


def _glass(parameters: Parameters) -> Material:
    roughnesses = _along_axes(parameters, 0.0)
    facets = read_v3_facets(parameters, *roughnesses)
    return surfaces.glass(
        surfaces.SMOOTH if roughnesses == [0, 0] else facets,
        _index(parameters),
        reflection_color=read_albedo(parameters, "Kr", 1.0),
        transmission_color=read_albedo(parameters, "Kt", 1.0),
    )


def _uber(parameters: Parameters) -> Material:
    both = parameters.number_or_texture("roughness", 0.1)
    along_u = parameters.number_or_texture("uroughness", both)
    along_v = parameters.number_or_texture("vroughness", along_u)
    roughness, anisotropy = read_v3_facets(parameters, along_u, along_v)
    matte = read_albedo(parameters, "Kd", 0.25)
    refracted = read_albedo(parameters, "Kt", 0.0)
    check_sum(parameters, matte, refracted)
    return Uber(
        matte,
        read_albedo(parameters, "Ks", 0.25),
        roughness,
        _index(parameters),
        reflection_color=read_albedo(parameters, "Kr", 0.0),
        transmission_color=refracted,
        anisotropy=anisotropy,
        relative=True,
        opacity=_grey(parameters, "opacity", 1.0),
    )


def _translucent(parameters: Parameters) -> Material:
    sides = [read_albedo(parameters, name, 0.5) for name in ("reflect", "transmit")]
    matte, gloss = (read_albedo(parameters, name, 0.25) for name in ("Kd", "Ks"))
    reflected, refracted = (multiply(gloss, side) for side in sides)
    check_sum(parameters, *(multiply(add(matte, gloss), side) for side in sides))
    share = max(_share_for(reflected), _share_for(refracted))
    sheet = Translucent(*(_within(1 - share, multiply(matte, side)) for side in sides))
    frosted = surfaces.glass(
        _even_facets(parameters),
        _IOR,
        reflection_color=_within(share, reflected),
        transmission_color=_within(share, refracted),
    )
    return _blend(sheet, frosted, share)


def _disney(parameters: Parameters) -> Material:
    if parameters.boolean("thin", False):
        raise parameters.error("thin", 'is not supported in the material "disney"')
    if luminance(parameters.color_or_texture("scatterdistance", 0.0)) != 0:
        raise parameters.error("scatterdistance", 'is not supported in the material "disney"')
    parameters.ignore("flatness", "difftrans")  # Only a thin surface has these.

    def fraction(name: str, default: float) -> Any:
        return at_most(parameters.number_or_texture(name, default), 1)

    roughness, anisotropy = disney_facets(fraction("roughness", 0.5), fraction("anisotropic", 0.0))
    return Disney(
        read_albedo(parameters, "color", 0.5),
        fraction("metallic", 0.0),
        at_most(roughness, 1),
        anisotropy=anisotropy,
        ior=read_index(parameters, "eta"),
        specular_tint=fraction("speculartint", 0.0),
        transmission=fraction("spectrans", 0.0),
        sheen=fraction("sheen", 0.0),
        sheen_tint=fraction("sheentint", 0.5),
        clearcoat=fraction("clearcoat", 0.0),
        clearcoat_gloss=fraction("clearcoatgloss", 1.0),
        relative=True,
    )


def _index(parameters: Parameters) -> NumberInput:
    return read_index(parameters, "eta", read_index(parameters, "index"))


def _grey(parameters: Parameters, name: str, default: float) -> Any:
    value = read_albedo(parameters, name, default)
    if isinstance(value, Texture):
        return luminance(value)
    if np.ptp(value) > 0.01:
        parameters.where(name).warn(f'"{name}" is a colour, of which only the luminance is used')
    return float(np.mean(value)) if np.ptp(value) == 0 else min(luminance(value), 1)


def _share_for(color: ColorInput) -> float:
    """The share of a blend that a lobe of this colour needs, so that the blend is their sum."""
    return 0.5 if isinstance(color, Texture) else float(np.max(color))


def _within(share: float, color: ColorInput) -> Any:
    return at_most(multiply(color, 1 / share), 1) if share else 0.0


def _blend(first: Material, second: Material, share: float) -> Material:
    return first if share == 0 else second if share == 1 else Blend(first, second, share)


READERS: dict[str, Callable[[Parameters], Material]] = {
    "matte": _matte,
    "plastic": _plastic,
    "substrate": _substrate,
    "metal": _metal,
    "mirror": _mirror,
    "glass": _glass,
    "uber": _uber,
    "translucent": _translucent,
    "disney": _disney,
    "kdsubsurface": scattering.kd_subsurface,
}
