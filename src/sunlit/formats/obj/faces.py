"""An OBJ file's triangles, and the meshes that they make."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.polygons import Indices, Points

_MAX_KEY = np.iinfo(np.int64).max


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
    face_ids: Indices | None = None

    @property
    def has_normals(self) -> bool:
        return bool(self.corners[2].any())

    def split(self, labels: Indices) -> Iterator[dict[str, Any]]:
        """The arrays of a `Mesh` for each part, given each triangle's part, counted from 0."""
        sizes = np.bincount(labels)
        order = np.argsort(labels, kind="stable") if len(sizes) > 1 else slice(None)
        corners = self.corners[:, order]
        part_of_corner = np.repeat(np.arange(len(sizes), dtype=np.int32), 3 * sizes)
        corners = corners.reshape(3, -1)
        # All parts are numbered in one sort, since there may be thousands of tiny ones.
        vertex_of_corner = _number_rows(part_of_corner, *corners)
        corner_of_vertex = np.empty(vertex_of_corner.max() + 1, np.int32)
        corner_of_vertex[vertex_of_corner] = np.arange(len(vertex_of_corner), dtype=np.int32)
        v, vt, vn = corners[:, corner_of_vertex]
        bounds = np.searchsorted(part_of_corner[corner_of_vertex], np.arange(len(sizes) + 1))
        has_uvs, has_normals = (np.maximum.reduceat(each, bounds[:-1]) for each in (vt, vn))
        cuts = np.cumsum(sizes)[:-1]
        triangles = np.split(vertex_of_corner.reshape(-1, 3), cuts)
        face_ids = None if self.face_ids is None else np.split(self.face_ids[order], cuts)
        for part, (first, end) in enumerate(pairwise(bounds.tolist())):
            own = slice(first, end)
            yield {
                "positions": self.positions.take(v[own], axis=0),
                "triangles": triangles[part] - first,
                "face_ids": face_ids and face_ids[part],
                "normals": self.normals.take(vn[own], axis=0) if has_normals[part] else None,
                "uvs": self.uvs.take(vt[own], axis=0) if has_uvs[part] else None,
                "colors": None if self.colors is None else known_colors(self.colors[v[own]]),
            }

    def smoothed(self, groups: Indices) -> "Faces":
        """With normals, by area, that the triangles of each group share. Group 0 stays flat."""
        v = self.corners[0]
        is_smooth = groups > 0
        a, b, c = self.positions[v[is_smooth].T]
        rows = 1 + _number_rows(v[is_smooth].ravel(), np.repeat(groups[is_smooth], 3))
        sums = np.array(
            [np.bincount(rows, np.repeat(axis, 3)) for axis in np.cross(b - a, c - a).T]
        )
        normals = (sums / np.maximum(np.linalg.norm(sums, axis=0), 1e-300)).T
        corners = self.corners.copy()
        corners[2, is_smooth] = rows.reshape(-1, 3)
        return replace(self, normals=normals.astype(np.float32), corners=corners)


def known_colors(colors: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """White where a vertex has no colour, or `None` if no vertex has one."""
    is_missing = np.isnan(colors)
    return None if is_missing.all() else np.where(is_missing, np.float32(1), colors)


def _number_rows(*columns: Indices) -> Indices:
    """Give equal rows one number, counting from 0 in sorted order."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        span = int(column.max()) + 1
        if (int(keys.max()) + 1) * span > _MAX_KEY:
            keys = np.unique(keys, return_inverse=True)[1].astype(np.int64)
        keys *= span
        keys += column
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
