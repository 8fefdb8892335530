"""KISS, nano-kazen's standard material."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.albedo import reflection_albedo
from sunlit.kernels.materials.ggx import alpha_of
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    Incidence,
    Lobes,
    burley,
    ggx_lobe,
    glossy_albedo,
    scale_glossy,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import lerp
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, luminance, maximum, mix, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import Kiss


@recipe(Kiss)
def kiss_lobes(
    albedos: Albedos, at: Incidence, base_color: Vec3, metallic: float, roughness: float,
    anisotropy: float, specular: float, specular_tint: float, clearcoat: float,
    clearcoat_roughness: float, sheen: float, sheen_tint: float,
) -> Lobes:  # fmt: skip
    dielectric = 1.0 - metallic
    tint = hue_of(base_color)
    fuzz = dielectric * sheen * mix(ONE, tint, sheen_tint)
    plastic = 0.08 * specular * mix(ONE, tint, specular_tint)
    coat = 0.25 * clearcoat
    coat_roughness = lerp(0.01, 0.3, clearcoat_roughness)
    lobes = replace(
        NO_LOBES,
        diffuse=burley(dielectric * base_color, roughness, fuzz),
        specular=ggx_lobe(
            1.0, alpha_of(roughness), anisotropy, mix(plastic, base_color, metallic), ONE
        ),
        coat=ggx_lobe(coat, alpha_of(coat_roughness), anisotropy, splat(0.04 * coat), splat(coat)),
    )
    return _limited(lobes, albedos, at.outgoing, coat_roughness)


@kernel
def hue_of(color: Vec3) -> Vec3:
    """The colour at a luminance of 1."""
    return color / luminance(color) if luminance(color) > 0.0 else ONE


@kernel
def _limited(lobes: Lobes, albedos: Albedos, outgoing: Vec3, coat_roughness: float) -> Lobes:
    """The lobes can add up to more light than arrives. A channel that would is scaled to 1."""
    base = reflection_albedo(albedos, outgoing, lobes.diffuse.roughness, lobes.specular.anisotropy)
    diffuse = lobes.diffuse.color * base.burley + lobes.diffuse.sheen * base.sheen
    specular = glossy_albedo(lobes.specular, base)
    coat = ZERO
    if lobes.coat.chance > 0.0:
        top = reflection_albedo(albedos, outgoing, coat_roughness, lobes.coat.anisotropy)
        coat = glossy_albedo(lobes.coat, top)
    limit = 1.0 / maximum(ONE, diffuse + specular + coat)
    color = lobes.diffuse.color * limit
    sheen = lobes.diffuse.sheen * limit
    return replace(
        lobes,
        diffuse=replace(lobes.diffuse, chance=average(diffuse * limit), color=color, sheen=sheen),
        specular=scale_glossy(lobes.specular, limit, specular),
        coat=scale_glossy(lobes.coat, limit, coat),
        albedo=(diffuse + specular + coat) * limit,
    )
