"""Filling a film, so that it is a whole picture whenever it is stopped."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.executors.base import Executor, Outlook, Term, Traced
from sunlit.rendering.executors.turns import Finished, run_term
from sunlit.rendering.film import Film
from sunlit.rendering.learning.notebook import Notebook


@dataclass
class Progress:
    """How far a render has come. `fraction` includes a checkpoint's samples; the rest do not."""

    fraction: float = 0.0
    seconds: float = 0.0
    paths: int = 0
    rays: int = 0
    nonfinite_samples: int = 0
    devices: tuple[str, ...] = ()  # Those that gave samples, where there was a choice.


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
        def accept(finished: Finished, device: str) -> bool:
            for task, traced in finished:
                self._film.add(task, traced.tallies)
                self._count(task, traced, device)
                if notebook:
                    notebook.add(traced.pages)
            return not self.is_over()

        return run_term(self._executor, term, self._film.counts, self._outlook, accept)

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

        def accept(finished: Finished, _: str) -> bool:
            for _task, traced in finished:
                notebook.add(traced.pages)
            return not self.is_over(heeds_time=False)

        for end in np.unique(own[own > start]).tolist():
            counts = np.full(len(ends), end, np.int32)
            counts[scribes[own == end]] = start
            if not run_term(self._executor, replace(term, spp=end), counts, self._outlook, accept):
                return False
        return True

    def _clock(self) -> float:
        return time.perf_counter() - self._executor.compile_seconds

    def _outlook(self) -> Outlook:
        return Outlook(self._wanted - self._done, self._time_limit - self.progress.seconds)

    def _count(self, task: NDArray[Any], traced: Traced, device: str) -> None:
        progress = self.progress
        self._done += int(task["samples"].sum())
        progress.paths += traced.paths
        progress.rays += int(traced.tallies["rays"].sum())
        progress.nonfinite_samples += int(traced.tallies["nonfinite"].sum())
        if device and device not in progress.devices:
            progress.devices += (device,)
