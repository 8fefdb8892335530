"""Making a buffer from runs of rows of others. An update never writes to an old one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.threads import in_parts
from sunlit.scene.memo import same_arrays

_LEAST_FOR_A_THREAD = 1 << 17
_MANY_RUNS = 1000


class Run(NamedTuple):
    """Rows of an array. With a way to `write` them to their place, they change on the way."""

    source: NDArray[Any]
    start: int
    stop: int
    write: Callable[[NDArray[Any], NDArray[Any]], object] | None = None

    @property
    def rows(self) -> NDArray[Any]:
        return self.source[self.start : self.stop]


def spliced(runs: Sequence[Run], earlier: NDArray[Any]) -> NDArray[Any]:
    """The runs in one array. That is `earlier` itself if they make it up, or else one like it."""
    runs = [run for run in runs if run.stop > run.start]
    ends = np.cumsum([0, *(run.stop - run.start for run in runs)]).tolist()
    places = [*zip(runs, map(slice, ends, ends[1:]), strict=True)]
    if not any(run.write for run in runs):
        if ends[-1] == len(earlier) and all(same_arrays(r.rows, earlier[at]) for r, at in places):
            return earlier
        if len(runs) == 1 and ends[-1] == len(runs[0].source):
            return runs[0].source
        if len(runs) > _MANY_RUNS:  # Naming the type spares a comparison of each run's fields.
            return np.concatenate([run.rows for run in runs], dtype=earlier.dtype)
    joined = np.empty((ends[-1], *earlier.shape[1:]), earlier.dtype)

    def fill(part: slice) -> None:
        for run, place in places:
            start = max(part.start, place.start)
            stop = min(part.stop, place.stop)
            if start < stop:
                rows = run.rows[start - place.start : stop - place.start]
                (run.write or _copy)(rows, joined[start:stop])

    in_parts(fill, len(joined), _LEAST_FOR_A_THREAD)
    return joined


def append_run(runs: list[Run], run: Run) -> None:
    """As a part of the last one, if it follows on from that."""
    last = runs[-1] if runs else None
    if last and last.source is run.source and last.stop == run.start and last.write is run.write:
        runs[-1] = last._replace(stop=run.stop)
    else:
        runs.append(run)


def stretches(starts: NDArray[Any], stops: NDArray[Any], *traits: NDArray[Any]) -> list[slice]:
    """Groups of spans that follow on from one another, and agree in their `traits`."""
    is_cut = starts[1:] != stops[:-1]
    for each in traits:
        is_cut |= each[1:] != each[:-1]
    cuts = [0, *(np.flatnonzero(is_cut) + 1).tolist(), len(starts)]
    return [*map(slice, cuts, cuts[1:])] if len(starts) else []


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """The numbers in some ranges, one range after another."""
    shifts: NDArray[Any] = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.asarray(shifts + np.arange(len(shifts)))


def _copy(rows: NDArray[Any], target: NDArray[Any]) -> None:
    """As bytes, for NumPy would copy a record field by field."""
    target.view(np.uint8)[:] = rows.view(np.uint8)
