"""Meshes from the objects of the trimesh library, which Sunlit does not itself import."""

import reprlib
import warnings
from dataclasses import replace
from typing import Any, Protocol, overload

import numpy as np

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats.models import product
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene.materials import Diffuse, Material, Principled
from sunlit.scene.shapes import Mesh
from sunlit.scene.textures import Channel, ImageTexture


class _Trimesh(Protocol):
    @property
    def faces(self) -> Any: ...


@overload
def from_trimesh(source: _Trimesh, **fields: Any) -> Mesh: ...
@overload
def from_trimesh(source: object, **fields: Any) -> Mesh | list[Mesh]: ...
def from_trimesh(source: Any, **fields: Any) -> Mesh | list[Mesh]:
    """A `Mesh` from a `trimesh.Trimesh`, or a list of them from a `trimesh.Scene`.

    Vertex colours, face colours, UVs and textures come along. `fields` are those of `Mesh`, such as
    `material` or `to_world`, and take precedence. Shading is flat unless they give `normals`.
    """
    if hasattr(source, "graph") and hasattr(source, "geometry"):
        return _scene(source, fields)
    if not hasattr(source, "faces"):
        raise SceneError(f"expected a trimesh.Trimesh or trimesh.Scene, not {reprlib.repr(source)}")
    return _mesh(source, fields)


def _scene(scene: Any, fields: dict[str, Any]) -> list[Mesh]:
    shapes = {
        n: _mesh(each, fields) for n, each in scene.geometry.items() if hasattr(each, "faces")
    }
    if skipped := [str(name) for name in scene.geometry if name not in shapes]:
        warnings.warn(f"points and lines are skipped: {', '.join(skipped)}", SceneWarning, 3)
    placed = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
    return [
        replace(shape, to_world=shape.to_world @ matrix, name=fields.get("name", str(node)))
        for node, matrix, name in placed
        if (shape := shapes.get(name))
    ]


def _mesh(source: Any, fields: dict[str, Any]) -> Mesh:
    visual: Any = getattr(source, "visual", None)
    kind = None if "colors" in fields else getattr(visual, "kind", None)
    own: dict[str, Any] = {"name": str(getattr(source, "metadata", {}).get("name", ""))}
    if kind == "vertex":
        own["colors"] = np.asarray(visual.vertex_colors)
    elif kind == "texture":
        own |= {"uvs": visual.uv, "material": _material(visual.material, visual.uv is not None)}
    mesh = Mesh(source.vertices, source.faces, **own | fields)
    return mesh.with_face_colors(np.asarray(visual.face_colors)) if kind == "face" else mesh


def _material(source: Any, has_uvs: bool) -> Material:
    def image(name: str, colorspace: str) -> ImageTexture | None:
        if not has_uvs or (picture := getattr(source, name, None)) is None:
            return None
        return ImageTexture(np.asarray(picture.convert("RGBA")), colorspace)

    def factor(name: str, default: Any) -> Any:
        return default if (value := getattr(source, name, None)) is None else value

    name = str(factor("name", ""))
    if not hasattr(source, "baseColorFactor"):
        plain = linear_colors(np.asarray(factor("diffuse", (188, 188, 188)))[:3])
        return Diffuse(image("image", "srgb") or plain, name=name)
    tint = np.asarray(factor("baseColorFactor", (255, 255, 255)))[:3] / 255  # Linear, in bytes.
    packed = image("metallicRoughnessTexture", "linear")
    return Principled(
        product(tint, image("baseColorTexture", "srgb")),
        # trimesh leaves this unset in materials that were never meant as glTF's default, metal.
        metallic=product(
            factor("metallicFactor", 1 if packed else 0), packed and Channel(packed, "b")
        ),
        roughness=product(factor("roughnessFactor", 1), packed and Channel(packed, "g")),
        normal_map=image("normalTexture", "linear"),
        name=name,
    )
