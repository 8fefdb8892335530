"""Cutting a render into tasks: sweeps over the whole picture, in spans that each take a moment."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.kernels.work import Assignment
from sunlit.rendering.rounds import round_of

_FIRST_PATHS_A_SECOND = 80_000  # A cautious guess, until a task has been timed.
_LEAST_TASK = 6
_MAX_TASK_PIXELS = 1 << 21
# How much longer than planned a task may take, should it meet the slowest part of the picture.
_MAX_OVERRUN = 6


class TaskSizer:
    """Sizes tasks: long enough to pay for their overhead, and short enough to stop or to watch."""

    def __init__(
        self, seconds: Callable[[], float], max_samples: int, min_pixels: int,
        whole_rounds: int = 1, min_paths: int = 0,
    ) -> None:  # fmt: skip
        """Sweeps are the rounds of up to `max_samples`, but split none of up to `whole_rounds`."""
        self._whole_rounds = whole_rounds
        self._seconds = seconds
        self._max_samples = max_samples
        self._min_pixels = min_pixels
        self._min_paths = min_paths
        self._paths = max(min_paths, _FIRST_PATHS_A_SECOND * seconds())
        self._ceiling = np.inf

    def note(self, paths: int, seconds: float) -> None:
        """Learn from a finished task."""
        fitting = paths * self._seconds() / max(seconds, 1e-9)
        self._ceiling *= 1.02
        if fitting < paths:
            self._ceiling = min(self._ceiling, _MAX_OVERRUN * fitting)
        wanted = min(self._ceiling, 2 * self._paths, max(self._paths / 2, fitting))
        self._paths = max(self._min_paths, wanted)

    def tasks(self, counts: NDArray[np.int32], spp: int, slots: int = 1) -> Iterator[NDArray[Any]]:
        """Arrays of `Assignment`s that take each pixel from its count to `spp`."""
        issued = counts.copy()
        while (least := int(issued.min())) < spp:
            end = round_of(least, self._max_samples).stop
            if (
                self._min_pixels > 1
            ):  # Where spans cannot shrink, a slow device takes fewer samples.
                end = min(end, least + 1 + int(self._paths / self._min_pixels))
            end = min(spp, round_of(end - 1, self._whole_rounds).stop)
            first = 0
            while first < len(issued):
                pixels = max(self._min_pixels, int(self._paths / (end - least)))
                if end == spp and slots > 1:  # The last tasks shrink, so that all end together.
                    share = (len(issued) - first) // (2 * slots)
                    pixels = min(pixels, max(share, pixels // _LEAST_TASK, self._min_pixels))
                span = issued[first : first + min(pixels, _MAX_TASK_PIXELS)]
                behind = np.flatnonzero(span < end)
                task = np.empty(len(behind), dtype_of(Assignment))
                task["pixel"] = first + behind
                task["first_sample"] = span[behind]
                task["samples"] = end - task["first_sample"]
                span[behind] = end
                first += len(span)
                if len(task):
                    yield task
