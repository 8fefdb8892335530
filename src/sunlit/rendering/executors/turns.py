"""Seeing a term through, in turns. Each turn starts from the samples that the last one left."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.executors.base import Executor, Outlook, Term, Traced, Turn
from sunlit.rendering.film import pixels_of

_TASKS_PER_SLOT = 3
_REPORT_SECONDS = 0.1

Finished: TypeAlias = list[tuple[NDArray[Any], Traced]]


def run_term(
    executor: Executor, term: Term, counts: NDArray[np.int32], outlook: Callable[[], Outlook],
    accept: Callable[[Finished, str], bool], pixels: NDArray[Any] | None = None,
    spp: int | None = None,
) -> bool:  # fmt: skip
    """Take each pixel from its count to `spp` or the term's end, unless `accept` returns false.

    That gets the finished tasks and their device's name, several times a second even if there are
    none. It gets each sample once, and a pixel's samples in their order. Where the counts are those
    of only some `pixels`, its tasks name places among those.
    """
    counts = counts.copy()
    spp = spp or term.spp
    while counts.min() < spp:
        with executor.turn(term, outlook) as turn:
            for finished in _results(turn, counts, spp, pixels):
                if not accept(finished, turn.device):
                    return False
    return True


def _results(
    turn: Turn, counts: NDArray[np.int32], spp: int, pixels: NDArray[Any] | None
) -> Iterator[Finished]:
    """It keeps the `counts` up to date. A task's failure waits for all results that are due."""

    def is_due(task: NDArray[Any]) -> bool:
        return bool((counts[pixels_of(task)] == task["first_sample"]).all())

    def ready() -> list[Future[Traced]]:
        done = (each for each in running if each.done() and not each.exception())
        return [each for each in done if is_due(running[each])]

    tasks = turn.sizer.tasks(counts, spp, turn.slots())
    running: dict[Future[Traced], NDArray[Any]] = {}
    takes_more = True
    while True:
        while (
            takes_more
            and len(running) < _TASKS_PER_SLOT * turn.slots()
            and (task := next(tasks, None)) is not None
        ):
            running[turn.submit(task if pixels is None else _at(pixels, task))] = task
        if not running:
            return
        failed = [each for each in running if each.done() and each.exception()]
        pending = [each for each in running if not each.done()]
        if not (due := ready()):
            if failed:
                failed[0].result()
            wait(pending, _REPORT_SECONDS, FIRST_COMPLETED)
            due = ready()
        finished = [(running.pop(each), each.result()) for each in due]
        for task, traced in finished:
            counts[pixels_of(task)] += task["samples"]
            turn.sizer.note(int(task["samples"].sum()), traced.seconds)
        yield finished
        takes_more = not failed and turn.review([traced for _, traced in finished]) and takes_more


def _at(pixels: NDArray[Any], task: NDArray[Any]) -> NDArray[Any]:
    placed = task.copy()
    placed["pixel"] = pixels[task["pixel"]]
    return placed
