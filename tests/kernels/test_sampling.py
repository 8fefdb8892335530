import numpy as np
import pytest
from scipy import stats

from sunlit.compiler.language import kernel, uint
from sunlit.kernels.maths.vectors import Vec2
from sunlit.kernels.sampling.sobol import Decision, sample_2d, start_sampler
from support.statistics import SIGNIFICANCE


@kernel
def point(seed: uint, pixel: int, index: int, decision: int, bounce: int) -> Vec2:
    return sample_2d(start_sampler(seed, pixel, index), decision, bounce)


@pytest.mark.parametrize("decision", Decision)
@pytest.mark.parametrize("first", [0, 256, 2**20])
def test_aligned_runs_fill_every_elementary_interval(backend, decision, first):
    points = backend.map(point, 7, 123, first + np.arange(256), decision, 2)
    for columns in 2 ** np.arange(9):
        cells = np.floor(points * (columns, 256 // columns))
        assert len(np.unique(cells, axis=0)) == 256


def assert_independent(a, b):
    counts = np.histogram2d(a, b, 16, [(0, 1)] * 2)[0]
    assert stats.chisquare(counts.ravel()).pvalue > SIGNIFICANCE


def test_pixels_seeds_decisions_and_bounces_are_independent(backend):
    pixels = np.arange(100_000)
    base = backend.map(point, 0, pixels, 0, Decision.LIGHT, 1)
    assert_independent(*base.T)
    for other in (
        (1, pixels, 0, Decision.LIGHT, 1),
        (0, pixels + 1, 0, Decision.LIGHT, 1),
        (0, pixels, 0, Decision.SCATTER, 1),
        (0, pixels, 0, Decision.LIGHT, 2),
    ):
        assert_independent(base[:, 0], backend.map(point, *other)[:, 0])


def test_two_decisions_of_one_pixel_cover_their_product(backend):
    index = np.arange(2**16)
    light, scatter = (
        backend.map(point, 0, 5, index, each, 1) for each in Decision if each in (1, 2)
    )
    assert abs(np.mean((light < 0.5).all(axis=1) & (scatter < 0.5).all(axis=1)) - 1 / 16) < 0.004
