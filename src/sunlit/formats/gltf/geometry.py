"""A primitive's vertices and its triangles, points or lines, at rest and in any pose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.materials import Surface
from sunlit.formats.gltf.poses import Deformer, Pose, Vertices, read_deformer
from sunlit.formats.gltf.vertex_sources import TRIANGLES, PlainSource, source_of
from sunlit.formats.placing import needs_uvs
from sunlit.formats.thickness import Drawn
from sunlit.scene.shapes import Curves, Mesh, PointCloud


@dataclass(eq=False)
class Flex:
    """How an animated primitive deforms.

    For each vertex that was kept, `sources` has the file's, and `signs` has -1 if its normal was
    reversed.
    """

    deformer: Deformer
    surface: Surface
    sources: NDArray[Any]
    signs: NDArray[np.float32]


@dataclass(eq=False)
class Geometry:
    """The arrays of a `Mesh`. The triangles are counter-clockwise from the front.

    Points and lines have rows of another length in their place: one for each point or strand.
    """

    triangles: NDArray[Any]
    vertices: dict[str, Any]  # By the names of the mesh's fields.
    is_two_sided: bool = True  # Wherever it is used.
    is_surface: bool = True
    flex: Flex | None = None

    def shape(self, **fields: Any) -> Drawn:
        """Points and lines get their radius later, when the size of the model is known."""
        if self.is_surface:
            return Mesh(triangles=self.triangles, **(self.vertices | fields))
        strands = self.triangles
        is_cloud = strands.shape[1] == 1 and not needs_uvs(fields["material"])
        if strands.shape[1] == 1 and not is_cloud:  # Of the two kinds, only curves have UVs.
            strands = strands.repeat(2, axis=1)
        rows = {name: each[strands.ravel()] for name, each in self.vertices.items()}
        fields["colors"] = rows.get("colors")
        if is_cloud:
            return PointCloud(rows["positions"], 1, **fields)
        counts = np.full(len(strands), strands.shape[1], np.int32)
        return Curves(rows["positions"], 1, counts, uvs=rows.get("uvs"), **fields)

    def deformed(
        self, shape: Drawn, weights: Sequence[float], joints: NDArray[np.float64] | None
    ) -> dict[str, Any]:
        """New values for the fields of a shape that was made of it."""
        flex = self.flex
        assert flex is not None
        posed = flex.deformer.posed(weights, joints)
        changed = {name: posed[name][flex.sources] for name in flex.deformer.changing()}
        fields = _as_fields(changed, flex.surface)
        if isinstance(shape, Mesh):
            if "normals" in fields:
                fields["normals"] = fields["normals"] * flex.signs[:, None]
            if "tangents" in fields:
                fields["tangents"] = fields["tangents"].astype(np.float32)
                fields["tangents"][:, 3] *= flex.signs
            return fields
        strands = self.triangles.ravel()
        if isinstance(shape, Curves):
            strands = strands.repeat(len(shape.points) // len(strands))
            fields = {name.replace("positions", "points"): each for name, each in fields.items()}
        return {name: each[strands] for name, each in fields.items() if hasattr(shape, name)}


def read_geometry(
    primitive: Entry, surface: Surface, pose: Pose, joints: NDArray[np.float64] | None,
    accessors: Accessors,
) -> Geometry:  # fmt: skip
    source = source_of(primitive, accessors)
    vertices = _read_vertices(source, surface)
    count = len(vertices["POSITION"])
    is_surface = primitive.integer("mode", TRIANGLES) >= TRIANGLES
    triangles = source.triangles(count) if is_surface else source.strands(count)
    deformer = read_deformer(vertices, primitive, source, pose, accessors)
    vertices = deformer.posed(pose.weights, joints)
    if pose.is_mirrored and is_surface:
        triangles = triangles[:, [0, 2, 1]]
    used = None
    if count > triangles.size:  # Some exporters give all primitives one pool of vertices.
        used, indices = np.unique(triangles, return_inverse=True)
        triangles = indices.reshape(triangles.shape)
        vertices = {name: rows[used] for name, rows in vertices.items()}
    numbers = triangles.size + sum([rows.size for rows in vertices.values()])
    accessors.storage.reserve(numbers, primitive)
    geometry = Geometry(triangles, _as_fields(vertices, surface), is_surface=is_surface)
    if pose.is_animated:
        sources = np.arange(count) if used is None else used
        geometry.flex = Flex(deformer, surface, sources, np.ones(len(sources), np.float32))
    return geometry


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
    fields = {}
    if "POSITION" in vertices:
        fields["positions"] = vertices["POSITION"]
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
