"""The decorators, which make a kind of texture or material of a function."""

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar

from sunlit.errors import ShaderError
from sunlit.kernels.recipes import MAX_INPUTS, Recipe, recipe_for
from sunlit.scene.inputs import Declared, Texture
from sunlit.scene.materials import Material
from sunlit.scene.textures import ImageTexture
from sunlit.shaders.expressions import UndefinedName
from sunlit.shaders.parameters import parameters_of
from sunlit.shaders.reads import Reads
from sunlit.shaders.recipes import MaterialKernel, material_kernel, texture_kernel
from sunlit.shaders.source import Source, is_ours
from sunlit.shaders.stand_ins import ParameterName


class Shader:
    """A user's function, and its recipe as of the present values of the names that it reads."""

    def __init__(self, function: FunctionType, base: type[Declared]) -> None:
        self.function = function
        self._translate = material_kernel if issubclass(base, Material) else texture_kernel
        self._source = Source(function)
        self._point, parameters = parameters_of(self._source, base)
        self.parameters = parameters
        if len(parameters) > MAX_INPUTS - 2:  # The last slots are for the origin and the UVs.
            reason = f"a shader has at most {MAX_INPUTS - 2} parameters"
            raise self._source.error(self._source.tree, reason)
        self._latest: tuple[Recipe, Reads] | None = None

    def recipe(self, kind: type[Declared]) -> Recipe:
        if self._latest is None or not self._latest[1].are_current():
            images = [each for each in self.parameters if each.annotation is ImageTexture]
            inputs = [each for each in self.parameters if each not in images]
            try:
                kernel, reads = self._translate(self._source, self._point, inputs + images)
            except ShaderError as error:
                raise error.with_traceback(None) from None
            recipe = Recipe(kernel, dict(kind.inputs()), tuple(each.name for each in images))
            self._latest = recipe, reads
        return self._latest[0]

    def files(self) -> list[str]:
        own = [] if is_ours(self.function) else [self._source.file]
        return [*own, *(self._latest[1].files if self._latest else ())]


class _Shaded:
    shader: ClassVar[Shader]

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[misc]
        if not is_ours(self.shader.function):
            self.shader.recipe(type(self))  # type: ignore[arg-type]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ShaderMaterial(Material):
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
    return _kind(function, ShaderMaterial)


def texture(function: Callable[..., Any]) -> Any:
    """Make a kind of texture of a function from a `Point` to a number or a colour.

    Its other parameters become the inputs, each of which takes a value or a texture.
    """
    return _kind(function, Texture)


def _kind(function: Callable[..., Any], base: type[Declared]) -> Any:
    if not isinstance(function, FunctionType):
        raise ShaderError(f"a shader is a function, and not {type(function).__name__}")
    caller = sys._getframe(2)  # Annotations that are kept as text may name its variables.
    scope = {} if caller.f_locals is caller.f_globals else dict(caller.f_locals)
    function.__shader_scope__ = scope  # type: ignore[attr-defined]
    shader = Shader(function, base)
    fields = [(each.name, each.annotation, each.field()) for each in shader.parameters]
    namespace = {"shader": shader, "tag": function.__name__, "__doc__": function.__doc__}
    kind: Any = dataclasses.make_dataclass(
        function.__name__,
        fields,
        bases=(_Shaded, base),
        namespace=namespace,
        frozen=True,
        eq=base is not Texture,
    )
    kind.__module__ = function.__module__
    kind.__qualname__ = function.__qualname__
    if not is_ours(function):  # Sunlit's own wait until they are used, to keep the import quick.
        with contextlib.suppress(UndefinedName):
            shader.recipe(kind)
    return kind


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
