"""Filling a film in sweeps over the whole picture, so that it can be stopped at any time."""

import collections
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.devices.base import Device, Trace
from sunlit.kernels.buffers import Assignment
from sunlit.rendering.film import Film

_TASK_SECONDS = 0.05
_FIRST_TASK_PATHS = 4096
_MAX_TASK_PIXELS = 1 << 21
_MAX_SWEEP = 32


@dataclass
class Progress:
    """How far a render has come. `paths` and `rays` count this run alone."""

    fraction: float = 0.0
    seconds: float = 0.0
    paths: int = 0
    rays: int = 0
    nonfinite_samples: int = 0


def expose(
    film: Film,
    trace: Trace,
    device: Device,
    spp: int,
    time_limit: float | None,
    report: Callable[[Progress], bool | None],
) -> Progress:
    """Add samples until there are `spp`, time is up, or `report` returns true.

    The time limit waits until each pixel has a sample.
    """
    start, progress = time.perf_counter(), Progress()
    pixels, earlier = len(film.counts), int(film.counts.sum())
    pace = _Pace()
    tasks = _tasks(film.counts.copy(), spp, pace, device.min_pixels)
    running: collections.deque[tuple[NDArray[Any], Future[NDArray[Any]]]] = collections.deque()
    pool = ThreadPoolExecutor(device.threads, "sunlit")
    try:
        while True:
            while len(running) < 3 * device.threads and (task := next(tasks, None)) is not None:
                running.append((task, pool.submit(pace.timed, trace, task)))
            if not running:
                return progress
            task, future = running.popleft()
            tallies = future.result()
            film.add(task, tallies)
            progress.paths += int(task["samples"].sum())
            progress.rays += int(tallies["rays"].sum())
            progress.nonfinite_samples += int(tallies["nonfinite"].sum())
            progress.seconds = time.perf_counter() - start
            elapsed = progress.seconds / (time_limit or math.inf)
            done = earlier + progress.paths
            progress.fraction = max(done / (spp * pixels), min(elapsed, done / pixels, 1))
            if report(progress) or progress.fraction >= 1:
                return progress
    finally:
        pool.shutdown(cancel_futures=True)


def sweep_ends(spp: int) -> Iterator[int]:
    """The sample counts at which sweeps end. Only the last depends on `spp`."""
    end = 1
    while end < spp:
        yield end
        end = 4 * end if end < 16 else end + min(_MAX_SWEEP, end)
    yield spp


class _Pace:
    """Sizes tasks so that each takes a moment: long enough to pay, short enough to stop."""

    def __init__(self) -> None:
        self.paths = _FIRST_TASK_PATHS

    def timed(self, trace: Trace, task: NDArray[Any]) -> NDArray[Any]:
        start = time.perf_counter()
        tallies = trace(task)
        fitting = task["samples"].sum() * _TASK_SECONDS / (time.perf_counter() - start)
        self.paths = int(np.clip(fitting, self.paths / 2, self.paths * 1.5)) + 1
        return tallies


def _tasks(
    issued: NDArray[np.int32], spp: int, pace: _Pace, min_pixels: int
) -> Iterator[NDArray[Any]]:
    for end in sweep_ends(spp):
        first, most = 0, end - int(issued.min())
        while most > 0 and first < len(issued):
            span = issued[
                first : first + min(_MAX_TASK_PIXELS, max(min_pixels, pace.paths // most))
            ]
            behind = np.flatnonzero(span < end)
            task = np.empty(len(behind), dtype_of(Assignment))
            task["pixel"], task["first_sample"] = first + behind, span[behind]
            task["samples"] = end - task["first_sample"]
            span[behind] = end
            first += len(span)
            if len(task):
                yield task
