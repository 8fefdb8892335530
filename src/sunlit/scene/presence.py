"""Which of a scene's things can be seen at all, and which give light."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sunlit.scene import transforms
from sunlit.scene.extents import centres_and_radius
from sunlit.scene.faces import area_vectors, corner_blocks
from sunlit.scene.lights import Light, SpotLight
from sunlit.scene.materials import Diffuse, ShadowCatcher
from sunlit.scene.shapes import Mesh, PointCloud, Shape, is_hidden, light_of
from sunlit.scene.textures import Checker, ImageTexture, Mix, Multiply, Texture, UvTransform


def peak(value: Any) -> float:
    """The most that a number, a colour or a texture gives. Images that may show count as white."""
    match value:
        case float():
            return value
        case Multiply():
            return peak(value.first) * peak(value.second)
        case Mix() | Checker():
            return max(peak(value.first), peak(value.second))
        case UvTransform():
            return peak(value.source)
        case ImageTexture(source=np.ndarray() as pixels):
            return float(pixels[..., : 3 if pixels.shape[2] > 2 else 1].any())
        case Texture():
            return 1
    return float(max(map(abs, value)))


def is_dead_lamp(shape: Shape) -> bool:
    """A shape that is there only to give light, and gives none."""
    is_off = getattr(shape, "light", None) is not None and not light_of(shape)
    return is_off and (is_hidden(shape) or shape.material == Diffuse(0))


def is_shown(shape: Shape) -> bool:
    """Whether a camera sees this shape's surface, if it has any."""
    if is_hidden(shape) or is_dead_lamp(shape) or isinstance(shape.material, ShadowCatcher):
        return False
    return peak(shape.material.opacity) > 0


def has_area(shape: Shape) -> bool:
    if isinstance(shape, PointCloud):
        return len(centres_and_radius(shape)[0]) > 0
    if not isinstance(shape, Mesh):
        return True
    linear = shape.to_world[:3, :3]
    if transforms.collapses(linear[None])[0]:
        return False
    placed = (corners @ linear.T + shape.to_world[:3, 3] for _, corners in corner_blocks([shape]))
    return any(area_vectors(corners).any() for corners in placed)


def shines(light: Light) -> bool:
    is_shut = isinstance(light, SpotLight) and light.outer_angle == 0
    return bool(np.any(light.color())) and not is_shut


def glows_above(objects: Sequence[Shape], radiance: float) -> bool:
    """Whether any of the objects gives light that may be brighter than this."""
    return any(
        peak(light.radiance) > radiance and peak(each.material.opacity) > 0 and has_area(each)
        for each in objects
        if (light := light_of(each))
    )


def has_light(objects: Sequence[Shape], lights: Sequence[Light]) -> bool:
    return any(map(shines, lights)) or glows_above(objects, 0)
