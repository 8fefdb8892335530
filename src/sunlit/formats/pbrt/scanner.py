"""Cutting a pbrt file into keywords, arguments and parameters.

A parameter's values stay text until something asks for them, so that no Python code runs for each
number of a mesh.
"""

import contextlib
import functools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sunlit.errors import SceneError
from sunlit.files.sources import Location, quote
from sunlit.formats.text.names import printable

COMMENT = rb"#[^\n\r]*+"
STRING = rb'"[^"\\\n\r]*+(?:\\.[^"\\\n\r]*+)*+"'

# A byte-order mark counts as space, since joining files leaves one in the middle.
_GAP = rb"\s*+(?:(?:%b|\xef\xbb\xbf)\s*+)*+" % COMMENT
_WORD = rb'[^\0- "#\[\]]++'
_LIST = rb'\[[^\]\["#]*+(?:(?:%b|%b)[^\]\["#]*+)*+\]' % (COMMENT, STRING)

_START = re.compile(_GAP)
_NEXT_WORD = re.compile(rb"(%b)%b" % (_WORD, _GAP))
_NEXT_STRING = re.compile(rb"(%b)%b" % (STRING, _GAP))
_NEXT_BRACKET = re.compile(rb"([\[\]])%b" % _GAP)
_NEXT_VALUE = re.compile(rb"(%b|%b|%b)%b" % (_LIST, STRING, _WORD, _GAP))
_NEXT_PARAMETER = re.compile(_NEXT_STRING.pattern + _NEXT_VALUE.pattern)
_PLAIN_NUMBERS = re.compile(
    rb"(\[)?+([-+.\d\s]++(?:(?<=[\d.])[eE][-+.\d\s]++)*+)(?(1)\]|(?<=\s))%b" % _GAP
)
_ITEM = re.compile(rb"%b|(%b|%b)" % (COMMENT, STRING, _WORD))
_ESCAPED_QUOTE = re.compile(r"""\\([\\"'])""")

_SHORT_BYTES = 8192
_BRACKET = ord("[")
_ERRORS = "surrogateescape"
_TYPES = {
    **{name: name for name in ("bool", "integer", "float", "string", "texture")},
    **{name: name for name in ("rgb", "xyz", "spectrum", "blackbody")},
    **dict.fromkeys(("point2", "vector2"), "point2"),
    **dict.fromkeys(("point3", "vector3", "normal", "normal3", "point", "vector"), "point3"),
    "color": "rgb",
}


class Parameter(NamedTuple):
    """A declaration, and the text of its values without their brackets."""

    type: str
    name: str
    text: bytes | memoryview
    path: Path
    line: int

    @property
    def location(self) -> Location:
        return Location(self.path, self.line)

    def error(self, cause: str) -> SceneError:
        return self.location.error(f"{named(self.name)} {cause}")

    def items(self) -> list[str]:
        """The values one by one. Strings keep their quotation marks."""
        return [_decode(item) for item in _ITEM.findall(self.text) if item]


