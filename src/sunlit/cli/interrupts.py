"""Answering Ctrl-C at once, also while a long call into a library is under way."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from sunlit.cli.messages import Status, say

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL_SECONDS = 0.05


class Interrupts:
    """Notes Ctrl-C and SIGTERM in `received`, for the work in hand to wind itself up."""

    def __enter__(self) -> "Interrupts":
        self.received = False
        self._handlers = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, *_: object) -> None:
        self.received = True

    def abandonable(self, work: Callable[[], T]) -> T:
        """Do work that has nothing to save, and end the process if it is interrupted."""
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(work)
            while wait([future], _POLL_SECONDS).not_done:
                if self.received:
                    say("Interrupted before the first sample; nothing was written")
                    os._exit(Status.INTERRUPTED)
            return future.result()
