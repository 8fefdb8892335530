"""What it takes to call OpenImageIO safely: its threads, and its file names."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO

_NO_WORKERS = {"threads": 1, "exr_threads": -1}
_TYPES = {"u1": "uint8", "u2": "uint16", "f2": "half", "f4": "float"}


class _Users:
    """Counts the uses that are under way, on any threads."""

    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._count += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._count -= 1
            self._changed.notify_all()

    def shut_out(self) -> None:
        """Wait until there is none, and let none begin until `let_in`."""
        self._changed.acquire()
        self._changed.wait_for(lambda: self._count == 0)

    def let_in(self) -> None:
        self._changed.release()


in_use = _Users()
"""Entered for each use of the library, so that no fork happens in the middle of one."""

_before_fork: dict[str, int] = {}


@contextmanager
def utf8_name(path: Path) -> Iterator[str]:
    """A name for a file that the library accepts: a link, if the file's own is not UTF-8."""
    if os.fsencode(path) == str(path).encode(errors="replace") or os.name == "nt":
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / f"image{safe_suffix(path)}"
        link.symlink_to(path.absolute())
        yield str(link)


def type_of(dtype: np.dtype[Any]) -> OpenImageIO.TypeDesc:
    return OpenImageIO.TypeDesc(_TYPES[dtype.str[1:]])


def safe_suffix(path: Path) -> str:
    """The extension is only the library's first guess at the format."""
    return path.suffix if path.suffix[1:].isalnum() and len(path.suffix) < 8 else ".png"


def _stop_workers() -> None:
    """A forked child inherits pools but not their threads, and would wait for those for ever."""
    in_use.shut_out()
    for name, value in _NO_WORKERS.items():
        _before_fork[name] = OpenImageIO.get_int_attribute(name)
        OpenImageIO.attribute(name, value)
    OpenImageIO.ImageOutput.create("exr")  # Only this passes the count on to OpenEXR.


def _start_workers() -> None:
    for name, value in _before_fork.items():
        OpenImageIO.attribute(name, value)
    in_use.let_in()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_stop_workers, after_in_parent=_start_workers, after_in_child=_start_workers
    )
