"""Tracing a task as its lesson says, and taking notes. This runs wherever the task does."""

import threading
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.devices.base import Trace, new_work
from sunlit.kernels.learning.digests import Digest, Outcome, digest_log
from sunlit.kernels.learning.records import Note, PathNote, Visit
from sunlit.kernels.work import Tally, Work
from sunlit.rendering.learning.lesson import Lesson

_HEADROOM = 1.5


class Page(NamedTuple):
    """The notes of one launch."""

    tiles: NDArray[Any]
    assignments: NDArray[Any]  # For each of the tiles.
    ends: NDArray[Any]  # A `PathNote` for each sample.
    notes: NDArray[Any]


class Studied(NamedTuple):
    tallies: NDArray[Any]
    paths: int
    pages: list[Page]


def study(
    trace: Trace, lesson: Lesson | None, takes_notes: bool, task: NDArray[Any], log_size: int
) -> Studied:
    """A `task` counts the render's samples, of which each pixel takes more or fewer.

    A launch that keeps a log is cut to about `log_size` visits.
    """
    if lesson is None:
        work = new_work(task)
        trace(work)
        return Studied(work.tallies.array, int(task["samples"].sum()), [])
    numbers = lesson.tiling.tiles_of(task["pixel"])
    tiles = lesson.tiles.take(numbers)  # NumPy indexes records many times slower than it takes.
    own = np.empty_like(task)
    own["pixel"] = task["pixel"]
    own["first_sample"] = lesson.samples_at(tiles, task["first_sample"])
    own["samples"] = lesson.samples_at(tiles, task["first_sample"] + task["samples"])
    own["samples"] -= own["first_sample"]
    is_scribe = (lesson.scribes[numbers] == task["pixel"]) & takes_notes

    tallies = np.zeros(len(task), types.dtype_of(Tally))
    pages = []
    is_busy = own["samples"] > 0
    if len(rows := np.flatnonzero(is_busy & ~is_scribe)):
        work = _briefed(own.take(rows), tiles["worth"][rows], 0)
        trace(work)
        tallies.put(rows, work.tallies.array)
    waiting = np.flatnonzero(is_busy & is_scribe)
    while len(waiting):
        ends = np.cumsum(own["samples"][waiting])
        fitting = log_size / _desk.visits_of_a_path if lesson.cache else np.inf
        rows, waiting = np.split(waiting, [1 + np.searchsorted(ends, fitting)])
        work = _briefed(own.take(rows), tiles["worth"][rows], int(ends[len(rows) - 1]))
        notes = _trace_with_notes(trace, work, lesson)
        tallies.put(rows, work.tallies.array)
        pages.append(Page(numbers[rows], work.assignments.array, work.log.ends.array, notes))
    if lesson.weight != 1:
        for name in "radiance", "weight", "coverage":
            tallies[name] *= np.float32(lesson.weight)
    return Studied(tallies, int(own["samples"].sum()), pages)


def _briefed(assignments: NDArray[Any], worths: NDArray[np.float32], ends: int) -> Work:
    work = new_work(assignments)
    samples = assignments["samples"]
    work.briefs.array["worth"] = worths
    work.briefs.array["first_path"] = np.cumsum(samples) - samples
    return replace(work, log=replace(work.log, ends=types.zeros(PathNote, ends)))


def _trace_with_notes(trace: Trace, work: Work, lesson: Lesson) -> NDArray[Any]:
    if lesson.cache:
        return _desk.trace(trace, work, lesson.bar)
    trace(work)
    return types.zeros(Note, 0).array


class _Desk(threading.local):
    """One thread's room for a log. Fresh memory for each would cost more than writing it."""

    def __init__(self) -> None:
        self.visits_of_a_path = 8.0
        self._make_room(0)

    def trace(self, trace: Trace, work: Work, bar: float) -> NDArray[Any]:
        paths = len(work.log.ends)
        while True:  # The same paths come again if the log was too short for them.
            room = int(_HEADROOM * self.visits_of_a_path * paths) + 1024
            if room > len(self._visits):
                self._make_room(int(_HEADROOM * room))
            log = replace(work.log, visits=Buffer(self._visits[:room]), count=types.counter())
            trace(replace(work, log=log))
            visits = int(log.count.array[0])
            self.visits_of_a_path = max(visits / paths, 0.9 * self.visits_of_a_path, 0.1)
            if visits <= room:
                break
        worths = np.repeat(work.briefs.array["worth"], work.assignments.array["samples"])
        totals = Buffer[float](log.ends.array["radiance"] * worths)
        digest = Digest(bar, totals, self._owners, self._outcomes, self._notes, types.counter())
        compile_once(digest_log)(log, digest)
        return self._notes.array[: digest.count.array[0]].copy()

    def _make_room(self, visits: int) -> None:
        self._visits = types.zeros(Visit, visits).array
        self._owners = types.zeros(int, visits)
        self._outcomes = types.zeros(Outcome, visits)
        self._notes = types.zeros(Note, visits)


_desk = _Desk()
