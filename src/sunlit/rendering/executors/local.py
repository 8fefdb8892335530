"""Running tasks on a device of this machine."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from sunlit.devices import open_device, resolve_auto
from sunlit.devices.base import DeviceError, Trace
from sunlit.kernels.transport.view import View
from sunlit.pack.view import view_flags
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.base import Submit, Traced
from sunlit.rendering.sweeps import TaskSizer

TASK_SECONDS = 0.05
_MAX_SAMPLES = 32

_log = logging.getLogger(__name__)


class LocalExecutor:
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

    def new_sizer(self) -> TaskSizer:
        return TaskSizer(lambda: TASK_SECONDS, _MAX_SAMPLES, self._device.min_pixels)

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
