"""Whether a GPU ends the job sooner. It is found out by doing the job, and at a bounded cost.

The GPU gets a small head start on a CPU that is imagined to go on at its measured pace. It keeps
the work for as long as it is ahead. So one rule serves a GPU that is slow, slows down or hangs.
"""

import math
import time
from dataclasses import dataclass

from sunlit.rendering.executors.base import Outlook, Traced

HEAD_START = 0.03
"""As a share of the job's time on the CPU."""

_MOST_LEAD = 3.0  # Seconds. No GPU can be silent for longer.
_LEAST_MEASURED = 0.15
_MEMORY_SECONDS = 2.0
_LONGEST_LAP = 0.5  # A longer one means that the render was held up, as by saving or by Ctrl-Z.


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()

    def lap(self) -> float:
        before = self._last
        self._last = time.perf_counter()
        return self._last - before


@dataclass
class Pace:
    """What the CPU has done of late, with what is older counting for less."""

    seconds: float = 0
    paths: float = 0
    work: float = 0

    @property
    def paths_a_second(self) -> float:
        return self.paths / self.seconds

    def note(self, results: list[Traced], seconds: float) -> None:
        kept = math.exp(-seconds / _MEMORY_SECONDS)
        self.seconds = kept * self.seconds + seconds
        self.paths = kept * self.paths + sum(each.paths for each in results)
        self.work = kept * self.work + _work_of(results)

    def forecast(self, outlook: Outlook) -> float:
        """The seconds that are left, or 0 while that cannot be told."""
        if self.seconds < _LEAST_MEASURED or self.paths < 1:
            return 0
        return min(outlook.paths / self.paths_a_second, outlook.seconds)


class Race:
    def __init__(self, pace: Pace, job_seconds: float) -> None:
        self.job_seconds = job_seconds
        self.gain = 0.0
        """The seconds that the GPU has saved."""
        self._pace = pace
        self._lead = min(HEAD_START * job_seconds, _MOST_LEAD)

    @property
    def is_ahead(self) -> bool:
        return self._lead >= 0

    def note(self, results: list[Traced], seconds: float) -> None:
        saved = _work_of(results) * self._pace.seconds / self._pace.work
        gain = saved - min(seconds, _LONGEST_LAP)
        self.gain += gain
        self._lead = min(self._lead + gain, _MOST_LEAD)


def _work_of(results: list[Traced]) -> int:
    """Rays cost more nearly alike than paths do, from one part of a picture to another."""
    return sum(each.paths + int(each.tallies["rays"].sum()) for each in results)
