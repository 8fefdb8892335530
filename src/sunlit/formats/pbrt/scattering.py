"""The materials in which light travels: hair, and what scatters under its surface."""

from dataclasses import replace
from typing import Any

from sunlit.formats.fibres import absorbing_hair, pigment_absorption
from sunlit.formats.pbrt import surfaces
from sunlit.formats.pbrt.fillings import read_anisotropy, read_coefficients
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.surfaces import read_albedo
from sunlit.formats.substances import SUBSTANCES
from sunlit.formats.texture_arithmetic import at_most, multiply
from sunlit.formats.translucency import translucent
from sunlit.scene import checks
from sunlit.scene.hair import Hair
from sunlit.scene.materials import Material, Principled
from sunlit.scene.subsurface import MAX_ANISOTROPY, PATHS_IN_RADIUS

_HAIR_COLORS = "sigma_a", "reflectance", "color", "eumelanin", "pheomelanin"
_BROWN = 1.3


def hair(parameters: Parameters) -> Material:
    """Of the ways to give its colour, the first counts."""
    inputs: dict[str, Any] = {
        "roughness": at_most(parameters.number_or_texture("beta_m", 0.3), 1),
        "radial_roughness": at_most(parameters.number_or_texture("beta_n", 0.3), 1),
        "ior": parameters.number_or_texture("eta", 1.55),
        "tilt": multiply(-1.0, parameters.number_or_texture("alpha", 2.0)),
    }
    way = next((name for name in _HAIR_COLORS if name in parameters), None)
    parameters.ignore(*_HAIR_COLORS)
    if way in ("reflectance", "color"):
        return Hair(read_albedo(parameters, way, 1.0), **inputs)
    if way == "sigma_a":
        return absorbing_hair(parameters.index_or_texture(way, 0.0), **inputs)
    eumelanin = parameters.number_or_texture("eumelanin", 0.0 if way else _BROWN)
    pheomelanin = parameters.number_or_texture("pheomelanin", 0.0)
    return absorbing_hair(pigment_absorption(eumelanin, pheomelanin), **inputs)


def subsurface(parameters: Parameters) -> Material:
    if "reflectance" in parameters:
        return _by_color(parameters, "reflectance")
    for name in "sigma_a", "sigma_s":
        if parameters.type_of(name) == "texture":
            raise parameters.error(name, 'is not supported as a texture; "reflectance" may be one')
    default = SUBSTANCES["wholemilk"]
    absorption, scattering = read_coefficients(parameters, "name", default[:2])
    cosine = read_anisotropy(parameters)
    if "name" in parameters:  # Its scattering is already the reduced one.
        cosine = 0.0
    material = translucent(absorption, scattering, cosine, **_surface(parameters))
    return _tinted(parameters, material)


def kd_subsurface(parameters: Parameters) -> Material:
    return _by_color(parameters, "Kd")


def _by_color(parameters: Parameters, name: str) -> Material:
    scale = checks.number(0)("scale", parameters.number("scale", 1.0))
    cosine = min(max(read_anisotropy(parameters), -MAX_ANISOTROPY), MAX_ANISOTROPY)
    paths = parameters.index_or_texture("mfp", 1.0)
    material = Principled(
        read_albedo(parameters, name, 0.5),
        subsurface=1.0,
        subsurface_radius=multiply(paths, scale * PATHS_IN_RADIUS / (1 - cosine)),
        subsurface_anisotropy=cosine,
        **_surface(parameters),
    )
    return _tinted(parameters, material)


def _surface(parameters: Parameters) -> dict[str, Any]:
    if parameters.version > 3:
        facets = surfaces.read_facets(parameters)
    else:
        both = [parameters.number_or_texture(f"{axis}roughness", 0.0) for axis in "uv"]
        rough = surfaces.read_v3_facets(parameters, *both)
        facets = surfaces.SMOOTH if both == [0, 0] else rough
    ior = checks.number(1, 4)("eta", parameters.number("eta", 1.33))
    return {"roughness": facets.roughness, "ior": ior}


def _tinted(parameters: Parameters, material: Principled) -> Material:
    if parameters.version > 3:
        return material
    return replace(
        material,
        base_color=multiply(material.base_color, read_albedo(parameters, "Kt", 1.0)),
        specular_color=read_albedo(parameters, "Kr", 1.0),
    )
