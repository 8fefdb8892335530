"""A PLY file as pbrt reads it: triangles and quadrilaterals, with normals and UVs."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.pbrt.geometry import Faces, Geometry, Triangles, kept
from sunlit.formats.pbrt.patches import Patches
from sunlit.formats.ply.faces import read_triangles
from sunlit.formats.ply.header import read_header
from sunlit.formats.ply.reader import finite_uvs
from sunlit.formats.ply.tables import read_tables

_UVS = "u v", "s t", "texture_u texture_v", "texture_s texture_t"


def read_ply_mesh(contents: bytes, path: Path, *, has_patches: bool) -> list[Geometry]:
    """With `has_patches`, each quadrilateral is a bilinear patch, and not two triangles."""
    file = io.BytesIO(contents)
    tables = read_tables(file, read_header(file, path))
    stored = tables["vertex"].columns("x y z") if "vertex" in tables else None
    if stored is None or "face" not in tables:
        raise Location(path, 1).error(
            'the file needs "vertex" rows with x, y and z, and "face" rows'
        )
    positions = kept(stored, np.float64)
    normals = _kept(tables["vertex"].columns("nx ny nz"))
    uvs = _kept(finite_uvs(tables["vertex"].columns(*_UVS)))
    triangles, rows, _ = read_triangles(tables["face"], positions)
    sizes = np.bincount(rows, minlength=tables["face"].element.count) + 2
    if (sizes > 4).any():
        cause = "faces with more than four corners are left out, as pbrt does"
        tables["face"].element.location.warn(cause)
    is_plain = sizes[rows] <= (3 if has_patches else 4)
    numbers = tables["face"].columns("face_indices")

    def faces(indices: NDArray[Any], face_rows: NDArray[Any]) -> Faces:
        own = None if numbers is None else numbers[face_rows, 0].astype(np.int32)
        return Faces(positions, kept(indices, np.int32), normals, uvs, numbers=own)

    found: list[Geometry] = []
    if is_plain.any():
        found.append(Triangles(faces(triangles[is_plain], rows[is_plain])))
    has_quads = has_patches and (sizes == 4).any()
    if has_quads and (lists := tables["face"].lists("vertex_indices", "vertex_index")):
        corners, lengths = lists
        quads = corners[np.repeat(lengths == 4, lengths)].reshape(-1, 4)[:, [0, 1, 3, 2]]
        found.append(Patches(faces(quads, lengths == 4)))
    return found


def _kept(columns: NDArray[Any] | None) -> NDArray[np.float32] | None:
    return None if columns is None else kept(columns, np.float32)
