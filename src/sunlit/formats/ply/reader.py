"""A PLY file as a mesh, or as a point cloud if it has no faces."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location, reading
from sunlit.formats.assets import AssetResolver
from sunlit.formats.ply.faces import Triangles, read_triangles
from sunlit.formats.ply.header import Header, read_header
from sunlit.formats.ply.tables import Table, read_tables
from sunlit.formats.points import is_in_range, usable_points
from sunlit.formats.text.blocks import MAX_FILE_BYTES
from sunlit.formats.text.names import printable
from sunlit.formats.text.words import Mask
from sunlit.formats.vertex_colors import linear_colors, splat_colors
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.materials import Diffuse
from sunlit.scene.polygons import Points
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, PointCloud
from sunlit.scene.textures import ImageTexture

_COLORS = "red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"
_SPLAT_COLOR = "f_dc_0 f_dc_1 f_dc_2"
_NORMALS = "nx ny nz", "normal_x normal_y normal_z"
_UVS = "s t", "u v", "texture_u texture_v", "texture_s texture_t"


@np.errstate(invalid="ignore", over="ignore")  # Any bytes may be read as floats.
def read_ply(path: Path) -> Scene:
    """Read a PLY file, whose object is named after it."""
    header, vertices, faces, positions, triangles = _read(path)
    if faces is None or triangles is None:
        return Scene([_point_cloud(vertices, positions)])
    return Scene([*_meshes(header, vertices, faces, positions, triangles)])


@np.errstate(invalid="ignore", over="ignore")
def read_ply_mesh(path: Path) -> Mesh:
    """Read a PLY file's faces as one mesh, with the normals and UVs of its vertices alone."""
    _, vertices, _, positions, triangles = _read(path)
    if triangles is None:
        raise Location(path, 1).error("the file has no faces")
    return Mesh(
        _without_junk(vertices, positions, triangles),
        triangles.vertices,
        vertices.columns(*_NORMALS),
        finite_uvs(vertices.columns(*_UVS)),
        name=printable(path.stem),
    )


@np.errstate(invalid="ignore", over="ignore")
def read_ply_values(
    path: Path, element: str, *spellings: str
) -> tuple[NDArray[Any], np.dtype[Any]] | None:
    """Columns of "vertex" for each vertex of that mesh, or of "face" for each of its triangles.

    They come with the type that the header gives them. `spellings` are as for `Table.columns`.
    """
    _, vertices, faces, _, triangles = _read(path)
    table = vertices if element == "vertex" else faces
    if table is None or triangles is None or (values := table.columns(*spellings)) is None:
        return None
    return values if table is vertices else values[triangles.rows], table.type_of(*spellings)


def _read(path: Path) -> tuple[Header, Table, Table | None, Points, Triangles | None]:
    with reading(path, MAX_FILE_BYTES) as file:
        header = read_header(file, path)
        tables = read_tables(file, header)
    vertices = tables.get("vertex")
    if vertices is None or (stored := vertices.columns("x y z")) is None:
        raise Location(path, 1).error('the file has no "vertex" rows with x, y and z')
    positions = stored.astype(np.float64)
    faces = tables.get("face") or tables.get("tristrips")
    triangles = read_triangles(faces, positions) if faces else None
    has_triangles = triangles is not None and len(triangles.rows)
    return header, vertices, faces, positions, triangles if has_triangles else None


def _point_cloud(vertices: Table, positions: Points) -> PointCloud:
    where = vertices.element.location
    if 2 * np.isnan(positions).any(axis=1).sum() > len(positions):  # The rest is not the model.
        vertices.refuse_words("x", "y", "z")
    is_usable = usable_points(positions, where)
    points = positions[is_usable]
    colors = _colors(vertices, is_usable)
    colors = None if colors is None else colors[is_usable]
    return PointCloud(points, colors=colors, name=printable(where.path.stem))


