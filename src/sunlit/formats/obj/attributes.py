"""The `v`, `vt` and `vn` rows of an OBJ file, and the corners' indices into them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.text.words import Mask, Offsets, Statements, Words
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.polygons import Indices

_BAD_CORNER = "{} is not a face corner, such as 1, 1/2, 1//3 or 1/2/3"
_NOT_FINITE = f"{{}} must be finite and within ±{MAX_COORDINATE:g}"


class _Flaw(NamedTuple):
    """Rows that cannot be used, a word to blame for each, and why."""

    rows: Offsets
    words: Words
    cause: str


class Attribute(ABC):
    """Rows count from 1, as in the file. Row 0 stands for none, and a flawed row is like it."""

    def __init__(self, keyword: str, *, width: int, min_width: int, blank: float) -> None:
        self.keyword = keyword
        self.count = 0
        self._width = width
        self._min_width = min_width
        self._blank = blank
        self._rows = [np.full((1, width), blank)]
        self._indices = [np.zeros(0, np.int32)]
        self._flaws: list[_Flaw] = []
        self._highest_index = 0
        self._highest_corner: Words | None = None

    def add_rows(self, statements: Statements) -> NDArray[np.float64]:
        """Keep the first numbers of each statement, and return them all."""
        words = statements.arguments()
        numbers, is_number = words.floats()
        is_kept = statements.argument_places() < self._width
        rows = np.zeros((len(statements.counts), self._width))
        rows[np.arange(self._width) < statements.counts[:, None]] = numbers[is_kept]

        def note(flawed: Offsets, blamed: Words, cause: str) -> None:
            rows[flawed] = self._blank
            self._flaws.append(_Flaw(self.count + 1 + flawed, blamed, cause))

        if len(short := np.flatnonzero(statements.counts < self._min_width)):
            too_few = f"{{}} has too few numbers; it needs {self._min_width}"
            note(short, statements.whole()[short], too_few)
        is_wild = is_kept & is_number & ~(np.abs(numbers) <= MAX_COORDINATE)
        for wrong, cause in (~is_number, "{} is not a number"), (is_wild, _NOT_FINITE):
            if wrong.any():
                note(np.repeat(np.arange(len(rows)), statements.counts)[wrong], words[wrong], cause)
        self._rows.append(rows)
        self.count += len(rows)
        return numbers

    @abstractmethod
    def add_indices(self, corners: Words, parts: Words, rows_before: Offsets) -> None:
        """Read `parts`, this attribute's share of `corners`. Negatives count back from there."""

    def _keep_indices(self, corners: Words, indices: NDArray[np.int64]) -> None:
        # A face may come before its rows, so the upper bound has to wait for the end.
        if indices.max(initial=0) > self._highest_index:
            self._highest_index = int(indices.max())
            self._highest_corner = corners[indices.argmax(axis=0, keepdims=True)]
        self._indices.append(indices.clip(0, np.iinfo(np.int32).max).astype(np.int32))

    def _out_of_range(self) -> str:
        return f'{{}} is out of range: the number of "{self.keyword}" statements is {self.count}'

    def _take(self) -> tuple[NDArray[np.float64], Indices]:
        """Hand over the rows and the corners' indices, and free their pieces."""
        rows = np.concatenate(self._rows)
        indices = np.concatenate(self._indices)
        self._rows = []
        self._indices = []
        return rows, indices

    def _uses(self, indices: Indices) -> Mask:
        is_used = np.zeros(self.count + 1, bool)
        is_used[indices] = True
        return is_used


class Positions(Attribute):
    """A face cannot do without its positions, so a flaw in one that it uses is an error."""

    def __init__(self) -> None:
        super().__init__("v", width=3, min_width=3, blank=np.nan)

    def add_indices(self, corners: Words, parts: Words, rows_before: Offsets) -> None:
        indices, is_valid = parts.integers()
        corners.refuse(~is_valid, _BAD_CORNER)
        corners.refuse(indices == 0, "{} has an index of 0; indices start at 1")
        corners.refuse(indices < -rows_before, '{} reaches back past the first "v" statement')
        self._keep_indices(corners, from_start(indices, rows_before))

    def finish(self) -> tuple[NDArray[np.float64], Indices]:
        """The rows, which are NaN where flawed, and each corner's row."""
        if self._highest_corner is not None and self._highest_index > self.count:
            raise self._highest_corner.error(0, self._out_of_range())
        rows, indices = self._take()
        if self._flaws:
            is_used = self._uses(indices)
            for flaw in self._flaws:
                flaw.words.refuse(is_used[flaw.rows], flaw.cause)
            self._report_unreadable(is_points=not len(indices))
        return rows, indices

    def _report_unreadable(self, *, is_points: bool) -> None:
        if unreadable := [flaw for flaw in self._flaws if flaw.cause != _NOT_FINITE]:
            _, words, cause = unreadable[0]
            count = len(np.unique(np.concatenate([flaw.rows for flaw in unreadable])))
            if is_points and 2 * count > self.count:  # What is left is not the model.
                raise words.error(0, cause)
            words.warn(0, f"{cause}; such vertices are skipped ({count:,} in all)")


class OptionalAttribute(Attribute):
    """A corner whose row is flawed or absent goes without, at the cost of one warning."""

    def __init__(self, keyword: str, *, width: int, min_width: int, may_be_nan: bool) -> None:
        super().__init__(keyword, width=width, min_width=min_width, blank=0)
        self._may_be_nan = may_be_nan
        self._lowest_corner: Words | None = None
        self._unreadable_corner: Words | None = None

    def add_indices(self, corners: Words, parts: Words, rows_before: Offsets) -> None:
        written, is_valid = parts.integers()
        is_given = parts.lengths > 0
        if self._unreadable_corner is None and (is_junk := is_given & ~is_valid).any():
            self._unreadable_corner = corners[is_junk]
        indices = from_start(written * is_valid, rows_before)
        if self._lowest_corner is None and (too_low := is_given & (indices < 1)).any():
            self._lowest_corner = corners[too_low]
        self._keep_indices(corners, indices)

    def finish(self) -> tuple[NDArray[np.float32], Indices]:
        rows, indices = self._take()
        stray = self._lowest_corner
        if self._highest_index > self.count:
            stray = self._highest_corner
            indices[indices > self.count] = 0
        outcome = f'such corners have no "{self.keyword}"'
        if self._unreadable_corner is not None:
            self._unreadable_corner.warn(0, f"{_BAD_CORNER}; {outcome}")
        elif stray is not None:
            stray.warn(0, f"{self._out_of_range()}; {outcome}")
        elif flaws := [f for f in self._flaws if f.cause != _NOT_FINITE or not self._may_be_nan]:
            is_used = self._uses(indices)
            if flaw := next((each for each in flaws if is_used[each.rows].any()), None):
                flaw.words.warn(int(is_used[flaw.rows].argmax()), f"{flaw.cause}; {outcome}")
        return rows.astype(np.float32), indices


def from_start(indices: NDArray[np.int64], rows_before: Offsets) -> NDArray[np.int64]:
    """Indices from 1, where negative ones counted back from the last row so far."""
    return np.where(indices < 0, indices + rows_before + 1, indices)
