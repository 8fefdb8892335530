"""STL files, binary and ASCII. They come from CAD and 3D printing, where Z is up."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming, reading
from sunlit.formats.binary import CUT_SHORT, bytes_left
from sunlit.formats.models import WholeFile, machined
from sunlit.formats.points import is_in_range
from sunlit.formats.text.blocks import MAX_FILE_BYTES, split_blocks
from sunlit.formats.text.names import printable, single_spaced
from sunlit.formats.text.words import Statements
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.color import decode_srgb
from sunlit.scene.materials import Diffuse
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_FACETS_IN_A_SECTOR = 9  # At least so many lie wholly within any 512 bytes.
_COLOR_FLAG = 1 << 15
_TEXT = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|facet\s+normal", re.IGNORECASE)
_KEYWORDS = [b"solid", b"endsolid", b"facet", b"endfacet", b"outer", b"endloop", b"vertex"]
_RANGE = f"finite and within ±{MAX_COORDINATE:g}"


@np.errstate(invalid="ignore")  # Any bytes may be read as floats.
def read_stl(path: Path) -> Scene:
    """A mesh for each solid. The stored normals are often wrong, and are not read."""
    with reading(path, MAX_FILE_BYTES) as file:
        is_text = _is_text(file)
        meshes = [*_read_text(file, path)] if is_text else [_read_binary(file, path)]
    if not (meshes := [each for each in meshes if len(each.triangles)]):
        raise WholeFile(path).error("the file has no triangles")
    return Scene(meshes, up="z")


def _is_text(file: BinaryIO) -> bool:
    """Many binary files start with "solid" too, but their count of facets is not text."""
    size = bytes_left(file)
    start = file.read(1024)
    file.seek(0)
    if size < _HEADER_BYTES:
        return b"endsolid" in start.lower()
    count = int.from_bytes(start[80:_HEADER_BYTES], "little")
    if size == _HEADER_BYTES + count * _FACET.itemsize:
        return False
    return count >> 24 >= ord("\t") or bool(_TEXT.search(start))


def _read_binary(file: BinaryIO, path: Path) -> Mesh:
    whole = WholeFile(path)
    header = file.read(_HEADER_BYTES)
    if len(header) < _HEADER_BYTES:
        raise whole.error(f"{CUT_SHORT}, within its header")
    count = int.from_bytes(header[80:], "little")
    stored, rest = divmod(bytes_left(file), _FACET.itemsize)
    if not (count or rest):  # Writers to a stream cannot go back to fill it in.
        count = stored
    mismatch = f"it states {count:,} facets, but holds {stored:,}"
    if stored < count:
        raise whole.error(f"{CUT_SHORT}, or is not STL: {mismatch}")
    facets = np.fromfile(file, _FACET, count)
    if stored > count and file.read(_FACET.itemsize).strip(b"\0 "):
        if not rest:
            raise whole.error(f"the file is damaged: {mismatch}")
        whole.warn(f"what follows the {count:,} facets that it states is ignored")
    _check_for_zeros(facets, whole)
    positions = facets["corners"].reshape(-1, 3).astype(np.float64)
    if (wrong := ~is_in_range(positions)).any():
        raise whole.error(f"facet {wrong.argmax() // 3}: its corners must be {_RANGE}")
    with blaming(whole):
        return _colored(_solid(positions, printable(path.stem)), facets["color"], header[:80])


def _check_for_zeros(facets: NDArray[Any], whole: WholeFile) -> None:
    """A broken download or disk leaves zeros, which would read as facets with no area."""
    blanks = np.flatnonzero(facets.view(f"S{_FACET.itemsize}") == b"")
    span = _FACETS_IN_A_SECTOR - 1
    if (is_run := blanks[span:] - blanks[:-span] == span).any():
        first = blanks[is_run.argmax()]
        raise whole.error(f"the file is damaged: zero bytes replace facet {first:,} and others")
    if len(blanks):
        whole.warn(f"facet {blanks[0]:,} is all zero bytes, so the file may be damaged")


def _colored(mesh: Mesh, words: NDArray[np.uint16], header: bytes) -> Mesh:
    """Five bits for each channel. Magics starts from red, and VisCAM and SolidView from blue."""
    _, is_magics, after = header.partition(b"COLOR=")
    is_flagged = words >= _COLOR_FLAG
    has_own = ~is_flagged & words.any() if is_magics else is_flagged
    common: Any = Diffuse().albedo
    if len(after) >= 3:
        common = decode_srgb(np.frombuffer(after[:3], np.uint8) / 255)
    if not has_own.any():
        return replace(mesh, material=Diffuse(common)) if is_magics else mesh
    shifts = np.array([0, 5, 10] if is_magics else [10, 5, 0], np.uint16)
    own = decode_srgb((words[:, None] >> shifts & 31) / 31)
    return mesh.with_face_colors(np.where(has_own[:, None], own, common))


def _read_text(file: BinaryIO, path: Path) -> Iterator[Mesh]:
    pieces = []
    starts = [(0, "")]  # Of each solid: its first vertex, and its name.
    count = 0
    facets = 0
    last = b""
    for block in split_blocks(file, Location(path, 1), named="(?i:(?:end)?solid)"):
        statements = Statements.of(block)
        keywords = np.strings.lower(statements.keywords())
        statements.whole().refuse(~np.isin(keywords, _KEYWORDS), "{} is not a statement of STL")
        is_vertex = keywords == b"vertex"
        seen = count + np.cumsum(is_vertex)
        is_end = keywords == b"endfacet"
        closed = facets + np.cumsum(is_end)
        is_uneven = (is_end | (keywords == b"endsolid")) & (seen != 3 * closed)
        statements.whole().refuse(is_uneven, "the facet before {} must have three vertices")
        is_solid = keywords == b"solid"
        starts += zip(seen[is_solid], [name for _, name, _ in statements[is_solid]], strict=True)
        pieces.append(_positions(statements[is_vertex]))
        count += len(pieces[-1])
        facets += int(is_end.sum())
        last = keywords[-1] if len(keywords) else last
    if last != b"endsolid":
        raise SceneError(f'{path}: {CUT_SHORT}: it does not end with "endsolid"')
    firsts, names = zip(*starts, strict=True)
    solids = np.split(np.concatenate(pieces), [first - first % 3 for first in firsts[1:]])
    for positions, name in zip(solids, names, strict=True):
        yield _solid(positions, printable(single_spaced(name) or path.stem))


def _positions(vertices: Statements) -> NDArray[np.float64]:
    vertices.whole().refuse(vertices.counts != 3, "{} must have three numbers")
    words = vertices.arguments()
    values, is_number = words.floats()
    words.refuse(~is_number, "{} is not a number")
    words.refuse(~(np.abs(values) <= MAX_COORDINATE), f"{{}} must be {_RANGE}")
    return values.reshape(-1, 3)


def _solid(positions: NDArray[np.float64], name: str) -> Mesh:
    triangles = np.arange(len(positions), dtype=np.int32).reshape(-1, 3)
    return machined(Mesh(positions, triangles, name=name))
