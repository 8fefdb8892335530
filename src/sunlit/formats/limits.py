"""How far a scene file may grow as it is read: by includes, by instancing and by decompression."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from sunlit.errors import SceneError
from sunlit.files.sources import quote

MAX_OBJECTS = 1_000_000

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 100_000
MAX_REPEATED_INCLUDES = 10_000
MAX_INFLATED_BYTES = 4 << 30

# Repeating and inflating may each give this many bytes, and so many for each byte that is stored.
FREE_BYTES = 64 << 20
MAX_REPETITION = 100
MAX_COMPRESSION = 200

GZIP_START = b"\x1f\x8b"

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_READ_BYTES = 1 << 14  # These inflate to 17 MB at most.


class Place(Protocol):
    """Somewhere in a scene's file."""

    def error(self, cause: str) -> SceneError: ...


def check_object_count(count: int, place: Place) -> None:
    """Call it before making the copies, with each part of each instance counted."""
    if count > MAX_OBJECTS:
        raise place.error(f"the scene passes the limit of {MAX_OBJECTS:,} objects and instances")


class Includes:
    """The files that one scene includes."""

    def __init__(self, scene: Path) -> None:
        self._open = [scene.resolve()]
        self._seen: set[Path] = set()
        self._repeats = 0
        self._distinct_bytes = 0
        self._repeated_bytes = 0

    @contextmanager
    def entering(self, path: Path, size: int, place: Place) -> Iterator[None]:
        """Read an included file within this. `size` is its bytes, once it is inflated."""
        file = path.resolve()
        if file in self._open:
            chain = [*self._open[self._open.index(file) :], file]
            names = ", which includes ".join(quote(each.name) for each in chain)
            raise place.error(f"the includes form a loop: {names}")
        self._count(file, size)
        if limit := self._limit_passed():
            raise place.error(f"including {quote(path.name)} passes the limit of {limit}")
        self._open.append(file)
        try:
            yield
        finally:
            self._open.pop()

    def _count(self, file: Path, size: int) -> None:
        if file in self._seen:
            self._repeats += 1
            self._repeated_bytes += size
        else:
            self._seen.add(file)
            self._distinct_bytes += size

    def _limit_passed(self) -> str | None:
        if len(self._open) > MAX_INCLUDE_DEPTH:
            return f"{MAX_INCLUDE_DEPTH} includes within one another"
        if len(self._seen) > MAX_INCLUDES:
            return f"{MAX_INCLUDES:,} included files"
        if self._repeats > MAX_REPEATED_INCLUDES:
            return f"{MAX_REPEATED_INCLUDES:,} repeated includes"
        if self._repeated_bytes > FREE_BYTES + MAX_REPETITION * self._distinct_bytes:
            return f"repeated text: {_allowance(MAX_REPETITION)} of the included files"
        return None


class Inflater:
    """Decompresses gzip and zlib. Use one for a whole scene, so that small bombs add up.

    Its errors name no place, so call it within `blaming`.
    """

    def __init__(self) -> None:
        self._stored = 0
        self._inflated = 0

    def inflate(self, source: BinaryIO | bytes) -> bytes:
        """All the members of a gzip file, or one zlib stream, whatever follows it."""
        whole = io.BytesIO()
        whole.writelines(self.pieces(source))
        return whole.getvalue()

    def pieces(self, source: BinaryIO | bytes) -> Iterator[bytes]:
        """The same, a piece at a time. A file is read from where it stands."""
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        size = 0
        try:
            for stored, piece in _pieces(file):
                size += len(piece)
                self._stored += stored
                self._inflated += len(piece)
                self._check(size)
                yield piece
        except zlib.error as error:
            raise SceneError(f"the compressed data is damaged ({error})") from None

    def count(self, stored: int, size: int) -> None:
        """Call it before `stored` bytes are expanded to `size` in some other way."""
        self._stored += stored
        self._inflated += size
        self._check(size)

    def _check(self, size: int) -> None:
        if size > MAX_INFLATED_BYTES:
            limit = f"{MAX_INFLATED_BYTES >> 20:,} MiB"
        elif self._inflated > FREE_BYTES + MAX_COMPRESSION * self._stored:
            limit = _allowance(MAX_COMPRESSION)
        else:
            return
        raise SceneError(f"the compressed data inflates past the limit of {limit}")


def _pieces(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each piece, with the number of stored bytes that gave it."""
    data = file.read(_READ_BYTES)
    is_gzip = data.startswith(GZIP_START)
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    while data:
        piece = stream.decompress(data)
        yield len(data) - len(stream.unused_data), piece
        data = stream.unused_data + file.read(_READ_BYTES - len(stream.unused_data))
        if stream.eof:
            if not (is_gzip and data.startswith(GZIP_START)):
                return
            stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    raise SceneError("the compressed data is cut short")


def _allowance(ratio: int) -> str:
    return f"{FREE_BYTES >> 20} MiB plus {ratio} times the size"
