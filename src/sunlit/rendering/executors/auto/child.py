"""A child process for drivers. Nothing that it does can end its parent, or hold that up.

Objects stay in the child, and the parent calls them through proxies. Each has a thread of its own
there, which takes its calls in order.
"""

import atexit
import contextlib
import copy
import itertools
import math
import os
import queue
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import IO, Any

from sunlit.processes import describe_exit, start_python
from sunlit.rendering.executors.auto import server
from sunlit.rendering.executors.auto.wire import (
    ChildError,
    DriverLostError,
    HaltedError,
    Reference,
    Request,
    decode,
    encode,
    receive,
    send,
)

SHARE = 0.03
"""Of the render's processors, which a child may take once it has made way."""

FAREWELL_SECONDS = 0.2

_START = f"from {server.__name__} import serve; serve()"
_WEIGHT_OF_A_STEP = 1.25  # Of niceness, in Linux's scheduler.
_MOST_NICENESS_IGNORED = 5  # On Windows, where a lower priority gets next to no time at all.


class Child:
    """The parent's end. No method waits for the child."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._outbox = queue.SimpleQueue[tuple[int, Request] | None]()
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._loss: Callable[[], ChildError] | None = None
        self._process = _start()
        self._has_made_way = False
        _children.add(self)
        self._threads = [threading.Thread(target=x, daemon=True) for x in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    @property
    def is_alive(self) -> bool:
        return self._loss is None

    def make(self, function: Callable[..., Any], *arguments: Any) -> "Proxy":
        """Call a function, and keep its result in the child, or its failure for all later calls.

        Among the arguments, a proxy stands for its object.
        """
        return Proxy(self, next(self._numbers), function, arguments)

    def hold(self, subject: Any) -> "Proxy":
        return self.make(copy.copy, subject)

    def make_way(self, threads: int) -> None:
        """For a render on this many `threads`. No user may raise a priority again."""
        if self.is_alive and not self._has_made_way:
            self._has_made_way = True
            _lower_priority(self._process.pid, _niceness(threads))

    def stop(self, loss: Callable[[], ChildError] = HaltedError) -> None:
        """All calls fail from now on, as do those that are under way."""
        with self._lock:
            self._loss = self._loss or loss
            waiting = [*self._waiting.values()]
            self._waiting.clear()
        self._process.kill()
        self._outbox.put(None)
        for future in waiting:
            future.set_exception(self._loss())

    def _ask(self, request: Request) -> Future[Any]:
        future = Future[Any]()
        number = next(self._numbers)
        with self._lock:
            if self._loss:
                future.set_exception(self._loss())
            else:
                self._waiting[number] = future
                self._outbox.put((number, request))
        return future

    def _drop(self, holder: int) -> None:
        """The garbage collector may call this at any time, so it takes no lock."""
        self._outbox.put((next(self._numbers), Request(holder, None, ())))

    def _answer(self, number: int, result: Any, error: BaseException | None) -> None:
        with self._lock:
            future = self._waiting.pop(number, None)
        if future and error:
            future.set_exception(error)
        elif future:
            future.set_result(result)

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while self._write_next(pipe):
                pass

    def _write_next(self, pipe: IO[bytes]) -> bool:
        if message := self._outbox.get():
            number, request = message
            try:
                parts = encode(request)
            except Exception as error:  # Whatever a user's recipe does when it is pickled.
                self._answer(number, None, ChildError(f"it cannot be sent the job: {error}"))
            else:
                send(pipe, number, parts)
        return bool(message)

    def _read(self) -> None:
        assert self._process.stdout
        assert self._process.stderr
        with self._process.stdout as pipe, self._process.stderr:
            with contextlib.suppress(Exception):  # A damaged process can say anything.
                while True:
                    self._read_next(pipe)
            try:
                cause = _cause_of_death(self._process.wait(1))
            except subprocess.TimeoutExpired:
                cause = "its process stopped making sense"
            self.stop(lambda: DriverLostError(cause))
            self._process.wait()

    def _read_next(self, pipe: IO[bytes]) -> None:
        number, parts = receive(pipe)
        self._answer(number, *decode(parts))

    def _disown(self) -> None:
        """In a fork, which has none of the threads, and whose pipes would keep the child alive."""
        self._lock = threading.Lock()
        self._loss = HaltedError
        self._process.poll()
        for pipe in filter(None, [self._process.stdin, self._process.stdout, self._process.stderr]):
            pipe.close()


class Proxy:
    """An object in a child, which lives as long as this does."""

    def __init__(
        self, child: Child, holder: int, function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> None:
        self.child = child
        self._holder = holder
        arguments = (*(Reference(x._holder) if isinstance(x, Proxy) else x for x in arguments),)
        self.made: Future[None] = child._ask(Request(holder, function, arguments))
        weakref.finalize(self, child._drop, holder)

    def call(self, method: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """`method(subject, *arguments)`. If that gives a future, the next call does not wait."""
        return self.child._ask(Request(self._holder, method, arguments))


_children = weakref.WeakSet[Child]()


@atexit.register
def _stop_children() -> None:
    """A thread that outlived the interpreter would keep all that it refers to, as a leak."""
    for child in [*_children]:
        if child.is_alive:
            child.stop()
        for thread in child._threads:
            thread.join(FAREWELL_SECONDS)


def _disown_children() -> None:
    for child in _children:
        child._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_children)


def _niceness(threads: int) -> int:
    """That at which one thread gets `SHARE` of the processors, by sharing one of them."""
    of_one = SHARE * threads
    return 0 if of_one >= 0.5 else math.ceil(math.log(1 / of_one - 1, _WEIGHT_OF_A_STEP))


def _lower_priority(leader: int, steps: int) -> None:
    """Of all threads of the process, and of the compilers that its driver has started."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # It has ended.
            os.setpriority(os.PRIO_PGRP, leader, os.getpriority(os.PRIO_PROCESS, 0) + steps)
    elif steps > _MOST_NICENESS_IGNORED:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(leader)
            for each in process, *process.children(recursive=True):
                each.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


def _start() -> "subprocess.Popen[bytes]":
    search_path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100
    variables = {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
    return start_python(["-P", "-c", _START], variables, subprocess.PIPE, bufsize=0)


def _cause_of_death(status: int) -> str:
    return f"its driver crashed ({describe_exit(status)})"
