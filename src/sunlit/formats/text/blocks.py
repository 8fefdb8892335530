"""Cutting OBJ, MTL or PLY text into blocks of whole statements, without comments.

Statements that give a name keep theirs, since only their reader can tell it from the name.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location, reading

MAX_FILE_BYTES = 8 << 30
MAX_STATEMENT_BYTES = 4 << 20
MAX_WORD_BYTES = 128

_BLOCK_CHARS = 1 << 19
# MSVC prints NaN and infinity as 1.#QNAN, -1.#IND, 1.#INF and so on: those start no comment.
_COMMENT = re.compile(rb"#(?!(?<=1\.#)[IJQRS]).*")
# In Shift JIS and GBK, a name's last character may end in the byte of a backslash.
_CONTINUATION = re.compile(rb"\\(?<![\x80-\xff]\\)[ \t]*\n")


class Block:
    """Statements that each end in LF. A CR stands where one went on to the next line."""

    def __init__(self, text: bytes, start: Location) -> None:
        self.text = text
        self.start = start
        # The padding lets any word be read at the width of the longest.
        self.codes = np.frombuffer(text + b" " * MAX_WORD_BYTES, np.uint8)

    def locate(self, offset: int) -> Location:
        """The line that holds the byte at `offset`."""
        breaks = self.text.count(b"\n", 0, offset) + self.text.count(b"\r", 0, offset)
        return Location(self.start.path, self.start.line + breaks)

    def lines(self, offsets: NDArray[np.intp]) -> NDArray[np.intp]:
        """The number of the line that holds each of many bytes."""
        breaks = np.flatnonzero((self.codes == ord("\n")) | (self.codes == ord("\r")))
        return self.start.line + np.searchsorted(breaks, offsets)


def named_by(keywords: str) -> re.Pattern[bytes]:
    """What finds the statements with these keywords, a regular expression, that hold a `#`."""
    start = rf"\n[ \t]*(?:{keywords})(?=[ \t\r\\])"
    return re.compile(rf"({start}[^\n#]*(?:(?<=\\)\n[^\n#]*){{,16}}#.*)".encode())


def read_blocks(path: Path, named: re.Pattern[bytes]) -> Iterator[Block]:
    """The blocks of a file, each small enough to be worked on in the processor's cache."""
    with reading(path, MAX_FILE_BYTES) as file:
        yield from split_blocks(file, Location(path, 1), named)


def split_blocks(
    file: BinaryIO, start: Location, named: re.Pattern[bytes] | None = None
) -> Iterator[Block]:
    """The blocks of the rest of an open file, which has been read up to `start`."""
    unfinished = b""
    with io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape") as lines:
        while chunk := lines.read(_BLOCK_CHARS):
            rest_of_line = lines.readline(MAX_STATEMENT_BYTES)
            raw = unfinished + (chunk + rest_of_line).encode(errors="surrogateescape")
            if b"\0" in raw:
                where = Block(raw, start).locate(raw.index(b"\0"))
                raise where.error("found a zero byte; this file must be ASCII or UTF-8 text")
            whole = raw.rfind(b"\n") + 1
            text = _clean(raw[:whole], named)
            end = text.rfind(b"\n") + 1
            block = Block(text[:end], start)
            unfinished = text[end:] + raw[whole:]
            yield block
            start = block.locate(end)
            if len(unfinished) >= MAX_STATEMENT_BYTES:
                raise start.error(
                    f"a statement passes the limit of {MAX_STATEMENT_BYTES >> 20} MiB"
                )
    if unfinished:
        yield Block(_clean(unfinished + b"\n", named) + b"\n", start)


def _clean(lines: bytes, named: re.Pattern[bytes] | None) -> bytes:
    if b"#" in lines:
        pieces = named.split(b"\n" + lines) if named else [b"\n" + lines]
        pieces[::2] = [_COMMENT.sub(b"", piece) for piece in pieces[::2]]
        pieces[1::2] = [piece.rstrip(b"\\ \t") for piece in pieces[1::2]]  # Comments never go on.
        lines = b"".join(pieces)[1:]
    return _CONTINUATION.sub(b"\r", lines)
