"""Reading the headers of binary files. The errors name no place, so call these within `blaming`."""

import os
import struct
from typing import Any, BinaryIO

from sunlit.errors import SceneError

CUT_SHORT = "the file is cut short"


def unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    """The next fields, as `struct` names them."""
    size = struct.calcsize(layout)
    if len(data := file.read(size)) < size:
        raise SceneError(CUT_SHORT)
    return struct.unpack(layout, data)


def bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def check_left(file: BinaryIO, size: int) -> None:
    """Call it with a size that the file states, before relying on it."""
    if not 0 <= size <= bytes_left(file):
        raise SceneError(f"{CUT_SHORT}, or damaged")


def skip(file: BinaryIO, size: int) -> None:
    check_left(file, size)
    file.seek(size, os.SEEK_CUR)
