"""Materials as rows of one table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sunlit.compiler import types
from sunlit.compiler.language import Flag
from sunlit.errors import SceneError
from sunlit.kernels.geometry.records import FILTERED_HITS
from sunlit.kernels.materials import records
from sunlit.kernels.materials.records import (
    BOUNDARIES,
    CUTOUTS,
    DELTA,
    GLOSSY,
    PRINCIPLED,
    SHADOW_CATCHER,
    Binding,
    Input,
    MaterialKind,
    Materials,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.textures.records import TEXTURES
from sunlit.pack.albedos import pack_albedos
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.scene import materials
from sunlit.scene.materials import Kiss, Material, Principled
from sunlit.scene.textures import Ramp, Texture

_KINDS: dict[type[Material], tuple[MaterialKind, set[Flag]]] = {
    materials.Diffuse: (MaterialKind.DIFFUSE, set()),
    materials.Kiss: (MaterialKind.KISS, {GLOSSY}),
    materials.Principled: (MaterialKind.PRINCIPLED, {GLOSSY, PRINCIPLED}),
    materials.Mirror: (MaterialKind.MIRROR, {DELTA}),
    materials.Glass: (MaterialKind.GLASS, {DELTA}),
    materials.RoughMetal: (MaterialKind.ROUGH_METAL, {BOUNDARIES}),
    materials.RoughPlastic: (MaterialKind.ROUGH_PLASTIC, {BOUNDARIES}),
    materials.RoughGlass: (MaterialKind.ROUGH_GLASS, {BOUNDARIES, DELTA}),
    materials.Phong: (MaterialKind.PHONG, {DELTA}),
    materials.Unlit: (MaterialKind.UNLIT, {GLOSSY, PRINCIPLED}),
    materials.ShadowCatcher: (MaterialKind.SHADOW_CATCHER, {SHADOW_CATCHER}),
}
_COLUMNS = {"albedo": "color", "base_color": "color"}
"""Where an input goes, if not to the column of its own name."""

_DARKEST_ATTENUATION = 1e-12


def pack_materials(
    sources: Sequence[Material], textures: TexturePacker, flags: set[Flag]
) -> Materials:
    """Adds to `textures` and to `flags` what the materials need."""
    table = types.zeros(records.Material, len(sources))
    bindings = list[Binding]()
    table.array["ior"] = 1
    table.array["opacity"] = NONE
    for row, material in zip(table.array, sources, strict=True):
        if type(material) not in _KINDS:
            raise SceneError(f"{type(material).__name__} is not a material that Sunlit knows")
        row["kind"], needed = _KINDS[type(material)]
        flags |= needed
        row["first_binding"] = len(bindings)
        row["one_sided"] = material.one_sided
        bindings += _bind_inputs(row, material, textures)
        row["bindings"] = len(bindings) - row["first_binding"]
        if material.opacity != 1:
            row["opacity"] = textures.add(material.opacity, DATA)
            flags |= {CUTOUTS, FILTERED_HITS}
        if material.one_sided:
            flags.add(FILTERED_HITS)
        if isinstance(material, Principled):
            tint = np.maximum(material.attenuation_color, _DARKEST_ATTENUATION)
            row["absorption"] = -np.log(tint) / material.attenuation_distance
            row["thin_walled"] = material.thin_walled
    if bindings:
        flags.add(TEXTURES)
    glass = any(isinstance(each, Principled) and each.transmission != 0 for each in sources)
    if glass:
        flags |= {BOUNDARIES, DELTA}
    anisotropic = any(map(_is_anisotropic, sources))
    albedos = pack_albedos(glossy=GLOSSY in flags, anisotropic=anisotropic, glass=glass)
    return Materials(table, types.buffer_of(Binding, bindings), albedos)


def transmits(material: Material) -> bool:
    is_glass = isinstance(material, materials.Glass | materials.RoughGlass)
    return is_glass or getattr(material, "transmission", 0) != 0


def needs_tangents(material: Material) -> bool:
    return _is_anisotropic(material) or bool(normal_maps(material))


def normal_maps(material: Material) -> dict[Input, tuple[Texture, float]]:
    maps = {Input.NORMAL_MAP: (material.normal_map, material.normal_strength)}
    if isinstance(material, Principled):
        coat = material.clearcoat_normal_map, material.clearcoat_normal_strength
        maps[Input.CLEARCOAT_NORMAL_MAP] = coat
    return {name: (texture, strength) for name, (texture, strength) in maps.items() if texture}


def _is_anisotropic(material: Material) -> bool:
    return isinstance(material, Kiss) and material.anisotropy != 0


def _bind_inputs(row: Any, material: Material, textures: TexturePacker) -> Iterator[Binding]:
    """Write the constant inputs to `row`, and yield the others."""
    for name, (low, high, is_color) in material.ranges().items():
        value = getattr(material, name)
        column = _COLUMNS.get(name, name)
        if isinstance(value, Texture):
            use = REFLECTANCE if is_color and column not in ("eta", "k") else DATA
            if isinstance(material.opacity, Texture):  # The holes' colour must not seep out.
                use = use._replace(is_filtered=False)
            yield Binding(Input[column.upper()], textures.add(value, use), low, high)
        else:
            row[column] = value
    for which, (texture, strength) in normal_maps(material).items():
        decoded = Ramp(texture, (-strength, -strength, -1), (strength, strength, 1))
        yield Binding(which, textures.add(decoded, DATA), -np.inf, np.inf)
