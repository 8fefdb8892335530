"""Choosing which functions of an OpenCL program are inlined.

All are, if the program stays small enough, since that runs fastest. But copies multiply with each
level of calls, and a driver's time grows faster than the code. So a large program keeps a single
copy of the few functions that would add the most.
"""

from collections import Counter
from typing import NamedTuple

MOST_LINES = 50_000


class Outline(NamedTuple):
    lines: int  # Its own.
    calls: Counter[str]


def kept_apart(functions: dict[str, Outline]) -> set[str]:
    """Each of the `functions` comes after those that it calls, and the last is the entry point."""
    apart: set[str] = set()
    entry = [*functions][-1]
    while True:
        sizes = _sizes(functions, apart)
        if sum(sizes[name] for name in (entry, *apart)) <= MOST_LINES:
            return apart
        copies = _copies(functions, apart, entry)
        savings = {name: (copies[name] - 1) * sizes[name] for name in functions}
        best = max(savings, key=savings.__getitem__)
        if savings[best] < MOST_LINES // 50:
            return apart
        apart.add(best)


def _sizes(functions: dict[str, Outline], apart: set[str]) -> dict[str, int]:
    """With all that is inlined into each."""
    sizes: dict[str, int] = {}
    for name, (lines, calls) in functions.items():
        sizes[name] = lines + sum(calls[each] * sizes[each] for each in calls.keys() - apart)
    return sizes


def _copies(functions: dict[str, Outline], apart: set[str], entry: str) -> Counter[str]:
    copies = Counter([entry, *apart])
    for name, (_, calls) in reversed(functions.items()):
        for each in calls.keys() - apart:
            copies[each] += calls[each] * copies[name]
    return copies
