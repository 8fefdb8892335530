"""A PLY file as a mesh, or as a point cloud if it has no faces."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location, reading
from sunlit.formats.assets import AssetResolver
from sunlit.formats.models import linear_colors
from sunlit.formats.ply.faces import read_triangles
from sunlit.formats.ply.header import Header, read_header
from sunlit.formats.ply.spacing import point_radius
from sunlit.formats.ply.tables import Table, read_tables
from sunlit.formats.polygons import Points
from sunlit.formats.text.blocks import MAX_FILE_BYTES
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.materials import Diffuse
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, PointCloud
from sunlit.scene.textures import ImageTexture

_COLORS = "red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"
_NORMALS = "nx ny nz", "normal_x normal_y normal_z"
_UVS = "s t", "u v", "texture_u texture_v", "texture_s texture_t"


@np.errstate(invalid="ignore", over="ignore")  # Any bytes may be read as floats.
def read_ply(path: Path) -> Scene:
    """Read a PLY file, whose object is named after it."""
    with reading(path, MAX_FILE_BYTES) as file:
        header = read_header(file, path)
        tables = read_tables(file, header)
    vertices = tables.get("vertex")
    if vertices is None or (stored := vertices.columns("x y z")) is None:
        raise Location(path, 1).error('the file has no "vertex" rows with x, y and z')
    positions = stored.astype(np.float64)
    faces = tables.get("face") or tables.get("tristrips")
    # Scanners write NaN where they saw nothing.
    is_wild = (
        ~(np.abs(positions) <= MAX_COORDINATE) if faces else np.abs(positions) > MAX_COORDINATE
    )
    if is_wild.any():
        cause = f"its position must be finite and within ±{MAX_COORDINATE:g}"
        raise vertices.element.error(int(is_wild.any(axis=1).argmax()), cause)
    meshes = [*_meshes(header, vertices, faces, positions)] if faces else []
    return Scene(meshes or [_point_cloud(vertices, positions)])


def _point_cloud(vertices: Table, positions: Points) -> PointCloud:
    seen = ~np.isnan(positions).any(axis=1)
    colors = _colors(vertices)
    if not seen.any():
        raise vertices.element.location.error("no vertex has a finite position")
    points = positions[seen]
    name = vertices.element.location.path.stem
    return PointCloud(
        points, point_radius(points), colors if colors is None else colors[seen], name=name
    )


def _meshes(header: Header, vertices: Table, faces: Table, positions: Points) -> Iterator[Mesh]:
    """A mesh for each texture."""
    path = header.body_start.path
    triangles = read_triangles(faces, positions)
    rows = {
        "positions": positions,
        "normals": vertices.columns(*_NORMALS),
        "uvs": _finite(vertices.columns(*_UVS)),
        "colors": _colors(vertices),
    }
    by_corner = {"uvs": _finite(triangles.uvs)}
    # MeshLab often writes both kinds of colour, with one left all white.
    if (colors := _colors(faces)) is not None and not _varies(rows["colors"]):
        by_corner["colors"] = np.repeat(colors[triangles.rows, None], 3, axis=1)
    own = {name: each for name, each in by_corner.items() if each is not None}
    numbers = _texture_numbers(header, faces)[triangles.rows]
    assets = AssetResolver(path)
    used = np.unique(numbers)
    for number in used:
        chosen = numbers == number
        indices = triangles.vertices[chosen]
        fields = dict[str, Any](rows)
        if own or len(used) > 1:  # Each corner becomes a vertex.
            fields = {n: each[indices.ravel()] for n, each in rows.items() if each is not None}
            fields |= {n: each[chosen].reshape(indices.size, -1) for n, each in own.items()}
            indices = np.arange(indices.size, dtype=np.int32).reshape(-1, 3)
        mesh = Mesh(triangles=indices, name=path.stem, **fields)
        if number >= 0 and mesh.uvs is not None:
            name, where = header.textures[number]
            if file := assets.image(name, where):
                texture = ImageTexture(file, origin=str(where))
                mesh = replace(mesh, material=Diffuse(texture, name=file.stem))
        yield mesh


def _texture_numbers(header: Header, faces: Table) -> NDArray[np.intp]:
    """Which texture each face has, or -1 for none."""
    stored = faces.columns("texnumber")
    numbers = np.zeros(len(faces.rows)) if stored is None else stored[:, 0].astype(np.float64)
    return np.where((numbers >= 0) & (numbers < len(header.textures)), numbers, -1).astype(np.intp)


def _colors(table: Table) -> NDArray[np.float32] | None:
    """Alpha is ignored, since many scanners leave it at 0."""
    if (stored := table.columns(*_COLORS)) is None:
        return None
    is_whole = any(table.is_whole(spelling.split()[0]) for spelling in _COLORS)
    return linear_colors(stored.astype(np.int64) if is_whole else stored)


def _varies(colors: NDArray[Any] | None) -> bool:
    return colors is not None and bool((colors != colors[0]).any())


def _finite(uvs: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if uvs is None else np.where(np.abs(uvs.astype(float)) <= MAX_COORDINATE, uvs, 0)
