"""From each lesson to the next: what is worth learning, and when to step aside.

Only counts of rays and the noise of samples decide, never the clock.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from sunlit.compiler import types
from sunlit.kernels.learning.records import Cache
from sunlit.kernels.lights.records import Lights
from sunlit.rendering.learning.fitting import fit_cache
from sunlit.rendering.learning.lesson import Lesson, Score, first_lesson
from sunlit.rendering.learning.notebook import MOST_NOTES, Notebook, fixed_order
from sunlit.rendering.learning.options import light_options
from sunlit.rendering.learning.pixels import Marks
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.photons.tuning import tune

# Advice leaves an effort of about 1, and makes a ray at least half as dear again. So it cannot pay
# where plain paths need less than this.
HARD_EFFORT = 1.4
# Without a cache, uneven sampling must promise this gain to make up for its lost stratification.
LEAST_ADAPTIVE_GAIN = 1.4
_LEAST_CACHE_GAIN = 1.25
_QUADRUPLINGS = 4  # From a run of four samples to a long render.
_REHEARSAL_PATHS = 1 << 18
_MOST_COST = 3.0  # Of a sample, over that of a plain one.
# A term's weight is set before its variance is known, by that of the last and these guesses.
_FIRST_GAIN = 2.0
_LATER_GAIN = 1.2
_MOST_WEIGHT = 64.0
_MOST_SHARE = 1 / 12  # Of one sample, beside all those before it.
_NOTES_OF_A_PATH = 1.5


class Course:
    """What one render has learned so far."""

    def __init__(self, tiling: Tiling, lights: Lights, threads: int, stored: Lesson | None) -> None:
        self._options = light_options(lights)
        self._threads = threads
        self.lesson = stored or first_lesson(tiling)
        if cache := self.lesson.cache:
            if len(cache.gains) == len(cache.cells) * len(self._options):
                self.lesson = replace(self.lesson, cache=replace(cache, options=self._options))
            else:  # Another release has grouped the lights in another way.
                self.lesson = first_lesson(tiling)

    @property
    def is_hard(self) -> bool:
        return _is_hard(self.lesson.plain)

    @property
    def needs_rehearsal(self) -> bool:
        """Whether the lesson is to have a cache, for which no paths have taken notes yet."""
        return self.lesson.cache is not None and not len(self.lesson.cache.splits)

    @property
    def rehearsal_samples(self) -> int:
        return math.ceil(_REHEARSAL_PATHS / self.lesson.tiling.count)

    def rehearse(self, notebook: Notebook, plan: Plan | None) -> None:
        lesson = self.lesson
        paths = self.rehearsal_samples * lesson.tiling.count
        fitted = self._fitted(lesson, notebook, paths, lesson.plain, plan)
        self.lesson = replace(fitted, weight=_FIRST_GAIN)

    def advance(self, notebook: Notebook, plan: Plan | None) -> None:
        """At the end of a term."""
        old = self.lesson
        marks = Marks(old, notebook)
        score = marks.score
        plain = old.plain if old.number else score
        keeps_cache = _has_paid(old, score, plan) if old.cache else False
        starts_cache = old.number == 0 and _is_hard(plain)
        has_gain = score.variance * score.cost > LEAST_ADAPTIVE_GAIN * score.effort
        is_even = old.number == 0 and not (has_gain or starts_cache)
        tiles = marks.tiles
        if starts_cache or keeps_cache:
            tiles["goal"] = marks.learned_goals()
        else:
            tiles["goal"] = 2 * tiles["done"] if is_even else marks.plain_goals()
        # A pixel that has more samples needs less splitting.
        tiles["worth"] = 1 / (marks.levels * np.sqrt(tiles["goal"] / (2 * old.horizon)))
        lesson = Lesson(
            old.tiling, old.number + 1, tiles, None, old.tuning, is_last=is_even, plain=plain
        )
        if starts_cache:
            blank = types.emptied(Cache, options=self._options)
            paths = self.rehearsal_samples * old.tiling.count
            lesson = replace(lesson, cache=blank, bar=_bar(paths, score))
        elif keeps_cache:
            paths = old.tiling.count * len(old.term)
            fitted = self._fitted(lesson, notebook, paths, score, plan)
            lesson = replace(fitted, weight=_weight_after(old, score))
        self.lesson = lesson

    def _fitted(
        self, lesson: Lesson, notebook: Notebook, paths: int, score: Score, plan: Plan | None
    ) -> Lesson:
        """From the notes of this many `paths`."""
        cost = min(score.cost, _MOST_COST * lesson.plain.cost)
        price = math.sqrt(cost / score.variance) * cost / score.cost
        notes = notebook.notes()
        order = fixed_order(notes)
        with ThreadPoolExecutor(self._threads) as pool:
            cache = fit_cache(notes, order, notebook.bar, self._options, price, pool.map)
        tuning = None
        if plan:
            merges = notes["observation"]["merge"]
            rows = order[(merges["found"] > 0)[order]]
            counts = np.maximum(1, notebook.bar / notes["score"][rows]) / paths
            tuning = tune(plan, merges[rows], counts, price)
        bar = _bar(lesson.tiling.count * lesson.term.start, score)
        return replace(lesson, cache=cache, tuning=tuning, bar=bar)


def _is_hard(plain: Score) -> bool:
    """Plain paths gain as much from stratification again, whenever their number is quadrupled."""
    effort = plain.effort * plain.stratification**_QUADRUPLINGS
    return plain.variance > 0 and effort > HARD_EFFORT


def _has_paid(lesson: Lesson, score: Score, plan: Plan | None) -> bool:
    """The first cache is too rough to judge by. Photons get noisier as their radius shrinks."""
    gain = 1 / _LEAST_CACHE_GAIN if plan else _LEAST_CACHE_GAIN
    is_better = score.effort * gain < lesson.plain.effort
    return score.variance > 0 and (lesson.number == 1 or is_better)


def _weight_after(old: Lesson, score: Score) -> float:
    """Edges are as noisy as ever. So a render that stops early in a term must not rest on that."""
    so_far = old.term.start + old.weight * len(old.term)
    best = _LATER_GAIN * old.plain.variance / score.variance
    return max(1, min(best, _MOST_SHARE * so_far, _MOST_WEIGHT))


def _bar(paths: int, score: Score) -> float:
    """A guess at the one that leaves the wanted number of notes."""
    score_of_a_path = 1.7 + 0.06 * score.cost
    return score_of_a_path * paths / min(0.85 * MOST_NOTES, _NOTES_OF_A_PATH * paths)
