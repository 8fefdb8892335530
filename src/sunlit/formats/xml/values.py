"""Values that remember how and where they were written, so that errors can quote them."""

import difflib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from sunlit.errors import FieldError, SceneError
from sunlit.files.sources import Location, quote

T = TypeVar("T")
U = TypeVar("U")

Numbers: TypeAlias = tuple[float, ...]


@dataclass(frozen=True)
class Written(Generic[T]):
    """A value, with its name and its text in the file."""

    value: T
    name: str
    text: str
    location: Location

    def error(self, requirement: str) -> SceneError:
        return self.location.error(f"{self.name} must be {requirement}, not {quote(self.text)}")

    def meaning(self, value: U, *, name: str | None = None) -> "Written[U]":
        """The same text, standing for another value."""
        return Written(value, name or self.name, self.text, self.location)


@dataclass(frozen=True)
class Kind(Generic[T]):
    """One way to read text. `parse` raises `ValueError` where `requirement` is not met."""

    requirement: str
    parse: Callable[[str], T]

    def read(self, name: str, text: str, location: Location) -> Written[T]:
        written = Written(text, name, text, location)
        try:
            return written.meaning(self.parse(text))
        except ValueError:
            raise written.error(self.requirement) from None


def create(location: Location, make: Callable[..., T], /, **fields: Any) -> T:
    """Call `make` with the fields that are not `None`, and restate its errors in the file's terms.

    An error that belongs to no `Written` field is placed at `location`.
    """
    written = {name: field for name, field in fields.items() if isinstance(field, Written)}
    arguments = {name: field for name, field in fields.items() if field is not None}
    arguments |= {name: field.value for name, field in written.items()}
    try:
        return make(**arguments)
    except SceneError as error:
        if isinstance(error, FieldError) and error.field in written:
            raise written[error.field].error(error.requirement) from None
        raise location.error(str(error)) from None


def nearest_name(name: str, known: Collection[str]) -> str | None:
    """The known name that was most likely meant."""
    by_lower_case = {each.lower(): each for each in known}
    matches = difflib.get_close_matches(name[:64].lower(), by_lower_case, n=1, cutoff=0)
    return by_lower_case[matches[0]] if matches else None


def split_numbers(text: str, *counts: int) -> Numbers:
    """Numbers between commas or spaces, of which there must be one of these counts."""
    words = text.replace(",", " ").split()
    if len(words) not in counts:
        raise ValueError(text)
    return tuple(map(float, words))


def _one_or_three(text: str) -> Numbers:
    numbers = split_numbers(text, 1, 3)
    return numbers * 3 if len(numbers) == 1 else numbers


def _boolean(text: str) -> bool:
    return bool(("false", "true").index(text.strip().lower()))


STRING: Kind[str] = Kind("text", str)
BOOLEAN = Kind("true or false", _boolean)
INTEGER: Kind[int] = Kind("a whole number", int)
FLOAT: Kind[float] = Kind("a number", float)
TRIPLE = Kind("one or three numbers", _one_or_three)
VECTOR = Kind("three numbers", lambda text: split_numbers(text, 3))
MATRIX = Kind("16 numbers", lambda text: split_numbers(text, 16))
