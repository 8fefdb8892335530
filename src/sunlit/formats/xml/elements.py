"""Parsing XML, within limits, into elements that know their line."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from sunlit.errors import SceneError
from sunlit.files.sources import Location, excerpt, quote, reading

MAX_FILE_BYTES = 64 << 20
MAX_NESTING = 100
MAX_ELEMENTS = 1_000_000

# XML allows nothing before its declaration, but the original renderers allow blank lines.
_BLANK_START = re.compile(rb"(\xef\xbb\xbf)?[ \t\r\n]*(?=<)")
# Nor do they mind what is in a comment, such as two hyphens, or an ampersand that starts no entity.
_LOOSE = re.compile(rb"<!--(?P<comment>.*?)(?=-->|\Z)|&(?!#?\w+;)", re.DOTALL)
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_UTF_16_STARTS = b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<"


@dataclass(slots=True)
class Element:
    """One XML element. Scenes hold no text between their tags."""

    tag: str
    attributes: dict[str, str]
    location: Location
    children: list["Element"] = field(default_factory=list)

    def __str__(self) -> str:
        keys = [key for key in ("type", "name", "id") if key in self.attributes]
        labels = "".join(f" {key}={quote(self.attributes[key])}" for key in keys)
        return f"<{excerpt(self.tag)}{labels}>"

    def attribute(self, name: str) -> str:
        """An attribute that must be there."""
        if name not in self.attributes:
            raise self.location.error(f'{self} needs the attribute "{name}"')
        return self.attributes[name]

    def allow_attributes(self, *names: str) -> None:
        """Warn of any other attribute."""
        for name in self.attributes:
            if name not in names:
                self.location.warn(f"unknown attribute {quote(name)} of {self} is ignored")

    def allow_no_children(self) -> None:
        if self.children:
            raise self.children[0].misplaced_in(self)

    def misplaced_in(self, parent: "Element") -> SceneError:
        return self.location.error(f"{self} does not belong in {parent}")


def parse(path: Path) -> Element:
    """The root element of a file. No other file or address is ever opened."""
    with reading(path, MAX_FILE_BYTES) as file:
        data = file.read()
    blank = match[0] if (match := _BLANK_START.match(data)) else b""
    data = data[len(blank) :]
    if not data.startswith(_UTF_16_STARTS):
        data = _LOOSE.sub(_tidied, data)
    return _Parser(path, first_line=1 + blank.count(b"\n")).parse(data)


def _tidied(loose: re.Match[bytes]) -> bytes:
    """A comment keeps only its line breaks."""
    if loose["comment"] is None:
        return b"&amp;"
    return b"<!--" + loose["comment"].translate(_BLANKS)


class _Parser:
    """Builds the tree from Expat's events, so that a limit stops it at once."""

    def __init__(self, path: Path, first_line: int) -> None:
        self._path = path
        self._first_line = first_line
        self._document = Element("", {}, Location(path, 1))
        self._open = [self._document]
        self._count = 0
        self._has_warned_of_text = False
        self._expat = expat.ParserCreate()
        self._expat.StartElementHandler = self._on_start
        self._expat.EndElementHandler = self._on_end
        self._expat.CharacterDataHandler = self._on_text
        self._expat.StartDoctypeDeclHandler = self._on_doctype

    def parse(self, data: bytes) -> Element:
        try:
            self._expat.Parse(data, True)
        except SceneError:
            raise
        except expat.ExpatError as error:
            raise self._here().error(f"malformed XML: {self._explain(error, data)}") from None
        except (LookupError, ValueError) as error:
            raise self._here().error(f"{excerpt(str(error))}; save the file as UTF-8") from None
        return self._document.children[0]

    def _explain(self, error: expat.ExpatError, data: bytes) -> str:
        cause = expat.ErrorString(error.code)
        innermost = self._open[-1]
        still_open = f"{innermost} from line {innermost.location.line} is still open"
        if cause == expat.errors.XML_ERROR_NO_ELEMENTS:
            return cause if innermost is self._document else f"the file ends while {still_open}"
        offset = max(self._expat.ErrorByteIndex, 0)
        start = max(data.rfind(b"\n", 0, offset) + 1, offset - 80)
        line = data[start : offset + 40].partition(b"\n")[0].decode(errors="replace")
        cause += f" in {quote(line.strip())}"
        mismatch = error.code == expat.errors.codes[expat.errors.XML_ERROR_TAG_MISMATCH]
        return f"{cause}; {still_open}" if mismatch else cause

    def _here(self) -> Location:
        return Location(self._path, self._first_line + self._expat.CurrentLineNumber - 1)

    def _on_start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, self._here())
        self._count += 1
        if self._count > MAX_ELEMENTS:
            raise element.location.error(f"{element} passes the limit of {MAX_ELEMENTS:,} elements")
        if len(self._open) > MAX_NESTING:
            raise element.location.error(f"{element} passes the nesting limit of {MAX_NESTING}")
        self._open[-1].children.append(element)
        self._open.append(element)

    def _on_end(self, tag: str) -> None:
        self._open.pop()

    def _on_text(self, text: str) -> None:
        """Often a tag that has lost its "<". Mitsuba, whose files have a version, skips it."""
        if text.isspace():
            return
        cause = f"stray text {quote(text.strip())} in {self._open[-1]}"
        if "version" not in self._open[1].attributes:
            raise self._here().error(cause)
        if not self._has_warned_of_text:
            self._has_warned_of_text = True
            self._here().warn(f"{cause} is ignored, as is any more in this file")

    def _on_doctype(
        self, name: str, system_id: str | None, public_id: str | None, has_declarations: int
    ) -> None:
        if has_declarations or system_id:
            raise self._here().error(
                f"<!DOCTYPE {excerpt(name)}> is refused: a scene may not declare XML entities "
                "or name an external DTD"
            )
