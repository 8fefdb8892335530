"""pbrt-v3's materials. It simply adds their lobes, and Sunlit's nearest ones conserve energy."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sunlit.formats.pbrt import surfaces
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.surfaces import Facets, read_albedo, read_index, read_v3_facets
from sunlit.formats.texture_arithmetic import at_most, disney_facets, luminance, multiply
from sunlit.scene.indices import METALS
from sunlit.scene.materials import Blend, Diffuse, Disney, Material, Mirror, Principled, Translucent
from sunlit.scene.textures import ColorInput, NumberInput, Texture

_IOR = 1.5
_REFLECTANCE = ((_IOR - 1) / (_IOR + 1)) ** 2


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
    return _glossy(parameters, read_albedo(parameters, "Kd", 0.25), _IOR, _even_facets(parameters))


def _glossy(
    parameters: Parameters, base: ColorInput, ior: NumberInput, facets: Facets
) -> Principled:
    """A matte base, with "Ks" times the reflection of a rough dielectric."""
    gloss = read_albedo(parameters, "Ks", 0.25)
    strength = luminance(gloss) if isinstance(gloss, Texture) else float(np.max(gloss))
    tint = 1.0 if isinstance(gloss, Texture) or not strength else multiply(gloss, 1 / strength)
    roughness = _mean_roughness(parameters, facets)
    return Principled(base, roughness=roughness, ior=ior, specular=strength, specular_color=tint)


def _substrate(parameters: Parameters) -> Material:
    """Its "Ks" is the reflectance head on."""
    tint = multiply(read_albedo(parameters, "Ks", 0.5), 1 / _REFLECTANCE)
    base = read_albedo(parameters, "Kd", 0.5)
    facets = read_v3_facets(parameters, *_along_axes(parameters, 0.1))
    roughness = _mean_roughness(parameters, facets)
    return Principled(base, roughness=roughness, ior=_IOR, specular_color=tint)


def _along_axes(parameters: Parameters, default: float) -> list[NumberInput]:
    return [parameters.number_or_texture(f"{axis}roughness", default) for axis in "uv"]


def _even_facets(parameters: Parameters) -> Facets:
    roughness = parameters.number_or_texture("roughness", 0.1)
    return read_v3_facets(parameters, roughness, roughness)


def _mean_roughness(parameters: Parameters, facets: Facets) -> NumberInput:
    roughness, anisotropy = facets
    if anisotropy != 0:
        parameters.location.warn('"uroughness" and "vroughness" are averaged in this material')
    return roughness


def _metal(parameters: Parameters) -> Material:
    eta, k = map(parameters.color_or_texture, ("eta", "k"), METALS["Cu"])
    facets = read_v3_facets(parameters, *surfaces.read_roughness(parameters, 0.01))
    return surfaces.metal(facets, eta, k)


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
    ior = _index(parameters)
    mirrored = read_albedo(parameters, "Kr", 0.0)
    refracted = read_albedo(parameters, "Kt", 0.0)
    share = _share_for(refracted)
    base = _within(1 - share, read_albedo(parameters, "Kd", 0.25))
    both = parameters.number_or_texture("roughness", 0.1)
    along_u = parameters.number_or_texture("uroughness", both)
    along_v = parameters.number_or_texture("vroughness", along_u)
    facets = read_v3_facets(parameters, along_u, along_v)
    solid = _glossy(parameters, base, ior if isinstance(ior, Texture) else max(ior, 1), facets)
    clear = surfaces.glass(
        surfaces.SMOOTH,
        ior,
        reflection_color=mirrored,
        transmission_color=_within(share, refracted),
    )
    whole = _blend(replace(solid, clearcoat=at_most(luminance(mirrored), 1)), clear, share)
    return replace(whole, opacity=_grey(parameters, "opacity", 1.0))


def _translucent(parameters: Parameters) -> Material:
    sides = [read_albedo(parameters, name, 0.5) for name in ("reflect", "transmit")]
    matte, gloss = (read_albedo(parameters, name, 0.25) for name in ("Kd", "Ks"))
    reflected, refracted = (multiply(gloss, side) for side in sides)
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
        raise parameters.error("scatterdistance", "needs a medium, and media are not supported")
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
}
