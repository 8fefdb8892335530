"""What OBJ statements mean, and the mesh that they add up to."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.obj.blocks import read_blocks
from sunlit.formats.obj.words import Mask, Offsets, Statements, Words
from sunlit.formats.polygons import MAX_CORNERS, Indices, triangulate
from sunlit.formats.sources import Location
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.shapes import MAX_TRIANGLES, Mesh

_KNOWN_KEYWORDS = [
    *(b"v", b"vt", b"vn", b"f"),
    *(b"o", b"g", b"s", b"mg", b"usemtl", b"mtllib", b"usemap", b"maplib"),  # Groups, materials.
    *(b"l", b"p", b"vp"),  # Elements without area.
    *(b"lod", b"bevel", b"c_interp", b"d_interp", b"shadow_obj", b"trace_obj"),  # Display hints.
]
_BAD_CORNER = "{} is not a face corner, such as 1, 1/2, 1//3 or 1/2/3"


def read_obj(path: Path) -> Mesh:
    """Read all the faces of an OBJ file as one mesh, named after the file."""
    geometry = _Geometry()
    unknown: Words | None = None
    for block in read_blocks(path):
        statements = Statements.of(block)
        keywords = statements.keywords()
        geometry.add(statements, keywords)
        if unknown is None and not (known := np.isin(keywords, _KNOWN_KEYWORDS)).all():
            unknown = statements[~known].whole()
    if not geometry.triangle_count:
        if unknown is None:
            raise Location(path, 1).error('the file has no faces ("f" statements)')
        raise unknown.locate(0).error(f"the file has no faces, and {unknown.quote(0)} is unknown")
    mesh = geometry.to_mesh(path.stem)
    if unknown is not None:
        unknown.locate(0).warn(f"unknown statements are skipped, first {unknown.quote(0)}")
    return mesh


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

    def add_rows(self, statements: Statements) -> None:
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
        rows, indices = np.concatenate(self._rows), np.concatenate(self._indices)
        self._rows, self._indices = [], []
        return rows, indices


class _Geometry:
    """The vertices and faces read so far."""

    def __init__(self) -> None:
        self.triangle_count = 0
        self._sizes: list[Indices] = []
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
            attribute.add_rows(statements[is_row])
            attribute.add_indices(corners, parts, rows_before)

    def _add_faces(self, faces: Statements) -> None:
        text, sizes = faces.whole(), faces.counts
        text.refuse(sizes < 3, "{} has too few corners; it needs 3")
        text.refuse(sizes > MAX_CORNERS, f"{{}} passes the limit of {MAX_CORNERS:,} corners")
        totals = self.triangle_count + np.cumsum(sizes - 2)
        text.refuse(totals > MAX_TRIANGLES, f"{{}} passes the limit of {MAX_TRIANGLES:,} triangles")
        self.triangle_count += int((sizes - 2).sum())
        self._sizes.append(sizes.astype(np.int32))

    def to_mesh(self, name: str) -> Mesh:
        (positions, v), (uvs, vt), (normals, vn) = (each.finish() for each in self._attributes)
        triangles = triangulate(positions, v, np.concatenate(self._sizes))
        vertex_of_corner = _number_pairs(_number_pairs(v, vt), vn)
        corner_of_vertex = np.empty(vertex_of_corner.max() + 1, np.int32)
        corner_of_vertex[vertex_of_corner] = np.arange(len(v), dtype=np.int32)
        return Mesh(
            positions[v[corner_of_vertex]],
            vertex_of_corner[triangles],
            normals=normals.astype(np.float32)[vn[corner_of_vertex]] if vn.any() else None,
            uvs=uvs.astype(np.float32)[vt[corner_of_vertex]] if vt.any() else None,
            name=name,
        )


def _number_pairs(first: Indices, second: Indices) -> Indices:
    """Give equal pairs one number, counting from 0 in sorted order."""
    keys = first.astype(np.int64) << 32 | second
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
