"""Materials whose lobes are simply added, as in pbrt-v3."""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.materials.albedo import glass_albedo
from sunlit.kernels.materials.boundary import CORRELATED_GGX, rough_boundary
from sunlit.kernels.materials.coatings import fitted_coating, transmittance
from sunlit.kernels.materials.fresnel import clear_fresnel, schlick_weight
from sunlit.kernels.materials.ggx import alpha_of
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    DeltaLobe,
    GlossyLobe,
    Incidence,
    Lobes,
    lambert,
    relative_index,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.vectors import ONE, Vec3, average, maximum, mix, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import Substrate, Uber

_VARNISH = fitted_coating(lambda cosine: (1 - cosine / 2) ** 5)
_MEAN_THROUGH_VARNISH = 23 / 28
_TABULATED_INDEX = 4.0
_LEAST_GLOSS = 0.1  # Of the samples that a white highlight would get.


@recipe(Substrate)
def substrate_lobes(
    at: Incidence, albedo: Vec3, specular_color: Vec3, roughness: float, anisotropy: float
) -> Lobes:
    """Ashikhmin and Shirley (2000)."""
    matte = albedo * (1.0 - specular_color) * transmittance(_VARNISH, at.outgoing.z)
    gloss = mix(specular_color, ONE, schlick_weight(at.outgoing.z))
    chance = max(_LEAST_GLOSS, average(gloss))
    alpha = min(alpha_of(roughness), 1.0 / (1.0 + abs(anisotropy)))  # Wider ones gain energy.
    return replace(
        NO_LOBES,
        diffuse=replace(lambert(matte / _MEAN_THROUGH_VARNISH), coating=_VARNISH),
        specular=GlossyLobe(chance, alpha, anisotropy, specular_color, ONE, True),
        albedo=matte + gloss,
    )


@recipe(Uber)
def uber_lobes(
    albedos: Albedos, at: Incidence, albedo: Vec3, specular_color: Vec3, roughness: float,
    ior: float, reflection_color: Vec3, transmission_color: Vec3, anisotropy: float,
) -> Lobes:  # fmt: skip
    eta = relative_index(at, ior)
    reflectance = clear_fresnel(at.outgoing.z, eta)
    reflected = reflection_color * reflectance
    refracted = transmission_color * (1.0 - reflectance)
    gloss = _most_gloss(albedos, at.outgoing.z, roughness, anisotropy, eta)
    total = albedo + specular_color * gloss + reflected + refracted
    limit = 1.0 / maximum(ONE, total)
    facets = replace(
        rough_boundary(roughness, anisotropy, CORRELATED_GGX),
        chance=average(specular_color * limit) * max(_LEAST_GLOSS, gloss),
        eta=splat(eta),
        reflection=specular_color * limit,
    )
    reflected *= limit
    refracted *= limit
    return replace(
        NO_LOBES,
        diffuse=lambert(albedo * limit),
        boundary=facets,
        delta=DeltaLobe(average(reflected + refracted), reflected, refracted, eta),
        albedo=total * limit,
    )


@kernel
def _most_gloss(
    albedos: Albedos, cosine: float, roughness: float, anisotropy: float, eta: float
) -> float:
    """The albedo of white facets. Where no table holds it, this errs on the high side."""
    if eta == 1.0:
        return 0.0
    if eta * _TABULATED_INDEX < 1.0:
        return 1.0
    albedo = glass_albedo(albedos, cosine, roughness, eta).reflected
    for side in range(2 if anisotropy != 0.0 else 0):
        along = min(1.0, roughness * sqrt(1.0 + (2 * side - 1) * anisotropy))
        albedo = max(albedo, glass_albedo(albedos, cosine, along, eta).reflected)
    if eta < 1.0:  # The table blurs the edge of total reflection.
        albedo = max(albedo, clear_fresnel(cosine, eta) * (1.0 - alpha_of(roughness)))
    beyond = clear_fresnel(1.0, max(eta, _TABULATED_INDEX)) - clear_fresnel(1.0, _TABULATED_INDEX)
    return min(1.0, albedo + beyond)
