"""The header of a PLY file, which says how its body is laid out."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, excerpt, quote
from sunlit.scene.shapes import MAX_TRIANGLES

MAX_HEADER_BYTES = 1 << 20
MAX_PROPERTIES = 1024
MAX_ROWS = MAX_TRIANGLES

_END = re.compile(rb"(?<=[\r\n])[ \t]*end_header[ \t]*(?:\r\n?|\n|\Z)")
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8", "float32": "f4", "float64": "f8"}
_TYPES |= {np.dtype(code).name: code for code in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")}


class Property(NamedTuple):
    """One value of each row; or a list of them, after a length of `length_type`."""

    name: str
    dtype: np.dtype[Any]
    length_type: np.dtype[Any] | None


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    location: Location
    properties: list[Property] = field(default_factory=list)

    def error(self, row: int, cause: str) -> SceneError:
        return SceneError(f"{self.location.path}: {excerpt(self.name)} {row:,}: {cause}")

    def cut_short(self, rows: int) -> SceneError:
        return self.error(rows, f"the file is cut short; its header promises {self.count:,}")


@dataclass
class Header:
    body_start: Location
    encoding: str = ""
    elements: list[Element] = field(default_factory=list)
    textures: list[tuple[str, Location]] = field(default_factory=list)


def read_header(file: BinaryIO, path: Path) -> Header:
    """Read the header, and leave `file` at the start of the body."""
    start = file.read(MAX_HEADER_BYTES)
    end = _END.search(start)
    text = start[: end.start() if end else None].decode("utf-8-sig", "surrogateescape")
    if text.lstrip()[:3].lower() != "ply":
        raise Location(path, 1).error('not a PLY file: it must start with "ply"')
    lines = re.split(r"\r\n?|\n", text)
    if end is None:
        limit = f"{MAX_HEADER_BYTES >> 20} MiB"
        raise Location(path, 1).error(f'the header is cut short: no "end_header" within {limit}')
    file.seek(end.end())
    header = Header(Location(path, len(lines) + 1))
    for number, line in enumerate(lines, 1):
        _read_line(header, line.strip(), Location(path, number))
    if not header.encoding:
        raise Location(path, 2).error('the header has no "format" line')
    return header


def _read_line(header: Header, line: str, where: Location) -> None:
    match line.lower().split():
        case ["format", encoding, *_] if encoding in _BYTE_ORDERS:
            header.encoding = encoding
        case ["element", name, count] if re.fullmatch("[0-9]{1,30}", count):
            if int(count) > MAX_ROWS:
                raise where.error(f"{quote(line)} passes the limit of {MAX_ROWS:,} rows")
            header.elements.append(Element(name, int(count), where))
        case ["property", "list", length, kind, *name] if header.elements and name:
            types = _type(header, kind, where), _type(header, length, where)
            _add(header, Property(" ".join(name), *types))
        case ["property", kind, *name] if header.elements and name:
            _add(header, Property(" ".join(name), _type(header, kind, where), None))
        case ["comment", "texturefile", _, *_]:
            header.textures.append((line.split(maxsplit=2)[2].strip('"'), where))
        case [] | ["comment" | "obj_info", *_]:
            pass
        # Before the elements, some exporters write remarks with no keyword.
        case [keyword, *_] if header.elements or keyword in ("format", "element", "property"):
            raise where.error(f"{quote(line)} is not a valid header line here")


def _add(header: Header, added: Property) -> None:
    element = header.elements[-1]
    element.properties.append(added)
    if len(element.properties) > MAX_PROPERTIES:
        raise element.location.error(f"it passes the limit of {MAX_PROPERTIES:,} properties")


def _type(header: Header, name: str, where: Location) -> np.dtype[Any]:
    if not header.encoding:
        raise where.error('the "format" line must come before this one')
    if name not in _TYPES:
        raise where.error(f"{quote(name)} is not a type, such as float or uchar")
    return np.dtype(_BYTE_ORDERS[header.encoding] + _TYPES[name])
