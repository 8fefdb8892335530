"""Materials as rows of one table. All that is packed follows from their inputs and recipes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sunlit.compiler import types, zeros
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.frontend import translate
from sunlit.compiler.language import Buffer, Flag
from sunlit.errors import SceneError
from sunlit.kernels.materials import lobes, records
from sunlit.kernels.materials.records import (
    ABSORBING,
    CAMERA_ONLY,
    CUTOUTS,
    FIRST_INPUT_SLOT,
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
from sunlit.pack.slots import CaseNumbers, Slot, constant_slot
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.scene.inputs import Form, Input
from sunlit.scene.materials import Material, ShadowCatcher
from sunlit.scene.textures import Ramp, Texture

_NORMAL_MAP = {"normal_map": Input(Form.NORMAL, strength="normal_strength")}
_EMPTY: Slot = 0, 0, 0, 0
_UP: Slot = 0, 0, 1, 0


def pack_materials(
    sources: Sequence[Material], textures: TexturePacker
) -> tuple[Materials, set[Flag]]:
    """The table, and the flags that it needs. Its textures are added to `textures`."""
    packer = _Packer(sources, textures)
    table = np.array([packer.add(each) for each in sources], types.dtype_of(records.Material))
    flags = packer.kinds.flags()
    flags |= {flag for reach in packer.reaches for flag in _lobe_flags(reach)}
    present = {
        TEXTURED: packer.bindings,
        CUTOUTS: (table["opacity"] != NONE).any() or table["camera_only"].any(),
        CAMERA_ONLY: table["camera_only"].any(),
        ONE_SIDED: table["one_sided"].any(),
        ABSORBING: table["absorption"].any(),
        SHADOW_CATCHER: table["catches_shadows"].any(),
    }
    flags |= {flag for flag, is_present in present.items() if is_present}
    read = {name for reach in packer.reaches for name in reach.resources}
    albedos = pack_albedos(read, anisotropic=lobes.ANISOTROPIC in flags)
    slots = Buffer[Vec4](np.array(packer.slots, np.float32).reshape(-1, 4))
    bindings = Buffer[Binding](np.array(packer.bindings, types.dtype_of(Binding)))
    return Materials(Buffer(table), slots, bindings, albedos), flags


def transmits(material: Material) -> bool:
    return bool({"boundary.transmission", "delta.refraction"} & _reach_of(material).fields)


def needs_tangents(material: Material) -> bool:
    return bool(normal_maps(material)) or lobes.ANISOTROPIC in _lobe_flags(_reach_of(material))


def normal_maps(material: Material) -> dict[str, tuple[Texture, float]]:
    """The maps that it has, with their strengths."""
    return {
        name: (texture, getattr(material, each.strength) if each.strength else 1)
        for name, each in _normal_inputs(recipe_for(type(material))).items()
        if (texture := getattr(material, name))
    }


class _Packer:
    def __init__(self, sources: Sequence[Material], textures: TexturePacker) -> None:
        self._textures = textures
        self.kinds = CaseNumbers(lobes.RECIPES, (recipe_for(type(each)).kernel for each in sources))
        self.slots: list[Slot] = []
        self.bindings: list[tuple[int, int, float, float]] = []
        self.reaches: set[zeros.Reach] = set()

    def add(self, material: Material) -> tuple[Any, ...]:
        """Append its slots and bindings, and return its row."""
        recipe = recipe_for(type(material))
        inputs = _NORMAL_MAP | recipe.inputs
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
        normals = [
            slot for slot, each in enumerate(inputs.values()) if maps and each.form is Form.NORMAL
        ]
        reach = _reach_of(material)
        self.reaches.add(reach)
        row = records.Material(
            kind=self.kinds.of(recipe.kernel),
            first_slot=first_slot,
            slots=len(inputs),
            roughness_slot=_slot_of("roughness", recipe),
            first_binding=first_binding,
            bindings=len(self.bindings) - first_binding,
            normal_slots=int(np.uint32(sum(1 << slot for slot in normals)).view(np.int32)),
            is_anisotropic=lobes.ANISOTROPIC in _lobe_flags(reach),
            absorption=material.absorption(),  # type: ignore[arg-type]
            catches_shadows=isinstance(material, ShadowCatcher),
            opacity=NONE if material.opacity == 1 else self._textures.add(material.opacity, DATA),
            one_sided=material.one_sided,
            camera_only=material.camera_only,
        )
        return tuple(vars(row).values())

    def _bind(self, slot: int, texture: Texture, declared: Input, material: Material) -> None:
        use = DATA if declared.is_data else REFLECTANCE
        if isinstance(material.opacity, Texture):  # The holes' colour must not seep out.
            use = use._replace(is_filtered=False)
        self.bindings.append((slot, self._textures.add(texture, use), declared.low, declared.high))

    def _bind_normal_map(self, slot: int, texture: Texture, strength: float) -> None:
        decoded = Ramp(texture, (-strength, -strength, -1), (strength, strength, 1))
        self.bindings.append((slot, self._textures.add(decoded, DATA), -np.inf, np.inf))


def _slot_of(name: str, recipe: Recipe) -> int:
    return FIRST_INPUT_SLOT + [*recipe.inputs].index(name) if name in recipe.inputs else NONE


@functools.cache
def _normal_inputs(recipe: Recipe) -> dict[str, Input]:
    return _NORMAL_MAP | {
        name: each for name, each in recipe.inputs.items() if each.form is Form.NORMAL
    }


@functools.cache
def _lobe_flags(reach: zeros.Reach) -> frozenset[Flag]:
    return frozenset(flag for field, flag in lobes.FLAGS.items() if field in reach.fields)


def _reach_of(material: Material) -> zeros.Reach:
    """The lobes and tables that its recipe can come to, given which of its inputs are zero."""
    recipe = recipe_for(type(material))
    is_mapped = bool(normal_maps(material))
    nonzero = (
        name
        for name, each in recipe.inputs.items()
        if (is_mapped if each.form is Form.NORMAL else _may_be_nonzero(getattr(material, name)))
    )
    is_ours = recipe.kernel.__module__.startswith("sunlit.")  # Others may be redefined meanwhile.
    return _reach(recipe, tuple(nonzero), "" if is_ours else fingerprint(recipe.kernel, ()))


def _may_be_nonzero(value: object) -> bool:
    return not isinstance(value, bool | float | tuple) or value not in (0, (0, 0, 0))


@functools.cache
def _reach(recipe: Recipe, nonzero: tuple[str, ...], _version: str) -> zeros.Reach:
    function = translate(recipe.kernel, {*lobes.FLAGS.values()})
    if function.returns != types.resolve(lobes.Lobes):
        raise SceneError(f"{function.name} is the recipe of a material, and must return Lobes")
    arguments = []
    for parameter in function.parameters:
        words = zeros.unknown(parameter.type)
        if (declared := recipe.inputs.get(parameter.name)) and parameter.name not in nonzero:
            up = {Form.NORMAL: 2, Form.COLOR: 3}.get(
                declared.form
            )  # A normal's Z; a colour's alpha.
            words = tuple(place == up for place in range(len(words)))
        arguments.append(words)
    return zeros.find_reach(function, arguments)
