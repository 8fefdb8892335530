"""From a material's inputs to its lobes."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.classic import (
    glass_lobes,
    lambert_lobes,
    mirror_lobes,
    phong_lobes,
    rough_glass_lobes,
    rough_metal_lobes,
    rough_plastic_lobes,
)
from sunlit.kernels.materials.kiss import kiss_lobes
from sunlit.kernels.materials.lobes import NO_LOBES, Lobes, spread_chance
from sunlit.kernels.materials.principled import principled_lobes
from sunlit.kernels.materials.records import (
    BOUNDARIES,
    DELTA,
    GLOSSY,
    PRINCIPLED,
    Albedos,
    Material,
    MaterialKind,
)
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.maths.vectors import Vec3


@kernel
def lobes_of(
    material: Material, albedos: Albedos, outgoing: Vec3, is_front: bool, coat_normal: Vec3
) -> Lobes:
    """The lobes for one view, with chances that add up to 1, or to 0 if it reflects nothing."""
    kind = material.kind
    eta = material.ior if is_front else 1.0 / material.ior
    lobes = lambert_lobes(material.color)
    if GLOSSY and kind == MaterialKind.KISS:
        lobes = kiss_lobes(material, albedos, outgoing)
    if PRINCIPLED and kind == MaterialKind.PRINCIPLED:
        lobes = principled_lobes(material, albedos, outgoing, eta, coat_normal)
    if PRINCIPLED and kind == MaterialKind.UNLIT:
        lobes = replace(NO_LOBES, albedo=material.color)
    if DELTA and kind == MaterialKind.MIRROR:
        lobes = mirror_lobes(material.color)
    if DELTA and kind == MaterialKind.GLASS:
        lobes = glass_lobes(outgoing, eta)
    if DELTA and kind == MaterialKind.PHONG:
        lobes = phong_lobes(material, outgoing, eta)
    if BOUNDARIES and kind == MaterialKind.ROUGH_METAL:
        lobes = rough_metal_lobes(material, outgoing)
    if BOUNDARIES and kind == MaterialKind.ROUGH_PLASTIC:
        lobes = rough_plastic_lobes(material, outgoing)
    if BOUNDARIES and kind == MaterialKind.ROUGH_GLASS:
        lobes = rough_glass_lobes(material, outgoing, eta)
    scale = ratio(1.0, spread_chance(lobes) + lobes.delta.chance)
    return replace(
        lobes,
        diffuse=replace(lobes.diffuse, chance=lobes.diffuse.chance * scale),
        specular=replace(lobes.specular, chance=lobes.specular.chance * scale),
        coat=replace(lobes.coat, chance=lobes.coat.chance * scale),
        boundary=replace(lobes.boundary, chance=lobes.boundary.chance * scale),
        phong=replace(lobes.phong, chance=lobes.phong.chance * scale),
        delta=replace(lobes.delta, chance=lobes.delta.chance * scale),
    )
