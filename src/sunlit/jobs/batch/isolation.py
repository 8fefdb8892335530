"""Running calls in child processes, which Pebble keeps, and giving up on those that go wrong."""

import ctypes
import logging
import multiprocessing
import multiprocessing.resource_tracker
import os
import queue
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pebble

from sunlit.compiler.notices import is_compiling
from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, SceneWarning
from sunlit.processes import describe_exit

STALL_SECONDS = 600.0
"""A call that shows no sign of life for this long has hung."""

_TICK_SECONDS = 0.1
_SPAWN = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.

Work: TypeAlias = Callable[[Callable[[], None]], Any]


@dataclass
class Outcome:
    """`status` is "done", "failed", "timeout" or "crashed"."""

    status: str
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    value: Any = None


class _Pulse(ctypes.Structure):
    """A child's signs of life, in shared memory. Pebble's own time-out would count compiles."""

    _fields_ = (("beats", ctypes.c_uint), ("is_working", ctypes.c_bool))

    def beat(self) -> None:
        """One thread may report progress while another waits for a driver."""
        self.beats += 1
        self.is_working = not is_compiling()

    def rest(self) -> None:
        """Until the next beat, since a driver may finish its compile in the first launch."""
        self.beats += 1
        self.is_working = False


_pulse: _Pulse  # In a child.


class Children:
    """Lends a child to each caller. Children are kept, since starting one costs a second.

    Each is a pool of its own: the workers of one pool share a lock, which a crash can leave held.
    """

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[tuple[pebble.ProcessPool, _Pulse]] = queue.SimpleQueue()

    def call(
        self, function: Work, timeout: float | None, is_unwanted: Callable[[], bool] = bool
    ) -> Outcome:
        """Run `function(beat)` in a child. `timeout` leaves out starting and compiling."""
        pool, pulse = self._borrow()
        try:
            with _deaf_to_ctrl_c():
                future = pool.schedule(_attempt, [function])
            outcome = _watch(future, pulse, timeout, is_unwanted)
        except pebble.ProcessExpired as error:
            outcome = Outcome("crashed", f"the process ended: {describe_exit(error.exitcode)}")
        except (RuntimeError, SystemExit) as error:  # Such as a pool that broke as it started.
            outcome = Outcome("crashed", f"the process gave no answer: {error!r}")
        else:
            if future.done() and outcome.status != "crashed":
                self._idle.put((pool, pulse))
                return outcome
        _stop(pool)
        return outcome

    def stop(self) -> None:
        """End the children that no call is using."""
        _stop(*(self._idle.get()[0] for _ in range(self._idle.qsize())))

    def _borrow(self) -> tuple[pebble.ProcessPool, _Pulse]:
        with suppress(queue.Empty):
            while True:
                pool, pulse = self._idle.get_nowait()
                if pool.active:
                    return pool, pulse
                _stop(pool)  # Its process was killed as it waited.
        pulse = _SPAWN.RawValue(_Pulse)
        return pebble.ProcessPool(1, 0, _settle_in, [pulse], _SPAWN), pulse


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Children inherit this from the thread that starts them, so it holds while they import."""
    with ExitStack() as stack:
        if os.name == "posix":
            multiprocessing.resource_tracker.ensure_running()  # Starting it clears the mask.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _watch(
    future: Future[Outcome], pulse: _Pulse, timeout: float | None, is_unwanted: Callable[[], bool]
) -> Outcome:
    """Time is counted in ticks, so that a machine's sleep is not held against the call.

    A compile that never ends is excused for `STALL_SECONDS`, and then counts like any work.
    """
    beats = pulse.beats
    spent = silent = excused = 0.0
    while wait([future], _TICK_SECONDS).not_done:
        excused = 0.0 if pulse.is_working else excused + _TICK_SECONDS
        spent += _TICK_SECONDS * (not 0 < excused <= STALL_SECONDS)
        silent = silent + _TICK_SECONDS if pulse.beats == beats else 0.0
        beats = pulse.beats
        if timeout and spent > timeout:
            return Outcome("timeout", f"not finished after {timeout:g} s")
        if silent > STALL_SECONDS:
            return Outcome("timeout", f"no progress for {STALL_SECONDS:g} s")
        if is_unwanted():
            return Outcome("failed", "interrupted")
    return future.result()


def _stop(*pools: pebble.ProcessPool) -> None:
    for pool in pools:
        pool.stop()  # type: ignore[no-untyped-call]
    for pool in pools:
        pool.join()


def _settle_in(pulse: _Pulse) -> None:
    """A child's first steps."""
    global _pulse
    _pulse = pulse
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Pebble's handler waits for native code.
    threading.Thread(target=_end_with_parent, daemon=True).start()

    class NoteCompiling(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            pulse.rest()

    compiler = logging.getLogger("sunlit.compiler")
    compiler.setLevel(logging.DEBUG)
    compiler.addHandler(NoteCompiling())


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _attempt(function: Work) -> Outcome:
    _pulse.beat()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SceneWarning)
        try:
            outcome = Outcome("done", value=function(_pulse.beat))
        except (SceneError, DeviceError, OSError) as error:
            outcome = Outcome("failed", str(error))
        except Exception as error:
            outcome = Outcome("crashed", repr(error))
    _pulse.rest()
    outcome.warnings = [*dict.fromkeys(str(each.message) for each in caught)]
    return outcome
