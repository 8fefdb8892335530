"""What a render asks of whoever runs its tasks."""

import math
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


class Outlook(NamedTuple):
    """What is left of a render. It ends with whichever runs out first."""

    paths: float
    seconds: float = math.inf


@dataclass(frozen=True)
class Turn:
    """One device's or one cluster's spell of work on a term."""

    submit: Submit
    sizer: TaskSizer
    slots: Callable[[], int]
    """How many tasks it can run at once, as of now."""
    device: str = ""
    """Its name, from an executor that has more than one."""
    review: Callable[[list[Traced]], bool] = lambda _: True
    """Hears several times a second of what has finished, and tells whether it takes more tasks."""


class Executor(Protocol):
    compile_seconds: float

    @property
    def name(self) -> str: ...

    def scout(self, view: View, tolerance: float) -> Plan | None:
        """Find out whether the view needs photons, and where.

        It does if camera paths would find their light with more relative variance than `tolerance`.
        """

    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> AbstractContextManager[Turn]:
        """Leaving the context drops the tasks that are unfinished.

        It swallows the failure of a device if another can take the next turn.
        """