def _meshes(
    header: Header, vertices: Table, faces: Table, positions: Points, triangles: Triangles
) -> Iterator[Mesh]:
    """A mesh for each texture."""
    path = header.body_start.path
    is_used = _uses(positions, triangles)
    colors = _colors(vertices, is_used)
    rows = {
        "positions": _without_junk(vertices, positions, triangles),
        "normals": vertices.columns(*_NORMALS),
        "uvs": finite_uvs(vertices.columns(*_UVS)),
        "colors": colors,
    }
    by_corner = {"uvs": finite_uvs(triangles.uvs)}
    # MeshLab often writes both kinds of colour, with one left all white.
    is_drawn = np.bincount(triangles.rows, minlength=faces.element.count) > 0
    if (by_face := _colors(faces, is_drawn)) is not None and not _varies(colors, is_used):
        by_corner["colors"] = np.repeat(by_face[triangles.rows, None], 3, axis=1)
    own = {name: each for name, each in by_corner.items() if each is not None}
    numbers = _texture_numbers(header, faces)[triangles.rows]
    has_polygons = faces.element.name == "face" and len(triangles.rows) > is_drawn.sum()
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
        if has_polygons:
            fields["face_ids"] = triangles.rows[chosen]
        mesh = Mesh(triangles=indices, name=printable(path.stem), **fields)
        if number >= 0 and mesh.uvs is not None:
            name, where = header.textures[number]
            if file := assets.image(name, where):
                texture = ImageTexture(file, origin=str(where))
                mesh = replace(mesh, material=Diffuse(texture, name=printable(file.stem)))
        yield mesh


def _texture_numbers(header: Header, faces: Table) -> NDArray[np.intp]:
    """Which texture each face has, or -1 for none."""
    stored = faces.columns("texnumber")
    numbers = np.zeros(faces.element.count) if stored is None else stored[:, 0].astype(np.float64)
    return np.where((numbers >= 0) & (numbers < len(header.textures)), numbers, -1).astype(np.intp)


def _uses(positions: Points, triangles: Triangles) -> Mask:
    is_used = np.zeros(len(positions), bool)
    is_used[triangles.vertices] = True
    return is_used


def _without_junk(vertices: Table, positions: Points, triangles: Triangles) -> Points:
    """A vertex that is nowhere, and in no face, is put on one that is in a face."""
    if _is_tame(positions):
        return positions
    is_used = _uses(positions, triangles)
    is_wild = ~is_in_range(positions)
    if (wrong := is_wild & is_used).any():
        cause = f"its position must be finite and within ±{MAX_COORDINATE:g}"
        raise vertices.element.error(int(wrong.argmax()), cause)
    return np.where(is_wild[:, None], positions[is_used.argmax()], positions)


def _colors(table: Table, is_used: Mask) -> NDArray[np.float32] | None:
    """Alpha is ignored, since many scanners leave it at 0."""
    stored = table.columns(*_COLORS)
    if not _varies(stored, is_used) and (f_dc := table.columns(_SPLAT_COLOR)) is not None:
        return splat_colors(f_dc)
    if stored is None or np.isnan(stored[is_used]).all():
        return None
    return linear_colors(stored, is_used, table.type_of(*_COLORS))


def _varies(colors: NDArray[Any] | None, is_used: Mask) -> bool:
    return colors is not None and bool((colors[is_used] != colors[is_used.argmax()]).any())


def finite_uvs(uvs: NDArray[Any] | None) -> NDArray[Any] | None:
    """Exporters leave NaN where a mesh was not unwrapped."""
    if uvs is None or _is_tame(uvs):
        return uvs
    return np.where(np.abs(uvs.astype(float)) <= MAX_COORDINATE, uvs, 0)


def _is_tame(values: NDArray[Any]) -> bool:
    return float(values.min()) >= -MAX_COORDINATE and float(values.max()) <= MAX_COORDINATE
