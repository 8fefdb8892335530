"""Reading the annotations of a shader and of its helpers."""

import ast
import contextlib
import inspect
import typing
from types import FunctionType
from typing import Annotated, Any, Literal

import sunlit.shading as shading
from sunlit.compiler import types
from sunlit.compiler.language import ROLE
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import Type
from sunlit.scene.textures import ImageTexture
from sunlit.shaders.source import SCOPE
from sunlit.shaders.values import choice_type
from sunlit.shading.images import Picture


def annotation_of(function: FunctionType, name: str) -> Any:
    """That of a parameter or of "return". It is `Parameter.empty` if there is none."""
    annotation = function.__annotations__.get(name, inspect.Parameter.empty)
    return evaluated(function, annotation) if isinstance(annotation, str) else annotation


def evaluated(function: FunctionType, text: str) -> Any:
    scope = {**vars(shading), **function.__globals__, **getattr(function, SCOPE, {})}
    try:
        found = eval(text, scope)  # As `typing.get_type_hints` does.
    except Exception as error:
        raise Rejected(f"cannot make sense of the annotation {text}: {error}") from None
    return evaluated(function, found) if isinstance(found, str) else found


def bare(annotation: Any) -> Any:
    is_annotated = typing.get_origin(annotation) is Annotated
    return typing.get_args(annotation)[0] if is_annotated else annotation


def type_named(annotation: Any) -> Type | None:
    annotation = bare(annotation)
    if typing.get_origin(annotation) is Literal:
        words = typing.get_args(annotation)
        return choice_type(*words) if all(isinstance(each, str) for each in words) else None
    if annotation is ImageTexture:
        return types.resolve(Picture)
    is_scalar = any(annotation is each for each in (float, int, bool))
    return types.resolve(annotation) if is_scalar or hasattr(annotation, ROLE) else None


def declared_type(function: FunctionType, name: str | ast.expr) -> Type | None:
    """Like Python, a helper runs even if its annotations mean nothing."""
    with contextlib.suppress(Rejected):
        if isinstance(name, str):
            return type_named(annotation_of(function, name))
        return type_named(evaluated(function, ast.unparse(name)))
    return None
