"""What a render asks of whoever runs its tasks."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from sunlit.kernels.transport.view import View
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.sweeps import TaskSizer


class Traced(NamedTuple):
    tallies: NDArray[Any]
    seconds: float
    device: str = ""  # From a cluster's worker.


Submit: TypeAlias = Callable[[NDArray[Any]], Future[Traced]]


class Executor(Protocol):
    compile_seconds: float

    @property
    def name(self) -> str: ...

    def slots(self) -> int:
        """How many tasks it can run at once, as of now."""

    def learn(self, view: View) -> Plan | None:
        """Find out whether the view needs photons, and where."""

    def new_sizer(self, plan: Plan | None) -> TaskSizer: ...

    def working_on(self, view: View, plan: Plan | None, spp: int) -> AbstractContextManager[Submit]:
        """Leaving the context drops the tasks that have not started."""
