"""Answering Ctrl-C at once, also while a long call into a library is under way."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from sunlit.cli.messages import Status, say

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL_SECONDS = 0.05
_SHOW_CURSOR = "\x1b[?25h\n"  # An abandoned progress bar would leave it hidden.


class Interrupts:
    """Notes Ctrl-C and SIGTERM in `received`, for the work in hand to wind itself up."""

    def __enter__(self) -> "Interrupts":
        self.received = False
        self.farewell: str | None = "Interrupted before the first sample; nothing was written"
        """What to say on abandoning the work; `None` while it has something to save."""
        self._handlers = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, *_: object) -> None:
        self.received = True

    def abandonable(self, work: Callable[[], T]) -> T:
        """Do some work, and end the process if it is interrupted while it has nothing to save."""
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(work)
            while wait([future], _POLL_SECONDS).not_done:
                if self.received and (farewell := self.farewell):
                    say(_SHOW_CURSOR * sys.stderr.isatty() + farewell)
                    os._exit(Status.INTERRUPTED)
            return future.result()
