"""From a shader's parameters to the declared fields of a dataclass."""

import dataclasses
import inspect
import typing
from dataclasses import MISSING, dataclass
from typing import Any, Literal

import numpy as np

from sunlit.compiler.language import Vector
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import Type
from sunlit.errors import FieldError
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4
from sunlit.scene import checks
from sunlit.scene.inputs import Form, Input, Texture, setting, texture_or
from sunlit.scene.textures import ImageTexture
from sunlit.shaders.annotations import annotation_of, bare, type_named
from sunlit.shaders.source import Source
from sunlit.shading.points import Point, Range

MAX_WHOLE = 1 << 24  # A slot holds it as a float.

_KINDS = "float, int, bool, Vec2, Vec3, Vec4, ImageTexture or a Literal of words"


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    range: Range
    default: tuple[Any, ...]  # Empty if it has none.
    is_keyword_only: bool
    is_annotated: bool

    @property
    def type(self) -> Type:
        type_ = type_named(self.annotation)
        assert type_
        return type_

    def field(self) -> Any:
        default = self.default[0] if self.default else MISSING
        metadata = dict(self._metadata())
        if default is not MISSING:
            default = metadata["check"](self.name, default)
        return dataclasses.field(default=default, metadata=metadata, kw_only=self.is_keyword_only)

    def _metadata(self) -> Any:
        if self.annotation is ImageTexture:
            return setting(_image).metadata
        if self.annotation is bool:
            return {"check": checks.boolean, "input": Input(Form.BOOLEAN)}
        if words := typing.get_args(self.annotation):
            return {"check": checks.one_of(words), "input": Input(Form.CHOICE, choices=words)}
        limit = MAX_WHOLE if self.annotation is int else checks.MAX_RADIANCE
        low = max(self.range.low, -limit)
        high = min(self.range.high, limit)
        if self.annotation is int:
            check = _whole(int(low), int(high))
            if not self.is_annotated:
                return {"check": _whole_by_default(check), "input": Input(Form.NUMBER, low, high)}
        elif self.annotation is float:
            check = checks.number(low, high)
        else:
            check = _vector(checks.color(high, low=low), is_pair=self.annotation is Vec2)
        if self.annotation in (float, int):
            declared = Input(Form.NUMBER, low, high)
        else:
            declared = Input(Form.COLOR, low, high, self.range.is_data or self.annotation is Vec2)
        return {"check": texture_or(check) if self.range.textured else check, "input": declared}


def parameters_of(source: Source, base: type) -> tuple[str | None, list[Parameter]]:
    """The name of the one that takes the `Point`, and the others."""
    point = None
    found = []
    arguments = source.tree.args
    nodes = {
        each.arg: each for each in arguments.posonlyargs + arguments.args + arguments.kwonlyargs
    }
    taken = {each.name for each in dataclasses.fields(base)} | {
        *dir(base),
        "shader",
        "tag",
        "anisotropy_map",
    }
    for place, (name, each) in enumerate(inspect.signature(source.function).parameters.items()):
        try:
            if name not in nodes:
                raise Rejected("a shader's parameters all need names of their own")
            annotation = annotation_of(source.function, name)
            is_plain = annotation is each.empty and each.default is each.empty
            if point is None and (annotation is Point or (is_plain and place == 0)):
                point = name
                continue
            if name in taken:
                raise Rejected(f"every {base.__name__} has a {name} already; choose another name")
            found.append(_parameter(each, annotation))
            found[-1].field()
        except (Rejected, FieldError) as reason:
            raise source.error(nodes.get(name, source.tree), reason) from None
    return point, found


def _parameter(each: inspect.Parameter, annotation: Any) -> Parameter:
    default = () if each.default is each.empty else (each.default,)
    ranges = [x for x in getattr(annotation, "__metadata__", ()) if isinstance(x, Range)]
    kind = _kind_of(*default) if annotation is each.empty else bare(annotation)
    is_known = any(kind is x for x in (float, int, bool, Vec2, Vec3, Vec4, ImageTexture))
    if not is_known and not (typing.get_origin(kind) is Literal and type_named(kind)):
        hint = "; a float or a Vec3 takes a texture too" if kind is Texture else ""
        raise Rejected(f"{each.name} must be annotated as {_KINDS}{hint}")
    return Parameter(
        each.name,
        kind,
        ranges[-1] if ranges else Range(),
        default,
        is_keyword_only=each.kind is each.KEYWORD_ONLY,
        is_annotated=annotation is not each.empty,
    )


def _kind_of(default: Any = 0.0) -> Any:
    """For a parameter with no annotation."""
    if isinstance(default, bool | int | Vector | ImageTexture):
        return type(default)
    if isinstance(default, np.integer):
        return int
    if isinstance(default, str):
        raise Rejected('a word needs its choices, as in Literal["rings", "bands"]')
    if isinstance(default, tuple | list | np.ndarray):
        return Vec2 if len(default) == 2 else Vec3
    return Vec3 if isinstance(default, Texture) else float


def _vector(check: checks.Check, *, is_pair: bool) -> checks.Check:
    def check_vector(name: str, value: Any) -> Any:
        if isinstance(value, Vec4) and value.w != 1:
            raise FieldError(name, "a texture, or a constant whose fourth number is 1", value)
        value = (*value,)[:3] if isinstance(value, Vector) else value
        if is_pair and isinstance(value, tuple | list | np.ndarray) and len(value) == 2:
            value = *value, value[1]
        return check(name, value)

    return check_vector


def _whole(low: int, high: int) -> checks.Check:
    check = checks.integer(low, high)
    return lambda name, x: check(name, int(x) if isinstance(x, float) and x.is_integer() else x)


def _whole_by_default(check: checks.Check) -> checks.Check:
    """Whoever writes `gain=1` may mean any number, and a texture's would be cut down unseen."""

    def check_whole(name: str, value: Any) -> Any:
        try:
            return check(name, value)
        except FieldError:
            requirement = "whole, like its default (annotate it as float to allow more)"
            shown = type(value).__name__ if isinstance(value, Texture) else value
            raise FieldError(name, requirement, shown) from None

    return check_whole


def _image(name: str, value: Any) -> ImageTexture:
    """A file's name or an array will do."""
    if isinstance(value, Texture | float | int | tuple) and not isinstance(value, ImageTexture):
        raise FieldError(name, "an ImageTexture, a file name or pixels", type(value).__name__)
    return value if isinstance(value, ImageTexture) else ImageTexture(value)
