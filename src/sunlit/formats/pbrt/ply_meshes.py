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


def read_ply_mesh(contents: bytes, path: Path, version: int) -> list[Geometry]:
    """pbrt-v4 takes each quadrilateral as a bilinear patch."""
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
    plain = triangles[sizes[rows] <= (3 if version > 3 else 4)]
    found: list[Geometry] = []
    if len(plain):
        found.append(Triangles(Faces(positions, kept(plain, np.int32), normals, uvs)))
    has_patches = version > 3 and (sizes == 4).any()
    if has_patches and (lists := tables["face"].lists("vertex_indices", "vertex_index")):
        corners, lengths = lists
        quads = corners[np.repeat(lengths == 4, lengths)].reshape(-1, 4)[:, [0, 1, 3, 2]]
        found.append(Patches(Faces(positions, quads.astype(np.int32), normals, uvs)))
    return found


def _kept(columns: NDArray[Any] | None) -> NDArray[np.float32] | None:
    return None if columns is None else kept(columns, np.float32)
