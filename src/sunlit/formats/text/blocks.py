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
_NOTHING = "(?!)"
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


def read_blocks(path: Path, named: str) -> Iterator[Block]:
    """The blocks of a file, each small enough to be worked on in the processor's cache."""
    with reading(path, MAX_FILE_BYTES) as file:
        yield from split_blocks(file, Location(path, 1), named)


def split_blocks(file: BinaryIO, start: Location, named: str = _NOTHING) -> Iterator[Block]:
    """The blocks of the rest of an open file, which has been read up to `start`.

    `named` is a regular expression for the keywords of the statements that give a name.
    """
    unfinished = b""
    first_zero: Location | None = None
    with io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape") as lines:
        while chunk := lines.read(_BLOCK_CHARS):
            rest_of_line = lines.readline(MAX_STATEMENT_BYTES)
            raw = unfinished + (chunk + rest_of_line).encode(errors="surrogateescape")
            if b"\0" in raw:
                first_zero = first_zero or Block(raw, start).locate(raw.index(b"\0"))
                raw = re.sub(rb"\0+", b"\0", raw)  # Padding may be longer than any statement.
            whole = raw.rfind(b"\n") + 1
            text = _clean(raw[:whole], named)
            end = text.rfind(b"\n") + 1
            block = Block(text[:end], start)
            unfinished = text[end:] + raw[whole:]
            yield _checked(block, named)
            start = block.locate(end)
            if len(unfinished) >= MAX_STATEMENT_BYTES:
                raise start.error(
                    f"a statement passes the limit of {MAX_STATEMENT_BYTES >> 20} MiB"
                )
    if unfinished:
        yield _checked(Block(_clean(unfinished + b"\n", named) + b"\n", start), named)
    if first_zero:
        first_zero.warn("zero bytes are skipped; if they are damage, part of the model is lost")


def _checked(block: Block, named: str) -> Block:
    """A zero byte may end a statement or be in a name. Elsewhere, numbers would be misread."""
    if b"\0" in block.text:
        inner_zero = rf"(?m)^(?![ \t]*(?:{named})[ \t\r])[^\n\0]*\0[\0 \t\r]*[^\0- ]"
        if found := re.search(inner_zero.encode(), block.text):
            cause = "found a zero byte; the file is damaged, or is not ASCII or UTF-8 text"
            raise block.locate(found.end()).error(cause)
    return block


def _clean(lines: bytes, named: str) -> bytes:
    if b"#" in lines:
        start = rf"\n[ \t]*(?:{named})(?=[ \t\r\\])"
        name_with_hash = rf"({start}[^\n#]*(?:(?<=\\)\n[^\n#]*){{,16}}#.*)"
        pieces = re.split(name_with_hash.encode(), b"\n" + lines)
        pieces[::2] = [_COMMENT.sub(b"", piece) for piece in pieces[::2]]
        pieces[1::2] = [piece.rstrip(b"\\ \t") for piece in pieces[1::2]]  # Comments never go on.
        lines = b"".join(pieces)[1:]
    return _CONTINUATION.sub(b"\r", lines)
