"""Geomview's OFF files: rows of vertices, and then of polygons."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location, blaming, reading
from sunlit.formats.binary import CUT_SHORT
from sunlit.formats.models import WholeFile
from sunlit.formats.ply.reader import finite_uvs
from sunlit.formats.points import is_in_range, usable_points
from sunlit.formats.text.blocks import MAX_FILE_BYTES, Block, split_blocks
from sunlit.formats.text.names import printable
from sunlit.formats.text.words import Mask, Statements
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.materials import Diffuse
from sunlit.scene.polygons import MAX_CORNERS, face_ids, triangulate
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, PointCloud

# The counts may follow at once, as in ModelNet's "OFF490 518 0".
_KEYWORD = re.compile(rb"\s*(?P<kinds>(?:ST)?[CN]{,2})(?P<other>4?n?)OFF")


class _Rows(NamedTuple):
    """Lines of numbers."""

    path: Path
    numbers: NDArray[np.float64]
    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    lines: NDArray[np.intp]

    def some(self, which: slice | Mask) -> "_Rows":
        return _Rows(self.path, self.numbers, *(each[which] for each in self[2:]))

    def locate(self, row: int) -> Location:
        return Location(self.path, int(self.lines[row]))

    def refuse(self, wrong: Mask, cause: str) -> None:
        if wrong.any():
            raise self.locate(int(wrong.argmax())).error(cause)

    def columns(self, first: Any, count: int) -> NDArray[np.float64]:
        return np.asarray(self.numbers[(self.starts + first)[:, None] + np.arange(count)])


@np.errstate(invalid="ignore", over="ignore")
def read_off(path: Path) -> Scene:
    """A mesh, or a point cloud if the file has no faces."""
    kinds, rows = _read_rows(path)
    vertices, faces = _sections(rows)
    fields = _vertex_fields(vertices, kinds)
    name = printable(path.stem)
    if len(faces.starts):
        return Scene([_mesh(vertices, faces, fields, name)])
    is_usable = usable_points(fields["positions"], vertices.locate(0))
    colors = fields["colors"][is_usable] if "colors" in fields else None
    return Scene([PointCloud(fields["positions"][is_usable], colors=colors, name=name)])


def _read_rows(path: Path) -> tuple[str, _Rows]:
    """The letters before "OFF", and all that follows it."""
    kinds = None
    pieces = []
    with reading(path, MAX_FILE_BYTES) as file:
        if re.match(rb"\s*\w*OFF\s+BINARY", file.read(64)):
            raise WholeFile(path).error("binary OFF is not supported; save it as text")
        file.seek(0)
        for block in split_blocks(file, Location(path, 1)):
            if kinds is None and block.text.strip():
                kinds, block = _without_keyword(block)
            statements = Statements.of(block)
            words = statements.words
            numbers, is_number = words.floats()
            words.refuse(~is_number, "{} is not a number")
            lines = block.lines(words.starts[statements.firsts])
            pieces.append((numbers, statements.counts + 1, lines))
    if not any(len(numbers) for numbers, _, _ in pieces):
        raise WholeFile(path).error("the file has no vertices")
    numbers, lengths, lines = map(np.concatenate, zip(*pieces, strict=True))
    return kinds or "", _Rows(path, numbers, np.cumsum(lengths) - lengths, lengths, lines)


def _without_keyword(block: Block) -> tuple[str, Block]:
    if not (found := _KEYWORD.match(block.text)):
        return "", block  # It is optional.
    if found["other"]:
        raise block.locate(found.end()).error("only three-dimensional OFF is supported")
    blanked = re.sub(rb"\S", b" ", found[0]) + block.text[found.end() :]
    return found["kinds"].decode(), Block(blanked, block.start)


def _sections(rows: _Rows) -> tuple[_Rows, _Rows]:
    header = rows.locate(0)
    counts = rows.numbers[: rows.lengths[0]]
    if len(counts) not in (2, 3) or not _are_whole(counts[:2], 2**31).all():
        raise header.error("expected the numbers of vertices, faces and edges")
    vertex_count, face_count = map(int, counts[:2])
    if not vertex_count:
        raise header.error("the file has no vertices")
    end = 1 + vertex_count + face_count
    stated = f"{vertex_count:,} vertices and {face_count:,} faces"
    mismatch = f"it states {stated}, but has {len(rows.starts) - 1:,} rows"
    if len(rows.starts) < end:
        raise header.error(f"{CUT_SHORT}: {mismatch}")
    if len(rows.starts) > end:
        if 3 <= rows.numbers[rows.starts[end]] < rows.lengths[end]:  # A face, and not an edge.
            raise header.error(f"the file is damaged: {mismatch}")
        rows.locate(end).warn("the rows past the stated vertices and faces are ignored")
    return rows.some(slice(1, 1 + vertex_count)), rows.some(slice(1 + vertex_count, end))


def _vertex_fields(vertices: _Rows, kinds: str) -> dict[str, Any]:
    """A row has a position, and then any normal, colour and UV, in that order."""
    color_start = 6 if "N" in kinds else 3
    least = color_start + 3 * ("C" in kinds) + 2 * ("ST" in kinds)
    vertices.refuse(vertices.lengths < least, f"a vertex needs {least} numbers")
    fields: dict[str, Any] = {"positions": vertices.columns(0, 3)}
    if "N" in kinds:
        fields["normals"] = vertices.columns(3, 3)
    if "C" in kinds:
        fields["colors"] = linear_colors(vertices.columns(color_start, 3))
    if "ST" in kinds:
        fields["uvs"] = finite_uvs(vertices.columns(vertices.lengths - 2, 2))
    return fields


def _mesh(vertices: _Rows, faces: _Rows, fields: dict[str, Any], name: str) -> Mesh:
    positions = fields["positions"]
    cause = f"a position must be finite and within ±{MAX_COORDINATE:g}"
    vertices.refuse(~is_in_range(positions), cause)
    stated = faces.columns(0, 1)[:, 0]
    cause = f"a face must start with its number of corners, at most {MAX_CORNERS:,}"
    faces.refuse(~_are_whole(stated, MAX_CORNERS + 1), cause)
    faces.refuse(faces.lengths <= stated, "the face has fewer corners than it states")
    if (is_small := stated < 3).all():
        raise faces.locate(0).error("no face has three corners")
    if is_small.any():
        faces.locate(int(is_small.argmax())).warn("faces with under three corners are skipped")
    faces = faces.some(~is_small)
    sizes = stated[~is_small].astype(np.int32)
    corners = _corners(faces, sizes, len(positions))
    with blaming(WholeFile(faces.path)):
        mesh = Mesh(triangles=corners[triangulate(positions, corners, sizes)], name=name, **fields)
    is_colored = faces.lengths >= sizes + 4  # A single number is an index into Geomview's palette.
    if "colors" in fields or not is_colored.any():
        return mesh
    colors = np.full((len(sizes), 3), Diffuse().albedo, np.float32)
    colors[is_colored] = linear_colors(faces.some(is_colored).columns(sizes[is_colored] + 1, 3))
    return mesh.with_face_colors(colors[face_ids(sizes)])


def _corners(faces: _Rows, sizes: NDArray[np.int32], vertex_count: int) -> NDArray[np.int32]:
    firsts = np.cumsum(sizes) - sizes
    corners = faces.numbers[np.repeat(faces.starts + 1 - firsts, sizes) + np.arange(sizes.sum())]
    is_valid = np.logical_and.reduceat(_are_whole(corners, vertex_count), firsts)
    faces.refuse(~is_valid, f"a corner must be a vertex's number, from 0 to {vertex_count - 1:,}")
    return np.asarray(corners, np.int32)


def _are_whole(numbers: NDArray[np.float64], stop: int) -> Mask:
    return np.asarray((numbers >= 0) & (numbers < stop) & (numbers == np.floor(numbers)))
