"""Bases under a clear surface, between which light bounces until it leaves or is absorbed."""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.materials.albedo import coating_albedo, glass_albedo, reflection_albedo
from sunlit.kernels.materials.boundary import CORRELATED_GGX, rough_boundary
from sunlit.kernels.materials.coatings import NO_COATING, Coating, transmittance
from sunlit.kernels.materials.fresnel import clear_fresnel, colored_fresnel, refracted_cosine
from sunlit.kernels.materials.ggx import MIN_ALPHA, alpha_of, stretched
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    DeltaLobe,
    Incidence,
    Lobes,
    ggx_lobe,
    is_matched,
    lambert,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import TINY, atan2, power, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, maximum, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import CoatedMetal, Plastic

_LEAST_LOSS = 1e-6
_TRAPPING_WIDTH = 0.03  # Facets whose alpha² is this free half as much trapped light as matte does.


@struct
class _Cover:
    """A clear surface as it is seen."""

    lobes: Lobes  # Its own reflection.
    entering: float
    coating: Coating
    returned: float  # The share of diffuse light from below that it sends back.


@recipe(Plastic)
def plastic_lobes(
    albedos: Albedos, at: Incidence, albedo: Vec3, roughness: float, ior: float, nonlinear: bool,
    specular_color: Vec3, anisotropy: float, distribution: int,
) -> Lobes:  # fmt: skip
    """Weidlich and Wilkie (2007), with the sum over the bounces within."""
    cover = _cover(albedos, at, ior, roughness, anisotropy, distribution, specular_color)
    kept = cover.returned * (albedo if nonlinear else ONE)
    color = albedo / (1.0 - kept) * (cover.entering / ior**2)
    leaving = color * (ior**2 * (1.0 - cover.returned))
    diffuse = replace(lambert(color), chance=average(leaving), coating=cover.coating)
    return replace(cover.lobes, diffuse=diffuse, albedo=cover.lobes.albedo + leaving)


@recipe(CoatedMetal)
def coated_metal_lobes(
    albedos: Albedos, at: Incidence, roughness: float, eta: Vec3, k: Vec3, anisotropy: float,
    coat_ior: float, coat_roughness: float, coat_color: Vec3,
) -> Lobes:  # fmt: skip
    """Light that the metal throws past the critical angle is trapped, and later leaves as matte.

    It is exact where both are smooth.
    """
    cover = _cover(albedos, at, coat_ior, coat_roughness, 0.0, CORRELATED_GGX, ONE)
    inner = refracted_cosine(at.outgoing.z, coat_ior)
    steep = _round_trip(albedos, inner, roughness, eta / coat_ior, k / coat_ior, coat_color)
    slanted = _round_trip(albedos, 0.5, roughness, eta / coat_ior, k / coat_ior, coat_color)
    # Each crossing of the coat turns a ray by (ior - 1) / ior of a facet's tilt.
    spread = roughness**4 + 0.5 * (coat_roughness**2 * (1.0 - 1.0 / coat_ior)) ** 2
    trapped = _trapped_share(spread, inner, coat_ior, cover.returned)
    freed = (1.0 - cover.returned) * spread / (spread + _TRAPPING_WIDTH)

    leaving = cover.entering
    mirrored = 1.0 - leaving
    scattered = 0.0
    if coat_roughness > 0.0:  # From below, its facets block some light, and trap some more.
        below = glass_albedo(albedos, inner, coat_roughness, 1.0 / coat_ior)
        leaving = below.total - below.reflected
        mirrored = min(below.reflected, clear_fresnel(at.outgoing.z, coat_ior))
        scattered = below.reflected - mirrored
        slanted *= glass_albedo(albedos, 0.5, coat_roughness, 1.0 / coat_ior).total
    echo = (1.0 - trapped) * mirrored
    risen = steep * cover.entering / maximum(splat(_LEAST_LOSS), 1.0 - steep * echo)
    direct = risen * ((1.0 - trapped) * leaving)
    trapped += (1.0 - trapped) * scattered
    lost = maximum(splat(_LEAST_LOSS), 1.0 - slanted * (1.0 - freed))
    matte = risen * slanted * (trapped * freed) / lost

    seen_roughness = min(1.0, sqrt(coat_ior * sqrt(spread)))
    facets = reflection_albedo(albedos, at.outgoing, seen_roughness, anisotropy)
    color = direct / (facets.head_on + facets.grazing)
    return replace(
        cover.lobes,
        diffuse=lambert(matte),
        specular=ggx_lobe(average(direct), alpha_of(seen_roughness), anisotropy, color, color),
        albedo=cover.lobes.albedo + direct + matte,
    )


@kernel
def _cover(
    albedos: Albedos, at: Incidence, ior: float, roughness: float, anisotropy: float,
    distribution: int, tint: Vec3,
) -> _Cover:  # fmt: skip
    if is_matched(ior, 1.0):
        return _Cover(NO_LOBES, 1.0, NO_COATING, 1.0 - 1.0 / ior**2)
    found = coating_albedo(albedos, distribution, roughness, ior)
    returned = 1.0 - found.escape / ior**2
    if roughness > 0.0:
        along_view = found.coating
        if anisotropy != 0.0:
            seen = _roughness_along(at.outgoing, roughness, anisotropy)
            along_view = coating_albedo(albedos, distribution, seen, ior).coating
        entering = transmittance(along_view, at.outgoing.z)
        reflected = tint * (1.0 - entering)
        facets = rough_boundary(roughness, anisotropy, distribution)
        lobe = replace(facets, chance=average(reflected), eta=splat(ior), reflection=tint)
        lobes = replace(NO_LOBES, boundary=lobe, albedo=reflected)
    else:
        entering = 1.0 - clear_fresnel(at.outgoing.z, ior)
        reflected = tint * (1.0 - entering)
        mirror = DeltaLobe(average(reflected), reflected, ZERO, 1.0)
        lobes = replace(NO_LOBES, delta=mirror, albedo=reflected)
    return _Cover(lobes, entering, found.coating, returned)


@kernel
def _roughness_along(outgoing: Vec3, roughness: float, anisotropy: float) -> float:
    alpha = stretched(alpha_of(roughness), anisotropy)
    reach = (alpha.x * outgoing.x) ** 2 + (alpha.y * outgoing.y) ** 2
    along = sqrt(ratio(reach, outgoing.x**2 + outgoing.y**2))
    return sqrt(max(MIN_ALPHA, along))


@kernel
def _round_trip(
    albedos: Albedos, cosine: float, roughness: float, eta: Vec3, k: Vec3, color: Vec3
) -> Vec3:
    """What is left of light that goes down to the metal at this cosine, and comes back up."""
    facets = reflection_albedo(albedos, Vec3(0.0, 0.0, cosine), roughness, 0.0)
    color = maximum(splat(TINY), color)
    length = 2.0 / max(0.01, cosine)
    clarity = Vec3(power(color.x, length), power(color.y, length), power(color.z, length))
    return colored_fresnel(cosine, eta, k) * clarity * (facets.head_on + facets.grazing)


@kernel
def _trapped_share(spread: float, cosine: float, ior: float, if_matte: float) -> float:
    """GGX's tail past the critical angle, which tends to the share that matte light has there."""
    angle = atan2(safe_sqrt(1.0 - cosine**2), cosine)
    critical = atan2(1.0, safe_sqrt(ior**2 - 1.0))
    margin = 0.25 * max(0.0, critical**2 - angle**2)
    return if_matte * ratio(spread, spread + if_matte * margin)
