"""What a term's paths say of the picture: its noise, and how to share the next samples."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.learning.lesson import MOST_RATE, Lesson, Score
from sunlit.rendering.learning.notebook import Notebook

_RUNS = 4
_PATH_COST = 1.0  # Beyond that of its rays.
_DARK = 0.5  # Below this share of the picture's brightness, errors count as absolute ones.
_OUTLIERS = 0.005  # The share of tiles whose noise a score does not count in full.
_LEAST_RATE = 1 / 8
_LEAST_LEARNED_RATE = 1 / 2
_NEIGHBOURS = 0.14, 0.6, 1.0, 0.6, 0.14
_DISTRICT = (1.0,) * 13
_PICTURE_SHARE = 0.03
_PLAIN_DOUBT = 0.25
_LEARNED_DOUBTS = 3.0, 1.0, 0.25  # In most hard pictures, a few bright samples make the noise.
_GOLDEN = (5**0.5 - 1) / 2


class Marks:
    """`tiles` are a lesson's, brought up to the end of its term.

    `levels` are the brightnesses to which their errors are relative.
    """

    def __init__(self, lesson: Lesson, notebook: Notebook) -> None:
        self._lesson = lesson
        self._shape = lesson.tiling.shape
        self.tiles = tiles = lesson.tiles.copy()
        rows = np.flatnonzero(notebook.samples >= _RUNS)
        samples = notebook.samples[rows]
        edges = notebook.starts[rows, None] + samples[:, None] * np.arange(_RUNS + 1) // _RUNS
        wholes = edges[:, ::_RUNS]
        radiance = np.nan_to_num(notebook.ends["radiance"].astype(float), False, 0, 0, 0)
        runs = _sums_between(radiance, edges)
        means = runs.sum(axis=1) / samples
        sizes = np.diff(edges)
        before = tiles["deviation"].astype(float) ** 2
        # Between runs of samples, the variance has the benefit of their stratification.
        in_runs = before.copy()
        in_runs[rows] = (sizes * (runs / sizes - means[:, None]) ** 2).sum(axis=1) / (_RUNS - 1)
        alone = before.copy()
        squares = _sums_between(np.square(radiance), wholes)[:, 0]
        alone[rows] = (squares - samples * means**2).clip(0) / (samples - 1)

        shares = notebook.samples / tiles["goal"]
        tiles["deviation"] = np.sqrt(before + (in_runs - before) * shares)
        tiles["brightness"][rows] += (means - tiles["brightness"][rows]) * shares[rows]
        rays = _sums_between(notebook.ends["rays"], wholes)[:, 0]
        tiles["cost"][rows] = _PATH_COST + rays / samples
        tiles["done"] = tiles["goal"]

        brightness = np.abs(tiles["brightness"], dtype=float)
        self._own_levels = np.hypot(brightness, _DARK * _typical(brightness))
        self._noises = (tiles["deviation"] / self._own_levels) ** 2
        self.levels = np.exp(self._blurred(np.log(self._own_levels), 1))
        self.score = self._score(self._relative(in_runs), self._relative(alone))

    def plain_goals(self) -> NDArray[np.int32]:
        """For a next term with no cache. Sobol's points are stratified best at powers of two."""
        mean = 2 * self._lesson.horizon
        least = np.ceil(np.log2(np.maximum(self.tiles["done"], _LEAST_RATE * mean)))

        def goals_at(rates: NDArray[Any]) -> NDArray[Any]:
            exponents = np.log2(rates.clip(_LEAST_RATE, MOST_RATE) * mean)
            return np.asarray(1 << np.maximum(least, exponents).astype(int))

        return self._shared_out(self._needs(_PLAIN_DOUBT), goals_at)

    def learned_goals(self) -> NDArray[np.int32]:
        """For a next term with a cache. Its paths are better than all before, so no tile rests."""
        run = self._lesson.horizon // _RUNS

        def goals_at(rates: NDArray[Any]) -> NDArray[Any]:
            runs = _RUNS * rates.clip(_LEAST_LEARNED_RATE, MOST_RATE)
            return np.asarray(self.tiles["done"] + run * runs.astype(int))

        needs = min(map(self._needs, _LEARNED_DOUBTS), key=self._effort_under)
        return self._shared_out(needs, goals_at)

    def _effort_under(self, needs: NDArray[np.float64]) -> float:
        """Variance times cost. It is a fair test, since no tile's need knows of its own noise."""
        rates = needs.clip(_LEAST_LEARNED_RATE, MOST_RATE)
        return float(np.mean(self._noises / rates) * np.mean(self.tiles["cost"] * rates))

    def _needs(self, doubt: float) -> NDArray[np.float64]:
        """A tile's deviation over the root of its cost, as a share of the mean.

        Only other tiles' samples decide, since a pixel would be biased by its own. Its neighbours
        may all have missed some rare light, so its district and the picture count by the `doubt`.
        """
        noises = self._noises
        farther = self._around(noises, _DISTRICT) + _PICTURE_SHARE * noises.mean()
        noise = self._around(noises, _NEIGHBOURS) + doubt * farther
        needs = np.sqrt(noise / self._around(self.tiles["cost"].astype(float), _NEIGHBOURS))
        return needs / needs.mean() if needs.any() else np.ones(len(needs))

    def _shared_out(
        self, needs: NDArray[np.float64], goals_at: Callable[[NDArray[Any]], NDArray[Any]]
    ) -> NDArray[np.int32]:
        """The `needs` are scaled until the mean of their goals is the render's."""
        dither = np.arange(len(needs)) * _GOLDEN % 1
        needs = needs * (1 + 0.07 * dither)  # Ties would miss the mean.
        areas = self._lesson.tiling.areas()
        paths = 2 * self._lesson.horizon * areas.sum()
        shift = -16.0
        for step in 2.0 ** np.arange(4, -16, -1):
            if (goals_at(needs * 2 ** (shift + step)) * areas).sum() <= paths:
                shift += step
        return np.asarray(goals_at(needs * 2**shift), np.int32)

    def _relative(self, variances: NDArray[np.float64]) -> NDArray[np.float64]:
        relative = variances / self.levels**2
        return np.asarray(relative.clip(max=np.quantile(relative, 1 - _OUTLIERS)))

    def _score(self, in_runs: NDArray[np.float64], alone: NDArray[np.float64]) -> Score:
        rates = self.tiles["goal"] / self._lesson.horizon
        costs = self.tiles["cost"].astype(float)
        return Score(
            variance=float(np.mean(in_runs / rates)),
            cost=float(np.mean(costs * rates)),
            effort=float(np.mean(np.sqrt(self._blurred(in_runs, 4) * costs)) ** 2),
            stratification=float(in_runs.sum() / (alone.sum() or 1)),
        )

    def _around(self, values: NDArray[np.float64], taps: Sequence[float]) -> NDArray[np.float64]:
        """A blur that leaves out each tile's own value."""
        height, width = self._shape
        reach = len(taps) // 2
        layers = np.stack([values, np.ones(len(values))]).reshape(2, height, width)
        layers = np.pad(layers, [(0, 0), (reach, reach), (reach, reach)])
        terms = [tap * layers[:, :, x : x + width] for x, tap in enumerate(taps)]
        beside = np.sum(terms[:reach] + terms[reach + 1 :], axis=0)
        across = beside + terms[reach]
        rows = [beside if y == reach else across for y in range(len(taps))]
        total, weight = np.sum([tap * rows[y][:, y : y + height] for y, tap in enumerate(taps)], 0)
        return np.asarray(total / weight if len(values) > 1 else np.ones(1)).ravel()

    def _blurred(self, values: NDArray[np.float64], passes: int) -> NDArray[np.float64]:
        image = values.reshape(self._shape)
        for _ in range(passes):
            image = np.pad(image, 1, "edge")
            image = image[:-2] + 2 * image[1:-1] + image[2:]
            image = (image[:, :-2] + 2 * image[:, 1:-1] + image[:, 2:]) / 16
        return image.ravel()


def _sums_between(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[np.float64]:
    """For each row of `edges`, the sums from each to the next."""
    sums = np.add.reduceat(np.append(values, values[:1]), edges.ravel())
    return sums.reshape(edges.shape)[:, :-1].astype(float)


def _typical(brightness: NDArray[np.float64]) -> float:
    """The mean, with no lamp or window counted for more than a few times that."""
    typical = float(brightness.mean())
    for _ in range(4):
        typical = float(np.minimum(brightness, 4 * typical).mean())
    return typical or 1.0
