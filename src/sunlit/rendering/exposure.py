"""Filling a film, so that it is a whole picture whenever it is stopped."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.executors.base import Executor, Submit, Term, Traced
from sunlit.rendering.film import Film
from sunlit.rendering.learning.notebook import Notebook
from sunlit.rendering.sweeps import TaskSizer

_TASKS_PER_SLOT = 3
_REPORT_SECONDS = 0.1


@dataclass
class Progress:
    """How far a render has come. `fraction` includes a checkpoint's samples; the rest do not."""

    fraction: float = 0.0
    seconds: float = 0.0
    paths: int = 0
    rays: int = 0
    nonfinite_samples: int = 0


class Exposure:
    """One call's work on a film. Its methods tell whether the render is to go on."""

    def __init__(
        self, film: Film, executor: Executor, spp: int, time_limit: float | None,
        report: Callable[[Progress], bool | None],
    ) -> None:  # fmt: skip
        self.progress = Progress()
        self._film = film
        self._executor = executor
        self._time_limit = time_limit or math.inf
        self._report = report
        self._start = self._clock()
        self._wanted = spp * len(film.counts)
        self._done = int(film.counts.clip(max=spp).sum())
        self._is_covered = False

    def fill(self, term: Term, notebook: Notebook | None) -> bool:
        film = self._film
        sizer = self._executor.new_sizer(term)
        with self._executor.working_on(term) as submit:
            tasks = sizer.tasks(film.counts, term.spp, self._executor.slots())
            for finished in self._results(tasks, submit, sizer, film.is_due):
                for task, traced in finished:
                    film.add(task, traced.tallies)
                    self._count(task, traced)
                    if notebook:
                        notebook.add(traced.pages)
                if self.is_over():
                    return False
        return True

    def is_over(self, heeds_time: bool = True) -> bool:
        counts = self._film.counts
        progress = self.progress
        progress.seconds = self._clock() - self._start
        self._is_covered = self._is_covered or bool(counts[-1] and counts.all())
        may_stop = heeds_time and self._is_covered and progress.paths > 0
        elapsed = progress.seconds / self._time_limit if may_stop else 0
        progress.fraction = min(1, max(progress.fraction, self._done / self._wanted, elapsed))
        return bool(self._report(progress)) or progress.fraction >= 1

    def retake_notes(self, term: Term, notebook: Notebook) -> bool:
        """Of the samples that the film has. This extends the limit, or short runs would stall."""
        start = self._clock()
        goes_on = self.take_notes(term, self._film.counts, notebook)
        self._time_limit += self._clock() - start
        return goes_on

    def take_notes(self, term: Term, ends: NDArray[Any], notebook: Notebook) -> bool:
        """Trace each scribe from the term's start to its end, and leave the film as it is."""
        scribes = notebook.lesson.scribes
        start = notebook.lesson.term.start
        own = ends[scribes].clip(max=term.spp)
        if own.max() <= start:
            return True
        sizer = self._executor.new_sizer(term)
        with self._executor.working_on(replace(term, spp=int(own.max()))) as submit:
            for end in np.unique(own[own > start]).tolist():
                counts = np.full(len(ends), end, np.int32)
                counts[scribes[own == end]] = start
                tasks = sizer.tasks(counts, end, self._executor.slots())
                for finished in self._results(tasks, submit, sizer, lambda _: True):
                    for _, traced in finished:
                        notebook.add(traced.pages)
                    if self.is_over(heeds_time=False):
                        return False
        return True

    def _clock(self) -> float:
        return time.perf_counter() - self._executor.compile_seconds

    def _results(
        self, tasks: Iterator[NDArray[Any]], submit: Submit, sizer: TaskSizer,
        is_due: Callable[[NDArray[Any]], bool],
    ) -> Iterator[list[tuple[NDArray[Any], Traced]]]:  # fmt: skip
        """The tasks that have finished and are due, several times a second even if none has."""
        running: dict[Future[Traced], NDArray[Any]] = {}
        while True:
            while (
                len(running) < _TASKS_PER_SLOT * self._executor.slots()
                and (task := next(tasks, None)) is not None
            ):
                running[submit(task)] = task
            if not running:
                return
            if not any(future.done() and is_due(task) for future, task in running.items()):
                pending = [each for each in running if not each.done()]
                wait(pending, _REPORT_SECONDS, FIRST_COMPLETED)
            ready = [each for each, task in running.items() if each.done() and is_due(task)]
            finished = [(running.pop(each), each.result()) for each in ready]
            for task, traced in finished:
                sizer.note(int(task["samples"].sum()), traced.seconds)
            yield finished

    def _count(self, task: NDArray[Any], traced: Traced) -> None:
        self._done += int(task["samples"].sum())
        self.progress.paths += traced.paths
        self.progress.rays += int(traced.tallies["rays"].sum())
        self.progress.nonfinite_samples += int(traced.tallies["nonfinite"].sum())
