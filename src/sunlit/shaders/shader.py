"""Keeping the recipe of a user's function up to date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType

from sunlit.kernels.recipes import MAX_INPUTS, Recipe
from sunlit.kernels.textures.shaders import ShaderKernel
from sunlit.scene.inputs import Declared
from sunlit.scene.textures import ImageTexture
from sunlit.shaders.parameters import Parameter, parameters_of
from sunlit.shaders.reads import Reads
from sunlit.shaders.source import Source, is_ours

MAX_PARAMETERS = MAX_INPUTS - 2  # The last slots are for the origin and the UVs.

Translate = Callable[[Source, str | None, Sequence[Parameter]], tuple[ShaderKernel, Reads]]


class Shader:
    """As in Python, the function sees the present values of the names that it reads."""

    def __init__(self, function: FunctionType, base: type[Declared], translate: Translate) -> None:
        self.function = function
        self._translate = translate
        self._source = Source(function)
        self._point, self.parameters = parameters_of(self._source, base)
        if len(self.parameters) > MAX_PARAMETERS:
            reason = f"a shader has at most {MAX_PARAMETERS} parameters"
            raise self._source.error(self._source.tree, reason)
        self._latest: tuple[Recipe, Reads] | None = None

    def recipe(self, kind: type[Declared]) -> Recipe:
        if self._latest is None or not self._latest[1].are_current():
            images = [each for each in self.parameters if each.annotation is ImageTexture]
            inputs = [each for each in self.parameters if each.annotation is not ImageTexture]
            kernel, reads = self._translate(self._source, self._point, inputs + images)
            recipe = Recipe(kernel, dict(kind.inputs()), tuple(each.name for each in images))
            self._latest = recipe, reads
        return self._latest[0]

    def files(self) -> list[str]:
        own = [] if is_ours(self.function) else [self._source.file]
        return [*own, *(self._latest[1].files if self._latest else ())]


@dataclass(frozen=True, eq=False)
class Shipped:
    """A shader from another process. Only its translation has come."""

    parameters: Sequence[Parameter]
    translated: Recipe

    def recipe(self, kind: type[Declared]) -> Recipe:
        return self.translated

    def files(self) -> list[str]:
        return []
