"""Showing how far a job has come: a bar on a terminal, and plain lines elsewhere."""

import datetime
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sunlit.cli.messages import say

_FIRST_LINE_SECONDS = 2.0
_MAX_LINE_SECONDS = 60.0


@contextmanager
def progress_display() -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the fraction that is done."""
    start = time.monotonic()

    def time_left(fraction: float) -> str:
        seconds = (time.monotonic() - start) * (1 - fraction) / max(fraction, 1e-6)
        return f"{datetime.timedelta(seconds=round(seconds))} left"

    if sys.stderr.isatty():
        from rich.console import Console  # Slow to import, and needed only here.
        from rich.progress import BarColumn, Progress, TaskProgressColumn

        columns = BarColumn(), TaskProgressColumn(), "{task.description}"
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda done: bar.update(task, completed=done, description=time_left(done))
        return

    due = _FIRST_LINE_SECONDS

    def line(fraction: float) -> None:
        nonlocal due
        if (elapsed := time.monotonic() - start) >= due:
            due = elapsed + min(max(_FIRST_LINE_SECONDS, elapsed / 4), _MAX_LINE_SECONDS)
            say(f"{fraction:.0%}, {time_left(fraction)}")

    yield line
