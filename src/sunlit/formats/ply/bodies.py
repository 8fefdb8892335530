"""The body of a PLY file, as text or as bytes. Each finds its rows, and reads values by offset."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location, quote
from sunlit.formats.ply.header import Element, Property
from sunlit.formats.text.blocks import split_blocks
from sunlit.formats.text.words import Offsets, Statements, Words

_WINDOW_BYTES = 1 << 15
_MAX_RECORD_LIST = 255


class Rows(NamedTuple):
    """An element, less any properties that no row has."""

    element: Element
    starts: Offsets
    limits: Offsets | int  # Where the values of each row stop, at the latest.
    records: NDArray[np.void] | None = None  # If all are laid out alike; see `field_of`.


def field_of(number: int) -> str:
    """The name of a property's values in `Rows.records`, where its own may not be unique."""
    return f"value {number}"


class Body(ABC):
    """Offsets count from the body's start, and stop at `size`."""

    size: int

    @abstractmethod
    def width(self, dtype: np.dtype[Any]) -> int:
        """How far one value moves the offset."""

    @abstractmethod
    def read(self, dtype: np.dtype[Any], offsets: Offsets) -> NDArray[Any]:
        """The value at each offset, or any value where that is past the end."""

    @abstractmethod
    def next_rows(self, element: Element) -> Rows:
        """The rows of the next element. Any lists in them are checked to be whole."""

    def read_single(self, dtype: np.dtype[Any], offsets: Offsets, rows: Rows) -> NDArray[Any]:
        """One value of each row, or NaN where the row has no number for it."""
        return self.read(dtype, offsets)

    def lay_out(
        self, element: Element, rows: Offsets
    ) -> Iterator[tuple[Property, Offsets, Offsets | int]]:
        """For each property, where its values start in each row and how many there are."""
        offsets = rows
        for each in element.properties:
            lengths: Offsets | int = 1
            if each.length_type is not None:
                stored = self.read(each.length_type, offsets).astype(np.float64)
                # A length that makes no sense leads past the end, which the caller refuses.
                is_sane = (stored >= 0) & (stored <= self.size)
                lengths = np.where(is_sane, stored, self.size).astype(np.intp)
                offsets = offsets + self.width(each.length_type)
            yield each, offsets, lengths
            offsets = offsets + lengths * self.width(each.dtype)

    def row_ends(self, element: Element, rows: Offsets) -> Offsets:
        ends = rows
        for each, offsets, lengths in self.lay_out(element, rows):
            ends = offsets + lengths * self.width(each.dtype)
        return ends


class TextBody(Body):
    """A row on each line. Offsets count numbers."""

    def __init__(self, file: BinaryIO, start: Location) -> None:
        numbers = [np.zeros(0)]
        counts = [np.zeros(1, np.intp)]
        lines = [np.zeros(0, np.intp)]
        self._junk: list[tuple[Offsets, Words]] = []  # It matters only if it is read.
        self.size = 0
        for block in split_blocks(file, start):
            statements = Statements.of(block)
            values, is_number = statements.words.floats()
            if len(junk := np.flatnonzero(~is_number)):
                self._junk.append((self.size + junk, statements.words[junk]))
            self.size += len(values)
            numbers.append(values)
            counts.append(statements.counts + 1)
            lines.append(block.lines(statements.whole().starts))
        self._numbers = np.concatenate([*numbers, [0]])
        self._bounds = np.cumsum(np.concatenate(counts))
        self._lines = np.concatenate(lines)
        self._path = start.path
        self._has_warned = False

    def width(self, dtype: np.dtype[Any]) -> int:
        return 1

    def read(self, dtype: np.dtype[Any], offsets: Offsets) -> NDArray[Any]:
        values = self._numbers.take(offsets, mode="clip")
        if junk := self._junk_among(offsets[np.isnan(values)]):
            raise junk.error(0, "{} is not a number")
        return values

    def read_single(self, dtype: np.dtype[Any], offsets: Offsets, rows: Rows) -> NDArray[Any]:
        is_present = offsets < rows.limits
        values = self._numbers.take(offsets, mode="clip")
        if not self._has_warned and (junk := self._junk_among(offsets[np.isnan(values)])):
            junk.warn(0, "{} is not a number; such values are left out")
            self._has_warned = True
        return np.where(is_present, values, np.nan)

    def next_rows(self, element: Element) -> Rows:
        count = element.count
        if len(self._lines) < count:
            raise element.cut_short(len(self._lines))
        starts = self._bounds[:count]
        ends = self._bounds[1 : count + 1]
        needed = self.row_ends(element, starts)
        if (needed > ends).all():
            element = self._as_written(element, starts, ends)
            needed = self.row_ends(element, starts)
        # Spare values after a list are a colour. Elsewhere they mean that a row is out of step.
        has_list = any(each.length_type is not None for each in element.properties)
        if (wrong := needed > ends if has_list else needed != ends).any():
            row = wrong.argmax()
            where = Location(self._path, int(self._lines[row]))
            found = f"{element.name} {row:,} has {ends[row] - starts[row]:,} numbers"
            if has_list or wrong.all():
                raise where.error(f"{found}, which does not fit the header")
            where.warn(f"{found}, which does not fit the header ({wrong.sum():,} rows in all)")
            ends = np.where(needed < ends, starts, ends)
        self._bounds = self._bounds[count:]
        self._lines = self._lines[count:]
        return Rows(element, starts, ends)

    def _as_written(self, element: Element, starts: Offsets, ends: Offsets) -> Element:
        """The element without the last properties, if every row stops short of them."""
        reached = starts
        for number, each in enumerate(element.properties):
            if (reached >= ends).all():
                cause = f"no row has {quote(each.name)} or what follows it; they are left out"
                element.location.warn(cause)
                return replace(element, properties=element.properties[:number])
            reached = self.row_ends(replace(element, properties=[each]), reached)
        return element

    def _junk_among(self, offsets: Offsets) -> Words | None:
        """The first words at these sorted offsets that are not numbers."""
        for places, words in self._junk:
            near = offsets[slice(*np.searchsorted(offsets, [places[0], places[-1] + 1]))]
            if (is_read := np.isin(places, near)).any():
                return words[is_read]
        return None


