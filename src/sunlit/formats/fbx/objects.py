"""An FBX file's objects, with their properties and what is connected to them."""

import math
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, quote, reading
from sunlit.formats.binary import CUT_SHORT
from sunlit.formats.fbx.binary import START, parse_binary
from sunlit.formats.fbx.records import Record
from sunlit.formats.fbx.text import parse_text
from sunlit.formats.text.names import printable

MAX_FILE_BYTES = 4 << 30


class Object:
    """`kind` is such as "Model", and `subkind` such as "Mesh". Errors name no file."""

    def __init__(self, record: Record, defaults: Mapping[str, list[Any]]) -> None:
        self.record = record
        self.kind = record.name
        label, self.subkind = map(str, [*record.values, "", "", ""][1:3])
        name, is_binary, _ = label.partition("\0\x01")
        self.name = printable(name if is_binary else label.split("::", 1)[-1])
        self.own = _properties(record)
        self.properties = {**defaults, **self.own}
        self.inputs: list[tuple[str, Object]] = []  # Each with the property that it drives, or "".

    def __str__(self) -> str:
        return f"{printable(self.kind)} {quote(self.name)}".removesuffix(' ""')

    def sources(self, kind: str) -> list["Object"]:
        return [each for key, each in self.inputs if each.kind == kind and not key]

    def number(self, key: str, default: float) -> float:
        return self.numbers(key, (default,))[0]

    def numbers(self, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        if not (values := self.properties.get(key, [])[: len(default)]):
            return default
        is_valid = all(isinstance(each, int | float) and math.isfinite(each) for each in values)
        if not is_valid or len(values) < len(default):
            wanted = "a number" if len(default) == 1 else f"{len(default)} numbers"
            raise SceneError(f"{self}: {key} must be {wanted}, not {reprlib.repr(values)}")
        return tuple(map(float, values))

    def text(self, key: str) -> str:
        return "".join(map(str, self.properties.get(key, ())))


class Document:
    def __init__(self, path: Path) -> None:
        top = _parse(path)
        if not top.all("Connections") or not top.all("Objects"):
            raise SceneError(f"{path}: {CUT_SHORT}, or damaged: it lacks objects or connections")
        creator = top.child("FBXHeaderExtension").value("Creator", "")
        self.is_from_blender = creator.startswith("Blender")
        self.settings = Object(top.child("GlobalSettings"), {})
        self.root = Object(Record("Model"), {})
        templates = {
            str(each.values[0]): _properties(each.child("PropertyTemplate"))
            for each in top.child("Definitions").all("ObjectType")
            if each.values
        }
        by_id = {
            _identity(record, 0): Object(record, templates.get(record.name, {}))
            for record in top.child("Objects").children
        }
        self.objects = [*by_id.values()]
        by_id[0] = self.root
        for link in top.child("Connections").all("C"):
            source = by_id.get(_identity(link, 1))
            if source and (user := by_id.get(_identity(link, 2))):
                user.inputs.append(("".join(map(str, link.values[3:4])), source))

    def all(self, kind: str) -> list[Object]:
        return [each for each in self.objects if each.kind == kind]


def _parse(path: Path) -> Record:
    with reading(path, MAX_FILE_BYTES) as file:
        data = file.read()
    if not data.startswith(START[:18]):
        return parse_text(data, path)
    with blaming(path):
        return parse_binary(data)


def _identity(record: Record, place: int) -> int | None:
    values = record.values[place : place + 1]
    return values[0] if values and isinstance(values[0], int) else None


def _properties(record: Record) -> dict[str, list[Any]]:
    """A row has a name, a type, a label and flags before its values."""
    rows = record.child("Properties70").all("P")
    return {str(row.values[0]): row.values[4:] for row in rows if row.values}
