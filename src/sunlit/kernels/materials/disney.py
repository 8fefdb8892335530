"""Disney's material (Burley 2012 and 2015)."""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.materials.albedo import reflection_albedo
from sunlit.kernels.materials.boundary import SEPARABLE_GGX, rough_boundary
from sunlit.kernels.materials.classic import rough_glass_lobes
from sunlit.kernels.materials.fresnel import COAT_REFLECTANCE, clear_fresnel, schlick_weight
from sunlit.kernels.materials.kiss import hue_of
from sunlit.kernels.materials.lobes import (
    NO_GLOSS,
    NO_LOBES,
    DeltaLobe,
    GlossyLobe,
    Incidence,
    Lobes,
    Lustre,
    burley,
    ggx_lobe,
    glossy_albedo,
    relative_index,
    scale_glossy,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import lerp, log
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, maximum, mix, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import Disney

_SCHLICK_SHORTFALL = 0.025  # The most by which his curve lies under Fresnel's, over the facets.


@recipe(Disney)
def disney_lobes(
    albedos: Albedos, at: Incidence, base_color: Vec3, metallic: float, roughness: float,
    anisotropy: float, ior: float, specular_tint: float, transmission: float, sheen: float,
    sheen_tint: float, flatness: float, clearcoat: float, clearcoat_gloss: float,
) -> Lobes:  # fmt: skip
    """As for KISS, a channel that would return more light than arrives is scaled to 1."""
    dielectric = 1.0 - metallic
    glass = dielectric * transmission
    tint = Vec3(sqrt(base_color.x), sqrt(base_color.y), sqrt(base_color.z)) * glass
    if transmission > 0.0 and not at.is_front:
        return rough_glass_lobes(at, roughness, ior, splat(glass), tint, anisotropy, SEPARABLE_GGX)
    eta = relative_index(at, ior) if transmission > 0.0 else ior
    head_on = ((eta - 1.0) / (eta + 1.0)) ** 2
    hue = hue_of(base_color)
    tinted = dielectric * specular_tint
    untinted = dielectric - tinted
    lustre = Lustre(metallic * base_color + (tinted * head_on) * hue, splat(metallic + tinted))
    fuzz = dielectric * sheen * mix(ONE, hue, sheen_tint)
    diffuse = replace(burley((dielectric - glass) * base_color, roughness, fuzz), flatness=flatness)

    base = reflection_albedo(albedos, at.outgoing, roughness, anisotropy)
    shape = lerp(base.burley, _most_flat_albedo(at.outgoing.z, roughness), flatness)
    matte = diffuse.color * shape + fuzz * base.sheen
    clear = min(1.0, (head_on + _SCHLICK_SHORTFALL) * base.head_on + base.grazing)
    reflected = untinted * clear + lustre.head_on * base.head_on + lustre.grazing * base.grazing
    # A tinted reflection does not make up for what Fresnel's curve lets through beyond Schlick's.
    least_clear = min(clear, clear_fresnel(at.outgoing.z, eta))
    passed = tint * (1.0 - lerp(clear, least_clear, specular_tint))
    coat = NO_GLOSS
    coat_albedo = ZERO
    if clearcoat > 0.0:
        coat = _coat(at.outgoing.z, clearcoat, clearcoat_gloss)
        coat_albedo = glossy_albedo(
            coat, reflection_albedo(albedos, at.outgoing, sqrt(coat.alpha), 0.0)
        )
    total = matte + reflected + passed + coat_albedo
    limit = 1.0 / maximum(ONE, total)

    boundary = replace(
        rough_boundary(roughness, anisotropy, SEPARABLE_GGX),
        chance=average(reflected * limit),
        eta=splat(eta),
        reflection=untinted * limit,
        lustre=Lustre(lustre.head_on * limit, lustre.grazing * limit),
    )
    straight = NO_LOBES.delta
    if eta == 1.0:
        straight = DeltaLobe(average(passed * limit), ZERO, passed * limit, 1.0)
    else:
        chance = boundary.chance + average(passed * limit)
        boundary = replace(boundary, chance=chance, transmission=tint * limit)
    return replace(
        NO_LOBES,
        diffuse=replace(
            diffuse, chance=average(matte * limit), color=diffuse.color * limit, sheen=fuzz * limit
        ),
        coat=scale_glossy(coat, limit, coat_albedo),
        boundary=boundary,
        delta=straight,
        albedo=total * limit,
    )


@kernel
def _coat(cosine: float, clearcoat: float, gloss: float) -> GlossyLobe:
    """The GGX lobe that has the median slope of Disney's long-tailed one, and its albedo."""
    strength = clearcoat * cosine**2
    alpha = sqrt(lerp(0.1, 0.001, gloss))
    return ggx_lobe(strength, alpha, 0.0, splat(COAT_REFLECTANCE * strength), splat(strength))


@kernel
def _most_flat_albedo(cosine: float, roughness: float) -> float:
    """The integral of the flattened lobe, were none of its light lost at the light's rim."""
    spread = 2.0 * (1.0 - cosine * log(1.0 + 1.0 / cosine))
    return 1.25 * (lerp(1.0, roughness, schlick_weight(cosine)) * (spread - 0.5) + 0.5)
