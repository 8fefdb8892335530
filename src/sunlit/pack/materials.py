"""Materials as rows of one table. All that is packed follows from their inputs and recipes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag, uint
from sunlit.kernels.materials import lobes, records
from sunlit.kernels.materials.ggx import MIN_ALPHA
from sunlit.kernels.materials.records import (
    CAMERA_ONLY,
    CAUGHT_CAUSTICS,
    CUTOUTS,
    ONE_SIDED,
    SHADOW_CATCHER,
    TEXTURED,
    Binding,
    Materials,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.recipes import Recipe, recipe_for
from sunlit.pack.albedos import pack_albedos
from sunlit.pack.needs import NORMAL_MAP, Needs, needs_of, normal_inputs, normal_maps
from sunlit.pack.optics import is_sharp
from sunlit.pack.slots import CaseNumbers, Slot, constant_slot
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.scene.inputs import Form, Input
from sunlit.scene.materials import Material, ShadowCatcher
from sunlit.scene.textures import NumberInput, Ramp, Texture

_EMPTY: Slot = 0, 0, 0, 0
_UP: Slot = 0, 0, 1, 0


def pack_materials(
    sources: Sequence[Material], textures: TexturePacker
) -> tuple[Materials, set[Flag]]:
    """The table, and the flags that it needs. Its textures are added to `textures`."""
    packer = _Packer(sources, textures)
    table = np.array([packer.add(each) for each in sources], types.dtype_of(records.Material))
    flags = packer.kinds.flags()
    flags |= {flag for needs in packer.needs for flag in needs.flags}
    present = {
        TEXTURED: packer.bindings,
        CUTOUTS: (table["opacity"] != NONE).any() or table["camera_only"].any(),
        CAMERA_ONLY: table["camera_only"].any(),
        ONE_SIDED: table["one_sided"].any(),
        CAUGHT_CAUSTICS: table["is_sharp"].any() and table["catches_shadows"].any(),
        SHADOW_CATCHER: table["catches_shadows"].any(),
    }
    flags |= {flag for flag, is_present in present.items() if is_present}
    read = {name for needs in packer.needs for name in needs.tables}
    albedos = pack_albedos(read, anisotropic=lobes.ANISOTROPIC in flags)
    slots = Buffer[Vec4](np.array(packer.slots, np.float32).reshape(-1, 4))
    bindings = Buffer[Binding](np.array(packer.bindings, types.dtype_of(Binding)))
    return Materials(Buffer(table), slots, bindings, albedos), flags


class _Packer:
    def __init__(self, sources: Sequence[Material], textures: TexturePacker) -> None:
        self._textures = textures
        self.kinds = CaseNumbers(lobes.RECIPES, (recipe_for(type(each)).kernel for each in sources))
        self.slots: list[Slot] = []
        self.bindings: list[tuple[int, int, float, float]] = []
        self.needs: set[Needs] = set()

    def add(self, material: Material) -> tuple[Any, ...]:
        """Append its slots and bindings, and return its row."""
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
        normals = sum(1 << _slot_of(name, recipe) for name in normal_inputs(recipe)) if maps else 0
        needs = needs_of(material)
        self.needs.add(needs)
        # Regularisation leaves smooth glass alone, so that shadow rays and photons can cross it.
        is_clear = needs.transmits and _is_smooth(getattr(material, "roughness", 0))
        row = records.Material(
            kind=self.kinds.of(recipe.kernel),
            first_slot=first_slot,
            slots=len(inputs),
            roughness_slot=NONE if is_clear else _slot_of("roughness", recipe),
            first_binding=first_binding,
            bindings=len(self.bindings) - first_binding,
            normal_slots=uint(normals),
            is_anisotropic=lobes.ANISOTROPIC in needs.flags,
            catches_shadows=isinstance(material, ShadowCatcher),
            opacity=NONE if material.opacity == 1 else self._textures.add(material.opacity, DATA),
            one_sided=material.one_sided,
            camera_only=material.camera_only,
            transmits=needs.transmits,
            is_sharp=is_sharp(material),
        )
        return tuple(vars(row).values())

    def _bind(self, slot: int, texture: Texture, declared: Input, material: Material) -> None:
        use = DATA if declared.is_data else REFLECTANCE
        if isinstance(material.opacity, Texture):  # The holes' colour must not seep out.
            use = use._replace(is_filtered=False)
        start = self._textures.add(texture, use, material.opacity)
        self.bindings.append((slot, start, declared.low, declared.high))

    def _bind_normal_map(self, slot: int, texture: Texture, strength: float) -> None:
        decoded = Ramp(texture, (-strength, -strength, -1), (strength, strength, 1))
        self.bindings.append((slot, self._textures.add(decoded, DATA), -np.inf, np.inf))


def _is_smooth(roughness: NumberInput) -> bool:
    return not isinstance(roughness, Texture) and roughness**2 <= MIN_ALPHA


@functools.cache
def _slot_of(name: str, recipe: Recipe) -> int:
    names = [*NORMAL_MAP, *recipe.inputs]
    return names.index(name) if name in names else NONE