class Scanner:
    """A place in a file. Each method reads one thing, and the space and comments after it."""

    def __init__(self, text: bytes, path: Path) -> None:
        self.path = path
        self._text = text
        self._line_end = b"\n" if b"\n" in text else b"\r"
        self._line = 1
        self._counted = 0
        self._at = 0
        self._take(_START, "text")

    def location(self) -> Location:
        """Where the next thing starts."""
        return Location(self.path, self._line_at(self._at))

    def has_string(self) -> bool:
        return self._text.startswith(b'"', self._at)

    def has_keyword(self, keyword: bytes) -> bool:
        """Whether the file has this word outside its strings and comments."""
        end = len(self._text)
        while (found := self._text.rfind(keyword, 0, end)) >= 0:
            end = self._text.rfind(self._line_end, 0, found) + 1
            stop = self._text.find(self._line_end, found)
            if keyword in _ITEM.findall(self._text, end, stop if stop >= 0 else len(self._text)):
                return True
        return False

    def keywords(self) -> Iterator[tuple[str, Location]]:
        """The start of each statement. Read the rest of it before asking for the next."""
        while self._at < len(self._text):
            where = self.location()
            yield self._take(_NEXT_WORD, "a statement")[1].decode(errors=_ERRORS), where

    def string(self) -> str:
        return decoded_name(self._take(_NEXT_STRING, "a name in quotation marks")[1])

    def value(self) -> str:
        """One word or string. Brackets around it are optional."""
        text = self._take(_NEXT_VALUE, "a value")[1]
        return " ".join(unquoted(_decode(item)) for item in _ITEM.findall(text) if item)

    def numbers(self, count: int) -> list[float]:
        """Brackets around them are optional."""
        if match := _PLAIN_NUMBERS.match(self._text, self._at):
            with contextlib.suppress(ValueError):
                numbers = [*map(float, match[2].split())]
                if len(numbers) == count and math.isfinite(sum(numbers)):
                    self._at = match.end()
                    return numbers
        has_brackets = self._text.startswith(b"[", self._at)
        if has_brackets:
            self._take(_NEXT_BRACKET, "[")
        numbers = [self._number() for _ in range(count)]
        if has_brackets:
            if not self._text.startswith(b"]", self._at):
                raise self._unexpected(f'"]" after {count} numbers')
            self._take(_NEXT_BRACKET, "]")
        return numbers

    def parameters(self) -> dict[str, Parameter]:
        """By name. The last of one name counts, but a texture holds against a plain value."""
        text = self._text
        found: dict[str, Parameter] = {}
        while text.startswith(b'"', self._at):
            match = _NEXT_PARAMETER.match(text, self._at)
            declaration = match and _declaration(match[1])
            if not (match and declaration):
                raise self._broken_parameter()
            start, end = match.span(2)
            if text[start] == _BRACKET:
                start += 1
                end -= 1
            values = text[start:end] if end - start < _SHORT_BYTES else memoryview(text)[start:end]
            kind, name = declaration
            if name not in found or found[name].type != "texture" or kind == "texture":
                found[name] = Parameter(kind, name, values, self.path, self._line_at(start))
            self._at = match.end()
        return found

    def _number(self) -> float:
        match = _NEXT_WORD.match(self._text, self._at)
        try:
            if match and math.isfinite(number := float(match[1])):
                self._at = match.end()
                return number
        except ValueError:
            pass
        raise self._unexpected("a number")

    def _take(self, pattern: re.Pattern[bytes], meaning: str) -> re.Match[bytes]:
        match = pattern.match(self._text, self._at)
        if match is None:
            raise self._unexpected(meaning)
        self._at = match.end()
        return match

    def _line_at(self, offset: int) -> int:
        self._line += self._text.count(self._line_end, self._counted, offset)
        self._counted = offset
        return self._line

    def _broken_parameter(self) -> SceneError:
        match = _NEXT_STRING.match(self._text, self._at)
        if not (match and _declaration(match[1])):
            return self._unexpected('a type and a name, such as "float radius"')
        name = named(self.string())
        if self._text.startswith(b"[", self._at):
            return self.location().error(f'the values of {name} have no closing "]"')
        return self._unexpected(f"a value for {name}")

    def _unexpected(self, meaning: str) -> SceneError:
        ahead = self._text[self._at : self._at + 60]
        if not ahead:
            found = "the end of the file"
        elif self.has_string() and not _NEXT_STRING.match(self._text, self._at):
            found = "a string that does not end on its line"
        else:
            item = _ITEM.match(ahead)
            found = named(unquoted(_decode(item[0] if item else ahead[:1])))
        return self.location().error(f"expected {meaning}, but found {found}")


def named(name: str) -> str:
    """A name from a file, made fit for a message."""
    return quote(printable(name))


def unquoted(item: str) -> str:
    """Backslashes before letters are kept, since those are in Windows paths."""
    if not item.startswith('"'):
        return item
    return _ESCAPED_QUOTE.sub(r"\1", item[1:-1]) if "\\" in item else item[1:-1]


def _decode(text: bytes) -> str:
    return text.decode(errors=_ERRORS)


@functools.lru_cache(maxsize=1024)
def decoded_name(quoted: bytes) -> str:
    return unquoted(_decode(quoted))


@functools.lru_cache(maxsize=1024)
def _declaration(quoted: bytes) -> tuple[str, str] | None:
    match _decode(quoted[1:-1]).split():
        case [kind, name] if kind in _TYPES:
            return _TYPES[kind], name
    return None
