"""The cost of a renderer on a scene: its variance times its seconds."""

import statistics
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import sunlit
from benchmarks import renderers
from benchmarks.scenes import relative_variance

# A reference holds the noise of Mitsuba's first seeds, and dividing by it would hide theirs.
_FIRST_SEED = 101


def fresh_seeds(count: int) -> range:
    return range(_FIRST_SEED, _FIRST_SEED + count)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    variance: float
    mean: NDArray[np.float32]
    rays: float = 0

    @classmethod
    def of(
        cls,
        pictures: list[NDArray[np.float32]],
        seconds: float,
        reference: NDArray[np.float32] | None,
        rays: float = 0,
    ) -> Self:
        return cls(seconds, relative_variance(pictures, reference), np.mean(pictures, axis=0), rays)

    @classmethod
    def of_results(
        cls, results: list[sunlit.Result], reference: NDArray[np.float32] | None
    ) -> Self:
        """Sunlit's times include all scouting and learning, and no compiling."""
        seconds = statistics.median_low(each.stats.render_seconds for each in results)
        rays = statistics.mean(each.stats.rays for each in results)
        return cls.of([each.rgb for each in results], seconds, reference, rays)

    @property
    def cost(self) -> float:
        return self.variance * self.seconds


def measure(name: str, scene: sunlit.Scene, spp: int, seeds: int = 3) -> Measurement:
    """One of `renderers.start`'s, once it is warm, at its best time."""
    with renderers.start(name, scene) as render:
        render(0, 1)
        pictures, seconds = zip(*(render(seed + 1, spp) for seed in range(seeds)), strict=True)
    return Measurement.of([each[..., :3] for each in pictures], min(seconds), None)


def measure_sunlit(
    renderer: sunlit.Renderer, reference: NDArray[np.float32] | None, seeds: int, **settings: Any
) -> Measurement:
    results = [renderer.render(seed=seed, **settings) for seed in fresh_seeds(seeds)]
    return Measurement.of_results(results, reference)
