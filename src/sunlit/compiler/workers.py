"""Compiling modules side by side. That takes processes, since llvmlite serves one call at a time.

`multiprocessing` would import the user's script again in each of them.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import llvmlite

from sunlit.compiler import cache
from sunlit.compiler.llvm import codegen
from sunlit.compiler.llvm.codegen import Target
from sunlit.processes import start_python

_MOST_WORKERS = 8  # A program has about as many stages.
_PASSES = Path(codegen.__file__).read_text("utf-8")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """Each starts when there is first a module for it."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(min(usable_cores(), _MOST_WORKERS), "sunlit-compiler")
        self._jobs: dict[str, Future[bytes]] = {}
        self._idle = queue.SimpleQueue[_Worker]()
        self._all: list[_Worker] = []

    def submit(self, text: str, target: Target, is_last: bool) -> Future[bytes]:
        """By the last module of a program this process has little else to do, and takes it."""
        if text not in self._jobs:
            assemble = codegen.assemble if is_last or not can_start_python() else self._assemble
            key = llvmlite.__version__, _PASSES, *target, text
            self._jobs[text] = self._pool.submit(cache.cached, key, lambda: assemble(text, target))
        return self._jobs[text]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for worker in self._all:
            worker.close()

    def _assemble(self, text: str, target: Target) -> bytes:
        try:
            worker = self._take_worker()
            machine_code = worker.assemble(text, target)
        except (OSError, EOFError, pickle.UnpicklingError):  # Any error of LLVM's shows here too.
            return codegen.assemble(text, target)
        self._idle.put(worker)
        return machine_code

    def _take_worker(self) -> "_Worker":
        with contextlib.suppress(queue.Empty):
            return self._idle.get_nowait()
        worker = _Worker()
        self._all.append(worker)
        return worker


class _Worker:
    def __init__(self) -> None:
        variables = {"PYTHONPATH": str(Path(llvmlite.__file__).parents[1])}
        self._process = start_python(["-S", "-P", codegen.__file__], variables, subprocess.DEVNULL)

    def assemble(self, text: str, target: Target) -> bytes:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(pickle.dumps((text, target)))
        self._process.stdin.flush()
        return bytes(pickle.load(self._process.stdout))

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()


def can_start_python() -> bool:
    """In a program that embeds Python, `sys.executable` may be that program."""
    return Path(sys.executable or "").name.lower().startswith("python")


class _Hire:
    """Compiles that overlap share their workers, which end with the last of them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._workers = Workers()

    @contextlib.contextmanager
    def __call__(self) -> Iterator[Workers]:
        with self._lock:
            self._users += 1
        try:
            yield self._workers
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._workers, done = Workers(), self._workers
                    done.close()


hired_workers = _Hire()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=hired_workers.reset)
