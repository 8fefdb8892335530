"""The tree that an FBX file holds, in either of its forms."""

from dataclasses import dataclass, field
from typing import Any

from sunlit.errors import SceneError

MAX_NESTING = 32
_FIRST_VERSION = 7100


@dataclass(slots=True, eq=False)
class Record:
    """Values are numbers, text, bytes and flat arrays."""

    name: str
    values: list[Any] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def all(self, name: str) -> list["Record"]:
        return [each for each in self.children if each.name == name]

    def child(self, name: str) -> "Record":
        """The first of that name, or an empty one."""
        return next((each for each in self.children if each.name == name), Record(name))

    def value(self, name: str, default: Any) -> Any:
        """A child's first value, if it is of the default's type."""
        values = self.child(name).values
        return values[0] if values and isinstance(values[0], type(default)) else default


def check_version(version: int) -> None:
    if version < _FIRST_VERSION:
        raise SceneError(f"FBX version {version} is too old; save it as FBX 2011 or later")


def as_text(encoded: bytes) -> str:
    """Old writers use their system's encoding, which file names must keep."""
    return encoded.decode(errors="surrogateescape")
