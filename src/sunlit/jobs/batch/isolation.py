"""A child process that runs one call after another, and is replaced if one hangs or crashes."""

import contextlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, SceneWarning

STALL_SECONDS = 600.0
"""A call that shows no sign of life for this long has hung."""

_BEAT_SECONDS = 1.0
_POLL_SECONDS = 0.1
_BEAT = "beat"
_GETTING_READY = "getting ready"
_ENDED = "ended"

Work: TypeAlias = Callable[[Callable[[], None]], Any]


@dataclass
class Outcome:
    """`status` is "done", "failed", "timeout" or "crashed"."""

    status: str
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    value: Any = None


class Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def call(
        self, function: Work, timeout: float | None, is_unwanted: Callable[[], bool] = bool
    ) -> Outcome:
        """Run `function(beat)` in the child. `timeout` leaves out starting and compiling."""
        process = self._process or self._start()
        assert process.stdin
        with contextlib.suppress(OSError):  # A dead child is noticed below.
            pickle.dump(function, process.stdin)
            process.stdin.flush()
        message: Any = _GETTING_READY
        spent = silent = 0.0
        while message in (_BEAT, _GETTING_READY):
            before = time.monotonic()
            is_counted = message == _BEAT
            with contextlib.suppress(queue.Empty):
                message = self._messages.get(timeout=_POLL_SECONDS)
                silent = 0.0
            waited = time.monotonic() - before
            spent = spent + waited * is_counted
            silent = silent + min(waited, _POLL_SECONDS)
            if message == _BEAT and timeout and spent > timeout:
                return self._give_up("timeout", f"not finished after {timeout:g} s")
            if silent > STALL_SECONDS:
                return self._give_up("timeout", f"no progress for {STALL_SECONDS:g} s")
            if is_unwanted():
                return self._give_up("failed", "interrupted")
        if isinstance(message, Outcome):
            return message
        status = process.wait()
        self.stop()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Outcome("crashed", f"the process ended: {cause}")

    def stop(self) -> None:
        process = self._process
        self._process = None
        if process and process.stdin:
            process.kill()
            process.wait()
            with contextlib.suppress(OSError):
                process.stdin.close()

    def _give_up(self, status: str, reason: str) -> Outcome:
        self.stop()
        return Outcome(status, reason)

    def _start(self) -> subprocess.Popen[bytes]:
        # With -P, a file in the current folder cannot stand in for a library.
        command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._messages = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(self._process.stdout, self._messages), daemon=True
        ).start()
        return self._process


def serve() -> None:
    """The child's side. It ends when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    requests = queue.SimpleQueue[Any]()
    os.dup2(2, 1)  # Whatever a library prints stays out of the replies.
    last_beat = 0.0

    def send(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    def beat() -> None:
        nonlocal last_beat
        if time.monotonic() > last_beat + _BEAT_SECONDS:
            last_beat = time.monotonic()
            send(_BEAT)

    def listen() -> None:
        _relay(sys.stdin.buffer, requests)
        os._exit(0)

    class NoteCompiling(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            nonlocal last_beat
            last_beat = 0.0
            send(_GETTING_READY)

    logging.getLogger("sunlit").setLevel(logging.INFO)
    for compiler in ("sunlit.compiler", "sunlit.devices"):
        logging.getLogger(compiler).addHandler(NoteCompiling())
    threading.Thread(target=listen, daemon=True).start()
    for function in iter(requests.get, _ENDED):
        send(_BEAT)
        send(_attempt(function, beat))


def _attempt(function: Work, beat: Callable[[], None]) -> Outcome:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SceneWarning)
        try:
            outcome = Outcome("done", value=function(beat))
        except (SceneError, DeviceError, OSError) as error:
            outcome = Outcome("failed", str(error))
        except Exception as error:
            outcome = Outcome("crashed", repr(error))
    outcome.warnings = [*dict.fromkeys(str(each.message) for each in caught)]
    return outcome


def _relay(stream: Any, messages: queue.SimpleQueue[Any]) -> None:
    with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(stream))
    messages.put(_ENDED)


class Children:
    """Lends a child to each caller. Children are kept, since starting one costs a second."""

    def __init__(self) -> None:
        self._all: list[Child] = []
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()

    def call(
        self, function: Work, timeout: float | None, is_unwanted: Callable[[], bool] = bool
    ) -> Outcome:
        try:
            child = self._idle.get_nowait()
        except queue.Empty:
            self._all.append(child := Child())
        try:
            return child.call(function, timeout, is_unwanted)
        finally:
            self._idle.put(child)

    def stop(self) -> None:
        for child in self._all:
            child.stop()
