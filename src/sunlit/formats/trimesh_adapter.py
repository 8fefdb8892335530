"""Shapes from the objects of the trimesh library, which Sunlit does not itself import."""

import reprlib
from dataclasses import replace
from typing import Any, Protocol, overload

import numpy as np

from sunlit.errors import SceneError
from sunlit.formats.models import fields_for, product
from sunlit.formats.points import cloud_of
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene.lines import Lines
from sunlit.scene.materials import Diffuse, Material, Principled
from sunlit.scene.shapes import Curves, Mesh, PointCloud
from sunlit.scene.textures import Channel, ImageTexture


class _Trimesh(Protocol):
    @property
    def faces(self) -> Any: ...


def is_trimesh(source: object) -> bool:
    return any(each.__module__.startswith("trimesh.") for each in type(source).__mro__)


@overload
def from_trimesh(source: _Trimesh, **fields: Any) -> Mesh: ...
@overload
def from_trimesh(source: object, **fields: Any) -> Any: ...
def from_trimesh(source: Any, **fields: Any) -> Any:
    """A shape from a trimesh object, or a list of them from a `trimesh.Scene`.

    A mesh or a voxel grid gives a `Mesh`, a point cloud a `PointCloud`, and a path `Curves`.
    Colours, UVs and textures come along. `fields`, such as `material` or `to_world`, go to the
    shapes that have them, and take precedence. Shading is flat unless they give `normals`.
    """
    if hasattr(source, "graph") and hasattr(source, "geometry"):
        return _scene(source, fields)
    return _shape(source, fields)


def _scene(scene: Any, fields: dict[str, Any]) -> list[Mesh | Curves | PointCloud]:
    shapes = {name: _shape(each, fields) for name, each in scene.geometry.items()}
    placed = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
    return [
        replace(shape, to_world=shape.to_world @ matrix, name=fields.get("name", str(node)))
        for node, matrix, name in placed
        if (shape := shapes.get(name))
    ]


def _shape(source: Any, fields: dict[str, Any]) -> Mesh | Curves | PointCloud:
    fields = {"name": str(getattr(source, "metadata", {}).get("name", ""))} | fields
    if hasattr(source, "as_boxes"):
        source = source.as_boxes()
    if hasattr(source, "faces"):
        return _mesh(source, fields_for(Mesh, fields))
    if hasattr(source, "entities"):
        return _path(source, fields_for(Curves, fields))
    if is_trimesh(source) and hasattr(source, "vertices"):
        return cloud_of(source.vertices, **_colors(source, fields) | fields_for(PointCloud, fields))
    kinds = "a trimesh.Trimesh, PointCloud, Path3D or Scene"
    raise SceneError(f"expected {kinds}, not {reprlib.repr(source)}")


def _colors(source: Any, fields: dict[str, Any]) -> dict[str, Any]:
    if "color" in fields or source.colors is None or not len(source.colors):
        return {}
    return {"colors": np.asarray(source.colors, np.uint8)}


def _path(source: Any, fields: dict[str, Any]) -> Curves:
    """Arcs and splines are cut as trimesh cuts them. A flat path lies in the XY plane."""
    lines = [each.discrete(source.vertices, scale=source.scale) for each in source.entities]
    axes = source.vertices.shape[1]
    points = [np.pad(np.reshape(each, (-1, axes)), [(0, 0), (0, 3 - axes)]) for each in lines]
    return Lines(points, **_colors(source, fields) | fields)


def _mesh(source: Any, fields: dict[str, Any]) -> Mesh:
    visual: Any = getattr(source, "visual", None)
    kind = None if fields.keys() & {"color", "colors"} else getattr(visual, "kind", None)
    own: dict[str, Any] = {}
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
