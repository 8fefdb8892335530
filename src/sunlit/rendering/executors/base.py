"""What a render asks of whoever runs its tasks."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from sunlit.kernels.transport.view import View
from sunlit.rendering.learning.lesson import Lesson
from sunlit.rendering.learning.study import Page
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.sweeps import TaskSizer


class Traced(NamedTuple):
    tallies: NDArray[Any]
    paths: int
    pages: list[Page]
    seconds: float
    device: str = ""  # From a cluster's worker.


Submit: TypeAlias = Callable[[NDArray[Any]], Future[Traced]]


@dataclass(frozen=True, eq=False)
class Term:
    """What holds for all tasks, until the render has `spp` samples.

    With no `lesson`, the render learns nothing.
    """

    view: View
    plan: Plan | None
    lesson: Lesson | None
    takes_notes: bool
    spp: int


class Executor(Protocol):
    compile_seconds: float

    @property
    def name(self) -> str: ...

    def slots(self) -> int:
        """How many tasks it can run at once, as of now."""

    def scout(self, view: View, tolerance: float) -> Plan | None:
        """Find out whether the view needs photons, and where.

        It does if camera paths would find their light with more relative variance than `tolerance`.
        """

    def new_sizer(self, term: Term) -> TaskSizer: ...

    def working_on(self, term: Term) -> AbstractContextManager[Submit]:
        """Leaving the context drops the tasks that have not started."""
