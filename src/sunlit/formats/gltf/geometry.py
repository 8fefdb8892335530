"""A primitive's vertices and triangles, in their default pose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.materials import Surface
from sunlit.formats.gltf.poses import Pose, Vertices, bend, morph
from sunlit.formats.gltf.vertex_sources import PlainSource, source_of


@dataclass(eq=False)
class Geometry:
    """The arrays of a `Mesh`. The triangles are counter-clockwise from the front."""

    triangles: NDArray[Any]
    vertices: dict[str, Any]  # By the names of the mesh's fields.
    is_two_sided: bool = True  # Wherever it is used.


def read_geometry(primitive: Entry, surface: Surface, pose: Pose, accessors: Accessors) -> Geometry:
    source = source_of(primitive, accessors)
    vertices = _read_vertices(source, surface)
    count = len(vertices["POSITION"])
    triangles = source.triangles(count)
    if any(pose.weights):
        morph(vertices, primitive, pose.weights, accessors)
    if pose.skin is not None:
        accessors.storage.reserve(count, primitive)
        bend(vertices, source, pose.skin.joints)
    if pose.is_mirrored:
        triangles = triangles[:, [0, 2, 1]]
    if count > triangles.size:  # Some exporters give all primitives one pool of vertices.
        used, indices = np.unique(triangles, return_inverse=True)
        triangles = indices.reshape(-1, 3)
        vertices = {name: rows[used] for name, rows in vertices.items()}
    numbers = triangles.size + sum([rows.size for rows in vertices.values()])
    accessors.storage.reserve(numbers, primitive)
    return Geometry(triangles, _as_fields(vertices, surface))


def _read_vertices(source: PlainSource, surface: Surface) -> Vertices:
    """The attributes that the surface has a use for."""
    wanted = {"NORMAL": [3], "COLOR_0": [3, 4]}
    for number in surface.uv_sets:
        wanted[f"TEXCOORD_{number}"] = [2]
    if surface.needs_tangents and "NORMAL" in source.attributes:
        wanted["TANGENT"] = [4]
    positions = source.attribute("POSITION", [3])
    return {"POSITION": positions} | {
        name: source.attribute(name, widths, len(positions))
        for name, widths in wanted.items()
        if name in source.attributes
    }


def _as_fields(vertices: Vertices, surface: Surface) -> dict[str, NDArray[Any]]:
    fields = {"positions": vertices["POSITION"]}
    if "NORMAL" in vertices:
        fields["normals"] = vertices["NORMAL"]
    if "TANGENT" in vertices:
        # Their bitangents already point up the image, which is along Sunlit's v.
        fields["tangents"] = vertices["TANGENT"]
    if "COLOR_0" in vertices:
        fields["colors"] = _finite(as_fractions(vertices["COLOR_0"]), infinity=1).clip(0, 1)
    for field, number in zip(("uvs", "second_uvs"), surface.uv_sets, strict=False):
        if (coordinates := vertices.get(f"TEXCOORD_{number}")) is not None:
            fields[field] = _upright(coordinates)
    return fields


def _upright(coordinates: NDArray[Any]) -> NDArray[Any]:
    """glTF counts down from an image's top, and Sunlit up from its bottom."""
    uvs = _finite(coordinates.astype(np.float32), infinity=0)
    down = uvs[:, 1]
    np.subtract(1, down, out=down)
    return uvs


def _finite(rows: NDArray[Any], infinity: float) -> NDArray[Any]:
    return rows if np.isfinite(rows).all() else np.nan_to_num(rows, posinf=infinity, neginf=0)
