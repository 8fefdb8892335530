"""What the readers of models share."""

from collections.abc import Sequence
from typing import Any

from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.camera import Camera
from sunlit.scene.lights import Light
from sunlit.scene.presence import glows_above, shines
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape
from sunlit.scene.textures import ColorInput


def model_scene(
    objects: Sequence[Shape], camera: Camera | None = None, lights: Sequence[Light] = ()
) -> Scene:
    """A glow no brighter than white, as of a label or a dial, is not what lights a model."""
    has_glow = any(getattr(each, "light", None) for each in objects)
    is_dim = has_glow and not (any(map(shines, lights)) or glows_above(objects, 1))
    return Scene(objects, camera, lights, "studio" if is_dim else "auto")


def product(first: Any, second: ColorInput | None) -> Any:
    """A constant or a texture times a texture, if there is one, in the cheapest form."""
    return first if second is None else multiply(first, second)
