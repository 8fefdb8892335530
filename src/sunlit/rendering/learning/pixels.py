"""What a term's paths say of the picture: its noise, and how to share the next samples."""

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
_TAPS = 0.14, 0.6, 1.0, 0.6, 0.14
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
        self.levels = np.exp(self._blurred(np.log(self._own_levels), 1))
        self.score = self._score(self._relative(in_runs), self._relative(alone))

    def goals(self) -> NDArray[np.int32]:
        """For the next term: by a tile's deviation over the root of its cost.

        Only its neighbours' samples decide, since a pixel would be biased by its own. Goals are
        powers of two, at which Sobol's points are stratified best.
        """
        noise = self._around((self.tiles["deviation"] / self._own_levels) ** 2)
        needs = np.sqrt(noise / self._around(self.tiles["cost"].astype(float)))
        done: NDArray[np.int32] = self.tiles["done"]
        if not needs.any():
            return 2 * done
        mean = 2 * self._lesson.horizon
        exponents = np.log2((needs / needs.mean()).clip(1e-3) * mean)
        exponents += 0.1 * (np.arange(len(needs)) * _GOLDEN % 1)  # Ties would miss the mean.
        least = np.log2(np.maximum(done, _LEAST_RATE * mean))
        areas = self._lesson.tiling.areas()

        def goals_at(shift: float) -> NDArray[np.int32]:
            whole = np.floor(exponents + shift).clip(least, np.log2(MOST_RATE * mean))
            return np.asarray(1 << whole.astype(np.int32), np.int32)

        shift = -16.0
        for step in 2.0 ** np.arange(4, -16, -1):
            if (goals_at(shift + step) * areas).sum() <= mean * areas.sum():
                shift += step
        return goals_at(shift)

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

    def _around(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A blur that leaves out each tile's own value."""
        height, width = self._shape
        reach = len(_TAPS) // 2
        layers = np.stack([values, np.ones(len(values))]).reshape(2, height, width)
        layers = np.pad(layers, [(0, 0), (reach, reach), (reach, reach)])
        terms = [tap * layers[:, :, x : x + width] for x, tap in enumerate(_TAPS)]
        beside = np.sum(terms[:reach] + terms[reach + 1 :], axis=0)
        across = beside + terms[reach]
        rows = [beside if y == reach else across for y in range(len(_TAPS))]
        total, weight = np.sum([tap * rows[y][:, y : y + height] for y, tap in enumerate(_TAPS)], 0)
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
