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

_RINGS = 20
_SECTORS = 24
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_STRATA = (2 * _QUARTERS[:, None] + _QUARTERS).reshape(-1, 2)  # Four blocks of four.
_CHECKERED = np.array([1, -1, -1, 1]) / 2  # Blind to a block's mean and slope.
_MAX_LEVELS = 16  # Patches are then about as wide as a few steps of a 32-bit float.
_MAX_PATCHES = 20_000
_CROWDED_PATCH = 64  # Samples.
_CROWDED_CELL = 0.02  # Of all samples.
_CROWDED_RING = 0.25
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
    level = _Level.coarsest(directions, density(directions))
    cells: list[Array] = []  # For each level, the corners and sizes of the cells that begin there.
    tallies = []  # For each level, the cell and the counts of each patch that is not quartered.
    while len(level.corners):
        seen = np.bincount(level.patch_of_sample, minlength=len(level.corners))
        is_split = _needs_splitting(seen, *level.integrate(density, count, random))
        is_split &= len(cells) < _MAX_LEVELS and 4 * is_split.sum() < _MAX_PATCHES
        is_cell = (level.cells < 0) & ~(is_split & (seen > _CROWDED_CELL * count))
        level.cells[is_cell] = sum(map(len, cells)) + np.arange(is_cell.sum())
        cells.append(np.hstack([level.corners, level.sizes])[is_cell])
        # With fresh points, since those that let a patch pass tend to have missed its peak.
        expected, noise = level.integrate(density, count, random)
        tallies.append(np.array([level.cells, seen, expected, noise])[:, ~is_split])
        level = level.quartered(is_split)
    cell, *counts = np.hstack(tallies)
    corners, sizes = np.hsplit(np.vstack(cells), 2)
    seen, expected, noise = (np.bincount(cell.astype(int), each) for each in counts)
    return Fit(count, corners, sizes, seen, expected, noise)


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
    """Patches that have been quartered equally often, and the samples that fall in them."""

    corners: Array
    sizes: Array
    cells: Array  # The cell that each patch is part of, or -1 while it is larger than a cell.
    patch_of_sample: Array
    places: Array  # Of each sample in its patch, from 0 to 1.
    densities: Array  # At each sample.

    @classmethod
    def coarsest(cls, directions: Array, densities: Array) -> Self:
        angles = angles_of(directions)
        rings = _rings_for(angles[:, 0])
        sectors = np.linspace(0, 2 * np.pi, _SECTORS + 1)
        corners = _grid(rings[:-1], sectors[:-1])
        sizes = _grid(np.diff(rings), np.diff(sectors))
        ring = np.searchsorted(rings[1:-1], angles[:, 0], "right")
        patches = ring * _SECTORS + np.searchsorted(sectors[1:-1], angles[:, 1], "right")
        places = (angles - corners[patches]) / sizes[patches]
        return cls(corners, sizes, np.full(len(corners), -1), patches, places, densities)

    def quartered(self, is_split: Array) -> Self:
        halves = self.sizes[is_split] / 2
        corners = (self.corners[is_split, None] + _QUARTERS * halves[:, None]).reshape(-1, 2)
        sizes = np.repeat(halves, 4, axis=0)
        is_kept = is_split[self.patch_of_sample]
        parents = (np.cumsum(is_split) - 1)[self.patch_of_sample[is_kept]]
        places = 2 * self.places[is_kept]
        is_far = places >= 1
        patches = 4 * parents + 2 * is_far[:, 0] + is_far[:, 1]
        cells = np.repeat(self.cells[is_split], 4)
        densities = self.densities[is_kept]
        return type(self)(corners, sizes, cells, patches, places - is_far, densities)

    def integrate(
        self, density: Density, count: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """How many samples each patch should get, by jittered points, and the variance of that."""
        shares = (_STRATA + random.random((len(self.corners), *_STRATA.shape))) / 4
        polar, azimuth = np.moveaxis(self.corners[:, None] + shares * self.sizes[:, None], -1, 0)
        values = density(from_angles(polar, azimuth).reshape(-1, 3)).reshape(polar.shape)
        areas = np.sin(polar) * (count * self.sizes.prod(axis=1, keepdims=True) / len(_STRATA))
        counts = values * areas
        noise = np.square(counts.reshape(-1, 4, 4) @ _CHECKERED).mean(axis=1) * len(_STRATA)
        spikes = np.maximum(0, counts - 4 * np.median(counts, axis=1, keepdims=True))
        noise += np.square(spikes).sum(axis=1)  # Two in one block may cancel in its contrast.
        # A sample on a ridge that all points have missed tells what a point there would have added.
        is_missed = self.densities > 2 * values.max(axis=1)[self.patch_of_sample]
        missed = np.bincount(self.patch_of_sample, self.densities * is_missed, len(values))
        return counts.sum(axis=1), noise + missed * areas.mean(axis=1)


def _needs_splitting(seen: Array, expected: Array, noise: Array) -> Array:
    """Splitting a patch with next to no samples would lose track of its ridges."""
    is_noisy = noise > _QUADRATURE_NOISE * expected
    is_busy = np.maximum(seen, expected) > _LEAST_EXPECTED
    return np.asarray((seen > _CROWDED_PATCH) | (is_noisy & is_busy))


def _rings_for(polar: Array) -> Array:
    """Even ones, but finer where the samples crowd. Quarters cannot resolve a lobe on a pole."""
    edges = np.linspace(0, np.pi, _RINGS + 1)
    counts = np.histogram(polar, edges)[0]
    is_crowded = counts > _CROWDED_RING * len(polar)
    if not is_crowded.any():
        return edges
    quantiles = np.quantile(polar, np.arange(1, _RINGS) / _RINGS)
    return np.union1d(edges, quantiles[is_crowded[np.searchsorted(edges[1:-1], quantiles)]])


def _grid(polar: Array, azimuth: Array) -> Array:
    return np.stack(np.meshgrid(polar, azimuth, indexing="ij"), axis=-1).reshape(-1, 2)
