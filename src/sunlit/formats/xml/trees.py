"""Parsing large XML files that hold text, into ElementTree's elements."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sunlit.errors import SceneError
from sunlit.files.sources import Location, excerpt, reading

MAX_FILE_BYTES = 2 << 30
MAX_NESTING = 256

_ENDED_EARLY = expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN


def parse_tree(path: Path) -> Element:
    """The root element. Prefixes stay in the names. No other file or address is ever opened."""
    with reading(path, MAX_FILE_BYTES) as file:
        data = file.read()
    text = data.lstrip(b" \t\r\n")
    first_line = 1 + data.count(b"\n", 0, len(data) - len(text))
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    depth = 0

    def refuse(cause: str) -> SceneError:
        return Location(path, first_line + parser.CurrentLineNumber - 1).error(cause)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_NESTING:
            raise refuse(f"<{excerpt(tag)}> passes the nesting limit of {MAX_NESTING}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def declare(*_: object) -> None:
        raise refuse("a model may not declare XML entities")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = declare
    parser.AttlistDeclHandler = declare
    try:
        parser.Parse(text, True)
    except SceneError:
        raise
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        is_cut = cause in _ENDED_EARLY
        raise refuse("the file is cut short" if is_cut else f"malformed XML: {cause}") from None
    except (LookupError, ValueError) as error:
        raise refuse(f"{excerpt(str(error))}; save the file as UTF-8") from None
    return builder.close()
