"""Who does the work of a render. `cluster` has the other kind."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from sunlit.devices import open_device, resolve_auto
from sunlit.devices.base import DeviceError, Trace
from sunlit.kernels.buffers import View
from sunlit.pack.view import view_flags
from sunlit.pack.world import PackedScene
from sunlit.rendering.sweeps import Pace

TASK_SECONDS = 0.05
_MAX_SAMPLES = 32

_log = logging.getLogger(__name__)


class Traced(NamedTuple):
    tallies: NDArray[Any]
    seconds: float
    device: str = ""  # From a cluster's worker.


Submit: TypeAlias = Callable[[NDArray[Any]], Future[Traced]]


class Crew(Protocol):
    compile_seconds: float

    @property
    def name(self) -> str: ...

    def slots(self) -> int:
        """How many tasks it can run at once, as of now."""

    def new_pace(self) -> Pace: ...

    def working_on(self, view: View) -> AbstractContextManager[Submit]:
        """Leaving the context drops the tasks that have not started."""


class LocalCrew:
    """A device of this machine, with a scene loaded and its kernel ready for views like `view`."""

    def __init__(self, scene: PackedScene, view: View, device: str, threads: int | None) -> None:
        name = resolve_auto() if device == "auto" else device
        try:
            self._start(scene, view, name, threads)
        except DeviceError as error:
            if name == "cpu" or device != "auto":
                raise
            _log.warning("warning: %s\nUsing the CPU instead", error)
            self._start(scene, view, "cpu", threads)

    def slots(self) -> int:
        return self._device.threads

    def new_pace(self) -> Pace:
        return Pace(lambda: TASK_SECONDS, _MAX_SAMPLES, self._device.min_pixels)

    def look(self, view: View) -> Trace:
        return self._loaded.look(view, view_flags(view))

    @contextmanager
    def working_on(self, view: View) -> Iterator[Submit]:
        trace = self.look(view)
        pool = ThreadPoolExecutor(self.slots(), "sunlit")
        try:
            yield lambda task: pool.submit(timed, trace, task)
        finally:
            pool.shutdown(cancel_futures=True)

    def _start(self, scene: PackedScene, view: View, name: str, threads: int | None) -> None:
        self._device = open_device(name, threads)
        self.name = self._device.name
        self._loaded = self._device.load(scene)
        start = time.perf_counter()
        self.look(view)
        self.compile_seconds = time.perf_counter() - start


def timed(trace: Trace, task: NDArray[Any]) -> Traced:
    start = time.perf_counter()
    return Traced(trace(task), time.perf_counter() - start)
