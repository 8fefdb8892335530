"""The metallic-roughness material of glTF: a coat over sheen over metal, plastic or glass.

Each layer passes down what its albedo leaves, and each GGX lobe is scaled up for the light that
scatters more than once among its facets (Turquin 2019). White thus returns all light.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.materials.albedo import (
    Albedo,
    glass_albedo,
    glass_film_gain,
    mean_film_reflectance,
    reflection_albedo,
    sheen_albedo,
)
from sunlit.kernels.materials.boundary import Shares, finished_shares
from sunlit.kernels.materials.films import NO_FILM, Film, immersed, index_for
from sunlit.kernels.materials.fresnel import COAT_REFLECTANCE
from sunlit.kernels.materials.ggx import MIN_ALPHA, alpha_of
from sunlit.kernels.materials.lobes import (
    ANISOTROPIC,
    BOUNDARIES,
    IRIDESCENT,
    NO_BOUNDARY,
    NO_GLOSS,
    NO_LOBES,
    NO_SHEEN,
    SHEEN,
    SUBSURFACE,
    TRANSLUCENT,
    BoundaryLobe,
    DeltaLobe,
    Finish,
    Flesh,
    GlossyLobe,
    Incidence,
    Lobes,
    SheenLobe,
    SubsurfaceLobe,
    TranslucentLobe,
    ggx_lobe,
    glossy_albedo,
    lambert,
    relative_index,
    scale_glossy,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.materials.sheen import flatness_for
from sunlit.kernels.maths.scalars import lerp, saturate
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, dot, largest, minimum, mix, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import Principled

_SMOOTHEST_SHEEN = 0.07  # Where the fit of its shadowing ends.
_THINNEST_FILM = 10.0  # Below these nanometres a film fades, so that none is the bare surface.


@struct
class _Facets:
    """The base's microfacets, as they are seen."""

    outgoing: Vec3
    roughness: float
    anisotropy: float  # As in `GlossyLobe`.
    albedo: Albedo


@struct
class _Reflection:
    """What the facets reflect, if they are all metal or all not."""

    bare: GlossyLobe
    film: Film
    albedo: Vec3


