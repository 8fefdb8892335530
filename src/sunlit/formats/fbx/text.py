"""FBX's ASCII form, as records."""

import codecs
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming, quote
from sunlit.formats.binary import CUT_SHORT
from sunlit.formats.fbx.records import MAX_NESTING, Record, as_text, check_version
from sunlit.formats.text.names import printable

_TOKEN = re.compile(
    rb"""
      ;[^\r\n]*
    | \*(?P<count>\d{1,18}) \s* \{ \s* (?:a\s*:)? (?P<array>[^{}]*) \}
    | "(?P<text>[^"]*)"
    | (?P<name>[A-Za-z_][^\s,{}";:]*+) [ \t]* :
    | (?P<word>[^\s,{}";*\0\x1a]+)
    | (?P<mark>[{}"*])
    """,
    re.VERBOSE,
)
_NOT_FINITE = re.compile(rb"1\.#\w+|nan\(\w*\)")  # As Microsoft's runtimes print them.
_WHOLE_ARRAYS = "Index", "Indexes", "Edges", "Materials", "Smoothing"


def parse_text(data: bytes, path: Path) -> Record:
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"FBXHeaderExtension" not in data[: 1 << 16]:
        raise SceneError(f"{path}: not an FBX file, or not in UTF-8")
    root = Record("")
    open_records = [root]
    for token in _TOKEN.finditer(data):
        try:
            _add(token, open_records)
        except SceneError as error:
            line = len(data[: token.start() + 1].splitlines())
            raise Location(path, line).error(str(error)) from None
    with blaming(path):
        if len(open_records) > 1:
            raise SceneError(f"{CUT_SHORT}, within {_shown(open_records[-1].name)}")
        check_version(root.child("FBXHeaderExtension").value("FBXVersion", 0))
    return root


def _add(token: re.Match[bytes], open_records: list[Record]) -> None:
    siblings = open_records[-1].children
    kind = token.lastgroup
    if kind is None:
        return
    if kind == "name":
        siblings.append(Record(as_text(token["name"])))
    elif token[0] == b"}" and len(open_records) > 1:
        open_records.pop()
    elif token[0] == b"{" and siblings and len(open_records) < MAX_NESTING:
        open_records.append(siblings[-1])
    elif token[0] in (b'"', b"*"):
        raise SceneError(f"{CUT_SHORT}, or damaged: the text or array that starts here has no end")
    elif kind == "mark" or not siblings:
        raise SceneError(f"{_shown(as_text(token[0]))} does not belong here")
    elif kind == "array":
        siblings[-1].values.append(_array(token, siblings[-1].name))
    elif kind == "text":
        siblings[-1].values.append(as_text(token["text"]).replace("&quot;", '"'))
    else:
        siblings[-1].values.append(_word(token["word"]))


def _word(word: bytes) -> int | float | str:
    try:
        return int(word) if len(word) <= 20 and word.lstrip(b"-").isdigit() else float(word)
    except ValueError:
        return as_text(word)


def _array(token: re.Match[bytes], name: str) -> NDArray[Any]:
    body = token["array"]
    if b"#" in body or b"(" in body:
        body = _NOT_FINITE.sub(b"nan", body)
    words = body.replace(b",", b" ").split()
    if len(words) != (count := int(token["count"])):
        raise SceneError(f"{_shown(name)} states {count:,} numbers, but has {len(words):,}")
    try:
        return np.array(words, np.int32 if name.endswith(_WHOLE_ARRAYS) else np.float64)
    except (ValueError, OverflowError):
        raise SceneError(f"{_shown(name)} holds something that is not a number") from None


def _shown(text: str) -> str:
    return quote(printable(text))
