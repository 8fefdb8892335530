"""Paging for devices whose kernels cannot wait: a launch that has missed pages is run again.

Only a launch that missed none counts, so the results are those of a device that holds everything.
Work whose pages do not fit the pool together is split, down to single paths if need be.
"""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.devices.base import Fire, Trace
from sunlit.devices.faults import FaultCell
from sunlit.errors import SceneError, ShaderError
from sunlit.kernels.learning.records import Log, PathNote
from sunlit.kernels.photons.records import Volley
from sunlit.kernels.textures.pages import ABSENT, WANTED
from sunlit.kernels.textures.records import Pages
from sunlit.kernels.work import Tally, Work
from sunlit.pack.paging.catalogue import PagedImages, PageReader

T = TypeVar("T")

_MOST_PARTS = 16


class PageMemory(Protocol):
    """A device's `Pages`, whose table starts as zeros. No kernel runs during these calls."""

    pages: Pages
    frames: int

    def read_table(self, start: NDArray[np.int32]) -> None:
        """Fill an array with the table's first entries."""

    def write_table(self, table: NDArray[np.int32]) -> None: ...

    def write_frame(self, frame: int, words: NDArray[np.uint32]) -> None: ...


class ReplayingPager:
    """Its launches take turns, so that none loses a page while it runs."""

    def __init__(self, images: PagedImages, memory: PageMemory) -> None:
        self.images = images
        self.pages = memory.pages
        self._memory = memory
        self._reader = PageReader(images)
        self._turn = threading.Lock()
        self._frames = OrderedDict[int, int]()  # By page, from the one that has been in longest.

    def tracing(self, trace: Trace, faults: FaultCell) -> Trace:
        return functools.partial(self._take_turn, self._trace, self._watched(trace, faults))

    def firing(self, fire: Fire, faults: FaultCell) -> Fire:
        return functools.partial(self._take_turn, self._fire, self._watched(fire, faults))

    def _take_turn(
        self, replay: Callable[[Callable[[T], None], T], None], launch: Callable[[T], None], work: T
    ) -> None:
        with self._turn:
            self._reader.check_files()
            replay(launch, work)

    def _watched(self, launch: Callable[[T], None], faults: FaultCell) -> Callable[[T], None]:
        """A shader is not to blame for what it does with a stand-in."""
        watched = faults.watched(launch)

        def lenient(work: T) -> None:
            try:
                watched(work)
            except ShaderError:
                if not self._first_missed():
                    raise
                faults.forgive()

        return lenient

    def _first_missed(self) -> int:
        first = np.zeros(1, np.int32)
        self._memory.read_table(first)
        return int(first[0])

    def _trace(self, trace: Trace, work: Work) -> None:
        def launch() -> None:
            work.log.count.array.fill(0)
            trace(work)

        samples = work.assignments.array["samples"]
        if parts := self._settle(launch, int(samples.sum())):
            work.log.count.array.fill(0)
            if len(samples) > 1:
                for rows in _slices(len(samples), parts):
                    self._trace_part(trace, work, _rows_of(work, rows))
            else:
                self._trace_samples(trace, work)

    def _trace_samples(self, trace: Trace, work: Work) -> None:
        """Of one assignment. They are added in their order, as a kernel adds them."""
        samples = np.arange(work.assignments.array["samples"][0])
        assignments = work.assignments.array.repeat(len(samples))
        assignments["first_sample"] += samples
        assignments["samples"] = 1
        briefs = work.briefs.array.repeat(len(samples))
        briefs["first_path"] += samples
        tallies = types.zeros(Tally, len(samples))
        self._trace_part(trace, work, Work(Buffer(assignments), tallies, Buffer(briefs), work.log))
        for name in tallies.array.dtype.names or ():
            work.tallies.array[name] = np.add.accumulate(tallies.array[name])[-1]

    def _trace_part(self, trace: Trace, whole: Work, part: Work) -> None:
        """With a log of its own, which then joins the whole one."""
        log = whole.log
        logged = int(log.count.array.sum())
        own = Log(
            Buffer(log.visits.array[logged:]),
            types.zeros(int, len(log.count)),
            types.zeros(PathNote, len(log.ends)),
        )
        self._trace(trace, replace(part, log=own))
        if len(log.visits):
            # A log with no room counts nothing, but must still be known to be too short.
            log.count.array[0] += own.count.array[0] if len(own.visits) else 1
            parents = own.visits.array["parent"][: own.count.array[0]]
            parents[parents >= 0] += logged
        if len(log.ends):
            paths = _runs(part.briefs.array["first_path"], part.assignments.array["samples"])
            log.ends.array[paths] = own.ends.array[paths]

    def _fire(self, fire: Fire, volley: Volley) -> None:
        count = len(volley.photons)
        if parts := self._settle(lambda: fire(volley), count):
            for rows in _slices(count, parts):
                photons = Buffer[Any](volley.photons.array[rows])
                trials = Buffer[Any](volley.trials.array[rows])
                first = volley.first + rows.start
                self._fire(fire, replace(volley, first=first, photons=photons, trials=trials))

    def _settle(self, launch: Callable[[], None], paths: int) -> int:
        """Launch until no page is missed, and give 0; or give the number of parts to split it in.

        The pages that it has asked for stay, so each launch brings it nearer to one or the other.
        """
        held: set[int] = set()
        while True:
            launch()
            if not (first := self._first_missed()):
                return 0
            table = np.empty(self.images.table_size, np.int32)
            self._memory.read_table(table)
            wanted = np.flatnonzero(table == WANTED)
            table[wanted] = table[0] = ABSENT
            # A path goes astray after its first miss, and may ask for pages that it will not need.
            pages = [first] if paths == 1 else wanted.tolist()
            held.update(pages)
            try:
                if len(held) <= self._memory.frames:
                    self._bring_in(pages, held, table)
                elif paths > 1:
                    return min(_MOST_PARTS, 1 + len(held) // self._memory.frames)
                else:
                    raise SceneError(
                        f"one path reads more than the {self._memory.frames:,} pages that the "
                        "texture budget has room for. Raise --texture-memory, or use --device cpu"
                    )
            finally:
                self._memory.write_table(table)

    def _bring_in(self, pages: list[int], held: set[int], table: NDArray[np.int32]) -> None:
        for page in pages:
            words = self._reader.read(page)
            frame = len(self._frames)
            if frame == self._memory.frames:
                while (oldest := next(iter(self._frames))) in held:
                    self._frames.move_to_end(oldest)
                frame = self._frames.pop(oldest)
                table[oldest] = ABSENT
            self._memory.write_frame(frame, words)
            self._frames[page] = frame
            table[page] = frame + 1


def _slices(count: int, parts: int) -> list[slice]:
    size = -(-count // parts)
    return [slice(start, start + size) for start in range(0, count, size)]


def _rows_of(work: Work, rows: slice) -> Work:
    columns = work.assignments, work.tallies, work.briefs
    assignments, tallies, briefs = (Buffer[Any](each.array[rows]) for each in columns)
    return Work(assignments, tallies, briefs, work.log)


def _runs(firsts: NDArray[np.int32], counts: NDArray[np.int32]) -> NDArray[np.intp]:
    """So many whole numbers from each of the `firsts` on."""
    shifts = firsts - (np.cumsum(counts) - counts)
    return np.asarray(np.repeat(shifts, counts) + np.arange(counts.sum()), np.intp)