@recipe(Principled)
def principled_lobes(
    albedos: Albedos, at: Incidence, base_color: Vec3, metallic: float, roughness: float,
    ior: float, specular: float, specular_color: Vec3, transmission: float, thin_walled: bool,
    clearcoat: float, clearcoat_roughness: float, clearcoat_normal_map: Vec3, sheen_color: Vec3,
    sheen_roughness: float, iridescence: float, iridescence_ior: float,
    iridescence_thickness: float, diffuse_transmission: float, diffuse_transmission_color: Vec3,
    subsurface: float, subsurface_radius: Vec3, subsurface_anisotropy: float, anisotropy: float,
) -> Lobes:  # fmt: skip
    outgoing = at.outgoing
    coat = NO_GLOSS
    if clearcoat > 0.0:
        coat = _coat(albedos, dot(outgoing, clearcoat_normal_map), clearcoat, clearcoat_roughness)
    below = 1.0 - coat.chance
    sheen = NO_SHEEN
    fibres = ZERO
    if SHEEN and average(sheen_color) > 0.0:
        sheen = _white_sheen(albedos, outgoing.z, max(_SMOOTHEST_SHEEN, sheen_roughness))
        fibres = sheen_color * (below * sheen.chance)
        sheen = replace(sheen, chance=average(fibres), color=sheen.color * sheen_color * below)
        below -= largest(fibres)
    film = NO_FILM
    if IRIDESCENT and iridescence > 0.0:
        cover = iridescence * saturate(iridescence_thickness / _THINNEST_FILM)
        film = Film(splat(cover), iridescence_ior, iridescence_thickness, ONE)
        film = immersed(film, 1.0 if thin_walled else min(ior, at.exterior))

    facets = _facets(albedos, outgoing, roughness, anisotropy)
    eta = ior if thin_walled else relative_index(at, ior)
    head_on = ((eta - 1.0) / (eta + 1.0)) ** 2
    tinted = minimum(ONE, head_on * specular_color) * specular
    # Schlick's curve would leave a bright rim even where the indices match.
    rim = splat(specular * saturate(100.0 * head_on))
    gloss = _reflection(albedos, facets, tinted, rim, film)
    lustre = _reflection(albedos, facets, base_color, ONE, film)

    metal = below * metallic
    glass = below * (1.0 - metallic) * transmission
    plastic = below * (1.0 - metallic) * (1.0 - transmission)
    # Glass that bends no light has no rough boundary: it reflects as plastic does.
    is_matched = not thin_walled and eta == 1.0
    clear = glass if is_matched else 0.0
    glossy = plastic + clear
    reflected = glossy * gloss.albedo + metal * lustre.albedo
    unreflected = saturate(1.0 - largest(gloss.albedo))
    entering = base_color * unreflected
    matte = plastic * entering
    behind = diffuse_transmission if TRANSLUCENT else 0.0
    passed = diffuse_transmission_color * (plastic * unreflected * behind)
    beneath = 0.0
    if SUBSURFACE and not thin_walled and largest(subsurface_radius) > 0.0:
        beneath = subsurface * (1.0 - behind)
    lobes = replace(
        NO_LOBES,
        diffuse=lambert(matte * max(0.0, 1.0 - behind - beneath)),
        translucent=TranslucentLobe(average(passed), passed),
        subsurface=SubsurfaceLobe(
            chance=average(matte) * beneath,
            share=splat(plastic * unreflected * beneath),
            alpha=alpha_of(roughness),
            eta=max(1.0, eta if at.is_front else 1.0 / eta),
            flesh=Flesh(base_color, subsurface_radius, subsurface_anisotropy),
        ),
        sheen=sheen,
        specular=replace(
            gloss.bare,
            chance=average(reflected),
            head_on=glossy * gloss.bare.head_on + metal * lustre.bare.head_on,
            grazing=glossy * gloss.bare.grazing + metal * lustre.bare.grazing,
        ),
        dielectric_film=replace(gloss.film, weight=glossy * gloss.film.weight),
        metal_film=replace(lustre.film, weight=metal * lustre.film.weight),
        coat=coat,
        coat_normal=clearcoat_normal_map,
        delta=DeltaLobe(clear * average(entering), ZERO, clear * entering, 1.0),
        albedo=coat.chance
        + fibres
        + matte * (1.0 - behind)
        + passed
        + reflected
        + glass * base_color,
    )
    if BOUNDARIES and glass > 0.0 and not is_matched:
        # Fresnel's curve, moved to start from the tinted reflectance and to end at `specular`.
        low = (tinted - head_on * specular) / (1.0 - head_on)
        finish = Finish(low, specular, replace(gloss.film, weight=film.weight))
        if roughness**2 <= MIN_ALPHA:
            shares = finished_shares(finish, outgoing.z, eta)
            return _with_smooth_glass(lobes, facets, glass, base_color, eta, thin_walled, shares)
        if ANISOTROPIC:  # Glass has no grain.
            facets = _facets(albedos, outgoing, roughness, 0.0)
        boundary = _glass(albedos, facets, glass, base_color, eta, thin_walled, finish)
        return replace(lobes, boundary=boundary)
    return lobes


@kernel
def _facets(albedos: Albedos, outgoing: Vec3, roughness: float, strength: float) -> _Facets:
    """Along the grain, their width goes toward 1 with the square of its `strength`."""
    anisotropy = 0.0
    if ANISOTROPIC and strength > 0.0:
        across = alpha_of(roughness)
        excess = 0.5 * strength**2 * (1.0 - across)
        anisotropy = excess / (across + excess)
        roughness = sqrt(across + excess)
    albedo = reflection_albedo(albedos, outgoing, roughness, anisotropy)
    return _Facets(outgoing, roughness, anisotropy, albedo)


@kernel
def _coat(albedos: Albedos, cosine: float, cover: float, roughness: float) -> GlossyLobe:
    """Its chance is its albedo."""
    facets = _facets(albedos, Vec3(0.0, 0.0, cosine), roughness, 0.0)
    lobe = _compensated(facets, splat(COAT_REFLECTANCE), ONE)
    return scale_glossy(lobe, splat(cover), glossy_albedo(lobe, facets.albedo))


