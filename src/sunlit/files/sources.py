"""What all readers share: opening an input file, and pointing at a place in it."""

import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import note_file

_MAX_QUOTED = 160

_opened: ContextVar[set[Path]] = ContextVar("opened")


class UnreadableFileError(SceneError):
    """A file cannot be read at all. A scene that names the file restates this at its own line."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Location(NamedTuple):
    """A line of a file, counted from 1."""

    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, cause: str) -> SceneError:
        return SceneError(f"{self}: {cause}")

    def warn(self, cause: str) -> None:
        warnings.warn(f"{self}: {cause}", SceneWarning, stacklevel=2)


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collect the files that this thread opens through `reading`."""
    token = _opened.set(set())
    try:
        yield _opened.get()
    finally:
        _opened.reset(token)


def note_read(path: Path) -> None:
    """Record a file that is about to be read."""
    _opened.get(set()).add(path)
    note_file(path)


@contextmanager
def reading(path: Path, max_bytes: int) -> Iterator[BinaryIO]:
    """Open a regular file of at most `max_bytes`. Failures become `UnreadableFileError`."""
    if "\0" in str(path):
        raise UnreadableFileError(path, "not a valid file name")
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise UnreadableFileError(path, "is a folder, not a file")
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device might never end.
            raise UnreadableFileError(path, "not a regular file")
        if status.st_size > max_bytes:
            reason = f"the file has {status.st_size:,} bytes; the limit is {max_bytes >> 20:,} MiB"
            raise UnreadableFileError(path, reason)
        note_read(path)
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise UnreadableFileError(path, error.strerror or str(error)) from None


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Start the errors raised within with the place that they are about, unless that is ""."""
    try:
        yield
    except SceneError as error:
        raise SceneError(str(error) if place == "" else f"{place}: {error}") from None


def excerpt(text: str) -> str:
    """Text from a file, made fit for a one-line message."""
    shown = "".join(char if char.isprintable() else " " for char in text[:_MAX_QUOTED])
    return shown if len(text) <= _MAX_QUOTED else f"{shown}..."


def quote(text: str) -> str:
    """An `excerpt` in quotation marks."""
    return f'"{excerpt(text)}"'
