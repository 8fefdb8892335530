"""Giving up, between two launches, on work whose result nobody wants any more."""

import threading
from concurrent.futures import CancelledError

_thread = threading.local()


def heed(dropped: threading.Event) -> None:
    """This thread's work is wanted only until the event is set."""
    _thread.dropped = dropped


def stop_if_dropped() -> None:
    if hasattr(_thread, "dropped") and _thread.dropped.is_set():
        raise CancelledError
