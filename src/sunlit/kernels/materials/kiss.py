"""KISS, nano-kazen's standard material."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.albedo import reflection_albedo
from sunlit.kernels.materials.ggx import ggx_alpha
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    DiffuseLobe,
    GlossyLobe,
    Lobes,
    glossy_albedo,
    scale_glossy,
)
from sunlit.kernels.materials.records import Albedos, Material
from sunlit.kernels.maths.scalars import lerp
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, luminance, maximum, mix, splat


@kernel
def kiss_lobes(material: Material, albedos: Albedos, outgoing: Vec3) -> Lobes:
    """The lobes can add up to more light than arrives. A channel that would is scaled to 1."""
    lobes = unlimited_kiss_lobes(material)
    base = reflection_albedo(albedos, outgoing, material.roughness, material.anisotropy)
    diffuse = lobes.diffuse.color * base.burley + lobes.diffuse.sheen * base.sheen
    specular = glossy_albedo(lobes.specular, base)
    coat = ZERO
    if material.clearcoat > 0.0:
        top = reflection_albedo(albedos, outgoing, _coat_roughness(material), material.anisotropy)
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


@kernel
def unlimited_kiss_lobes(material: Material) -> Lobes:
    base = material.color
    dielectric = 1.0 - material.metallic
    tint = base / luminance(base) if luminance(base) > 0.0 else ONE
    sheen = dielectric * material.sheen * mix(ONE, tint, material.sheen_tint)
    plastic = 0.08 * material.specular * mix(ONE, tint, material.specular_tint)
    alpha = ggx_alpha(material.roughness, material.anisotropy)
    coat = 0.25 * material.clearcoat
    coat_alpha = ggx_alpha(_coat_roughness(material), material.anisotropy)
    return replace(
        NO_LOBES,
        diffuse=DiffuseLobe(1.0, dielectric * base, True, material.roughness, sheen),
        specular=GlossyLobe(1.0, alpha, mix(plastic, base, material.metallic), ONE),
        coat=GlossyLobe(coat, coat_alpha, splat(0.04 * coat), splat(coat)),
    )


@kernel
def _coat_roughness(material: Material) -> float:
    return lerp(0.01, 0.3, material.clearcoat_roughness)
