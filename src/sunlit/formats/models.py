"""What the readers of models share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sunlit.scene.camera import Camera
from sunlit.scene.lights import Light
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape
from sunlit.scene.textures import ColorInput, Multiply, Texture

MAX_OBJECTS = 1_000_000


def model_scene(
    objects: Sequence[Shape], camera: Camera | None = None, lights: Sequence[Light] = ()
) -> Scene:
    """A glow no brighter than white, as of a label or a dial, is not what lights a model."""
    glows = {light.radiance for each in objects if (light := getattr(each, "light", None))}
    is_dim = bool(glows) and not lights and max(map(_peak, glows)) <= 1
    return Scene(objects, camera, lights, "studio" if is_dim else "auto")


def _peak(radiance: Any) -> float:
    """Images count as white."""
    if isinstance(radiance, Multiply):
        return _peak(radiance.first) * _peak(radiance.second)
    return 1 if isinstance(radiance, Texture) else max(radiance)


def product(first: Any, second: ColorInput | None) -> Any:
    """A constant or a texture times a texture, if there is one, in the cheapest form."""
    if second is None:
        return first
    if isinstance(first, Texture):
        return Multiply(first, second)
    if not np.any(first):
        return first
    return second if np.all(np.equal(first, 1)) else Multiply(first, second)
