"""Names in OBJ, MTL and PLY. They are bytes in no stated encoding, and may hold `#`.

Bytes that are not UTF-8 are carried as lone surrogates, just as in Python's own file names.
"""

import re
from collections.abc import Collection

_SPACE = re.compile(r"[\0- ]+")
_PLAIN_COMMENT = re.compile(r"(?:^|[\0- ])#+(?:[\0- ].*)?$")
_MAX_READINGS = 16


def printable(name: str) -> str:
    """A name that is safe to print and to store. Stray bytes and control codes show as `\\xfc`."""
    if name.isprintable():
        return name
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda code: ascii(code[0])[1:-1], text)


def single_spaced(text: str) -> str:
    """Only ASCII counts as space, since other bytes may be letters in the file's own encoding."""
    return _SPACE.sub(" ", text).strip(" ")


def without_comment(text: str) -> str:
    """The text up to a `#` that stands alone. Any other, as in `Material #25`, is in the name."""
    return _PLAIN_COMMENT.sub("", text).rstrip(" \t\r") if "#" in text else text


def readings(text: str) -> list[str]:
    """What is left of the text if any one `#` starts a comment, shortest first."""
    pieces = text.split("#", _MAX_READINGS)
    return ["#".join(pieces[:count]) for count in range(1, len(pieces))]


def through_file_name(text: str, suffixes: Collection[str]) -> str:
    """The text less its comment, which cannot start until a word has ended in a known suffix."""
    cuts = readings(text)
    after_space = [each for each in cuts if each.endswith((" ", "\t"))]
    for reading in (*after_space, text, *cuts) if cuts else ():
        if any(word.rstrip('"').endswith(tuple(suffixes)) for word in reading.lower().split()):
            return reading.rstrip(" \t\r")
    return without_comment(text)
