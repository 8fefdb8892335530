"""pbrt-v4's materials."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.pbrt import materials_v3, scattering, surfaces
from sunlit.formats.pbrt.coats import read_coat
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.image_files import read_image_file
from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.pbrt.surfaces import read_albedo, read_facets, read_index
from sunlit.formats.text.names import printable
from sunlit.formats.texture_arithmetic import at_most
from sunlit.scene.indices import METALS
from sunlit.scene.materials import (
    MAX_METAL_INDEX,
    Blend,
    CoatedMetal,
    Diffuse,
    Material,
    Plastic,
    ThinGlass,
    Translucent,
)
from sunlit.scene.textures import ColorInput, Texture

_NO_SURFACE = "interface", "none", ""
_IN_BOTH = "hair", "subsurface", "mix"


def read_material(definition: Definition, parameters: Parameters) -> Material | None:
    """None if it has no surface. A kind that only one version has is read in any file."""
    kind = definition.kind
    parameters.ignore("type")
    if kind in _NO_SURFACE:
        return None
    is_v3_mix = kind == "mix" and "namedmaterial1" in parameters
    read = materials_v3.mix if is_v3_mix else _READERS.get(kind, materials_v3.READERS.get(kind))
    if read is None:
        known = _READERS if parameters.version > 3 else [*materials_v3.READERS, *_IN_BOTH]
        raise unsupported(parameters.location, "material", kind, known)
    material = read(parameters)
    shared = _bumps(parameters)
    if definition.name:
        shared["name"] = printable(definition.name)
    return replace(material, **shared) if shared else material


def _bumps(parameters: Parameters) -> dict[str, Any]:
    """A normal map overrides a height map."""
    if file := read_image_file(parameters, "normalmap"):
        parameters.ignore("displacement")
        return {"normal_map": replace(file.image, colorspace="linear")}
    name = "bumpmap" if "bumpmap" in parameters else "displacement"
    heights = parameters.number_or_texture(name, None)
    return {"height_map": heights} if isinstance(heights, Texture) else {}


def _diffuse(parameters: Parameters) -> Material:
    return Diffuse(read_albedo(parameters, "reflectance", 0.5))


def _coated_diffuse(parameters: Parameters) -> Material:
    ior = read_index(parameters, "eta")
    base = read_coat(parameters).over(read_albedo(parameters, "reflectance", 0.5), ior)
    roughness, anisotropy = read_facets(parameters)
    return Plastic(
        at_most(base, 1), roughness, ior, anisotropy=anisotropy, distribution=surfaces.DISTRIBUTION
    )


def _conductor(parameters: Parameters) -> Material:
    return surfaces.metal(read_facets(parameters), *_complex_index(parameters))


def _coated_conductor(parameters: Parameters) -> Material:
    roughness, anisotropy = read_facets(parameters, "conductor.")
    return CoatedMetal(
        roughness,
        *_complex_index(parameters, "conductor."),
        anisotropy=anisotropy,
        coat_ior=read_index(parameters, "interface.eta"),
        coat_roughness=read_facets(parameters, "interface.").roughness,
        coat_color=read_coat(parameters).transmittance(),
    )


def _complex_index(parameters: Parameters, prefix: str = "") -> tuple[ColorInput, ColorInput]:
    names = f"{prefix}eta", f"{prefix}k"
    if "reflectance" not in parameters:
        eta, k = map(parameters.index_or_texture, names, METALS["metal-Cu"])
        return at_most(eta, MAX_METAL_INDEX), at_most(k, MAX_METAL_INDEX)
    if any(name in parameters for name in names):
        raise parameters.error("reflectance", f'cannot be given with "{names[0]}" or "{names[1]}"')
    # With an eta of 1, the reflectance head on is k² / (k² + 4).
    reflectance = read_albedo(parameters, "reflectance", 1.0)
    odds = arithmetic.multiply(
        reflectance, arithmetic.power(arithmetic.subtract(1, reflectance), -1)
    )
    return 1.0, at_most(arithmetic.multiply(2, arithmetic.power(odds, 0.5)), MAX_METAL_INDEX)


def _dielectric(parameters: Parameters) -> Material:
    return surfaces.glass(read_facets(parameters), read_index(parameters, "eta"))


def _thin_dielectric(parameters: Parameters) -> Material:
    return ThinGlass(read_index(parameters, "eta"))


def _diffuse_transmission(parameters: Parameters) -> Material:
    scale = parameters.number("scale", 1.0)
    colors = (parameters.color_or_texture(name, 0.25) for name in ("reflectance", "transmittance"))
    sides = [at_most(arithmetic.multiply(scale, each), 1) for each in colors]
    surfaces.check_sum(parameters, *sides)
    return Translucent(*sides)


def _mix(parameters: Parameters) -> Material:
    names = parameters.texts("materials")
    if len(names) != 2:
        raise parameters.error("materials", f"must name two materials, not {len(names)}")
    first, second = (surfaces.part(parameters, "materials", name) for name in names)
    return Blend(first, second, at_most(parameters.number_or_texture("amount", 0.5), 1))


_READERS: dict[str, Callable[[Parameters], Material]] = {
    "diffuse": _diffuse,
    "coateddiffuse": _coated_diffuse,
    "conductor": _conductor,
    "coatedconductor": _coated_conductor,
    "dielectric": _dielectric,
    "thindielectric": _thin_dielectric,
    "diffusetransmission": _diffuse_transmission,
    "hair": scattering.hair,
    "subsurface": scattering.subsurface,
    "mix": _mix,
}
