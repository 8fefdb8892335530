"""Cutting a render into tasks: sweeps over the whole picture, in spans that each take a moment."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.kernels.work import Assignment

_FIRST_PATHS_A_SECOND = 80_000  # A cautious guess, until a task has been timed.
_MAX_TASK_PIXELS = 1 << 21
# How much longer than planned a task may take, should it meet the slowest part of the picture.
_MAX_OVERRUN = 6


class TaskSizer:
    """Sizes tasks: long enough to pay for their overhead, and short enough to stop or to watch."""

    def __init__(self, seconds: Callable[[], float], max_samples: int, min_pixels: int) -> None:
        self._seconds = seconds
        self._max_samples = max_samples
        self._min_pixels = min_pixels
        self._paths = _FIRST_PATHS_A_SECOND * seconds()
        self._ceiling = np.inf

    def note(self, paths: int, seconds: float) -> None:
        """Learn from a finished task."""
        fitting = paths * self._seconds() / max(seconds, 1e-9)
        self._ceiling *= 1.02
        if fitting < paths:
            self._ceiling = min(self._ceiling, _MAX_OVERRUN * fitting)
        self._paths = min(self._ceiling, 2 * self._paths, max(self._paths / 2, fitting))

    def tasks(self, counts: NDArray[np.int32], spp: int) -> Iterator[NDArray[Any]]:
        """Arrays of `Assignment`s that take each pixel from its count to `spp`."""
        issued = counts.copy()
        while (least := int(issued.min())) < spp:
            end = min(spp, _next_stop(least, self._max_samples))
            first = 0
            if (
                self._min_pixels > 1
            ):  # Where spans cannot shrink, a slow device takes fewer samples.
                end = min(end, least + 1 + int(self._paths / self._min_pixels))
            while first < len(issued):
                pixels = max(self._min_pixels, int(self._paths / (end - least)))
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


def _next_stop(count: int, max_samples: int) -> int:
    """Sweeps end at 1, 4, 16, 32, and then at even steps, however the work is shared."""
    if count < 16:
        return 1 if count < 1 else 4 if count < 4 else 16
    step = min(max_samples, 1 << count.bit_length() - 1)
    return (count // step + 1) * step
