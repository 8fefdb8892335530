"""The elements of a PLY file as columns."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.ply.bodies import BinaryBody, Body, Rows, TextBody, field_of
from sunlit.formats.ply.header import Element, Header
from sunlit.formats.text.words import Offsets

_ELEMENTS = "vertex", "face", "tristrips"


@dataclass(frozen=True)
class Table:
    """An element's rows, whose columns are read when they are asked for."""

    body: Body = field(repr=False)
    rows: Rows

    @property
    def element(self) -> Element:
        return self.rows.element

    def columns(self, *spellings: str) -> NDArray[Any] | None:
        """The single values under the first spelling, such as "x y z", that the element has.

        They are NaN where a row of text has no number.
        """
        singles = {each.name: each for each in self.element.properties if each.length_type is None}
        names = next((s.split() for s in spellings if singles.keys() >= set(s.split())), None)
        if names is None:
            return None
        if (records := self.rows.records) is not None:
            properties = enumerate(self.element.properties)
            places = {each.name: n for n, each in properties if each.length_type is None}
            return np.column_stack([records[field_of(places[name])] for name in names])
        found = {
            each.name: self.body.read_single(each.dtype, offsets, self.rows)
            for each, offsets, _ in self.body.lay_out(self.element, self.rows.starts)
            if each.name in names and each.length_type is None
        }
        return np.column_stack([found[name] for name in names])

    def refuse_words(self, *names: str) -> None:
        """Raise an error at the first of these properties' values that is not a number."""
        for each, offsets, _ in self.body.lay_out(self.element, self.rows.starts):
            if each.name in names:
                self.body.read(each.dtype, offsets)

    def type_of(self, *spellings: str) -> np.dtype[Any]:
        """That of the first of the `columns`, as the header declares it."""
        types = {each.name: each.dtype for each in self.element.properties}
        return next(types[s.split()[0]] for s in spellings if types.keys() >= set(s.split()))

    def lists(self, *names: str) -> tuple[NDArray[Any], Offsets] | None:
        """The values of a list property, row after row, and how many each row has."""
        if (records := self.rows.records) is not None:
            for number, each in enumerate(self.element.properties):
                if each.name in names and each.length_type is not None:
                    values = records[field_of(number)]
                    return values.ravel(), np.full(len(values), values.shape[1])
            return None
        for each, offsets, lengths in self.body.lay_out(self.element, self.rows.starts):
            if each.name in names and not isinstance(lengths, int):
                step = self.body.width(each.dtype)
                places = np.repeat(offsets - step * (np.cumsum(lengths) - lengths), lengths)
                return self.body.read(each.dtype, places + step * np.arange(len(places))), lengths
        return None


def read_tables(file: BinaryIO, header: Header) -> dict[str, Table]:
    """The elements that Sunlit has a use for, if they have any rows."""
    body = TextBody(file, header.body_start) if header.encoding == "ascii" else BinaryBody(file)
    filled = [each for each in header.elements if each.count and each.properties]
    while filled and filled[-1].name not in _ELEMENTS:
        filled.pop()
    return {each.name: Table(body, body.next_rows(each)) for each in filled}
