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
    first: tuple[float, float] | None = None

    def time_left(fraction: float) -> str:
        nonlocal first
        then, before = first = first or (time.monotonic(), fraction)  # It may be a resumed job.
        if fraction <= before:
            return "starting"
        seconds = (time.monotonic() - then) * (1 - fraction) / (fraction - before)
        return f"{datetime.timedelta(seconds=round(min(seconds, 1e9)))} left"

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
        estimate = time_left(fraction)
        if (elapsed := time.monotonic() - start) >= due:
            due = elapsed + min(max(_FIRST_LINE_SECONDS, elapsed / 4), _MAX_LINE_SECONDS)
            say(f"{fraction:.0%}, {estimate}")

    yield line
