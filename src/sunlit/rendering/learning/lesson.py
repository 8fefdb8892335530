"""All that a term's paths go by. It is plain data."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.learning.records import Cache
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.photons.tuning import Tuning
from sunlit.scene.scene import MAX_SPP

MOST_RATE = 16
"""How many times the render's number of samples a pixel can get."""

TILE = np.dtype(
    [
        ("done", "<i4"),  # How many samples each of its pixels has when the term starts,
        ("goal", "<i4"),  # and when the render has come twice as far.
        ("worth", "<f4"),  # See `Lineage`.
        ("brightness", "<f4"),
        ("deviation", "<f4"),  # Of one sample.
        ("cost", "<f4"),  # Of one sample, in rays.
    ]
)


@dataclass(frozen=True)
class Score:
    """How well a term's paths did. Variances are relative to the picture's brightness."""

    variance: float  # Of the picture, for one of the render's samples.
    cost: float  # Of that sample in a pixel.
    effort: float  # Their product, were the samples shared out at best.
    stratification: float  # The variance within short runs of samples, over that of lone ones.


@dataclass(frozen=True, eq=False)
class Lesson:
    """With no `cache`, paths are plain ones, and take no notes but of their ends."""

    tiling: Tiling
    number: int  # Of its term.
    tiles: NDArray[Any]
    cache: Cache | None = None
    tuning: Tuning | None = None
    weight: float = 1.0  # Of its term's samples in the film.
    bar: float = 0.0  # See `kernels.learning.digests`.
    is_last: bool = False  # Then its term has no end.
    plain: Score = Score(0, 0, 0, 1)  # That of the first term.

    @functools.cached_property
    def scribes(self) -> NDArray[np.intp]:
        return self.tiling.scribes()

    @functools.cached_property
    def term(self) -> range:
        term = self.tiling.terms()[self.number]
        return range(term.start, MAX_SPP) if self.is_last else term

    @property
    def horizon(self) -> int:
        """The render's number of samples at which tiles reach their `goal`."""
        return 2 * self.term.start or self.term.stop

    def samples_at(self, tiles: NDArray[Any], sample: NDArray[Any] | int) -> NDArray[np.int64]:
        """How many samples the `tiles` have when the render comes to `sample`."""
        start = self.term.start
        done = tiles["done"].astype(np.int64)
        goal = tiles["goal"].astype(np.int64)
        before = done + (goal - done) * (sample - start) // (self.horizon - start)
        return np.where(sample < self.horizon, before, goal * sample // self.horizon)


def first_lesson(tiling: Tiling) -> Lesson:
    tiles = np.zeros(tiling.count, TILE)
    tiles["goal"] = tiling.terms()[0].stop
    return Lesson(tiling, 0, tiles)
