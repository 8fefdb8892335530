"""An OBJ file's triangles, and meshes made from some or all of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.polygons import Indices, Points
from sunlit.scene.shapes import Mesh


@dataclass(frozen=True)
class Faces:
    """`corners` is (3, triangles, 3): the rows of `positions`, of `uvs` and of `normals`.

    Row 0 stands for none. `colors` has a row for each position, which is NaN if it has no colour.
    """

    positions: Points
    uvs: NDArray[np.float32]
    normals: NDArray[np.float32]
    colors: NDArray[np.float32] | None
    corners: Indices

    @property
    def has_normals(self) -> bool:
        return bool(self.corners[2].any())

    def mesh(self, triangles: slice | NDArray[Any], name: str) -> Mesh:
        v, vt, vn = self.corners[:, triangles].reshape(3, -1)
        vertex_of_corner = _number_pairs(_number_pairs(v, vt) if vt.any() else v, vn)
        corner_of_vertex = np.empty(vertex_of_corner.max() + 1, np.int32)
        corner_of_vertex[vertex_of_corner] = np.arange(len(v), dtype=np.int32)
        v = v[corner_of_vertex]
        vt = vt[corner_of_vertex]
        vn = vn[corner_of_vertex]
        colors = None
        if self.colors is not None and not np.isnan(self.colors[v]).all():
            colors = np.nan_to_num(self.colors[v], nan=1)
        return Mesh(
            self.positions[v],
            vertex_of_corner.reshape(-1, 3),
            normals=self.normals[vn] if vn.any() else None,
            uvs=self.uvs[vt] if vt.any() else None,
            colors=colors,
            name=name,
        )

    def smoothed(self, groups: Indices) -> "Faces":
        """With normals, by area, that the triangles of each group share. Group 0 stays flat."""
        v = self.corners[0]
        is_smooth = groups > 0
        a, b, c = self.positions[v[is_smooth].T]
        rows = 1 + _number_pairs(v[is_smooth].ravel(), np.repeat(groups[is_smooth], 3))
        sums = np.array(
            [np.bincount(rows, np.repeat(axis, 3)) for axis in np.cross(b - a, c - a).T]
        )
        normals = (sums / np.maximum(np.linalg.norm(sums, axis=0), 1e-300)).T
        corners = self.corners.copy()
        corners[2, is_smooth] = rows.reshape(-1, 3)
        return replace(self, normals=normals.astype(np.float32), corners=corners)


def _number_pairs(first: Indices, second: Indices) -> Indices:
    """Give equal pairs one number, counting from 0 in sorted order."""
    keys = first.astype(np.int64) << 32 | second
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
