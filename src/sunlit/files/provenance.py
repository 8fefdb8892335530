"""What a result was made from: the bytes of each file, and what each search for a file found."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_TILED_SUFFIXES = ".tx", ".tex", ".tif", ".tiff", ".exr"
_BYTES_HASHED_AT_ONCE = 256 << 20  # Of such files.

_current: ContextVar["Provenance"] = ContextVar("provenance")


class Search(NamedTuple):
    """A look into a folder, for a name or for a regular expression."""

    folder: Path
    query: str
    is_pattern: bool


class Provenance:
    """Each file is hashed just before it is first read. One that cannot be read has no digest.

    Tiled images may be many gigabytes, of which a render reads little. Past the first few, they are
    hashed only once their digests are asked for.
    """

    def __init__(self) -> None:
        self._digests: dict[Path, str | None] = {}
        self._tiled_bytes = 0
        self.searches: dict[Search, list[str]] = {}
        self._signatures: dict[Path, tuple[int, ...]] = {}
        self._trusted: dict[tuple[Path, tuple[int, ...]], str | None] = {}

    def trust(self, earlier: "Provenance") -> None:
        """Its digests will do for those files that have not been touched since."""
        self._trusted = {
            (path, earlier._signatures[path]): digest
            for path, digest in [*earlier._digests.items()]
        }

    @property
    def files(self) -> list[Path]:
        return [*self._signatures]

    @property
    def digests(self) -> dict[Path, str | None]:
        return {path: self.digest_of(path) for path in self.files}

    def note_file(self, path: Path) -> str | None:
        """Its digest, unless that has been put off."""
        path = path.absolute()
        if path not in self._signatures:
            found = self._signatures[path] = signature(path)
            is_tiled = bool(found) and path.suffix.lower() in _TILED_SUFFIXES
            self._tiled_bytes += found[1] if is_tiled else 0
            if not is_tiled or self._tiled_bytes <= _BYTES_HASHED_AT_ONCE:
                self._digests[path] = self._trusted.get((path, found)) or file_digest(path)
        return self._digests.get(path)

    def digest_of(self, path: Path) -> str | None:
        """Of a file that has been noted. It has none if it has changed before it was hashed."""
        path = path.absolute()
        if path not in self._digests:
            noted = self._signatures[path]
            digest = self._trusted.get((path, noted)) or file_digest(path)
            self._digests[path] = digest if signature(path) == noted else None
        return self._digests[path]

    def is_lost(self, path: Path) -> bool:
        """Whether a file has changed before it was hashed."""
        path = path.absolute()
        return self.digest_of(path) is None and signature(path) != self._signatures[path]

    def note_search(self, search: Search, found: list[str]) -> None:
        self.searches.setdefault(search._replace(folder=search.folder.absolute()), found)

    def changed_files(self) -> list[Path]:
        """Those touched since they were noted, so that nobody can say which bytes were read."""
        return [path for path, before in self._signatures.items() if signature(path) != before]


@contextmanager
def tracking(record: Provenance | None = None) -> Iterator[Provenance]:
    """Note what this thread reads and searches for. A nested block adds to the same record."""
    token = _current.set(record or _current.get(Provenance()))
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def note_file(path: Path) -> None:
    if provenance := _current.get(None):
        provenance.note_file(path)


def note_search(search: Search, found: list[str]) -> None:
    if provenance := _current.get(None):
        provenance.note_search(search, found)


def file_digest(path: Path) -> str | None:
    """The SHA-256 of a regular file that can be read."""
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def signature(path: Path) -> tuple[int, ...]:
    """What changes when a file is written or replaced. A missing one has an empty signature."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
