"""Materials as rows of one table. All that is packed follows from their inputs and recipes."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Cases, Flag, uint
from sunlit.errors import SceneError
from sunlit.files.sources import quote
from sunlit.kernels.materials import lobes, records
from sunlit.kernels.materials.ggx import MIN_ALPHA
from sunlit.kernels.materials.own import SAMPLES, VALUES
from sunlit.kernels.materials.records import (
    BACKS,
    BLENDS,
    BUMP_SHADOWS,
    CAMERA_ONLY,
    CAUGHT_CAUSTICS,
    CUTOUTS,
    GRAINS,
    HEIGHTS,
    HIDDEN,
    ONE_SIDED,
    PLACED,
    SHADOW_CATCHER,
    SHADOWLESS,
    TEXTURED,
    Binding,
    Grain,
    Makeup,
    Materials,
    Relief,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2, Vec4
from sunlit.kernels.recipes import Recipe, recipe_for
from sunlit.pack.albedos import pack_albedos
from sunlit.pack.needs import (
    NORMAL_MAP,
    Needs,
    flags_for,
    has_grain,
    needs_of,
    normal_inputs,
    normal_maps,
    passes_light,
    recipe_needs,
    stand_ins,
)
from sunlit.pack.optics import is_sharp, is_thin
from sunlit.pack.reliefs import steps_of
from sunlit.pack.slots import CaseNumbers, Slot, constant_slot
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.scene.inputs import Form, Input
from sunlit.scene.materials import Blend, Material, Principled, ShadowCatcher
from sunlit.scene.textures import Ramp, Texture
from sunlit.shaders.kinds import ShaderMaterial
from sunlit.shaders.recipes import MaterialKernel

_EMPTY: Slot = 0, 0, 0, 0
_UP: Slot = 0, 0, 1, 0
_NO_RECIPE: dict[str, Any] = {
    "kind": 0,
    "first_slot": 0,
    "slots": 0,
    "roughness_slot": NONE,
    "first_binding": 0,
    "bindings": 0,
    "normal_slots": uint(0),
    "has_bump_shadows": False,
}
_WHOLE = Makeup(NONE, NONE, NONE, NONE, False)
_ALONG_U = Grain(NONE, Vec2(1.0, 0.0))


def pack_materials(
    sources: Sequence[Material], textures: TexturePacker
) -> tuple[Materials, set[Flag]]:
    """The table, and the flags that it needs. Its textures are added to `textures`.

    The rows of `sources` come first, and then those of their backs and halves.
    """
    packer = _Packer(sources, textures)
    table = np.array(packer.rows, types.dtype_of(records.Material))
    flags = packer.kinds.flags()
    flags |= _own_lobe_flags(packer.shaders)
    textures.shaders += packer.shaders
    flags |= flags_for(packer.needs)
    present = {
        TEXTURED: packer.bindings,
        CUTOUTS: has_holes(table).any(),
        HIDDEN: table["is_hidden"].any(),
        SHADOWLESS: table["is_shadowless"].any(),
        CAMERA_ONLY: table["camera_only"].any(),
        ONE_SIDED: table["one_sided"].any(),
        BACKS: any(each.back != NONE for each in packer.makeups),
        BLENDS: any(each.is_blended for each in packer.makeups),
        HEIGHTS: any(each.height != NONE for each in packer.reliefs),
        GRAINS: any(each != _ALONG_U for each in packer.grains),
        BUMP_SHADOWS: table["has_bump_shadows"].any(),
        CAUGHT_CAUSTICS: table["is_sharp"].any() and table["catches_shadows"].any(),
        SHADOW_CATCHER: table["catches_shadows"].any(),
    }
    flags |= {flag for flag, is_present in present.items() if is_present}
    read = {name for needs in packer.needs for name in needs.tables}
    materials = Materials(
        table=Buffer(table),
        makeups=types.buffer_of(Makeup, packer.makeups if flags & {BACKS, BLENDS} else []),
        reliefs=types.buffer_of(Relief, packer.reliefs if flags & {HEIGHTS, BUMP_SHADOWS} else []),
        grains=types.buffer_of(Grain, packer.grains if GRAINS in flags else []),
        slots=Buffer[Vec4](np.array(packer.slots, np.float32).reshape(-1, 4)),
        bindings=Buffer[Binding](np.array(packer.bindings, types.dtype_of(Binding))),
        albedos=pack_albedos(read, anisotropic=lobes.ANISOTROPIC in flags),
    )
    return materials, flags


def _own_lobe_flags(shaders: Iterable[MaterialKernel]) -> set[Flag]:
    pairs = {pair[0].case: pair for each in shaders for pair in each.own_lobes}
    columns = zip(*(pairs[kind] for kind in sorted(pairs)), strict=True)
    return {
        Cases(each.name, kernels) for each, kernels in zip((VALUES, SAMPLES), columns, strict=False)
    }


def has_holes(table: NDArray[Any]) -> NDArray[np.bool_]:
    """For each material, whether light may pass it as if it were not there."""
    is_passed = (table["camera_only"] != 0) | (table["is_shadowless"] != 0)
    return np.asarray(is_passed | (table["opacity"] != NONE))


class _Packer:
    def __init__(self, sources: Sequence[Material], textures: TexturePacker) -> None:
        self._textures = textures
        self._materials = [*sources]
        self._extra_rows: dict[Material, int] = {}
        parts = (part for each in sources for part in each.parts())
        self.kinds = CaseNumbers(lobes.RECIPES, (recipe_for(type(each)).kernel for each in parts))
        self.rows: list[tuple[Any, ...]] = []
        self.makeups: list[Makeup] = []
        self.reliefs: list[Relief] = []
        self.grains: list[Grain] = []
        self.slots: list[Slot] = []
        self.bindings: list[tuple[int, int, float, float]] = []
        self.shaders: dict[MaterialKernel, None] = {}
        self.needs: set[Needs] = set()
        for material in self._materials:  # The list grows meanwhile.
            self.rows.append(tuple(vars(self._row(material)).values()))
            self.makeups.append(self._makeup(material))
            self.reliefs.append(self._relief(material))
            self.grains.append(self._grain(material))

    def _row(self, material: Material) -> records.Material:
        needs = needs_of(material)
        self.needs.add(needs)
        opacity = material.total_opacity()
        return records.Material(
            **(_NO_RECIPE if isinstance(material, Blend) else self._recipe_fields(material)),
            reads_point=PLACED in needs.flags,
            is_anisotropic=has_grain(material),
            catches_shadows=isinstance(material, ShadowCatcher),
            opacity=NONE if opacity == 1 else self._textures.add(opacity, DATA),
            one_sided=material.one_sided,
            camera_only=material.camera_only,
            is_hidden=not material.visible,
            is_shadowless=not material.casts_shadow,
            transmits=needs.transmits,
            has_fibres=lobes.FIBRES in needs.flags,
            has_subsurface=lobes.SUBSURFACE in needs.flags,
            is_sharp=is_sharp(material),
        )

    def _recipe_fields(self, material: Material) -> dict[str, Any]:
        """Append its slots and bindings, and return the share of its row that finds them."""
        recipe = recipe_for(type(material))
        inputs = NORMAL_MAP | recipe.inputs
        maps = normal_maps(material)
        first_slot = len(self.slots)
        first_binding = len(self.bindings)
        for slot, (name, declared) in enumerate(inputs.items()):
            value = getattr(material, name)
            if name in maps:
                self._bind_normal_map(slot, *maps[name])
            elif isinstance(value, Texture):
                self._bind(slot, value, declared, material)
            elif declared.form is Form.NORMAL:
                value = _EMPTY if maps else _UP
            else:
                value = constant_slot(value, declared, self._textures.origin)
            self.slots.append(_EMPTY if isinstance(value, Texture) else value)
        for name in recipe.images:
            self.slots.append(self._textures.add_lookup(getattr(material, name), REFLECTANCE))
        if isinstance(recipe.kernel, MaterialKernel):
            self.shaders[recipe.kernel] = None
        normals = sum(1 << _slot_of(name, recipe) for name in normal_inputs(recipe)) if maps else 0
        return {
            "kind": self.kinds.of(recipe.kernel),
            "first_slot": first_slot,
            "slots": len(self.slots) - first_slot,
            "roughness_slot": _roughness_slot(material, recipe),
            "first_binding": first_binding,
            "bindings": len(self.bindings) - first_binding,
            "normal_slots": uint(normals),
            "has_bump_shadows": _has_bump_shadows(material),
        }

    def _makeup(self, material: Material) -> Makeup:
        makeup = replace(_WHOLE, is_blended=_has_blend(material))
        if material.back:
            if passes_light(material):
                name = quote(material.name) if material.name else type(material).__name__
                raise SceneError(f"{name} has a back, so neither side may let light through")
            makeup = replace(makeup, back=self._row_of(material.back))
        if isinstance(material, Blend):
            first, second = map(self._row_of, material.halves)
            chance = self._textures.add(material.second_chance(), DATA)
            makeup = replace(makeup, first=first, second=second, chance=chance)
        return makeup

    def _row_of(self, material: Material) -> int:
        if material not in self._extra_rows:
            self._extra_rows[material] = len(self._materials)
            self._materials.append(material)
        return self._extra_rows[material]

    def _relief(self, material: Material) -> Relief:
        is_soft = material.bump_shadows == "soft"
        if material.height_map is None or isinstance(material, Blend):
            return Relief(NONE, 0.0, False, False, 0.0, 0.0, is_soft)
        height = self._textures.add(material.height_map, DATA)
        texel = self._textures.finest_texel(height)
        steps = steps_of(material.height_map, texel, self._textures.origin)
        is_tangent = material.height_frame == "tangent"
        return Relief(
            height, material.height_scale, material.height_in_uvs, is_tangent, *steps, is_soft
        )

    def _grain(self, material: Material) -> Grain:
        if not (isinstance(material, Principled) and material.anisotropy):
            return _ALONG_U
        texture = material.anisotropy_map
        angle = math.radians(material.anisotropy_rotation)
        rotation = Vec2(math.cos(angle), math.sin(angle))
        return Grain(self._textures.add(texture, DATA) if texture else NONE, rotation)

    def _bind(self, slot: int, texture: Texture, declared: Input, material: Material) -> None:
        use = DATA if declared.is_data else REFLECTANCE
        if isinstance(material.opacity, Texture):  # The holes' colour must not seep out.
            use = use._replace(is_filtered=False)
        start = self._textures.add(texture, use, material.opacity)
        self.bindings.append((slot, start, declared.low, declared.high))

    def _bind_normal_map(self, slot: int, texture: Texture, strength: float) -> None:
        decoded = Ramp(texture, (-strength, -strength, -1), (strength, strength, 1))
        self.bindings.append((slot, self._textures.add(decoded, DATA), -np.inf, np.inf))


def _has_blend(material: Material) -> bool:
    """Or lobes that are drawn as the halves of one are."""
    if isinstance(material, Blend) or BLENDS in recipe_needs(material).flags:
        return True
    return bool(material.back and _has_blend(material.back))


def _has_bump_shadows(material: Material) -> bool:
    """A thin wall has none, since shadow rays cross it without them."""
    if material.bump_shadows == "none" or any(map(is_thin, stand_ins(material))):
        return False
    return bool(normal_maps(material) or material.height_map)


def _roughness_slot(material: Material, recipe: Recipe) -> int:
    name = material.roughness_input() if isinstance(material, ShaderMaterial) else "roughness"
    if name is None or all(map(_stays_smooth, stand_ins(material))):
        return NONE
    return _slot_of(name, recipe)


def _stays_smooth(material: Material) -> bool:
    """Regularisation leaves smooth glass alone, so that shadow rays and photons can cross it.

    So it does a mirror-like surface whose rough lobes are not compiled.
    """
    roughness = getattr(material, "roughness", 0)
    if isinstance(roughness, Texture) or roughness**2 > MIN_ALPHA:
        return False
    needs = recipe_needs(material)
    return needs.transmits or needs.flags != recipe_needs(material, varying="roughness").flags


@functools.cache
def _slot_of(name: str, recipe: Recipe) -> int:
    names = [*NORMAL_MAP, *recipe.inputs]
    return names.index(name) if name in names else NONE
