"""Running tasks on the caller's thread, for a cluster's worker, whose threads are Dask's."""

import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeAlias

from numpy.typing import NDArray

from sunlit.rendering.executors.base import Outlook, Term, Traced, Turn
from sunlit.rendering.executors.local import LocalExecutor, new_sizer
from sunlit.rendering.executors.supply import Supply, at_once
from sunlit.rendering.sweeps import TaskSizer

_Opened: TypeAlias = tuple[Supply, TaskSizer, dict[int, Supply]]


class InlineExecutor(LocalExecutor):
    """Each thread has its own supply for a term, which keeps its last round for the next turn."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._opening = threading.Lock()
        self._opened = weakref.WeakKeyDictionary[Term, _Opened]()

    @contextmanager
    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> Iterator[Turn]:
        with self._opening:
            if term not in self._opened:
                self._opened[term] = self.supply(term), new_sizer(term, self.device.lanes), {}
            shared, sizer, supplies = self._opened[term]
            supply = supplies.setdefault(threading.get_ident(), shared.for_one_thread())

        def submit(task: NDArray[Any]) -> Future[Traced]:
            trace = supply.prepare(int(task["first_sample"][0]), at_once).result()
            return at_once(self.timed, trace, term, task)

        yield Turn(submit, sizer, lambda: 1)
