"""Over what step the slope of a height map is measured."""

import math

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import ROUNDOFF
from sunlit.pack.coordinates import from_kernel_positions
from sunlit.scene.inputs import Texture, nodes_of
from sunlit.scene.patterns import Coordinates
from sunlit.scene.textures import Projected

_STEP_IN_TEXELS = 1 / 32
_LONGEST_STEP = 5e-4
_STEP_IN_ROUNDINGS = 32


def steps_of(height: Texture, texel: float, origin: NDArray[np.float64]) -> tuple[float, float]:
    """A step in UVs for images on them, or else 0 and the least step in the scene's units.

    The size of a computed pattern has nothing to do with that of the UVs or of the triangles.
    """
    reaches = [reach for each in nodes_of(height) if (reach := _reach(each, origin)) is not None]
    if not reaches:
        return min(_LONGEST_STEP, _STEP_IN_TEXELS * texel), 0.0
    return 0.0, _STEP_IN_ROUNDINGS * ROUNDOFF * max(reaches)


def is_computed(height: Texture) -> bool:
    """Whether its slopes are measured over a share of a pixel, and not of a texel."""
    return any(_reach(each, np.zeros(3)) is not None for each in nodes_of(height))


def _reach(texture: object, origin: NDArray[np.float64]) -> float | None:
    """How far it takes the scene to be from its own origin. `None` unless it reads a place."""
    if isinstance(texture, Coordinates):
        if not texture.is_of_world_position:
            return 0.0
        matrix = from_kernel_positions(texture, origin)
        return float(abs(matrix[:3, 3]).max() / (abs(matrix[:3, :3]).max() or math.inf))
    if not type(texture).__module__.startswith("sunlit."):  # A user's may read anything.
        return float(abs(origin).max())
    return 0.0 if isinstance(texture, Projected) else None
