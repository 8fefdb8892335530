"""The textbook materials: Lambert, mirror, glass, their rough forms, and clTracer's Phong."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.boundary import boundary_reflectance
from sunlit.kernels.materials.fresnel import clear_fresnel, fresnel, refracted_cosine
from sunlit.kernels.materials.ggx import alpha_of
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    BoundaryLobe,
    DeltaLobe,
    DiffuseLobe,
    Incidence,
    Lobes,
    PhongLobe,
    relative_index,
)
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, largest, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import (
    Diffuse,
    Glass,
    Mirror,
    Phong,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
    ShadowCatcher,
    Unlit,
)


@recipe(ShadowCatcher)
@recipe(Diffuse)
def lambert_lobes(albedo: Vec3) -> Lobes:
    diffuse = DiffuseLobe(average(albedo), albedo, False, 0.0, ZERO)
    return replace(NO_LOBES, diffuse=diffuse, albedo=albedo)


@recipe(Unlit)
def unlit_lobes(color: Vec3) -> Lobes:
    return replace(NO_LOBES, glow=color, albedo=color)


@recipe(Mirror)
def mirror_lobes(color: Vec3) -> Lobes:
    return replace(NO_LOBES, delta=DeltaLobe(average(color), color, ZERO, 1.0), albedo=color)


@recipe(Glass)
def glass_lobes(at: Incidence, ior: float) -> Lobes:
    eta = relative_index(at, ior)
    reflectance = splat(clear_fresnel(at.outgoing.z, eta))
    return replace(NO_LOBES, delta=DeltaLobe(1.0, reflectance, 1.0 - reflectance, eta), albedo=ONE)


@recipe(RoughGlass)
def rough_glass_lobes(at: Incidence, roughness: float, ior: float) -> Lobes:
    eta = relative_index(at, ior)
    if eta == 1.0:
        return glass_lobes(at, ior)
    return replace(NO_LOBES, boundary=_beckmann(roughness, splat(eta), ZERO, 1.0, ONE), albedo=ONE)


@recipe(RoughMetal)
def rough_metal_lobes(at: Incidence, roughness: float, eta: Vec3, k: Vec3) -> Lobes:
    lobe = _beckmann(roughness, eta, k, 1.0, ZERO)
    return replace(NO_LOBES, boundary=lobe, albedo=boundary_reflectance(lobe, at.outgoing.z))


@recipe(RoughPlastic)
def rough_plastic_lobes(at: Incidence, albedo: Vec3, roughness: float, ior: float) -> Lobes:
    share = 1.0 - largest(albedo)
    lobe = _beckmann(roughness, splat(ior), ZERO, share, ZERO)
    chance = share * max(0.1, fresnel(at.outgoing.z, ior, 0.0))
    return replace(lambert_lobes(albedo), boundary=replace(lobe, chance=chance))


@recipe(Phong)
def phong_lobes(
    at: Incidence, color: Vec3, diffuse: float, specular: float, exponent: float, mirror: float,
    transmission: float, ior: float,
) -> Lobes:  # fmt: skip
    eta = relative_index(at, ior)
    total = diffuse + specular + mirror + transmission
    color *= 1.0 / max(1.0, total)
    if transmission > 0.0 and refracted_cosine(at.outgoing.z, eta) == 0.0:
        mirror += transmission
        transmission = 0.0
    grey = average(color)
    return replace(
        lambert_lobes(color * diffuse),
        phong=PhongLobe(grey * specular, color * specular, exponent),
        delta=DeltaLobe(grey * (mirror + transmission), color * mirror, color * transmission, eta),
        albedo=color * total,
    )


@kernel
def _beckmann(
    roughness: float, eta: Vec3, k: Vec3, reflection: float, transmission: Vec3
) -> BoundaryLobe:
    return replace(
        NO_LOBES.boundary,
        chance=1.0,
        alpha=alpha_of(roughness),
        eta=eta,
        k=k,
        reflection=splat(reflection),
        transmission=transmission,
    )
