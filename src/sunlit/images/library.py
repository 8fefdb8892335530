"""What it takes to call OpenImageIO safely: its threads, and its file names."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import OpenImageIO

_NO_WORKERS = {"threads": 1, "exr_threads": -1}

in_use = threading.RLock()
"""Held during each use of the library, so that no fork happens in the middle of one."""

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


def safe_suffix(path: Path) -> str:
    """The extension is only the library's first guess at the format."""
    return path.suffix if path.suffix[1:].isalnum() and len(path.suffix) < 8 else ".png"


def _stop_workers() -> None:
    """A forked child inherits pools but not their threads, and would wait for those for ever."""
    in_use.acquire()
    for name, value in _NO_WORKERS.items():
        _before_fork[name] = OpenImageIO.get_int_attribute(name)
        OpenImageIO.attribute(name, value)
    OpenImageIO.ImageOutput.create("exr")  # Only this passes the count on to OpenEXR.


def _start_workers() -> None:
    for name, value in _before_fork.items():
        OpenImageIO.attribute(name, value)
    in_use.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_stop_workers, after_in_parent=_start_workers, after_in_child=_start_workers
    )
