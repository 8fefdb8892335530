"""What a material needs compiled and stored, worked out from its recipe."""

import functools
from collections.abc import Collection
from dataclasses import dataclass

from sunlit.compiler import types, zeros
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.frontend import translate
from sunlit.compiler.language import Flag
from sunlit.errors import SceneError
from sunlit.kernels.materials.lobes import (
    ANISOTROPIC,
    BOUNDARIES,
    FIBRES,
    FINISHED,
    FLAGS,
    OWN,
    SECOND_OWN,
    SUBSURFACE,
    TRANSLUCENT,
    Lobes,
)
from sunlit.kernels.materials.records import BLENDS, PLACED, SHADERS
from sunlit.kernels.recipes import Recipe, recipe_for
from sunlit.scene.inputs import Form, Input
from sunlit.scene.materials import Material, Unlit
from sunlit.scene.textures import Texture
from sunlit.shaders.kinds import ShaderMaterial
from sunlit.shaders.recipes import MaterialKernel

NORMAL_MAP = {"normal_map": Input(Form.NORMAL, strength="normal_strength")}
"""Every material has it, and no recipe takes it."""

_ZEROS = 0, (0, 0, 0)
_ALWAYS_SET = {Form.NORMAL: 2, Form.COLOR: 3}  # A normal's Z, and a colour's alpha.


@dataclass(frozen=True, eq=False)
class Needs:
    flags: frozenset[Flag]
    tables: frozenset[str]
    transmits: bool  # As glass does, and not only as paper does.
    spare: frozenset[Flag] = frozenset()  # Compiled too, so that a shader's zeros can change.


def needs_of(material: Material) -> Needs:
    """For all of its parts."""
    return _together(*map(recipe_needs, material.parts()))


def recipe_needs(material: Material, *, varying: str = "") -> Needs:
    """It is less where an input is zero, as for `Principled` with no transmission."""
    recipe = recipe_for(type(material))
    if isinstance(material, ShaderMaterial):
        return _shader_needs(recipe, _together(*map(recipe_needs, material.stand_ins())))
    inputs = _zeros(recipe).items()
    unset = [name for name, zero in inputs if getattr(material, name) in zero and name != varying]
    if not normal_maps(material):
        unset += normal_inputs(recipe)
    is_ours = recipe.kernel.__module__.startswith("sunlit.")  # Others may be redefined meanwhile.
    return _analyse(recipe, tuple(unset), "" if is_ours else fingerprint(recipe.kernel, ()))


def flags_for(materials: Collection[Needs]) -> set[Flag]:
    """With the spare ones, unless there is layered glass, which every one of them would slow."""
    flags = {flag for each in materials for flag in each.flags}
    return flags if FINISHED in flags else flags.union(*(each.spare for each in materials))


def stand_ins(material: Material) -> tuple[Material, ...]:
    """The built-in materials that tell what a user's does to light. Any other stands for itself."""
    return material.stand_ins() if isinstance(material, ShaderMaterial) else (material,)


def original(material: Material) -> Material:
    """The built-in material that a user's is no more than a copy of, or else the same one."""
    is_copy = isinstance(material, ShaderMaterial) and material.compiled().is_copy
    return stand_ins(material)[0] if is_copy else material


def is_unlit(material: Material) -> bool:
    return any(isinstance(each, Unlit) for each in stand_ins(material))


def needs_tangents(material: Material) -> bool:
    return any(map(normal_maps, material.parts())) or has_grain(material)


def has_grain(material: Material) -> bool:
    """Whether its lobes need the shading frame to follow the tangent."""
    return bool({ANISOTROPIC, FIBRES} & needs_of(material).flags)


def is_bumpy(material: Material) -> bool:
    return any(normal_maps(each) or each.height_map for each in material.parts())


def passes_light(material: Material) -> bool:
    needs = needs_of(material)
    return needs.transmits or TRANSLUCENT in needs.flags


def normal_maps(material: Material) -> dict[str, tuple[Texture, float]]:
    """The maps that it has, with their strengths."""
    return {
        name: (texture, getattr(material, each.strength) if each.strength else 1)
        for name, each in normal_inputs(recipe_for(type(material))).items()
        if (texture := getattr(material, name))
    }


@functools.cache
def normal_inputs(recipe: Recipe) -> dict[str, Input]:
    return NORMAL_MAP | {
        name: each for name, each in recipe.inputs.items() if each.form is Form.NORMAL
    }


@functools.cache
def _zeros(recipe: Recipe) -> dict[str, tuple[object, ...]]:
    """For each input that can reach the recipe as zero, the values that do."""
    forms = Form.NUMBER, Form.COLOR, Form.BOOLEAN, Form.CHOICE
    inputs = recipe.inputs.items()
    return {name: each.choices[:1] or _ZEROS for name, each in inputs if each.form in forms}


@functools.cache
def _shader_needs(recipe: Recipe, called: Needs) -> Needs:
    """`called` are those of its stand-ins, which may be less than with other parameters."""
    assert isinstance(recipe.kernel, MaterialKernel)
    possible = _analyse(recipe, (), "")
    own = {OWN, SECOND_OWN, TRANSLUCENT} if OWN in possible.flags else set()
    flags = possible.flags & {*called.flags, *own, BLENDS} | {SHADERS}
    flags |= {PLACED} if recipe.kernel.reads_point else set()
    flags |= {ANISOTROPIC} if recipe.kernel.has_grain else set()
    # Unused, the code for flesh and for rough glass would each cost a fifth of a render or more.
    costly = {SUBSURFACE, BOUNDARIES, FINISHED} if FINISHED in possible.flags else {SUBSURFACE}
    return Needs(flags, possible.tables, called.transmits, possible.flags - costly)


@functools.cache
def _together(*parts: Needs) -> Needs:
    return Needs(
        frozenset(flag for each in parts for flag in each.flags),
        frozenset(name for each in parts for name in each.tables),
        any(each.transmits for each in parts),
        frozenset(flag for each in parts for flag in each.spare),
    )


@functools.cache
def _analyse(recipe: Recipe, unset: tuple[str, ...], _version: str) -> Needs:
    function = translate(recipe.kernel, {*FLAGS.values()})
    if function.returns != types.resolve(Lobes):
        raise SceneError(f"{function.name} is the recipe of a material, and must return Lobes")
    arguments = []
    for parameter in function.parameters:
        words = zeros.unknown(parameter.type)
        if parameter.name in unset:
            always = _ALWAYS_SET.get(recipe.inputs[parameter.name].form)
            words = tuple(place == always for place in range(len(words)))
        arguments.append(words)
    reach = zeros.find_reach(function, arguments)
    flags = frozenset(flag for field, flag in FLAGS.items() if field in reach.fields)
    transmits = bool({"boundary.transmission", "delta.refraction"} & reach.fields)
    return Needs(flags, reach.resources, transmits)
