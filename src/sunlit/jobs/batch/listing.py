"""A list of inputs, one on each line."""

import codecs
from pathlib import Path


def read_listing(content: bytes) -> list[Path]:
    """It is UTF-8, or UTF-16 with a byte order mark, which is what PowerShell's `>` writes."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", "replace")
    else:
        text = content.decode("utf-8-sig", "surrogateescape")
    lines = (line.strip() for line in text.replace("\r", "\n").split("\n"))
    return [Path(line) for line in lines if line]
