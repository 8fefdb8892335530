"""What the statements `v`, `vt`, `vn` and `f` mean."""

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.models import linear_colors
from sunlit.formats.obj.faces import Faces
from sunlit.formats.polygons import MAX_CORNERS, Indices, triangulate
from sunlit.formats.text.words import Mask, Offsets, Statements, Words
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.shapes import MAX_TRIANGLES

_BAD_CORNER = "{} is not a face corner, such as 1, 1/2, 1//3 or 1/2/3"


class _Attribute:
    """The `v`, `vt` or `vn` rows of a file, and the row that each face corner uses.

    Rows count from 1, as in the file. Row 0 is all zeros, for corners that name none.
    """

    def __init__(self, keyword: str, *, width: int, min_width: int, required: bool) -> None:
        self.keyword = keyword
        self.width = width
        self.min_width = min_width
        self.required = required
        self.count = 0
        self.highest_index = 0
        self._highest_corner: tuple[Words, int] | None = None
        self._rows = [np.zeros((1, width))]
        self._indices: list[Indices] = []

    def add_rows(self, statements: Statements) -> NDArray[np.float64]:
        """Keep the first numbers of each statement, and return them all."""
        too_few = f"{{}} has too few numbers; it needs {self.min_width}"
        statements.whole().refuse(statements.counts < self.min_width, too_few)
        words = statements.arguments()
        numbers = words.floats()
        used = statements.argument_places() < self.width
        wild = used & ~(np.abs(numbers) <= MAX_COORDINATE)
        if self.keyword != "vn":  # Exporters do write broken normals, for degenerate faces.
            words.refuse(wild, f"{{}} must be finite and within ±{MAX_COORDINATE:g}")
        rows = np.zeros((len(statements.counts), self.width))
        rows[np.arange(self.width) < statements.counts[:, None]] = numbers[used]
        if wild.any():
            rows[~(np.abs(rows) <= MAX_COORDINATE).all(axis=1)] = 0
        self._rows.append(rows)
        self.count += len(rows)
        return numbers

    def add_indices(self, corners: Words, parts: Words, rows_before: Offsets) -> None:
        """Read `parts`, this attribute's share of `corners`. Negatives count back from there."""
        indices, valid = parts.integers()
        given = (parts.lengths > 0) | self.required
        corners.refuse(given & ~valid, _BAD_CORNER)
        corners.refuse(given & (indices == 0), "{} has an index of 0; indices start at 1")
        too_low = f'{{}} reaches back past the first "{self.keyword}" statement'
        corners.refuse(indices < -rows_before, too_low)
        indices = np.where(indices < 0, indices + rows_before + 1, indices)
        # A face may come before its rows, so the upper bound has to wait for the end.
        if indices.max(initial=0) > self.highest_index:
            self.highest_index = int(indices.max())
            self._highest_corner = corners, int(indices.argmax())
        self._indices.append(indices.astype(np.int32))

    def finish(self) -> tuple[NDArray[np.float64], Indices]:
        """Hand over the rows and the corners' indices, and free their pieces."""
        if self._highest_corner is not None and self.highest_index > self.count:
            corners, index = self._highest_corner
            raise corners.locate(index).error(
                f"{corners.quote(index)} is out of range: "
                f'the number of "{self.keyword}" statements is {self.count}'
            )
        rows = np.concatenate(self._rows)
        indices = np.concatenate(self._indices)
        self._rows = []
        self._indices = []
        return rows, indices


class Geometry:
    """The vertices and faces read so far."""

    def __init__(self) -> None:
        self.triangle_count = 0
        self._sizes: list[Indices] = []
        self._colors: list[tuple[Offsets, NDArray[np.float64]]] = []
        self._attributes = (
            _Attribute("v", width=3, min_width=3, required=True),
            _Attribute("vt", width=2, min_width=1, required=False),
            _Attribute("vn", width=3, min_width=3, required=False),
        )

    def add(self, statements: Statements, keywords: NDArray[np.bytes_]) -> None:
        is_face: Mask = keywords == b"f"
        faces = statements[is_face]
        self._add_faces(faces)
        corners = faces.arguments()
        for attribute, parts in zip(self._attributes, corners.split("/", 3), strict=True):
            is_row = keywords == attribute.keyword.encode()
            rows_before = np.repeat(attribute.count + np.cumsum(is_row)[is_face], faces.counts)
            rows = statements[is_row]
            numbers = attribute.add_rows(rows)
            if attribute.keyword == "v":
                self._add_colors(rows.counts, numbers, attribute.count)
            attribute.add_indices(corners, parts, rows_before)

    def _add_colors(self, counts: Offsets, numbers: NDArray[np.float64], last_row: int) -> None:
        """Three numbers after a position are its colour."""
        if len(colored := np.flatnonzero(counts >= 6)):
            starts = (np.cumsum(counts) - counts)[colored, None]
            rows = last_row - len(counts) + 1 + colored
            self._colors.append((rows, numbers[starts + np.arange(3, 6)]))

    def _add_faces(self, faces: Statements) -> None:
        text = faces.whole()
        sizes = faces.counts
        text.refuse(sizes < 3, "{} has too few corners; it needs 3")
        text.refuse(sizes > MAX_CORNERS, f"{{}} passes the limit of {MAX_CORNERS:,} corners")
        totals = self.triangle_count + np.cumsum(sizes - 2)
        text.refuse(totals > MAX_TRIANGLES, f"{{}} passes the limit of {MAX_TRIANGLES:,} triangles")
        self.triangle_count += int((sizes - 2).sum())
        self._sizes.append(sizes.astype(np.int32))

    def finish(self) -> Faces:
        (positions, v), (uvs, vt), (normals, vn) = (each.finish() for each in self._attributes)
        triangles = triangulate(positions, v, np.concatenate(self._sizes))
        colors = None
        if self._colors:
            rows, stored = (np.concatenate(each) for each in zip(*self._colors, strict=True))
            colors = np.full((len(positions), 3), np.nan, np.float32)
            colors[rows] = linear_colors(stored)
        corners = np.stack([v[triangles], vt[triangles], vn[triangles]])
        return Faces(positions, uvs.astype(np.float32), normals.astype(np.float32), colors, corners)
