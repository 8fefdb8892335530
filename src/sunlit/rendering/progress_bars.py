"""Showing how far a long job has come: a bar on a terminal or in a notebook, or plain lines."""

import datetime
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sunlit.rendering.exposure import Progress

Follow = Callable[[Progress], bool | None]
Draw = Callable[[float, str], None]
"""Takes the fraction that is done, and the time that is left."""

_DELAY_SECONDS = 2.0
_MAX_LINE_SECONDS = 60.0
_NOTEBOOK_SECONDS = 0.25


@contextmanager
def following(progress: Follow | bool | None) -> Iterator[Follow]:
    """The user's own function, or one that shows a display unless they asked for none."""
    if callable(progress):
        yield progress
    elif progress is False:
        yield lambda _: None
    else:
        with progress_display() as show:
            yield lambda now: show(now.fraction)


@contextmanager
def progress_display() -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the fraction that is done. A short job shows nothing."""
    first: tuple[float, float] | None = None
    draw: Draw | None = None

    def show(fraction: float) -> None:
        nonlocal first, draw
        now = time.monotonic()
        start, before = first = first or (now, fraction)  # It may be a resumed job.
        if draw is None and now - start >= _DELAY_SECONDS and fraction < 1:
            display = _notebook_bar if _in_notebook() else _bar if sys.stderr.isatty() else _lines
            draw = stack.enter_context(display())
        if draw:
            draw(fraction, _time_left(now - start, fraction - before, 1 - fraction))

    with ExitStack() as stack:
        yield show if sys.stderr else lambda _: None


def _time_left(seconds: float, done: float, remaining: float) -> str:
    if done <= 0:
        return "starting"
    return f"{datetime.timedelta(seconds=round(min(seconds * remaining / done, 1e9)))} left"


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _bar() -> Iterator[Draw]:
    from rich import console, progress  # Slow to import, and needed only here.

    columns = progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}"
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, left: bar.update(task, completed=fraction, description=left)


@contextmanager
def _notebook_bar() -> Iterator[Draw]:
    """Plain HTML, since rich's bar needs widgets there."""
    display: Any = sys.modules["IPython.display"].display
    handle = display({"text/plain": ""}, raw=True, display_id=True)
    due = 0.0

    def draw(fraction: float, left: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _NOTEBOOK_SECONDS
            text = f"{fraction:.0%}, {left}"
            html = f'<progress value="{fraction:.3f}" style="width: 20em"></progress> {text}'
            handle.update({"text/plain": text, "text/html": html}, raw=True)

    try:
        yield draw
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _lines() -> Iterator[Draw]:
    """They come more rarely as the job goes on."""
    start = due = time.monotonic()

    def draw(fraction: float, left: str) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + min(max(_DELAY_SECONDS, (now - start) / 4), _MAX_LINE_SECONDS)
            print(f"{fraction:.0%}, {left}", file=sys.stderr, flush=True)

    yield draw
