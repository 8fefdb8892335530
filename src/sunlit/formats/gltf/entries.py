"""JSON objects that check the type of each value read, and know their place in the file."""

import reprlib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import excerpt

_T = TypeVar("_T")

_MAX_INTEGER = 2**53
_MAX_NUMBER = 3.5e38  # Exporters write the largest 32-bit float for "no limit".
_NUMBERS = int, float


class Entry:
    """One JSON object. Each row of a list has one `Entry`, so results can be cached by it.

    A value that is `null` counts as absent. An absent object reads as an empty, false one.
    """

    __slots__ = "_index", "_key", "_parent", "root", "values"

    def __init__(
        self, values: dict[str, Any], parent: "Entry", key: str, index: int | None = None
    ) -> None:
        self.values = values
        self.root: Document = parent.root
        self._parent = parent
        self._key = key
        self._index = index

    def __bool__(self) -> bool:
        return bool(self.values)

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def __str__(self) -> str:
        return f"{self.root.path}: {self.place}" if self.place else str(self.root.path)

    def error(self, cause: str) -> SceneError:
        return SceneError(f"{self}: {cause}")

    def warn(self, cause: str) -> None:
        warnings.warn(f"{self}: {cause}", SceneWarning, stacklevel=2)

    @property
    def place(self) -> str:
        step = self._key if self._index is None else f"{self._key}[{self._index}]"
        return step if self._parent is self.root else f"{self._parent.place}.{step}"

    @property
    def name(self) -> str:
        name = self.values.get("name")
        return excerpt(name) if isinstance(name, str) else ""

    def child(self, key: str) -> "Entry":
        if (value := self.values.get(key)) is None:
            return Entry({}, self, key)
        if not isinstance(value, dict):
            raise self._wrong(key, "an object", value)
        return Entry(value, self, key)

    def extension(self, name: str) -> "Entry":
        if "extensions" not in self.values:
            return self.root.nothing
        return self.child("extensions").child(name)

    def children(self, key: str) -> list["Entry"]:
        if (rows := self.root.lists.get((id(self.values), key))) is None:
            if not (items := self._list(key)):
                return []
            for index, item in enumerate(items):
                if not isinstance(item, dict):
                    raise self._wrong(f"{key}[{index}]", "an object", item)
            rows = [Entry(item, self, key, index) for index, item in enumerate(items)]
            self.root.lists[id(self.values), key] = rows
        return rows

    def target(self, key: str, table: str, owner: "Entry | None" = None) -> "Entry":
        """The row that the index at `key` picks from a top-level `table`, or from `owner`'s."""
        rows = self.root.tables[table] if owner is None else owner.children(table)
        if type(index := self.values.get(key)) is int and 0 <= index < len(rows):
            return rows[index]
        return self._row(key, index, rows, table)

    def optional_target(self, key: str, table: str) -> "Entry":
        """As `target`, but an empty object, which reads as all defaults, if there is no index."""
        return self.target(key, table) if key in self else self.root.nothing

    def targets(self, key: str, table: str) -> list["Entry"]:
        return [self._row(key, index, self.root.tables[table], table) for index in self._list(key)]

    def integer(self, key: str, default: int | None = None) -> int:
        value = self.values.get(key)
        if type(value) is int and 0 <= value <= _MAX_INTEGER:
            return value
        if value is None and default is not None:
            return default
        return self._whole(key, value)

    def number(self, key: str, default: float | None = None) -> float:
        if (value := self.values.get(key)) is None and default is not None:
            return float(default)
        return self._real(key, value)

    def numbers(self, key: str, default: tuple[float, ...] = ()) -> tuple[float, ...]:
        """As many numbers as `default` has, or any count if it has none."""
        if not (values := self._list(key)):
            return default
        if default and len(values) != len(default):
            raise self._wrong(key, f"{len(default)} numbers", values)
        return tuple([self._real(key, value) for value in values])

    def text(self, key: str, default: str | None = None) -> str:
        if not isinstance(value := self._get(key, default), str):
            raise self._wrong(key, "text", value)
        return value

    def texts(self, key: str) -> list[str]:
        if not all(isinstance(value, str) for value in self._list(key)):
            raise self._wrong(key, "a list of names", self._list(key))
        return self._list(key)

    def flag(self, key: str, default: bool = False) -> bool:
        if (value := self._get(key, default)) not in (True, False):
            raise self._wrong(key, "true or false", value)
        return bool(value)

    def choice(self, key: str, options: Mapping[Any, _T], default: object = None) -> _T:
        value = self.values.get(key)
        try:
            return options[default if value is None else value]
        except (KeyError, TypeError):
            raise self._wrong(key, f"one of {', '.join(map(str, options))}", value) from None

    def _get(self, key: str, default: Any) -> Any:
        value = self.values.get(key)
        return default if value is None else value

    def _list(self, key: str) -> list[Any]:
        if (value := self.values.get(key)) is None:
            return []
        if not isinstance(value, list):
            raise self._wrong(key, "a list", value)
        return value

    def _row(self, key: str, value: Any, rows: list["Entry"], table: str) -> "Entry":
        index = self._whole(key, value)
        if index >= len(rows):
            raise self.error(f"{key} {index} is out of range: there are {len(rows)} {table}")
        return rows[index]

    def _whole(self, key: str, value: Any) -> int:
        if type(value) not in _NUMBERS or not 0 <= value <= _MAX_INTEGER or value % 1:
            raise self._wrong(key, "a whole number, from 0", value)
        return int(value)

    def _real(self, key: str, value: Any) -> float:
        if type(value) not in _NUMBERS or not abs(value) <= _MAX_NUMBER:
            raise self._wrong(key, "a finite number", value)
        return float(value)

    def _wrong(self, key: str, requirement: str, value: Any) -> SceneError:
        if value is None and key not in self:
            return self.error(f"{excerpt(key)} is missing")
        return self.error(f"{excerpt(key)} must be {requirement}, not {reprlib.repr(value)}")


class _Tables(dict[str, list[Entry]]):
    """The top-level lists, which are looked into too often to go through `children` each time."""

    def __init__(self, root: Entry) -> None:
        self._root = root

    def __missing__(self, name: str) -> list[Entry]:
        self[name] = self._root.children(name)
        return self[name]


class Document(Entry):
    """The root object of a file."""

    __slots__ = "lists", "nothing", "path", "tables"

    def __init__(self, values: dict[str, Any], path: Path) -> None:
        self.root = self
        self.path = path
        self.lists: dict[tuple[int, str], list[Entry]] = {}  # By their owner and key.
        self.tables = _Tables(self)
        super().__init__(values, self, "")
        self.nothing = Entry({}, self, "default")

    def close(self) -> None:
        """Free the JSON now. Entries refer to their root, which would leave it to the collector."""
        self.lists.clear()
        self.tables.clear()
        self.values.clear()
