"""Going on with the CPU when the device that the user has named is lost."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sunlit.devices import open_device
from sunlit.devices.base import DeviceError
from sunlit.errors import SceneWarning
from sunlit.kernels.transport.view import View
from sunlit.rendering.executors.base import Executor, Outlook, Term, Turn
from sunlit.rendering.executors.local import LocalExecutor
from sunlit.rendering.photons.plan import Plan


class FallbackExecutor:
    """The CPU loads the scene only once the `chosen` device has failed, and keeps it from then."""

    def __init__(self, chosen: LocalExecutor, on_cpu: Callable[[], LocalExecutor]) -> None:
        self._current = chosen
        self._on_cpu = on_cpu
        self._has_fallen_back = False
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return self._current.name

    @property
    def compile_seconds(self) -> float:
        return self._current.compile_seconds

    @compile_seconds.setter
    def compile_seconds(self, seconds: float) -> None:
        self._current.compile_seconds = seconds

    def scout(self, view: View, tolerance: float) -> Plan | None:
        while True:
            with self._surviving() as executor:
                return executor.scout(view, tolerance)

    @contextmanager
    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> Iterator[Turn]:
        turn = None
        while turn is None:
            with self._surviving() as executor, executor.turn(term, outlook) as turn:
                yield replace(turn, device=executor.name)

    def followed_by(
        self, update: Callable[[LocalExecutor], LocalExecutor], on_cpu: Callable[[], LocalExecutor]
    ) -> Executor:
        """The executor for another scene. If the update fails, this one stays as it is."""
        if self._has_fallen_back:
            return update(self._current)
        return FallbackExecutor(update(self._current), on_cpu)

    @contextmanager
    def _surviving(self) -> Iterator[LocalExecutor]:
        with self._lock:
            executor = self._current
            is_last_resort = self._has_fallen_back
        try:
            yield executor
        except DeviceError as error:
            if is_last_resort:
                raise
            self._fall_back(error)

    def _fall_back(self, error: DeviceError) -> None:
        with self._lock:
            if self._has_fallen_back:  # Another thread's render has met the loss first.
                return
            warnings.warn(f"{error}\nGoing on with the CPU", SceneWarning, stacklevel=2)
            open_device.cache_clear()  # The next scene needs a new context.
            cpu = self._on_cpu()
            cpu.compile_seconds += self.compile_seconds
            self._current = cpu
            self._has_fallen_back = True
