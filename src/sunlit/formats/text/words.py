"""Splitting a block into statements and words, and reading many words as numbers at once."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import quote
from sunlit.formats.text.blocks import MAX_WORD_BYTES, Block
from sunlit.formats.text.names import printable, single_spaced

Offsets: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

_MAX_DIGITS = 18  # Any such number fits 64 bits.
_MAX_KEYWORD_BYTES = 16
# As runtimes print them: -nan(ind), NaNQ, 1.#INF00, and 1.#J or 1.$ where that was rounded.
_NOT_FINITE = re.compile(r"[-+]?(?:[qs]?nan|inf|1[.,][#$]|∞)", re.IGNORECASE)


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

    def error(self, index: int, cause: str) -> SceneError:
        """An error at one word. `{}` in `cause` stands for it."""
        return self.block.locate(self.starts[index]).error(cause.format(self._quote(index)))

    def warn(self, index: int, cause: str) -> None:
        self.block.locate(self.starts[index]).warn(cause.format(self._quote(index)))

    def refuse(self, wrong: Mask, cause: str) -> None:
        """Raise an error at the first `wrong` word, if any."""
        if wrong.any():
            raise self.error(int(wrong.argmax()), cause)

    def texts(self) -> list[str]:
        """One by one, and so for rare words."""
        text = self.block.text
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [text[start:end].decode(errors="surrogateescape") for start, end in spans]

    def _quote(self, index: int) -> str:
        (text,) = self[np.array([index])].texts()
        return quote(printable(single_spaced(text)))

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

    def floats(self) -> tuple[NDArray[np.float64], Mask]:
        """The words as numbers, which may be infinite or NaN, and which of them really are."""
        strings = self.strings(MAX_WORD_BYTES)
        is_odd = self.lengths > MAX_WORD_BYTES  # `%f` prints a huge number in full.
        with np.errstate(over="ignore"):
            try:
                values = strings.astype(np.float64)
            except ValueError:
                values = np.zeros(len(strings))
                is_odd[:] = True
        is_number = np.ones(len(values), bool)
        if is_odd.any():
            numbers = [*map(_as_float, self[is_odd].texts())]
            values[is_odd] = np.array(numbers, np.float64)
            is_number[is_odd] = [each is not None for each in numbers]
        return values, is_number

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

    def __iter__(self) -> Iterator[tuple[str, str, int]]:
        """Each statement's keyword, the text after it, and its line."""
        keywords = self.words[self.firsts]
        ends = self.words.ends[self.firsts + self.counts]
        starts = self.words.starts.take(self.firsts + 1, mode="clip")
        rests = Words(keywords.block, np.where(self.counts > 0, starts, ends), ends)
        lines = keywords.block.lines(keywords.starts).tolist() if len(ends) else []
        return zip(keywords.texts(), rests.texts(), lines, strict=True)

    def whole(self) -> Words:
        """Each statement as one stretch of text, for messages."""
        lasts = self.firsts + self.counts
        return Words(self.words.block, self.words.starts[self.firsts], self.words.ends[lasts])


def _as_float(word: str) -> float | None:
    if _NOT_FINITE.match(word):
        return math.nan
    try:
        return float(word)
    except ValueError:
        return None
