"""The textbook materials: matte, mirror, metal, glass, their rough forms, and clTracer's Phong."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.boundary import rough_boundary
from sunlit.kernels.materials.fresnel import (
    clear_fresnel,
    colored_fresnel,
    fresnel,
    refracted_cosine,
)
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    DeltaLobe,
    Incidence,
    Lobes,
    PhongLobe,
    TranslucentLobe,
    lambert,
    relative_index,
)
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, largest, maximum, splat
from sunlit.kernels.recipes import recipe
from sunlit.scene.materials import (
    Diffuse,
    Glass,
    Metal,
    Mirror,
    Phong,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
    ShadowCatcher,
    ThinGlass,
    Translucent,
    Unlit,
)


@recipe(ShadowCatcher)
@recipe(Diffuse)
def lambert_lobes(albedo: Vec3) -> Lobes:
    return replace(NO_LOBES, diffuse=lambert(albedo), albedo=albedo)


@recipe(Unlit)
def unlit_lobes(color: Vec3) -> Lobes:
    return replace(NO_LOBES, glow=color, albedo=color)


@recipe(Mirror)
def mirror_lobes(color: Vec3) -> Lobes:
    return replace(NO_LOBES, delta=DeltaLobe(average(color), color, ZERO, 1.0), albedo=color)


@recipe(Translucent)
def translucent_lobes(reflectance: Vec3, transmittance: Vec3) -> Lobes:
    limit = 1.0 / maximum(ONE, reflectance + transmittance)
    passed = transmittance * limit
    return replace(
        NO_LOBES,
        diffuse=lambert(reflectance * limit),
        translucent=TranslucentLobe(average(passed), passed),
        albedo=reflectance * limit + passed,
    )


@recipe(Glass)
def glass_lobes(
    at: Incidence, ior: float, reflection_color: Vec3, transmission_color: Vec3
) -> Lobes:
    eta = relative_index(at, ior)
    reflectance = clear_fresnel(at.outgoing.z, eta)
    return _smooth_glass(reflectance, eta, reflection_color, transmission_color)


@recipe(ThinGlass)
def thin_glass_lobes(
    at: Incidence, ior: float, reflection_color: Vec3, transmission_color: Vec3
) -> Lobes:
    face = clear_fresnel(at.outgoing.z, ior)
    return _smooth_glass(2.0 * face / (1.0 + face), 1.0, reflection_color, transmission_color)


@recipe(RoughGlass)
def rough_glass_lobes(
    at: Incidence, roughness: float, ior: float, reflection_color: Vec3, transmission_color: Vec3,
    anisotropy: float, distribution: int,
) -> Lobes:  # fmt: skip
    eta = relative_index(at, ior)
    if eta == 1.0:
        return glass_lobes(at, ior, reflection_color, transmission_color)
    lobe = replace(
        rough_boundary(roughness, anisotropy, distribution),
        eta=splat(eta),
        reflection=reflection_color,
        transmission=transmission_color,
    )
    return replace(NO_LOBES, boundary=lobe, albedo=transmission_color)


@recipe(Metal)
def metal_lobes(at: Incidence, eta: Vec3, k: Vec3, color: Vec3) -> Lobes:
    return mirror_lobes(color * colored_fresnel(at.outgoing.z, eta, k))


@recipe(RoughMetal)
def rough_metal_lobes(
    at: Incidence, roughness: float, eta: Vec3, k: Vec3, color: Vec3, anisotropy: float,
    distribution: int,
) -> Lobes:  # fmt: skip
    facets = rough_boundary(roughness, anisotropy, distribution)
    lobe = replace(facets, eta=eta, k=k, reflection=color)
    return replace(NO_LOBES, boundary=lobe, albedo=color * colored_fresnel(at.outgoing.z, eta, k))


@recipe(RoughPlastic)
def rough_plastic_lobes(
    at: Incidence, albedo: Vec3, roughness: float, ior: float, distribution: int
) -> Lobes:
    share = 1.0 - largest(albedo)
    lobe = replace(
        rough_boundary(roughness, 0.0, distribution),
        chance=share * max(0.1, fresnel(at.outgoing.z, ior, 0.0)),
        eta=splat(ior),
        reflection=splat(share),
    )
    return replace(lambert_lobes(albedo), boundary=lobe)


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
def _smooth_glass(reflectance: float, eta: float, reflection: Vec3, transmission: Vec3) -> Lobes:
    reflected = reflection * reflectance
    refracted = transmission * (1.0 - reflectance)
    delta = DeltaLobe(1.0, reflected, refracted, eta)
    return replace(NO_LOBES, delta=delta, albedo=reflected + refracted)
