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
# Seconds, for a GPU's first results to come. More if it has been quicker before.
_LEAST_LEAD = 0.25
_LEAST_LEAD_OF_A_FRIEND = 1.0
_MOST_HEATS = 3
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
    drops_samples: bool = False  # Whether the scene itself gives some that are not finite.

    @property
    def paths_a_second(self) -> float:
        return self.paths / self.seconds

    def note(self, results: list[Traced], seconds: float) -> None:
        kept = math.exp(-seconds / _MEMORY_SECONDS)
        self.seconds = kept * self.seconds + seconds
        self.paths = kept * self.paths + sum(each.paths for each in results)
        self.work = kept * self.work + _work_of(results)
        self.drops_samples |= any(each.tallies["nonfinite"].any() for each in results)

    def forecast(self, outlook: Outlook) -> float:
        """The seconds that are left, or 0 while that cannot be told."""
        if self.seconds < _LEAST_MEASURED or self.paths < 1:
            return 0
        return min(outlook.paths / self.paths_a_second, outlook.seconds)


@dataclass
class Race:
    """It goes on from one term, frame or model to the next, as each may be too short to tell."""

    job_seconds: float
    is_friend: bool
    gain: float = 0.0
    """The seconds that the GPU has saved."""

    def __post_init__(self) -> None:
        self.restart()

    @property
    def is_ahead(self) -> bool:
        return self._lead >= 0

    @property
    def is_won(self) -> bool:
        return self.gain >= _LEAST_LEAD_OF_A_FRIEND

    @property
    def is_lost(self) -> bool:
        """Whether a GPU that has fallen behind is out. A long job can afford it a few starts."""
        stake = min(HEAD_START * self.job_seconds, _MOST_HEATS * _MOST_LEAD)
        return self.gain < min(0, _MOST_LEAD - stake)

    def restart(self) -> None:
        """What it gained long ago buys only a few more starts."""
        least = _LEAST_LEAD_OF_A_FRIEND if self.is_friend or self.is_won else _LEAST_LEAD
        self._lead = min(max(least, HEAD_START * self.job_seconds), _MOST_LEAD)
        self.gain = min(self.gain, _MOST_HEATS * self._lead)

    def note(self, pace: Pace, results: list[Traced], seconds: float) -> float:
        """What the GPU has gained by these results."""
        saved = _work_of(results) * pace.seconds / pace.work
        gain = saved - min(seconds, _LONGEST_LAP)
        self.credit(gain)
        return gain

    def credit(self, seconds: float) -> None:
        self.gain += seconds
        self._lead = min(self._lead + seconds, _MOST_LEAD)


def _work_of(results: list[Traced]) -> int:
    """Rays cost more nearly alike than paths do, from one part of a picture to another."""
    return sum(each.paths + int(each.tallies["rays"].sum()) for each in results)
