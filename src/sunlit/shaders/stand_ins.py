"""The built-in materials that a shader calls, which tell the packer what it does to light.

Solids, panes and caustics depend on a material's index and roughness. A shader's are known where
they are constants or parameters that reach the call unchanged. Any other counts as a texture.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sunlit.compiler.ir import Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import INT
from sunlit.errors import FieldError
from sunlit.kernels.maths.vectors import UP
from sunlit.kernels.recipes import recipe_for
from sunlit.scene.hair import Hair
from sunlit.scene.inputs import Form, Input, Texture
from sunlit.scene.materials import Blend, Material, ShadowCatcher
from sunlit.scene.textures import VertexColor
from sunlit.shaders.builtins import INTRINSICS
from sunlit.shaders.sequences import element_at
from sunlit.shaders.unit import Emitter
from sunlit.shaders.values import ChoiceType, Value, index_of, lifted, plain, type_of

_VARYING = VertexColor()


class ParameterName(NamedTuple):
    name: str


@dataclass(frozen=True)
class StandIn:
    """Each input is a constant, a `ParameterName`, or `None` if it is computed."""

    kind: type[Material]
    inputs: tuple[tuple[str, Any], ...]

    def material(self, shaded: Material) -> Material:
        declared = self.kind.inputs()
        values = {name: _value(source, shaded, declared[name]) for name, source in self.inputs}
        maps = {name: getattr(shaded, name) for name in ("normal_map", "height_map")}
        return self.kind(**values, **maps)


def _value(source: Any, shaded: Material, declared: Input) -> Any:
    value = getattr(shaded, source.name) if isinstance(source, ParameterName) else source
    if declared.form is Form.CHOICE:
        return value or declared.choices[-1]
    if declared.form is Form.BOOLEAN:
        return value is None or bool(value)
    if value is None or isinstance(value, Texture):
        return _VARYING
    return np.clip(value, declared.low, declared.high).tolist()


def call_material(
    build: Emitter, kind: type[Material], positional: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    """The lobes of a built-in material. What is computed is kept within its input's range."""
    if issubclass(kind, Blend | Hair | ShadowCatcher):
        hint = "; use mix()" if issubclass(kind, Blend) else ""
        raise Rejected(f"a shader cannot use {kind.__name__}{hint}")
    fields = {each.name: each for each in dataclasses.fields(kind)}
    names = [name for name, each in fields.items() if not each.kw_only]
    given = dict(zip(names, positional, strict=False))
    if len(positional) > len(names) or given.keys() & named.keys():
        raise Rejected(f"{kind.__name__} takes ({', '.join(names)}), each once")
    given |= named
    recipe = recipe_for(kind)
    inputs = {name: each for name, each in recipe.inputs.items() if each.form is not Form.NORMAL}
    if unknown := given.keys() - inputs.keys():
        raise Rejected(f"here {kind.__name__} takes no {min(unknown)}, but {', '.join(inputs)}")
    values = {name: given.get(name, lifted(fields[name].default)) for name in inputs}
    sources = {name: _source(build, fields[name], value) for name, value in values.items()}
    arguments = [
        _argument(build, values[name], each) if name in inputs else UP
        for name, each in recipe.inputs.items()
    ]
    lobes = build.call_kernel(recipe.kernel, *arguments)
    stand_in = StandIn(kind, tuple(sources.items()))
    build.unit.stand_ins[stand_in] = None
    build.unit.origins[lobes] = stand_in
    return lobes


def _source(build: Emitter, field: dataclasses.Field[Any], value: Value) -> Any:
    known = value if isinstance(value, str) else plain(value)
    if known is None:
        origin = build.unit.origins.get(value) if isinstance(value, Variable) else None
        return origin if isinstance(origin, ParameterName) else None
    try:
        return field.metadata["check"](field.name, known)
    except FieldError as error:
        raise Rejected(error) from None


def _argument(build: Emitter, value: Value, declared: Input) -> Value:
    if declared.form is Form.BOOLEAN:
        return build.truth(value)
    if declared.form is Form.CHOICE:
        if isinstance(value, str):
            return lifted(index_of(value, declared.choices))
        if not isinstance(choice := type_of(value), ChoiceType):
            raise Rejected(f"expected one of {', '.join(declared.choices)}")
        places = lifted([index_of(word, declared.choices) for word in choice.words])
        return build.converted(element_at(build, places, build.member(value, "index")), INT)
    if plain(value) is not None:
        return value
    floored = INTRINSICS[max](build, lifted(float(declared.low)), value)  # NaN gives the low end.
    return INTRINSICS[min](build, lifted(float(declared.high)), floored)
