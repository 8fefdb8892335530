"""Large XML files that hold text, as ElementTree's elements. No other file is ever opened."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sunlit.errors import SceneError
from sunlit.files.sources import Location, excerpt
from sunlit.formats.binary import CUT_SHORT

MAX_NESTING = 256

_PIECE_BYTES = 1 << 26
_ENDED_EARLY = expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN


def tree_of(data: bytes, path: Path) -> Element:
    """The root element. Prefixes stay in the names."""
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_NESTING:
            raise SceneError(f"<{excerpt(tag)}> passes the nesting limit of {MAX_NESTING}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    _parse(parser, data, path)
    return builder.close()


def check_xml(data: bytes, path: Path) -> None:
    """That it is whole and well formed, and declares no entities."""
    _parse(expat.ParserCreate(), data, path)


def _parse(parser: expat.XMLParserType, data: bytes, path: Path) -> None:
    text = data.lstrip(b" \t\r\n")  # Some writers start with a blank line.
    parser.EntityDeclHandler = _refuse_declaration
    parser.AttlistDeclHandler = _refuse_declaration
    try:
        for start in range(0, len(text), _PIECE_BYTES):
            parser.Parse(text[start : start + _PIECE_BYTES])
        parser.Parse(b"", True)
    except SceneError as error:
        cause = str(error)
    except expat.ExpatError as error:
        flaw = expat.ErrorString(error.code)
        cause = CUT_SHORT if flaw in _ENDED_EARLY else f"malformed XML: {flaw}"
    except (LookupError, ValueError) as error:
        cause = f"{excerpt(str(error))}; save the file as UTF-8"
    else:
        return
    blank_lines = data.count(b"\n", 0, len(data) - len(text))
    raise Location(path, blank_lines + parser.CurrentLineNumber).error(cause)


def _refuse_declaration(*_: object) -> None:
    raise SceneError("a model may not declare XML entities or attributes")
