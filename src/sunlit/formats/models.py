"""What the readers of models share."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.camera import Camera
from sunlit.scene.lights import Light
from sunlit.scene.normals import smooth_normals
from sunlit.scene.presence import glows_above, shines
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Shape
from sunlit.scene.textures import Channel, ColorInput, Texture

_FULL_HIGHLIGHT = 0.5


class WholeFile(NamedTuple):
    """The place to name in a file that has no lines."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def error(self, cause: str) -> SceneError:
        return SceneError(f"{self}: {cause}")

    def warn(self, cause: str) -> None:
        warnings.warn(f"{self}: {cause}", SceneWarning, stacklevel=2)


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


def machined(mesh: Mesh) -> Mesh:
    """With normals for a part from CAD, whose file has only facets.

    Large faces outvote small ones, so that a flat side stays flat up to its fillets.
    """
    if not len(mesh.triangles):
        return mesh
    split = mesh.smoothed()
    return replace(split, normals=smooth_normals(split.positions, split.triangles, by_area=True))


def phong_gloss(highlight: Any, exponent: float) -> dict[str, Any] | None:
    """`Principled`'s inputs for Phong's, or `None` if there is no highlight.

    The two lobes are equally wide (Walter et al. 2007).
    """
    roughness = (2 / (max(exponent, 0) + 2)) ** 0.25
    if isinstance(highlight, Texture):
        return {"roughness": roughness, "specular": Channel(highlight, "g")}
    level = min(max(highlight) / _FULL_HIGHLIGHT, 1)
    return {"roughness": roughness, "specular": level} if level > 0 else None


def fields_for(kind: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that only other kinds of shape have."""
    others = {name for each in (Mesh, Curves, PointCloud) for name in each.__dataclass_fields__}
    others -= kind.__dataclass_fields__.keys()
    return {name: value for name, value in fields.items() if name not in others}
