"""Telling whether two devices give the same picture, from a few samples of it.

Both trace the same samples. If they differ only in their noise, the difference of each pair is as
likely to be of either sign, whether the two are all but equal or wholly independent. The sum of
such differences, over the root of the sum of their squares, then exceeds t with a chance below
exp(-t² / 2), whatever their distribution (Hoeffding's inequality, given their sizes). So fireflies
cannot convict a device, and the closer it keeps to the CPU, the fewer samples acquit it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.kernels.work import Assignment
from sunlit.rendering.executors.base import Term
from sunlit.rendering.executors.local import LocalExecutor
from sunlit.rendering.executors.supply import at_once
from sunlit.rendering.learning.study import study
from sunlit.rendering.photons.maps import volley_seed
from sunlit.rendering.photons.plan import FEWEST_PIXELS
from sunlit.scene.scene import MAX_SPP

BATCH_SIZE = 1 << 13
_MOST_BATCHES = 12
_LATER_SAMPLES = 4  # Of a pair after the first batch. Stratified, they have far less noise.
_LOG_SIZE = 1 << 18
_FIRST_SEED = 3 * MAX_SPP  # No volley or rehearsal has this number.
_SIGMAS = 5.5
_TOLERANCE = 0.006  # Of a group's brightness. Tracers may differ at edges, and rounding has a sign.
_DARKNESS = 0.05  # Of the mean. Differences in darker samples count for less.
_GRIDS = 1, 4, 16  # Blocks along a side.
_OCTAVES = 8  # Of brightness, on either side of the mean.
_STRAY_NONFINITE = 3
_COLUMNS = "red", "green", "blue", "weight", "coverage"


class Pairs(NamedTuple):
    """One batch of samples, as `Tally`s from each device."""

    places: NDArray[np.float64]  # Across and down the picture, from 0 to 1.
    trusted: NDArray[Any]
    tried: NDArray[Any]


def disagreement(batches: Iterator[Pairs]) -> str | None:
    """What is wrong with the tried device, if anything.

    Fresh samples must confirm it, since those of a batch are not independent if they share photons.
    """
    return _examine(batches) and _examine(batches)


def batches_of(
    term: Term, lanes: int, trace_both: Callable[[Term, NDArray[Any], slice], tuple[Any, Any]]
) -> Iterator[Pairs]:
    """Each has a seed and a few photons of its own.

    The tried device gets a task that fills its `lanes`, and the trusted one a slice of that. Even
    the first has sums of samples, which a device may get wrong by itself.
    """
    camera = term.view.camera
    pixels = camera.width * camera.height
    step = math.ceil(lanes / BATCH_SIZE)
    rows = np.arange(step * BATCH_SIZE)
    checked = slice(None, None, step)
    plan = term.plan and replace(term.plan, pixels=FEWEST_PIXELS)
    start = term.lesson.term.start if term.lesson else 0
    for number in range(2 * _MOST_BATCHES):
        seed = volley_seed(term.view, _FIRST_SEED + number)
        jitter = np.random.default_rng(seed).random(len(rows))
        task = np.empty(len(rows), dtype_of(Assignment))
        task["pixel"] = (rows + jitter) * pixels // len(rows)
        task["samples"] = _LATER_SAMPLES if number else 1 + rows // step % 2
        repeats = rows - np.searchsorted(task["pixel"], task["pixel"])
        task["first_sample"] = start + repeats * _LATER_SAMPLES
        own = replace(term, view=replace(term.view, seed=seed), plan=plan)
        trusted, tried = trace_both(own, task, checked)
        down, across = np.divmod(task["pixel"][checked], camera.width)
        yield Pairs(np.stack([across / camera.width, down / camera.height]), trusted, tried)


def trace_batch(executor: LocalExecutor, term: Term, task: NDArray[Any]) -> NDArray[Any]:
    """With the photons of the first round, which are the fewest."""
    trace = executor.supply(term).prepare(0, at_once).result()
    return study(trace, term.lesson, term.takes_notes, task, _LOG_SIZE).tallies


def are_finite(tallies: NDArray[Any]) -> bool:
    return all(np.isfinite(tallies[name]).all() for name in ("radiance", "weight", "coverage"))


def _examine(batches: Iterator[Pairs]) -> str | None:
    evidence = _Evidence()
    for _, pairs in zip(range(_MOST_BATCHES), batches, strict=False):
        dropped, usual = (each["nonfinite"].sum() for each in (pairs.tried, pairs.trusted))
        if not are_finite(pairs.tried) or dropped > 2 * usual + _STRAY_NONFINITE:
            return "its samples are not all finite"
        evidence.add(pairs)
        if (finding := evidence.finding()) or evidence.is_enough():
            return finding
    return None


class _Evidence:
    """Sums for each column and each group of pairs: the whole, blocks, and levels of brightness."""

    def __init__(self) -> None:
        shape = len(_COLUMNS), sum(side**2 for side in _GRIDS) + 2 * _OCTAVES + 1
        self._differences = np.zeros(shape)
        self._squares = np.zeros(shape)
        self._sizes = np.zeros(shape)

    def add(self, pairs: Pairs) -> None:
        blocks = []
        first = 0
        for side in _GRIDS:
            across, down = (pairs.places * side).astype(np.intp)
            blocks.append(first + down * side + across)
            first += side**2
        columns = zip(_columns(pairs.trusted), _columns(pairs.tried), strict=True)
        for column, (trusted, tried) in enumerate(columns):
            # Weights and groups treat the two alike, or noise would have a sign.
            size = (np.abs(trusted) + np.abs(tried)) / 2
            mean = size.mean() or 1
            weight = 1 / (size + _DARKNESS * mean)
            difference = weight * (tried - trusted)
            octaves = np.log2((size / mean).clip(2.0**-_OCTAVES, 2.0**_OCTAVES))
            for groups in *blocks, first + (octaves + _OCTAVES).astype(np.intp):
                np.add.at(self._differences[column], groups, difference)
                np.add.at(self._squares[column], groups, difference**2)
                np.add.at(self._sizes[column], groups, weight * size)

    def finding(self) -> str | None:
        doubt = np.maximum(_SIGMAS * np.sqrt(self._squares), _TOLERANCE * self._sizes)
        groups, columns = np.nonzero((np.abs(self._differences) > doubt).T)
        if not len(groups):
            return None
        sense = "high" if self._differences[columns[0], groups[0]] > 0 else "low"
        return f"its {_COLUMNS[columns[0]]} is too {sense}" + " in places" * bool(groups[0])

    def is_enough(self) -> bool:
        """Whether noise could hide no more than is tolerated, in the whole picture."""
        doubt = _SIGMAS * np.sqrt(self._squares[:, 0])
        return bool((doubt <= _TOLERANCE * self._sizes[:, 0]).all())


def _columns(tallies: NDArray[Any]) -> NDArray[np.float64]:
    return np.vstack([tallies["radiance"].T, tallies["weight"], tallies["coverage"]], dtype=float)
