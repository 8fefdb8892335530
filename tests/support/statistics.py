"""Checking that directions are drawn with the density that is claimed for them."""

import numpy as np
from scipy import stats

SIGNIFICANCE = 1e-4
_RINGS = 20
_SECTORS = 24


def uniform_pairs(count, seed=0):
    return np.random.default_rng(seed).random((count, 2), np.float32)


def direction(z, angle):
    radius = np.sqrt(1 - np.square(z))
    return np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), -1)


def integrate_cells(function, resolution=32):
    """The integral of a function of direction over each cell of the sphere."""
    polar = (np.arange(_RINGS * resolution) + 0.5) * np.pi / (_RINGS * resolution)
    angle = (np.arange(_SECTORS * resolution) + 0.5) * 2 * np.pi / (_SECTORS * resolution)
    values = function(direction(np.cos(polar)[:, None], angle).reshape(-1, 3)).astype(float)
    areas = np.sin(polar) * 2 * np.pi**2 / (len(polar) * len(angle))
    weighted = values.reshape(len(polar), len(angle), -1) * areas[:, None, None]
    return weighted.reshape(_RINGS, resolution, _SECTORS, resolution, -1).sum((1, 3)).squeeze()


def assert_follows(directions, count, pdf):
    """Pearson's test. Of `count` draws, those missing from `directions` were absorbed."""
    ring = np.arccos(np.clip(directions[:, 2], -1, 1)) / np.pi * _RINGS
    sector = np.arctan2(directions[:, 1], directions[:, 0]) / (2 * np.pi) % 1 * _SECTORS
    seen = np.histogram2d(ring, sector, (_RINGS, _SECTORS), [(0, _RINGS), (0, _SECTORS)])[0]
    expected = count * integrate_cells(pdf).ravel()
    assert expected.sum() < 1.002 * count
    large = expected >= 5
    # All small cells, and the absorbed draws, count as one cell.
    seen = np.append(seen.ravel()[large], count - seen.ravel()[large].sum())
    expected = np.append(expected[large], count - expected[large].sum())
    variance = np.append(expected[:-1], max(expected[-1], 1e-3 * count))  # Quadrature errs there.
    statistic = ((seen - expected) ** 2 / variance).sum()
    assert stats.chi2.sf(statistic, max(1, len(seen) - 1)) > SIGNIFICANCE, (statistic, len(seen))
