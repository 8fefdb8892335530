"""The parameters that patterns share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.patterns import Coordinates, repeated
from sunlit.shading import Range, Vec3

Place: TypeAlias = Annotated[Vec3, Range(is_data=True)]
Size: TypeAlias = Annotated[float, Range(1 / MAX_COORDINATE, MAX_COORDINATE, textured=False)]
Seed: TypeAlias = Annotated[int, Range(0)]

# A texture or a number stands for a `Vec3` here, which a type checker does not know.
WORLD: Any = Coordinates()
UVS: Any = Coordinates("uv")
BLACK = Vec3(0.0, 0.0, 0.0)
WHITE = Vec3(1.0, 1.0, 1.0)

PERIOD = 4096
"""After so many cells a pattern repeats. It is a multiple of the 256 after which `noise` does."""


def repeating(cell: Callable[[Any], ArrayLike]) -> Callable[[Any], Any]:
    """Have a kind of texture tell its `coordinates` their period, which keeps them precise.

    `cell` gives a texture's cell size along each axis, or 0 where it does not repeat.
    """

    def decorate(kind: Any) -> Any:
        check_fields = kind.__post_init__

        def finish(texture: Any) -> None:
            check_fields(texture)
            period = PERIOD * np.asarray(cell(texture), np.float32)  # As the kernel has it.
            object.__setattr__(texture, "coordinates", repeated(texture.coordinates, period))

        kind.__post_init__ = finish
        return kind

    return decorate
