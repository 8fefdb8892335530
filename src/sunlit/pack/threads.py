"""Sharing the rows of a compiled kernel, or of NumPy's work, among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sunlit.compiler.workers import usable_cores

_MOST_THREADS = 16
_BLOCK = 1 << 14  # Rows. Temporary arrays then stay in the cache.


def in_parts(work: Callable[[slice], object], count: int, least: int) -> None:
    """Call `work` with runs that make up `count` rows. A thread must get at `least` so many."""
    parts = max(1, min(count // least, usable_cores(), _MOST_THREADS))
    runs = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
    if parts == 1:
        work(runs[0])
        return
    with ThreadPoolExecutor(parts - 1) as threads:
        others = threads.map(work, runs[1:])
        work(runs[0])
        list(others)  # For their errors.


def in_blocks(work: Callable[[slice], object], count: int) -> None:
    """As `in_parts`, with short runs."""

    def run(part: slice) -> None:
        for start in range(part.start, part.stop, _BLOCK):
            work(slice(start, min(start + _BLOCK, part.stop)))

    in_parts(run, count, 4 * _BLOCK)
