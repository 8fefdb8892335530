"""Checking that directions are drawn with the density that is claimed for them."""

import numpy as np

from sunlit.checking import chi_square

SIGNIFICANCE = 1e-4


def uniform_pairs(count, seed=0):
    return np.random.default_rng(seed).random((count, 2), np.float32)


def assert_follows(directions, count, pdf):
    """Of `count` draws, those missing from `directions` were absorbed."""
    fit = chi_square.fit(directions, count, pdf)
    assert fit.expected.sum() < 1.002 * count
    assert fit.chance() > SIGNIFICANCE