class BinaryBody(Body):
    """Rows packed end to end. Offsets count bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._bytes = file.read()
        self._next = 0
        self.size = len(self._bytes)

    def width(self, dtype: np.dtype[Any]) -> int:
        return dtype.itemsize

    def read(self, dtype: np.dtype[Any], offsets: Offsets) -> NDArray[Any]:
        if (count := self.size - dtype.itemsize + 1) < 1:
            return np.zeros(len(offsets), dtype)
        at_every_byte: NDArray[Any] = np.ndarray(count, dtype, self._bytes, strides=(1,))
        return at_every_byte[np.minimum(offsets, count - 1)]

    def next_rows(self, element: Element) -> Rows:
        if (records := self._records(element)) is not None:
            starts = np.arange(self._next, self._next + records.nbytes, records.itemsize)
            self._next += records.nbytes
            return Rows(element, starts, self.size, records)
        runs = [self._equal_rows(element)]
        found = len(runs[0])
        while found < element.count:
            runs.append(self._unequal_rows(element, element.count - found))
            if not len(runs[-1]):
                raise element.cut_short(found)
            found += len(runs[-1])
        return Rows(element, np.concatenate(runs), self.size)

    def _records(self, element: Element) -> NDArray[np.void] | None:
        """The rows as a view of the bytes, if each list is as long as it is in the first row."""
        fields: list[Any] = []
        lengths = {}
        first_row = self.lay_out(element, np.array([self._next]))
        for number, (each, _, counts) in enumerate(first_row):
            if isinstance(counts, int):
                fields.append((field_of(number), each.dtype))
            elif (count := int(counts[0])) <= _MAX_RECORD_LIST:
                lengths[str(number)] = count
                fields += [
                    (str(number), each.length_type),
                    (field_of(number), each.dtype, (count,)),
                ]
            else:
                return None
        dtype = np.dtype(fields)
        if self._next + dtype.itemsize * element.count > self.size:
            return None
        records = np.frombuffer(self._bytes, dtype, element.count, self._next)
        return records if all((records[name] == n).all() for name, n in lengths.items()) else None

    def _equal_rows(self, element: Element) -> Offsets:
        """The rows for as long as they have the first one's length, as they mostly all do."""
        length = int(self.row_ends(element, np.array([self._next]))[0]) - self._next
        rows = self._next + length * np.arange(
            min(element.count, (self.size - self._next) // length)
        )
        if any(each.length_type is not None for each in element.properties):
            differs = self.row_ends(element, rows) != rows + length
            rows = rows[: differs.argmax()] if differs.any() else rows
        self._next += length * len(rows)
        return rows

    def _unequal_rows(self, element: Element, wanted: int) -> Offsets:
        """The rows in the next window of bytes, by pointer jumping (Wyllie 1979).

        Each byte is taken as a row's start to see where the next would be. Doubling these jumps
        then picks out the true chain with no loop over its rows.
        """
        window = np.arange(self._next, min(self._next + _WINDOW_BYTES, self.size))
        ends = self.row_ends(element, window)
        outside = len(window)
        jumps = np.append(np.minimum(ends - self._next, outside), outside)
        chain = np.zeros(1, np.intp)
        while chain[-1] < outside:
            chain = np.append(chain, jumps[chain])
            jumps = jumps[jumps]
        chain = chain[chain < outside][:wanted]
        chain = chain[ends[chain] <= self.size]
        self._next = int(ends[chain].max(initial=self._next))
        return window[chain]
