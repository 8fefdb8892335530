"""Splitting a block into statements and words, and reading many words as numbers at once."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sunlit.files.sources import Location, quote
from sunlit.formats.text.blocks import MAX_WORD_BYTES, Block

Offsets: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

_MAX_DIGITS = 18  # Any such number fits 64 bits.
_MAX_KEYWORD_BYTES = 16
_SPACE = re.compile(r"[\0- ]+")


@dataclass(frozen=True)
class Words:
    """Stretches of a block's text."""

    block: Block
    starts: Offsets
    ends: Offsets

    def __getitem__(self, which: NDArray[Any]) -> "Words":
        return Words(self.block, self.starts[which], self.ends[which])

    @property
    def lengths(self) -> Offsets:
        return self.ends - self.starts

    def locate(self, index: int) -> Location:
        return self.block.locate(self.starts[index])

    def text(self, index: int) -> str:
        return self.block.text[self.starts[index] : self.ends[index]].decode()

    def quote(self, index: int) -> str:
        return quote(self.text(index))

    def refuse(self, wrong: Mask, cause: str) -> None:
        """Raise an error at the first `wrong` word, if any. `{}` in `cause` stands for it."""
        if wrong.any():
            first = int(wrong.argmax())
            raise self.locate(first).error(cause.format(self.quote(first)))

    def strings(self, max_bytes: int) -> NDArray[np.bytes_]:
        """The words, cut to `max_bytes`."""
        lengths = self.lengths
        width = min(int(lengths.max(initial=1)), max_bytes)
        codes = sliding_window_view(self.block.codes, width)[self.starts]
        codes *= np.arange(width) < lengths[:, None]
        return codes.view(f"S{width}").ravel()

    def split(self, separator: str, count: int) -> list["Words"]:
        """The first `count` parts of each word. The last takes the rest; missing ones are empty."""
        found = np.flatnonzero(self.block.codes == ord(separator))
        cuts = np.append(found, [len(self.block.text)] * count)
        first_cut = np.searchsorted(cuts, self.starts)
        parts = []
        starts = self.starts
        for part in range(count - 1):
            ends = np.minimum(cuts[first_cut + part], self.ends)
            parts.append(Words(self.block, starts, ends))
            starts = np.minimum(ends + 1, self.ends)
        return [*parts, Words(self.block, starts, self.ends)]

    def floats(self) -> NDArray[np.float64]:
        """The words as numbers, which may be infinite or NaN."""
        too_long = f"{{}} passes the limit of {MAX_WORD_BYTES} characters for a number"
        self.refuse(self.lengths > MAX_WORD_BYTES, too_long)
        strings = self.strings(MAX_WORD_BYTES)
        with np.errstate(over="ignore"):
            with suppress(ValueError):
                return strings.astype(np.float64)
            unsigned = np.strings.lstrip(strings, b"+-")
            for msvc_spelling in (b"1.#", b"nan("):
                strings[np.strings.startswith(unsigned, msvc_spelling)] = b"nan"
            try:
                return strings.astype(np.float64)
            except ValueError:
                self.refuse(~np.vectorize(_is_float)(strings), "{} is not a number")
                raise

    def integers(self) -> tuple[NDArray[np.int64], Mask]:
        """The words as whole numbers, and which of them really are."""
        signs = self.block.codes[self.starts]
        negative = signs == ord("-")
        lengths = self.lengths - (negative | (signs == ord("+")))
        valid = (lengths > 0) & (lengths <= _MAX_DIGITS)
        values = np.zeros(len(lengths), np.int64)
        for place in range(min(lengths.max(initial=0), _MAX_DIGITS), 0, -1):
            digits = self.block.codes[self.ends - place] - np.uint8(ord("0"))
            digits *= lengths >= place
            valid &= digits <= 9
            values *= 10
            values += digits
        return np.where(negative, -values, values), valid


@dataclass(frozen=True)
class Statements:
    """Statements of a block: each is `words[first]`, its keyword, and `count` arguments."""

    words: Words
    firsts: Offsets
    counts: Offsets

    @classmethod
    def of(cls, block: Block) -> "Statements":
        in_word = block.codes > ord(" ")
        starts, ends = np.flatnonzero(np.diff(in_word, prepend=False)).reshape(-1, 2).T.copy()
        bounds = np.searchsorted(starts, np.flatnonzero(block.codes == ord("\n")))
        lengths = np.diff(bounds, prepend=0)
        filled = lengths > 0
        return cls(Words(block, starts, ends), (bounds - lengths)[filled], lengths[filled] - 1)

    def __getitem__(self, which: Mask) -> "Statements":
        return Statements(self.words, self.firsts[which], self.counts[which])

    def keywords(self) -> NDArray[np.bytes_]:
        return self.words[self.firsts].strings(_MAX_KEYWORD_BYTES)

    def arguments(self) -> Words:
        """The arguments of all the statements, one after another."""
        return self.words[np.repeat(self.firsts + 1, self.counts) + self.argument_places()]

    def argument_places(self) -> Offsets:
        """Where each of `arguments` stands in its own statement, from 0."""
        earlier = np.cumsum(self.counts) - self.counts
        return np.arange(self.counts.sum()) - np.repeat(earlier, self.counts)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Each statement's keyword and the text after it. This is slow, so it is for rare ones."""
        whole = self.whole()
        for index in range(len(self.firsts)):
            keyword, *rest = _SPACE.split(whole.text(index), maxsplit=1)
            yield keyword, "".join(rest)

    def whole(self) -> Words:
        """Each statement as one stretch of text, for messages."""
        lasts = self.firsts + self.counts
        return Words(self.words.block, self.words.starts[self.firsts], self.words.ends[lasts])


def _is_float(word: bytes) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
