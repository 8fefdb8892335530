"""The phase function, as the lobe of a collision."""

import numpy as np
import pytest

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.bsdf import Scatter, eval_bsdf, sample_bsdf
from sunlit.kernels.materials.lobes import BOUNDARIES, PHASE, phase_lobes
from sunlit.kernels.maths.vectors import UP, Vec2, Vec3
from support.statistics import assert_follows, uniform_pairs

FLAGS = {PHASE, BOUNDARIES}


@kernel
def turn(anisotropy: float, u: Vec2) -> Scatter:
    return sample_bsdf(phase_lobes(anisotropy), UP, u, 0.5, 1)


@kernel
def density(anisotropy: float, incoming: Vec3) -> float:
    return eval_bsdf(phase_lobes(anisotropy), UP, incoming).pdf


def run(backend, function, anisotropy, last):
    return backend.map(function, np.full(len(last), anisotropy), last, flags=FLAGS)


@pytest.mark.parametrize("anisotropy", [0, 1e-6, 0.3, -0.6, 0.85])
def test_samples_follow_the_phase_function(backend, anisotropy):
    drawn = run(backend, turn, anisotropy, uniform_pairs(100_000))
    assert_follows(drawn["incoming"], len(drawn), lambda at: run(backend, density, anisotropy, at))


@pytest.mark.parametrize("anisotropy", [1e-6, 0.5, 0.99, -0.99])
def test_light_turns_by_the_mean_cosine_and_none_is_lost(backend, anisotropy):
    u = np.tile((np.arange(100_000)[:, None] + 0.5) / 100_000, 2)
    drawn = run(backend, turn, anisotropy, u)
    cosines = -drawn["incoming"][:, 2].astype(float)
    assert cosines.mean() == pytest.approx(anisotropy, abs=1e-4)
    spread = 1 + anisotropy**2 - 2 * anisotropy * cosines
    expected = (1 - anisotropy**2) / (4 * np.pi * spread**1.5)
    np.testing.assert_allclose(drawn["pdf"], expected, rtol=1e-3)
    np.testing.assert_allclose(drawn["weight"], 1, rtol=1e-6)
    assert (drawn["eta"] == 1).all()
    assert not drawn["sharp"].any()
