"""Bilinear patches as triangles. The corners of each are at (0, 0), (1, 0), (0, 1) and (1, 1)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.geometry import Faces, Needs, Tessellation
from sunlit.scene.shapes import Mesh

MAX_CUTS = 32
MAX_CELLS = 1 << 19

_TOLERANCE = 2.5e-4  # Of the mesh's diagonal.
_CORNER_UVS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
_HALVES = [0, 1, 3, 0, 3, 2]


def most_cuts(patch_count: int) -> int:
    """For a scene with this many patches. The more there are, the smaller each looks."""
    return min(max(math.isqrt(MAX_CELLS // max(patch_count, 1)), 1), MAX_CUTS)


@dataclass(frozen=True, eq=False, slots=True)
class Patches:
    faces: Faces

    def tessellate(self, needs: Needs) -> Tessellation:
        faces = self.faces
        if needs.uvs and faces.uvs is None:
            faces = faces.with_corner_uvs(_CORNER_UVS)
        cuts = _cuts(faces, needs) if needs.cuts > 1 else 1
        if cuts > 1:
            faces = _cells(faces, cuts)
        triangles = faces.indices[:, _HALVES].reshape(-1, 3)
        mesh = Mesh(faces.positions, triangles, faces.normals, faces.uvs)
        return Tessellation(mesh, 2 * cuts**2, self.faces.numbers)


def _cuts(faces: Faces, needs: Needs) -> int:
    """Two triangles stray from a patch by a quarter of its twist, and cells by that over cuts²."""
    a, b, c, d = faces.positions[faces.indices.T]
    twist = a - b - c + d
    normals = np.cross(d - a, c - b)
    lengths = np.linalg.norm(normals, axis=1)
    stray = np.linalg.norm(twist, axis=1)
    if not needs.uvs:  # Sliding within its own plane moves nothing but a texture.
        np.divide(np.abs(np.vecdot(twist, normals)), lengths, out=stray, where=lengths > 0)
    size = np.linalg.norm(np.ptp(faces.positions, axis=0))
    error = stray.max() / (4 * size) if size else 0
    if needs.uvs and faces.uvs is not None and (span := np.ptp(faces.uvs, axis=0).max()):
        a, b, c, d = faces.uvs[faces.indices.T]
        error = max(error, np.abs(a - b - c + d).max() / (4 * span))
    return min(math.ceil(math.sqrt(error / _TOLERANCE)), needs.cuts) or 1


def _cells(faces: Faces, cuts: int) -> Faces:
    side = cuts + 1
    v, u = np.mgrid[:side, :side].reshape(2, -1) / cuts
    weights = np.column_stack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v])

    def spread(values: NDArray[Any], by: NDArray[Any] = weights) -> Any:
        return (by @ values[faces.indices]).reshape(-1, values.shape[1])

    if faces.normals is None:
        along_u = spread(faces.positions, np.column_stack([v - 1, 1 - v, -v, v]))
        along_v = spread(faces.positions, np.column_stack([u - 1, -u, 1 - u, u]))
        normals = np.cross(along_u, along_v)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    else:
        normals = spread(faces.normals)
    grid = np.arange(len(faces.indices) * side**2, dtype=np.int32).reshape(-1, side, side)
    cells = grid[:, :-1, :-1].reshape(-1, 1) + np.array([0, 1, side, side + 1], np.int32)
    uvs = None if faces.uvs is None else spread(faces.uvs)
    return Faces(spread(faces.positions), cells, normals, uvs)
