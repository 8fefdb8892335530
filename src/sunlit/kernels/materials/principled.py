"""The metallic-roughness material of glTF: a coat over sheen over metal, plastic or glass.

Each layer passes down what its albedo leaves, and each GGX lobe is scaled up for the light that
scatters more than once among its facets (Turquin 2019). White thus returns all light.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.albedo import Albedo, glass_albedo, reflection_albedo
from sunlit.kernels.materials.classic import NEARLY_MATCHED
from sunlit.kernels.materials.fresnel import COAT_REFLECTANCE
from sunlit.kernels.materials.ggx import alpha_of
from sunlit.kernels.materials.lobes import (
    BOUNDARIES,
    NO_GLOSS,
    NO_LOBES,
    BoundaryLobe,
    DeltaLobe,
    DiffuseLobe,
    GlossyLobe,
    Incidence,
    Lobes,
    glossy_albedo,
    relative_index,
    scale_glossy,
)
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import saturate
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, dot, largest, minimum, mix, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import Principled

# Brings Disney's sheen to about the albedo of glTF's at grazing angles.
_SHEEN_GAIN = 6.0


@recipe(Principled)
def principled_lobes(
    albedos: Albedos, at: Incidence, base_color: Vec3, metallic: float, roughness: float,
    ior: float, specular: float, specular_color: Vec3, transmission: float, thin_walled: bool,
    clearcoat: float, clearcoat_roughness: float, clearcoat_normal_map: Vec3, sheen_color: Vec3,
) -> Lobes:  # fmt: skip
    outgoing = at.outgoing
    coat = NO_GLOSS
    coated = ZERO
    if clearcoat > 0.0:
        view = Vec3(0.0, 0.0, dot(outgoing, clearcoat_normal_map))
        top = reflection_albedo(albedos, view, clearcoat_roughness, 0.0)
        coat = _compensated(clearcoat_roughness, splat(COAT_REFLECTANCE), ONE, top)
        coat = scale_glossy(coat, splat(clearcoat), glossy_albedo(coat, top))
        coated = glossy_albedo(coat, top)
    base = reflection_albedo(albedos, outgoing, roughness, 0.0)
    sheen = sheen_color * (_SHEEN_GAIN * (1.0 - coated.x))
    below = 1.0 - coated.x - largest(sheen) * base.sheen
    metal = below * metallic
    dielectric = below * (1.0 - metallic)
    glass = dielectric * transmission
    plastic = dielectric * (1.0 - transmission)

    head_on = ((ior - 1.0) / (ior + 1.0)) ** 2
    tinted = minimum(ONE, head_on * specular_color) * specular
    # Schlick's curve would leave a bright rim even where the indices match.
    rim = splat(specular * saturate(100.0 * head_on))
    gloss = _compensated(roughness, tinted, rim, base)
    lustre = _compensated(roughness, base_color, ONE, base)
    reflection = replace(
        gloss,
        head_on=plastic * gloss.head_on + metal * lustre.head_on,
        grazing=plastic * gloss.grazing + metal * lustre.grazing,
    )
    reflected = glossy_albedo(reflection, base)
    color = base_color * (plastic * saturate(1.0 - largest(glossy_albedo(gloss, base))))
    matte = color + sheen * base.sheen
    lobes = replace(
        NO_LOBES,
        diffuse=DiffuseLobe(average(matte), color, False, 0.0, sheen),
        specular=replace(reflection, chance=average(reflected)),
        coat=coat,
        coat_normal=clearcoat_normal_map,
        albedo=coated + matte + reflected + glass * base_color,
    )
    if BOUNDARIES and glass > 0.0:
        return _with_glass(lobes, albedos, at, base_color, roughness, ior, thin_walled, glass, base)
    return lobes


@kernel
def _with_glass(
    lobes: Lobes, albedos: Albedos, at: Incidence, base_color: Vec3, roughness: float, ior: float,
    thin_walled: bool, weight: float, base: Albedo,
) -> Lobes:  # fmt: skip
    eta = ior if thin_walled else relative_index(at, ior)
    if thin_walled:
        kept = base.head_on + base.grazing
    elif abs(eta - 1.0) < NEARLY_MATCHED:
        return replace(lobes, delta=DeltaLobe(weight, ZERO, weight * base_color, 1.0))
    else:
        kept = glass_albedo(albedos, at.outgoing.z, roughness, eta)
    boundary = BoundaryLobe(
        chance=weight * max(0.1, average(base_color)),
        alpha=alpha_of(roughness),
        is_ggx=True,
        eta=splat(eta),
        k=ZERO,
        reflection=splat(weight / kept),
        transmission=base_color * (weight / kept),
        is_thin=thin_walled,
    )
    return replace(lobes, boundary=boundary)


@kernel
def _compensated(roughness: float, head_on: Vec3, grazing: Vec3, albedo: Albedo) -> GlossyLobe:
    """Light that the facets block bounces on, tinted each time by their mean reflectance."""
    blocked = 1.0 - albedo.head_on - albedo.grazing
    gain = 1.0 / (1.0 - blocked * mix(head_on, grazing, 1 / 21))
    return GlossyLobe(1.0, alpha_of(roughness), 0.0, head_on * gain, grazing * gain)
