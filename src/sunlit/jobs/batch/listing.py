"""A list of inputs, one on each line."""

import json
from pathlib import Path

from sunlit.errors import SceneError

_NOT_TEXT = "the list is not text in UTF-8 or UTF-16, with one input on each line"


def read_listing(content: bytes) -> list[Path]:
    """It is in any of JSON's encodings. PowerShell's `>` writes UTF-16."""
    try:
        text = content.decode(json.detect_encoding(content), "surrogateescape")
    except UnicodeDecodeError:
        raise SceneError(_NOT_TEXT) from None
    if "\0" in text:
        raise SceneError(_NOT_TEXT)
    lines = (line.strip() for line in text.replace("\r", "\n").split("\n"))
    return [Path(line) for line in lines if line]
