"""Mitsuba's own mesh files: zlib streams, and a table of their offsets at the end."""

import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, reading
from sunlit.formats.binary import CUT_SHORT, unpack
from sunlit.formats.limits import Inflater
from sunlit.formats.text.blocks import MAX_FILE_BYTES
from sunlit.formats.text.names import printable
from sunlit.scene.shapes import Mesh

_MAGIC = 0x041C
_OFFSET_FORMATS = {3: "<I", 4: "<Q"}
_DOUBLE_PRECISION = 0x2000
# In the order of the file: the flag that says it is there, and its width.
_ATTRIBUTES = {"normals": (0x1, 3), "uvs": (0x2, 2), "colors": (0x8, 3)}


def read_serialized(path: Path, index: int, inflater: Inflater) -> Mesh:
    """Only this mesh's stream is read. Its colours are linear."""
    with reading(path, MAX_FILE_BYTES) as file, blaming(f"{path}, shape {index}"):
        version = _read_version(file)
        if index:
            _seek_shape(file, version, index)
            _read_version(file)
        return _mesh(inflater.inflate(file), version, printable(f"{path.stem}@{index}"))


def _read_version(file: BinaryIO) -> int:
    magic, version = unpack(file, "<HH")
    if magic != _MAGIC:
        raise SceneError("not a serialized mesh")
    if version not in _OFFSET_FORMATS:
        raise SceneError(f"version {version} is not supported; Sunlit reads 3 and 4")
    return int(version)


def _seek_shape(file: BinaryIO, version: int, index: int) -> None:
    table_end = file.seek(-4, os.SEEK_END)
    (count,) = unpack(file, "<I")
    entry = _OFFSET_FORMATS[version]
    table_start = table_end - count * struct.calcsize(entry)
    if table_start < 0:
        raise SceneError("the table of shapes is damaged")
    if index >= count:
        raise SceneError(f"shape_index is out of range: the file has {count:,} shapes")
    file.seek(table_start + index * struct.calcsize(entry))
    file.seek(min(unpack(file, entry)[0], table_end))


@np.errstate(invalid="ignore", over="ignore")  # Any bytes may be read as floats.
def _mesh(data: bytes, version: int, name: str) -> Mesh:
    offset = 0

    def take(dtype: str, rows: int, width: int) -> NDArray[Any]:
        nonlocal offset
        start = offset
        offset += np.dtype(dtype).itemsize * rows * width
        if offset > len(data):
            raise SceneError(CUT_SHORT)
        return np.frombuffer(data, dtype, rows * width, start).reshape(rows, width)

    flags = take("<u4", 1, 1).item()
    if version == 4:  # Past the name, which ends in a zero.
        offset = data.find(b"\0", offset) + 1 or len(data)
    vertex_count, triangle_count = take("<u8", 1, 2)[0].tolist()
    real = "<f8" if flags & _DOUBLE_PRECISION else "<f4"
    positions = take(real, vertex_count, 3)
    attributes: dict[str, Any] = {
        field: np.nan_to_num(take(real, vertex_count, width), posinf=0, neginf=0)
        for field, (flag, width) in _ATTRIBUTES.items()
        if flags & flag
    }
    return Mesh(positions, take("<u4", triangle_count, 3), name=name, **attributes)
