"""The textbook materials: Lambert, mirror, glass, their rough forms, and clTracer's Phong."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.boundary import boundary_reflectance
from sunlit.kernels.materials.fresnel import fresnel, refracted_cosine
from sunlit.kernels.materials.ggx import ggx_alpha
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    BoundaryLobe,
    DeltaLobe,
    DiffuseLobe,
    Lobes,
    PhongLobe,
)
from sunlit.kernels.materials.records import Material
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, average, largest, splat

NEARLY_MATCHED = 1e-3
"""Indices this close to each other bend light too little for a microfacet lobe to resolve."""


@kernel
def lambert_lobes(color: Vec3) -> Lobes:
    return replace(
        NO_LOBES, diffuse=DiffuseLobe(average(color), color, False, 0.0, ZERO), albedo=color
    )


@kernel
def mirror_lobes(color: Vec3) -> Lobes:
    return replace(NO_LOBES, delta=DeltaLobe(average(color), color, ZERO, 1.0), albedo=color)


@kernel
def glass_lobes(outgoing: Vec3, eta: float) -> Lobes:
    reflectance = splat(fresnel(outgoing.z, eta, 0.0))
    return replace(NO_LOBES, delta=DeltaLobe(1.0, reflectance, 1.0 - reflectance, eta), albedo=ONE)


@kernel
def rough_glass_lobes(material: Material, outgoing: Vec3, eta: float) -> Lobes:
    if abs(eta - 1.0) < NEARLY_MATCHED:
        return glass_lobes(outgoing, eta)
    return replace(NO_LOBES, boundary=_beckmann(material, splat(eta), ZERO, 1.0, ONE), albedo=ONE)


@kernel
def rough_metal_lobes(material: Material, outgoing: Vec3) -> Lobes:
    lobe = _beckmann(material, material.eta, material.k, 1.0, ZERO)
    return replace(NO_LOBES, boundary=lobe, albedo=boundary_reflectance(lobe, outgoing.z))


@kernel
def rough_plastic_lobes(material: Material, outgoing: Vec3) -> Lobes:
    share = 1.0 - largest(material.color)
    lobe = _beckmann(material, splat(material.ior), ZERO, share, ZERO)
    chance = share * max(0.1, fresnel(outgoing.z, material.ior, 0.0))
    return replace(lambert_lobes(material.color), boundary=replace(lobe, chance=chance))


@kernel
def phong_lobes(material: Material, outgoing: Vec3, eta: float) -> Lobes:
    mirror = material.mirror
    transmission = material.transmission
    total = material.diffuse + material.specular + mirror + transmission
    color = material.color * (1.0 / max(1.0, total))
    if transmission > 0.0 and refracted_cosine(outgoing.z, eta) == 0.0:
        mirror = mirror + transmission
        transmission = 0.0
    grey = average(color)
    return replace(
        lambert_lobes(color * material.diffuse),
        phong=PhongLobe(grey * material.specular, color * material.specular, material.exponent),
        delta=DeltaLobe(grey * (mirror + transmission), color * mirror, color * transmission, eta),
        albedo=color * total,
    )


@kernel
def _beckmann(
    material: Material, eta: Vec3, k: Vec3, reflection: float, transmission: Vec3
) -> BoundaryLobe:
    alpha = ggx_alpha(material.roughness, 0.0).x
    return BoundaryLobe(1.0, alpha, False, eta, k, splat(reflection), transmission, False)
