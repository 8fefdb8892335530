"""Pearson's test of whether directions were drawn with the density that is claimed for them.

A lobe may be a thousandth of a radian wide, which no fixed grid can integrate. So patches of the
sphere are quartered wherever samples crowd or the density is uneven.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from sunlit.checking.directions import Array, angles_of, from_angles

Density: TypeAlias = Callable[[Array], Array]

_GRID = np.array([20, 24])  # Rings and sectors, before any is quartered.
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_STRATA = (2 * _QUARTERS[:, None] + _QUARTERS).reshape(-1, 2)  # Four blocks of four.
_CHECKERED = np.array([1, -1, -1, 1]) / 2  # Blind to a block's mean and slope.
_MAX_LEVELS = 16  # Patches are then about as wide as a few steps of a 32-bit float.
_MAX_PATCHES = 20_000
_CROWDED_PATCH = 64  # Samples.
_CROWDED_CELL = 0.02  # Of all samples.
_QUADRATURE_NOISE = 0.02  # Of the variance of the samples' count.
_LEAST_EXPECTED = 5
_TOTAL_ERROR = 1e-3  # Of all samples: the variance that the density's integral is allowed.


@dataclass(frozen=True)
class Fit:
    """The counts in each cell. `corners` and `sizes` are rows of polar angle and azimuth.

    Of the `count` draws, those that no cell has seen were absorbed.
    """

    count: int
    corners: Array
    sizes: Array
    seen: Array
    expected: Array
    noise: Array  # The variance of `expected`.
    error: float = 0.0  # The share of itself by which rounding may put the density off.

    def chance(self) -> float:
        """That of so poor a fit, if the density is the true one."""
        is_large = self.expected >= _LEAST_EXPECTED
        statistic = np.square(self.deviations()[is_large]).sum()
        # All small cells, and the absorbed draws, count as one cell.
        seen = self.count - self.seen[is_large].sum()
        expected = self.count - self.expected[is_large].sum()
        variance = max(expected, _TOTAL_ERROR * self.count) + self.noise[is_large].sum()
        variance += (self.error * self.expected.sum()) ** 2
        statistic += (seen - expected) ** 2 / variance
        return chi_square_tail(float(statistic), max(1, int(is_large.sum())))

    def deviations(self) -> Array:
        """By how many standard deviations each cell has too many samples."""
        variance = np.maximum(self.expected, 1) + self.noise + (self.error * self.expected) ** 2
        return np.asarray((self.seen - self.expected) / np.sqrt(variance))

    def scaled(self, factor: float) -> Self:
        """As for a density that is `factor` times as high."""
        return replace(self, expected=self.expected * factor, noise=self.noise * factor**2)


def fit(directions: Array, count: int, density: Density) -> Fit:
    """Of `count` draws, those that are missing from `directions` were absorbed."""
    random = np.random.default_rng(0)
    level = _Level.coarsest(directions)
    cells = []  # For each level, the corners and sizes of the cells that begin there.
    leaves = []  # For each level, the patches that are not quartered.
    for depth in range(_MAX_LEVELS + 1):
        seen = np.bincount(level.patch_of_sample, minlength=len(level.corners))
        expected, noise = _integrate(density, count, level.corners, level.size, random)
        is_split = _needs_splitting(seen, expected, noise)
        is_split &= depth < _MAX_LEVELS and 4 * is_split.sum() < _MAX_PATCHES
        is_cell = (level.cells < 0) & ~(is_split & (seen > _CROWDED_CELL * count))
        level.cells[is_cell] = sum(map(len, cells)) + np.arange(is_cell.sum())
        boxes = np.hstack([level.corners, np.broadcast_to(level.size, level.corners.shape)])
        cells.append(boxes[is_cell])
        leaves.append(np.column_stack([boxes, level.cells, seen])[~is_split])
        if not is_split.any():
            break
        level = level.quartered(is_split)
    corners, sizes, cell, seen = np.hsplit(np.vstack(leaves), [2, 4, 5])
    # With fresh points, since those that let a patch pass tend to have missed its peak.
    expected, noise = _integrate(density, count, corners, sizes, random)
    sums = (np.bincount(cell[:, 0].astype(int), each) for each in (seen[:, 0], expected, noise))
    return Fit(count, *np.hsplit(np.vstack(cells), 2), *sums)


def chi_square_tail(statistic: float, freedom: int) -> float:
    """The chance of a greater statistic, by the finite series of the incomplete gamma function."""
    if not 0 < statistic < math.inf:
        return float(statistic <= 0)
    x = statistic / 2
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    total = sum(math.exp(n * math.log(x) - x - math.lgamma(n + 1)) for n in powers)
    return total + (math.erfc(math.sqrt(x)) if freedom % 2 else 0.0)


@dataclass(frozen=True)
class _Level:
    """Patches of one size, and the samples that fall in them."""

    corners: Array
    size: Array
    cells: Array  # The cell that each patch is part of, or -1 while it is larger than a cell.
    patch_of_sample: Array
    places: Array  # Of each sample in its patch, from 0 to 1.

    @classmethod
    def coarsest(cls, directions: Array) -> Self:
        size = np.array([np.pi, 2 * np.pi]) / _GRID
        corners = np.indices(tuple(_GRID)).reshape(2, -1).T * size
        places = angles_of(directions) / size
        whole = np.minimum(places.astype(int), _GRID - 1)
        patches = whole[:, 0] * _GRID[1] + whole[:, 1]
        return cls(corners, size, np.full(len(corners), -1), patches, places - whole)

    def quartered(self, is_split: Array) -> Self:
        half = self.size / 2
        corners = self.corners[is_split, None] + _QUARTERS * half
        is_kept = is_split[self.patch_of_sample]
        parents = (np.cumsum(is_split) - 1)[self.patch_of_sample[is_kept]]
        places = 2 * self.places[is_kept]
        is_far = places >= 1
        patches = 4 * parents + 2 * is_far[:, 0] + is_far[:, 1]
        cells = np.repeat(self.cells[is_split], 4)
        return type(self)(corners.reshape(-1, 2), half, cells, patches, places - is_far)


def _needs_splitting(seen: Array, expected: Array, noise: Array) -> Array:
    is_noisy = noise > _QUADRATURE_NOISE * np.maximum(expected, _LEAST_EXPECTED)
    hides_peak = seen > expected + 3 * np.sqrt(abs(expected)) + 2
    return np.asarray((seen > _CROWDED_PATCH) | is_noisy | hides_peak)


def _integrate(
    density: Density, count: int, corners: Array, sizes: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """How many samples each patch should get, by jittered points, and the variance of that."""
    sizes = np.reshape(sizes, (-1, 1, 2))
    shares = (_STRATA + random.random((len(corners), *_STRATA.shape))) / 4
    polar, azimuth = np.moveaxis(corners[:, None] + shares * sizes, -1, 0)
    values = density(from_angles(polar, azimuth).reshape(-1, 3)).reshape(polar.shape)
    counts = values * np.sin(polar) * (count * sizes.prod(axis=2))
    contrasts = counts.reshape(-1, 4, 4) @ _CHECKERED
    return counts.mean(axis=1), np.square(contrasts).mean(axis=1) / len(_STRATA)
