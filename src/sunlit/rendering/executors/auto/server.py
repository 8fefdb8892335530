"""The child's end of `child`. It imports little, since on many machines it has nothing to do."""

import contextlib
import faulthandler
import functools
import os
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from sunlit.processes import crash_quietly
from sunlit.rendering.executors.auto.wire import (
    Reference,
    Request,
    decode,
    encode,
    receive,
    restated,
    send,
)

_FROZEN_SECONDS = 300


class _Holder(NamedTuple):
    thread: ThreadPoolExecutor
    subject: Future[Any]


class _Server:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb", 0)
        self._replies = os.fdopen(os.dup(1), "wb", 0)
        self._replying = threading.Lock()
        self._holders: dict[int, _Holder] = {}

    def take_request(self) -> None:
        number, parts = receive(self._requests)
        try:
            self._start(number, decode(parts))
        except Exception as error:
            self._send(number, None, error)

    def _start(self, number: int, request: Request) -> None:
        key, function, arguments = request
        if function is None:
            self._holders.pop(key).thread.shutdown(wait=False)
        elif key in self._holders:
            holder = self._holders[key]
            call = holder.thread.submit(lambda: function(holder.subject.result(), *arguments))
            call.add_done_callback(functools.partial(self._reply, number))
        else:
            others = {
                place: self._holders[each.holder].subject
                for place, each in enumerate(arguments)
                if isinstance(each, Reference)
            }

            def make() -> Any:
                return function(
                    *(others[i].result() if i in others else x for i, x in enumerate(arguments))
                )

            thread = ThreadPoolExecutor(1)
            self._holders[key] = holder = _Holder(thread, thread.submit(make))
            holder.subject.add_done_callback(lambda it: self._send(number, None, it.exception()))

    def _reply(self, number: int, call: Future[Any]) -> None:
        try:
            result = call.result()
        except Exception as error:
            self._send(number, None, error)
            return
        if isinstance(result, Future):
            result.add_done_callback(functools.partial(self._reply, number))
        else:
            self._send(number, result, None)

    def _send(self, number: int, result: Any, error: BaseException | None) -> None:
        parts = encode((result, error and restated(error)))
        with self._replying:
            send(self._replies, number, parts)


def serve() -> NoReturn:
    """Until the parent's pipe closes."""
    server = _Server()
    _end_with_parent()
    crash_quietly()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1, 2:  # Drivers print.
        os.dup2(nowhere, stream)
    try:
        while True:
            server.take_request()
    finally:
        os._exit(1)  # An orderly exit would wait for the driver.


def _end_with_parent() -> None:
    """Even if a driver hangs while it has the interpreter's lock."""
    if sys.platform == "linux":
        import fcntl

        # When the other end of this pipe closes, the kernel sends SIGIO, which ends a process.
        lifeline = os.dup(2)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        with contextlib.suppress(OSError):  # If memory runs out, this is the process to kill.
            Path("/proc/self/oom_score_adj").write_text("1000")
    else:
        threading.Thread(target=_wind_watchdog, daemon=True).start()


def _wind_watchdog() -> NoReturn:
    while True:
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)
        time.sleep(1)
