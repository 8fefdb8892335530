"""What the statements `v`, `vt`, `vn`, `f` and `p` mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.obj.attributes import OptionalAttribute, Positions, from_start
from sunlit.formats.obj.faces import Faces
from sunlit.formats.text.words import Mask, Offsets, Statements, Words
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene.polygons import MAX_CORNERS, Indices, Points, face_ids, fans, triangulate
from sunlit.scene.shapes import MAX_TRIANGLES


class Vertices(NamedTuple):
    """Points, which are NaN where they are unusable, and any colours as for `Faces`."""

    positions: Points
    colors: NDArray[np.float32] | None


class Geometry:
    """The vertices, faces and points read so far."""

    def __init__(self) -> None:
        self.triangle_count = 0
        self._positions = Positions()
        self._uvs = OptionalAttribute("vt", width=2, min_width=1, may_be_nan=False)
        # Exporters do write broken normals, for degenerate faces.
        self._normals = OptionalAttribute("vn", width=3, min_width=3, may_be_nan=True)
        self._sizes: list[Indices] = []
        self._points = [np.zeros(0, np.int64)]
        self._colors: list[tuple[Offsets, NDArray[np.float64]]] = []
        self._short_face: Words | None = None

    @property
    def vertex_count(self) -> int:
        return self._positions.count

    def add(self, statements: Statements, keywords: NDArray[np.bytes_]) -> None:
        if (is_point := keywords == b"p").any():
            self._add_points(statements, is_point, is_row=keywords == b"v")
        is_face: Mask = keywords == b"f"
        if self._short_face is None and (is_short := is_face & (statements.counts < 3)).any():
            self._short_face = statements[is_short].whole()
        is_face &= statements.counts >= 3
        faces = statements[is_face]
        self._add_faces(faces)
        corners = faces.arguments()
        attributes = self._positions, self._uvs, self._normals
        for attribute, parts in zip(attributes, corners.split("/", 3), strict=True):
            is_row = keywords == attribute.keyword.encode()
            rows_before = np.repeat(attribute.count + np.cumsum(is_row)[is_face], faces.counts)
            rows = statements[is_row]
            numbers = attribute.add_rows(rows)
            if attribute is self._positions:
                self._add_colors(rows.counts, numbers)
            attribute.add_indices(corners, parts, rows_before)

    def faces(self, *, as_fans: bool = False) -> Faces:
        """This, or `points`, ends the reading."""
        positions, v = self._finish_positions()
        uvs, vt = self._uvs.finish()
        normals, vn = self._normals.finish()
        sizes = np.concatenate(self._sizes)
        triangles = fans(sizes) if as_fans else triangulate(positions, v, sizes)
        corners = np.stack([v[triangles], vt[triangles], vn[triangles]])
        polygons = face_ids(sizes) if len(triangles) > len(sizes) else None
        return Faces(positions, uvs, normals, self._linear_colors(used=v), corners, polygons)

    def points(self) -> Vertices:
        """Those of the `p` statements in their order, or else all vertices."""
        positions, _ = self._finish_positions()
        rows = np.concatenate(self._points)
        rows = np.where(rows < len(positions), rows, 0) if len(rows) else np.arange(len(positions))
        colors = self._linear_colors(used=rows[np.isfinite(positions[rows, 0])])
        return Vertices(positions[rows], None if colors is None else colors[rows])

    def _finish_positions(self) -> tuple[Points, Indices]:
        finished = self._positions.finish()
        if self._short_face is not None:
            self._short_face.warn(0, "faces with under 3 corners are skipped, first {}")
        return finished

    def _add_colors(self, counts: Offsets, numbers: NDArray[np.float64]) -> None:
        """Three numbers after a position are its colour."""
        if len(colored := np.flatnonzero(counts >= 6)):
            starts = (np.cumsum(counts) - counts)[colored, None]
            rows = self.vertex_count - len(counts) + 1 + colored
            self._colors.append((rows, numbers[starts + np.arange(3, 6)]))

    def _add_faces(self, faces: Statements) -> None:
        text = faces.whole()
        sizes = faces.counts
        text.refuse(sizes > MAX_CORNERS, f"{{}} passes the limit of {MAX_CORNERS:,} corners")
        totals = self.triangle_count + np.cumsum(sizes - 2)
        text.refuse(totals > MAX_TRIANGLES, f"{{}} passes the limit of {MAX_TRIANGLES:,} triangles")
        self.triangle_count += int((sizes - 2).sum())
        self._sizes.append(sizes.astype(np.int32))

    def _add_points(self, statements: Statements, is_point: Mask, is_row: Mask) -> None:
        points = statements[is_point]
        rows_before = np.repeat(self.vertex_count + np.cumsum(is_row)[is_point], points.counts)
        indices, is_valid = points.arguments().split("/", 2)[0].integers()
        self._points.append(np.where(is_valid, from_start(indices, rows_before), 0).clip(0))

    def _linear_colors(self, used: NDArray[np.integer]) -> NDArray[np.float32] | None:
        if not self._colors:
            return None
        rows, stored = (np.concatenate(each) for each in zip(*self._colors, strict=True))
        is_used = np.zeros(self.vertex_count + 1, bool)
        is_used[used] = True
        colors = np.full((len(is_used), 3), np.nan, np.float32)
        colors[rows] = linear_colors(stored, is_used[rows])
        return colors
