"""Saying what is being compiled, once the wait is long enough to be felt."""

import logging
import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sunlit.compiler.guests import Guest
from sunlit.compiler.language import Cases, Flag, Kernel

PATIENCE_SECONDS = 1.0
_PAUSE_SECONDS = 1.0  # Compiles that are nearer than this make one wait.
_MOST_NAMED = 4

_log = logging.getLogger(__name__)


class _Wait:
    """A run of compiles, which may overlap."""

    def __init__(self) -> None:
        self.start = self.end = time.monotonic()
        self.running = 0
        self.is_announced = False

    @property
    def is_over(self) -> bool:
        return not self.running and time.monotonic() > self.end + _PAUSE_SECONDS


_lock = threading.Lock()
_wait: _Wait | None = None
_met: dict[Kernel, set[str]] = {}


def meet(entry: Kernel, flags: Collection[Flag]) -> str:
    """Note that a program is in use, and name what it has that its earlier versions had not."""
    features = {name for flag in flags for name in _features(flag)}
    new = sorted(features - _met[entry]) if entry in _met else []
    _met.setdefault(entry, set()).update(features)
    return ", ".join(new) if 0 < len(new) <= _MOST_NAMED else "this kind of scene"


def is_compiling() -> bool:
    """On any thread."""
    return bool(_wait and _wait.running)


@contextmanager
def announcing(subject: str, device: str) -> Iterator[None]:
    """It is a warning, since Python shows those even where logging is not set up."""
    global _wait
    _log.debug("Starting to compile")
    with _lock:
        wait = _wait = _Wait() if _wait is None or _wait.is_over else _wait
        wait.running += 1

    def announce() -> None:
        with _lock:
            is_due = not wait.is_announced
            wait.is_announced = True
        if is_due:
            _log.warning("Compiling for %s: %s. It is kept for next time", device, subject)

    timer = threading.Timer(wait.start + PATIENCE_SECONDS - time.monotonic(), announce)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        with _lock:
            wait.running -= 1
            wait.end = time.monotonic()


def _forget_wait() -> None:
    global _lock, _wait
    _lock = threading.Lock()
    _wait = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_wait)


def _features(flag: Flag) -> list[str]:
    if isinstance(flag, Cases):
        return [f"the shader {each.__name__}" for each in flag.kernels if isinstance(each, Guest)]
    return [flag.feature] if flag.feature else []
