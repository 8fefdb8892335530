"""Gathering a term's pages, so that nothing depends on their order or their sizes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.learning.records import Note, PathNote
from sunlit.rendering.learning.lesson import Lesson
from sunlit.rendering.learning.study import Page

MOST_NOTES = 600_000
_SLACK = 1.25


class Notebook:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.samples = lesson.tiles["goal"] - lesson.tiles["done"]
        """For each tile."""
        self.starts = np.cumsum(self.samples) - self.samples
        self.ends = types.zeros(PathNote, int(self.samples.sum())).array
        """Tile by tile."""
        self.bar = lesson.bar
        self._bases = self.starts - lesson.tiles["done"]
        room = int(_SLACK * MOST_NOTES) if lesson.cache else 0
        self._rows = np.empty((room, types.dtype_of(Note).itemsize), np.uint8)
        self._count = 0

    def add(self, pages: list[Page]) -> None:
        for page in pages:
            self._add_ends(page)
            self._add_notes(page)

    def notes(self) -> NDArray[Any]:
        """Those above the `bar`, which has risen as far as it took to leave `MOST_NOTES`.

        They lie as they came. Sums over them must follow `fixed_order`, or their rounding would
        vary from run to run, and with it all later noise.
        """
        self._thin()
        return self._notes()

    def _add_ends(self, page: Page) -> None:
        samples = page.assignments["samples"]
        firsts = self._bases[page.tiles] + page.assignments["first_sample"]
        places = np.repeat(firsts - (np.cumsum(samples) - samples), samples)
        places += np.arange(len(places))
        self.ends.view(np.int64)[places] = page.ends.view(np.int64)

    def _add_notes(self, page: Page) -> None:
        """As bytes, which NumPy copies many times faster than records."""
        rows = page.notes.view(np.uint8).reshape(len(page.notes), self._rows.shape[1])
        while len(rows):
            fitting = rows[: len(self._rows) - self._count]
            self._rows[self._count :][: len(fitting)] = fitting
            self._count += len(fitting)
            rows = rows[len(fitting) :]
            if self._count == len(self._rows):
                self._thin()

    def _notes(self) -> NDArray[Any]:
        return self._rows[: self._count].view(types.dtype_of(Note)).ravel()

    def _thin(self) -> None:
        priorities = self._notes()["priority"].copy()
        if (spare := self._count - MOST_NOTES) > 0:
            self.bar = max(self.bar, float(np.partition(priorities, spare - 1)[spare - 1]))
        kept = np.flatnonzero(priorities > self.bar)
        self._count = len(kept)
        holes = np.flatnonzero(priorities[: self._count] <= self.bar)
        self._rows[holes] = self._rows[kept[len(kept) - len(holes) :]]


def fixed_order(notes: NDArray[Any]) -> NDArray[np.int32]:
    """Rows by rising key. The few notes that share a key are ordered by all their bits."""
    order = np.argsort(notes["key"]).astype(np.int32)
    keys = notes["key"][order]
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    tied = np.union1d(repeats, repeats + 1)
    words = notes[order[tied], None].view(np.uint32)
    order[tied] = order[tied][np.lexsort([*words.T, keys[tied]])]
    return order
