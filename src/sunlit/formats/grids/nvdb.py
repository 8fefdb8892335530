"""NanoVDB's files: segments, each of which lists its grids and then holds them."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, reading
from sunlit.formats.binary import bytes_left, check_left, skip, unpack
from sunlit.formats.grids.grid import MAX_GRID_BYTES, Grid, chosen_name
from sunlit.formats.grids.nvdb_trees import dense
from sunlit.formats.limits import Inflater

_MAGICS = b"NanoVDB0", b"NanoVDB2"
_MAJOR_VERSION = 32
_FLOAT = 1
_PLAIN = 0
_ZIP = 1
_MAX_SEGMENTS = 10_000


class _Entry(NamedTuple):
    name: str
    kind: int
    codec: int
    start: int
    size: int


def grid_names(path: Path) -> list[str]:
    with reading(path, MAX_GRID_BYTES) as file, blaming(path):
        return [*_entries(file)]


def read_nvdb(path: Path, name: str | None = None) -> Grid:
    """The box around its active voxels, with a border of the background."""
    with reading(path, MAX_GRID_BYTES) as file, blaming(path):
        entries = _entries(file)
        entry = entries[chosen_name([*entries], name)]
        if entry.kind != _FLOAT:
            raise SceneError("only grids of 32-bit floats are supported")
        if entry.codec not in (_PLAIN, _ZIP):
            raise SceneError("Blosc is not supported; save the grid with ZIP, or uncompressed")
        file.seek(entry.start)
        if entry.codec == _PLAIN:
            return dense(file.read(entry.size))
        skip(file, 8)  # The size of the stream.
        return dense(Inflater().inflate(file))


def _entries(file: BinaryIO) -> dict[str, _Entry]:
    """The first of each name."""
    entries: dict[str, _Entry] = {}
    for _ in range(_MAX_SEGMENTS):
        for entry in _segment(file):
            entries.setdefault(entry.name, entry)
        if not bytes_left(file):
            return entries
    raise SceneError(f"the file passes the limit of {_MAX_SEGMENTS:,} segments")


def _segment(file: BinaryIO) -> Iterator[_Entry]:
    if file.read(8) not in _MAGICS:
        raise SceneError("not a NanoVDB file")
    version, count, codec = unpack(file, "<IHH")
    if version >> 21 != _MAJOR_VERSION:
        raise SceneError(f"version {version >> 21} is not supported; Sunlit reads {_MAJOR_VERSION}")
    listed = []
    for _ in range(count):
        size, kind, name_size = unpack(file, "<8xQ16xI100xI36x")
        check_left(file, name_size)
        listed.append((file.read(name_size).rstrip(b"\0").decode(errors="replace"), kind, size))
    for name, kind, size in listed:
        yield _Entry(name, kind, codec, file.tell(), size)
        skip(file, size)