@kernel
def _white_sheen(albedos: Albedos, cosine: float, roughness: float) -> SheenLobe:
    """Its chance is its albedo, which smooth fibres would take past 1 at grazing angles."""
    found = sheen_albedo(albedos, cosine, roughness)
    limit = 1.0 / max(1.0, found.albedo)
    flatness = flatness_for(found.mean_height)
    return SheenLobe(found.albedo * limit, splat(limit), alpha_of(roughness), flatness)


@kernel
def _reflection(
    albedos: Albedos, facets: _Facets, head_on: Vec3, grazing: Vec3, film: Film
) -> _Reflection:
    bare = _compensated(facets, head_on, grazing)
    albedo = glossy_albedo(bare, facets.albedo)
    if IRIDESCENT and film.weight.x > 0.0:
        film = replace(film, base=index_for(head_on))
        mean = mean_film_reflectance(albedos, facets.outgoing.z, facets.roughness, film)
        escaping = facets.albedo.head_on + facets.albedo.grazing
        weight = film.weight * _multiple_scattering(facets.albedo, mean)
        uncovered = 1.0 - film.weight
        return _Reflection(
            scale_glossy(bare, uncovered, albedo),
            replace(film, weight=weight),
            uncovered * albedo + weight * mean * escaping,
        )
    return _Reflection(bare, NO_FILM, albedo)


@kernel
def _with_smooth_glass(
    lobes: Lobes, facets: _Facets, weight: float, color: Vec3, eta: float, is_thin: bool,
    shares: Shares,
) -> Lobes:  # fmt: skip
    """It transmits in a single direction, and on its denser side reflects in one too.

    The other side reflects by the narrowest GGX lobe, so that point lights show in it.
    """
    reflected = weight * shares.reflected
    mirrored = reflected if eta < 1.0 else ZERO
    refracted = color * (weight * shares.passed)
    delta = DeltaLobe(average(mirrored + refracted), mirrored, refracted, 1.0 if is_thin else eta)
    spread = reflected - mirrored
    gloss = spread / (facets.albedo.head_on + facets.albedo.grazing)
    specular = replace(
        lobes.specular,
        chance=lobes.specular.chance + average(spread),
        head_on=lobes.specular.head_on + gloss,
        grazing=lobes.specular.grazing + gloss,
    )
    boundary = replace(lobes.boundary, is_thin=is_thin)
    return replace(lobes, specular=specular, boundary=boundary, delta=delta)


@kernel
def _glass(
    albedos: Albedos, facets: _Facets, weight: float, color: Vec3, eta: float, is_thin: bool,
    finish: Finish,
) -> BoundaryLobe:  # fmt: skip
    kept = facets.albedo.head_on + facets.albedo.grazing
    if not is_thin:
        found = glass_albedo(albedos, facets.outgoing.z, facets.roughness, eta)
        low = largest(finish.low)
        change = low * found.by_reflectance + (finish.high - low - 1.0) * found.by_fresnel
        if IRIDESCENT and finish.film.weight.x > 0.0:
            gain = glass_film_gain(albedos, facets.outgoing.z, facets.roughness, eta, finish.film)
            change = lerp(change, gain - found.by_fresnel, finish.film.weight.x)
        kept = found.total + change
    return replace(
        NO_BOUNDARY,
        chance=weight * max(0.1, average(color), average(finish.low)),
        alpha=alpha_of(facets.roughness),
        is_ggx=True,
        eta=splat(eta),
        reflection=splat(weight / kept),
        transmission=color * (weight / kept),
        is_thin=is_thin,
        is_finished=True,
        finish=finish,
        kept=kept,
    )


@kernel
def _compensated(facets: _Facets, head_on: Vec3, grazing: Vec3) -> GlossyLobe:
    gain = _multiple_scattering(facets.albedo, mix(head_on, grazing, 1 / 21))
    alpha = alpha_of(facets.roughness)
    return ggx_lobe(1.0, alpha, facets.anisotropy, head_on * gain, grazing * gain)


@kernel
def _multiple_scattering(albedo: Albedo, reflectance: Vec3) -> Vec3:
    """Light that the facets block bounces on, tinted each time by their mean reflectance."""
    blocked = 1.0 - albedo.head_on - albedo.grazing
    return 1.0 / (1.0 - blocked * reflectance)
