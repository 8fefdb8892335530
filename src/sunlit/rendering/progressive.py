"""Filling a film, so that it is a whole picture whenever it is stopped."""

import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from sunlit.kernels.transport.view import View
from sunlit.rendering.executors.base import Executor, Traced
from sunlit.rendering.film import Film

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


def expose(
    film: Film,
    executor: Executor,
    view: View,
    spp: int,
    time_limit: float | None = None,
    report: Callable[[Progress], bool | None] = lambda _: False,
) -> Progress:
    """Add samples until there are `spp`, time is up, or `report` returns true.

    The time limit waits until each pixel has a sample.
    """
    progress = Progress()
    start = time.perf_counter() - executor.compile_seconds
    plan = executor.learn(view) if film.counts.min() < spp else None
    sizer = executor.new_sizer(plan)
    tasks = sizer.tasks(film.counts, spp)
    wanted = spp * len(film.counts)
    earlier = int(film.counts.clip(max=spp).sum())
    is_covered = False
    running: dict[Future[Traced], NDArray[Any]] = {}
    with executor.working_on(view, plan, spp) as submit:
        start += executor.compile_seconds
        while True:
            while (
                len(running) < _TASKS_PER_SLOT * executor.slots()
                and (task := next(tasks, None)) is not None
            ):
                running[submit(task)] = task
            if not any(future.done() and film.is_due(task) for future, task in running.items()):
                wait(
                    [each for each in running if not each.done()], _REPORT_SECONDS, FIRST_COMPLETED
                )
            for future, task in [*running.items()]:
                if future.done() and film.is_due(task):
                    (tallies, seconds, _) = future.result()
                    paths = int(running.pop(future)["samples"].sum())
                    film.add(task, tallies)
                    sizer.note(paths, seconds)
                    progress.paths += paths
                    progress.rays += int(tallies["rays"].sum())
                    progress.nonfinite_samples += int(tallies["nonfinite"].sum())
            progress.seconds = time.perf_counter() - start
            is_covered = is_covered or bool(film.counts[-1] and film.counts.all())
            elapsed = min(1, progress.seconds / (time_limit or math.inf)) if is_covered else 0
            progress.fraction = max((earlier + progress.paths) / wanted, elapsed)
            if report(progress) or progress.fraction >= 1:
                return progress
