"""The metallic-roughness material of glTF: a coat over sheen over metal, plastic or glass.

Each layer passes down what its albedo leaves, and each GGX lobe is scaled up for the light that
scatters more than once among its facets (Turquin 2019). White thus returns all light.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.albedo import Albedo, glass_albedo, reflection_albedo
from sunlit.kernels.materials.classic import NEARLY_MATCHED
from sunlit.kernels.materials.ggx import ggx_alpha
from sunlit.kernels.materials.lobes import (
    NO_GLOSS,
    NO_LOBES,
    BoundaryLobe,
    DeltaLobe,
    DiffuseLobe,
    GlossyLobe,
    Lobes,
    glossy_albedo,
    scale_glossy,
)
from sunlit.kernels.materials.records import BOUNDARIES, Albedos, Material
from sunlit.kernels.maths.scalars import saturate
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, dot, largest, minimum, mix, splat

# Brings Disney's sheen to about the albedo of glTF's at grazing angles.
_SHEEN_GAIN = 6.0


@kernel
def principled_lobes(
    material: Material, albedos: Albedos, outgoing: Vec3, eta: float, coat_normal: Vec3
) -> Lobes:
    coat = NO_GLOSS
    coated = ZERO
    if material.clearcoat > 0.0:
        view = Vec3(0.0, 0.0, dot(outgoing, coat_normal))
        top = reflection_albedo(albedos, view, material.clearcoat_roughness, 0.0)
        coat = _compensated(material.clearcoat_roughness, splat(0.04), ONE, top)
        coat = scale_glossy(coat, splat(material.clearcoat), glossy_albedo(coat, top))
        coated = glossy_albedo(coat, top)
    base = reflection_albedo(albedos, outgoing, material.roughness, 0.0)
    sheen = material.sheen_color * (_SHEEN_GAIN * (1.0 - coated.x))
    below = 1.0 - coated.x - largest(sheen) * base.sheen
    metal = below * material.metallic
    dielectric = below * (1.0 - material.metallic)
    glass = dielectric * material.transmission
    plastic = dielectric * (1.0 - material.transmission)

    head_on = ((material.ior - 1.0) / (material.ior + 1.0)) ** 2
    tinted = minimum(ONE, head_on * material.specular_color) * material.specular
    # Schlick's curve would leave a bright rim even where the indices match.
    rim = splat(material.specular * saturate(100.0 * head_on))
    gloss = _compensated(material.roughness, tinted, rim, base)
    lustre = _compensated(material.roughness, material.color, ONE, base)
    specular = replace(
        gloss,
        head_on=plastic * gloss.head_on + metal * lustre.head_on,
        grazing=plastic * gloss.grazing + metal * lustre.grazing,
    )
    reflected = glossy_albedo(specular, base)
    color = material.color * (plastic * saturate(1.0 - largest(glossy_albedo(gloss, base))))
    matte = color + sheen * base.sheen
    lobes = replace(
        NO_LOBES,
        diffuse=DiffuseLobe(average(matte), color, False, 0.0, sheen),
        specular=replace(specular, chance=average(reflected)),
        coat=coat,
        coat_normal=coat_normal,
        albedo=coated + matte + reflected + glass * material.color,
    )
    if BOUNDARIES and glass > 0.0:
        return _with_glass(lobes, material, albedos, outgoing, eta, glass, base)
    return lobes


@kernel
def _with_glass(
    lobes: Lobes, material: Material, albedos: Albedos, outgoing: Vec3, eta: float,
    weight: float, base: Albedo,
) -> Lobes:  # fmt: skip
    if material.thin_walled:
        eta = material.ior
        kept = base.head_on + base.grazing
    elif abs(eta - 1.0) < NEARLY_MATCHED:
        return replace(lobes, delta=DeltaLobe(weight, ZERO, weight * material.color, 1.0))
    else:
        kept = glass_albedo(albedos, outgoing.z, material.roughness, eta)
    boundary = BoundaryLobe(
        chance=weight * max(0.1, average(material.color)),
        alpha=ggx_alpha(material.roughness, 0.0).x,
        is_ggx=True,
        eta=splat(eta),
        k=ZERO,
        reflection=splat(weight / kept),
        transmission=material.color * (weight / kept),
        is_thin=material.thin_walled,
    )
    return replace(lobes, boundary=boundary)


@kernel
def _compensated(roughness: float, head_on: Vec3, grazing: Vec3, albedo: Albedo) -> GlossyLobe:
    """Light that the facets block bounces on, tinted each time by their mean reflectance."""
    blocked = 1.0 - albedo.head_on - albedo.grazing
    gain = 1.0 / (1.0 - blocked * mix(head_on, grazing, 1 / 21))
    return GlossyLobe(1.0, ggx_alpha(roughness, 0.0), head_on * gain, grazing * gain)
