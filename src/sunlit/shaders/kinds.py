"""The decorators, which make a kind of texture or material of a function."""

import contextlib
import dataclasses
import functools
import sys
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, NamedTuple, SupportsIndex

from sunlit.errors import ShaderError
from sunlit.kernels.recipes import Recipe, recipe_for
from sunlit.scene.inputs import Declared, Texture
from sunlit.scene.materials import Material
from sunlit.shaders.expressions import UndefinedName
from sunlit.shaders.parameters import Parameter
from sunlit.shaders.recipes import MaterialKernel, material_kernel, texture_kernel
from sunlit.shaders.shader import Shader, Shipped
from sunlit.shaders.source import SCOPE, is_ours
from sunlit.shaders.stand_ins import ParameterName

_kinds = weakref.WeakValueDictionary[uuid.UUID, type]()
"""Those that have been pickled here or have arrived, so that each is made only once."""


class _Shaded(Declared):
    shader: ClassVar[Shader | Shipped]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not is_ours(type(self)):
            try:
                recipe_for(type(self))
            except ShaderError as error:
                raise ShaderError(*error.args) from None

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Its kind travels as a translation, so the other end needs neither module nor source."""
        kind = type(self)
        if is_ours(kind) or "shader" not in vars(kind):
            return super().__reduce_ex__(protocol)
        recipe = recipe_for(kind)
        token = _token_of(recipe)
        _kinds[token] = kind
        names = kind.__module__, kind.__name__
        return (
            _blank,
            (_Parcel(token, *names, kind.__mro__[1], kind.shader.parameters, recipe),),
            vars(self),
        )


@dataclasses.dataclass(frozen=True, eq=False)
class ShaderTexture(_Shaded, Texture):
    """The base of the textures that are made from functions."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ShaderMaterial(_Shaded, Material):
    """The base of the materials that are made from functions."""

    @classmethod
    def compiled(cls) -> MaterialKernel:
        kernel = recipe_for(cls).kernel
        assert isinstance(kernel, MaterialKernel)
        return kernel

    def stand_ins(self) -> tuple[Material, ...]:
        """The built-in materials whose lobes it may use."""
        return _stand_ins(self.compiled(), self)

    def least_roughness(self) -> float:
        return min((each.least_roughness() for each in self.stand_ins()), default=1.0)

    def roughness_input(self) -> str | None:
        """The first that is the roughness of a built-in material, which regularisation raises."""
        sources = (dict(each.inputs).get("roughness") for each in self.compiled().stand_ins)
        return next((each.name for each in sources if isinstance(each, ParameterName)), None)


@functools.lru_cache(maxsize=256)
def _stand_ins(kernel: MaterialKernel, shaded: Material) -> tuple[Material, ...]:
    return tuple(each.material(shaded) for each in kernel.stand_ins)


def material(function: Callable[..., Any]) -> Any:
    """Make a kind of material of a function that returns lobes from `sunlit.shading`.

    It may take a `Point`. Its other parameters become the inputs, each of which takes a value or a
    texture. The material also has the inputs that all do, such as `normal_map` and `opacity`.
    """
    try:
        return _declare(function, ShaderMaterial, material_kernel)
    except ShaderError as error:  # Without the translator's frames.
        raise ShaderError(*error.args) from None


def texture(function: Callable[..., Any]) -> Any:
    """Make a kind of texture of a function from a `Point` to a number or a colour.

    Its other parameters become the inputs, each of which takes a value or a texture.
    """
    try:
        return _declare(function, ShaderTexture, texture_kernel)
    except ShaderError as error:
        raise ShaderError(*error.args) from None


def _declare(function: Callable[..., Any], base: type[_Shaded], translate: Any) -> Any:
    if not isinstance(function, FunctionType):
        raise ShaderError(f"a shader is a function, and not {type(function).__name__}")
    caller = sys._getframe(2)  # Annotations that are kept as text may name its variables.
    setattr(function, SCOPE, {} if caller.f_locals is caller.f_globals else {**caller.f_locals})
    shader = Shader(function, base, translate)
    kind = _new_kind(function.__module__ or "__main__", function.__name__, base, shader)
    kind.__qualname__ = function.__qualname__
    kind.__doc__ = function.__doc__ or kind.__doc__
    if not is_ours(function):  # Sunlit's own wait until they are used, to keep the import quick.
        with contextlib.suppress(UndefinedName):
            recipe_for(kind)
    return kind


def _new_kind(module: str, name: str, base: type, shader: Shader | Shipped) -> Any:
    kind = dataclasses.make_dataclass(
        name,
        [(each.name, each.annotation, each.field()) for each in shader.parameters],
        bases=(base,),
        namespace={"shader": shader, "tag": name},
        frozen=True,
        eq=issubclass(base, Material),
    )
    kind.__module__ = module
    return kind


class _Parcel(NamedTuple):
    token: uuid.UUID
    module: str
    name: str
    base: type
    parameters: Sequence[Parameter]
    recipe: Recipe


@functools.cache
def _token_of(recipe: Recipe) -> uuid.UUID:
    return uuid.uuid4()


def _blank(parcel: _Parcel) -> object:
    kind = _kinds.get(parcel.token)
    if kind is None:
        shader = Shipped(parcel.parameters, parcel.recipe)
        kind = _kinds[parcel.token] = _new_kind(parcel.module, parcel.name, parcel.base, shader)
    return object.__new__(kind)


def source_files(scene: object) -> list[Path]:
    """The files that hold the shaders of a scene, or of any part of one, and their helpers."""
    shaders = {each.shader: None for each in _parts_of(scene) if isinstance(each, _Shaded)}
    files = {Path(file).absolute(): None for shader in shaders for file in shader.files()}
    return [file for file in files if file.is_file()]


def _parts_of(root: object) -> Iterator[object]:
    seen = set[int]()
    waiting = [root]
    while waiting:
        each = waiting.pop()
        if isinstance(each, tuple | list):
            waiting += each
        elif dataclasses.is_dataclass(each) and id(each) not in seen:
            seen.add(id(each))
            waiting += vars(each).values()
            yield each
