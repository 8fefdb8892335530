"""Pairing each kind of material, texture and light with the kernel that gives it meaning."""

import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sunlit.compiler.language import ROLE, F, Kernel, Vector, kernel
from sunlit.errors import SceneError
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.scene.inputs import Declared, Form, Input

MAX_INPUTS = 31

_TYPES: dict[Form, tuple[type, ...]] = {
    Form.NUMBER: (float,),
    Form.COLOR: (Vec3, Vec4),
    Form.BOOLEAN: (bool,),
    Form.CHOICE: (int,),
    Form.NORMAL: (Vec3,),
    Form.POSITION: (Vec3,),
    Form.DIRECTION: (Vec3,),
}


@dataclass(frozen=True, eq=False)
class Recipe:
    kernel: Kernel
    inputs: dict[str, Input]  # In the order of the kernel's parameters, which is that of the slots.
    images: tuple[str, ...] = ()  # A shader's further slots hold the lookups of these fields.


_recipes: dict[type[Declared], Recipe] = {}


def recipe(kind: type[Declared]) -> Callable[[F], F]:
    """Mark a kernel as the recipe of a dataclass. It takes each input by its name.

    Its other parameters ask, by their types, for what all recipes of its family may have.
    """

    def register(function: F) -> F:
        _recipes[kind] = Recipe(kernel(function), _inputs_taken(function, kind))
        return function

    return register


def recipe_for(kind: type[Declared]) -> Recipe:
    owner = kind if kind in _recipes else recipe_owner(kind)
    if owner is None or (owner is not kind and kind.inputs().keys() - owner.inputs().keys()):
        raise SceneError(
            f"{kind.__name__} has no recipe; give it one with @recipe({kind.__name__})"
        )
    return _recipes[owner] if owner in _recipes else vars(owner)["shader"].recipe(owner)


def recipe_owner(kind: type) -> type[Declared] | None:
    """The class or its nearest base with a recipe. A subclass that adds no input is a preset.

    One that was made from a user's function has its recipe from its `shader`.
    """
    return next((each for each in kind.__mro__ if each in _recipes or "shader" in vars(each)), None)


def recipe_of(kind: type[Declared]) -> Kernel:
    return recipe_for(kind).kernel


def kinds_of(base: type[Declared]) -> list[Any]:
    """The classes derived from `base` that have a recipe."""
    return [kind for kind in _recipes if issubclass(kind, base)]


def _inputs_taken(function: Kernel, kind: type[Declared]) -> dict[str, Input]:
    declared = kind.inputs()
    hints = typing.get_type_hints(function)
    hints.pop("return", None)
    title = f"{function.__name__}, the recipe of {kind.__name__},"
    if len(declared) > MAX_INPUTS:
        raise TypeError(f"{title} has {len(declared)} inputs; the limit is {MAX_INPUTS}")
    for name, each in declared.items():
        if hints.get(name) not in _TYPES[each.form]:
            raise TypeError(f"{title} must take {name}: {_TYPES[each.form][0].__name__}")
    for name, hint in hints.items():
        is_shared = hasattr(hint, ROLE) and not issubclass(hint, Vector)
        if name not in declared and not is_shared:
            raise TypeError(f"{title} takes {name}, which is not declared as an input")
    return {name: declared[name] for name in hints if name in declared}
