"""Slide projectors, as spot lights with a pattern."""

import math

import numpy as np

from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.checks import Color
from sunlit.scene.lights import SpotLight
from sunlit.scene.patterns import Mapped, own_directions, slide_coordinates
from sunlit.scene.textures import ColorInput, ImageTexture
from sunlit.scene.transforms import Matrix

_GATE = ImageTexture(np.ones((1, 1), np.float32), wrap="black", nearest=True)
_MARGIN = 0.5  # Degrees, which keep the edge of the cone off the slide's corners.


def projector(
    to_world: Matrix, intensity: Color, slide: ColorInput, half_width: float, half_height: float
) -> SpotLight:
    """The slide is at z = 1, with u along X and v along Y. A negative size mirrors it."""
    axis = own_directions(to_world)[2, :3]
    corners = np.array([(x * half_width, y * half_height, 1) for x in (-1, 1) for y in (-1, 1)])
    # Each corner, once it is placed, has a dot product of 1 with the axis.
    farthest = np.linalg.norm(corners @ to_world[:3, :3].T, axis=1).max()
    cosine = min(1 / (farthest * np.linalg.norm(axis)), 1)
    angle = min(math.degrees(math.acos(cosine)) + _MARGIN, 90)
    pattern = Mapped(multiply(slide, _GATE), slide_coordinates(to_world, half_width, half_height))
    return SpotLight(to_world[:3, 3], axis, intensity, angle, angle, pattern=pattern)
