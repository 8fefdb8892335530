"""FBX's binary form, to and from records. Errors name no file."""

import struct
from typing import Any

import numpy as np

from sunlit.errors import SceneError
from sunlit.formats.binary import CUT_SHORT
from sunlit.formats.fbx.records import MAX_NESTING, Record, as_text, check_version
from sunlit.formats.limits import Inflater

START = b"Kaydara FBX Binary  \0\x1a\0"
WIDE_VERSION = 7500  # From here on, offsets have 64 bits.

_NARROW = "<IIIB"
_WIDE = "<QQQB"
_NUMBERS = {b"B": "<B", b"C": "<B", b"Z": "<b", b"Y": "<h", b"I": "<i", b"L": "<q"}
_NUMBERS |= {b"F": "<f", b"D": "<d"}
_ARRAYS = {b"b": "u1", b"c": "u1", b"i": "<i4", b"l": "<i8", b"f": "<f4", b"d": "<f8"}


def parse_binary(data: bytes) -> Record:
    return _Parser(data).document()


class _Parser:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = len(START)
        self._inflater = Inflater()
        (version,) = self._unpack("<I")
        check_version(version)
        self._header = _WIDE if version >= WIDE_VERSION else _NARROW

    def document(self) -> Record:
        root = Record("")
        while record := self._record(depth=0):
            root.children.append(record)
        return root

    def _record(self, depth: int) -> Record | None:
        """`None` for the zeros that end a list."""
        start = self._offset
        end, count, size, name_size = self._unpack(self._header)
        if not (end or count or size or name_size):
            return None
        if end > len(self._data):
            raise SceneError(f"{CUT_SHORT}, or damaged: a record at byte {start:,} passes its end")
        record = Record(as_text(self._take(name_size)))
        values_end = self._offset + size
        while self._offset < values_end:
            record.values.append(self._value())
        if self._offset != values_end or len(record.values) != count or depth > MAX_NESTING:
            raise _damaged(start)
        while self._offset < end and (child := self._record(depth + 1)):
            record.children.append(child)
        if self._offset != end:
            raise _damaged(start)
        return record

    def _value(self) -> Any:
        start = self._offset
        code = self._take(1)
        if code in _NUMBERS:
            return self._unpack(_NUMBERS[code])[0]
        if code in (b"S", b"R"):
            content = self._take(*self._unpack("<I"))
            return as_text(content) if code == b"S" else content
        if code not in _ARRAYS:
            raise _damaged(start)
        count, is_deflated, size = self._unpack("<III")
        content = self._take(size)
        if is_deflated and size:
            content = self._inflater.inflate(content)
        if len(content) != count * np.dtype(_ARRAYS[code]).itemsize:
            raise _damaged(start)
        return np.frombuffer(content, _ARRAYS[code])

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, size: int) -> bytes:
        self._offset += size
        if self._offset > len(self._data):
            raise SceneError(f"{CUT_SHORT}, or damaged")
        return self._data[self._offset - size : self._offset]


def _damaged(offset: int) -> SceneError:
    return SceneError(f"the file is damaged at byte {offset:,}")


def encode_binary(root: Record) -> bytearray:
    """Python's whole numbers take 32 bits, and `numpy.int64` takes 64."""
    data = bytearray(START + struct.pack("<I", WIDE_VERSION))
    _encode_children(root, data)
    return data


def _encode_children(parent: Record, data: bytearray) -> None:
    for record in parent.children:
        start = len(data)
        name = record.name.encode(errors="replace")[:255]
        values = b"".join(map(_encoded, record.values))
        data += struct.pack(_WIDE, 0, len(record.values), len(values), len(name)) + name + values
        if record.children:
            _encode_children(record, data)
        struct.pack_into("<Q", data, start, len(data))
    data += struct.pack(_WIDE, 0, 0, 0, 0)


def _encoded(value: Any) -> bytes:
    match value:
        case np.integer():
            return struct.pack("<cq", b"L", value)
        case int() if -(2**31) <= value < 2**31:
            return struct.pack("<ci", b"I", value)
        case int() | float():
            return struct.pack("<cd", b"D", value)
        case np.ndarray():
            code = b"d" if value.dtype.kind == "f" else b"i"
            content = value.astype(_ARRAYS[code]).tobytes()
            return struct.pack("<cIII", code, len(value), 0, len(content)) + content
    content = value.encode(errors="replace") if isinstance(value, str) else value
    return struct.pack("<cI", b"S", len(content)) + content
