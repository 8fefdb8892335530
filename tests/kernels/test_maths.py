import numpy as np
import pytest

from sunlit.checking.directions import direction
from sunlit.kernels.maths import scalars
from sunlit.kernels.maths.frames import frame_around
from sunlit.kernels.maths.vectors import cross, on_unit_circle


def spread(low, high):
    return np.linspace(low, high, 20_001, dtype=np.float32)


def test_exp(backend):
    x = spread(-80, 80)
    np.testing.assert_allclose(backend.map(scalars.exp, x), np.exp(x.astype(float)), rtol=2e-6)
    assert backend.map(scalars.exp, np.array([-1e3, -np.inf])).tolist() == [0, 0]


def test_log(backend):
    x = np.exp(spread(-80, 80))
    np.testing.assert_allclose(backend.map(scalars.log, x), np.log(x.astype(float)), rtol=5e-7)


@pytest.mark.parametrize("radius", [1e-10, 1, 1e10])
def test_atan2(backend, radius):
    y = radius * np.sin(spread(-3.14, 3.14))
    x = radius * np.cos(spread(-3.14, 3.14))
    expected = np.arctan2(y, x, dtype=float)
    np.testing.assert_allclose(backend.map(scalars.atan2, y, x), expected, rtol=5e-7)


def test_sine_and_cosine(backend):
    turns = spread(-2, 2)
    expected = direction(0, 2 * np.pi * turns.astype(float))[:, :2]
    np.testing.assert_allclose(backend.map(on_unit_circle, turns), expected, atol=2e-7)


def test_the_cross_product_of_nearly_parallel_vectors_keeps_its_direction(backend):
    a, noise = np.random.default_rng(0).normal(size=(2, 1000, 3)).astype(np.float32)
    b = a + noise * np.float32(1e-5)
    np.testing.assert_allclose(backend.map(cross, a, b), np.cross(a.astype(float), b), rtol=1e-6)


def test_frames_are_orthonormal_and_right_handed(backend):
    frames = backend.map(frame_around, direction(spread(-1, 1).astype(float), spread(0, 999)))
    matrices = frames.view(np.float32).reshape(-1, 3, 3)
    np.testing.assert_allclose(matrices @ matrices.mT - np.eye(3), 0, atol=1e-6)
    np.testing.assert_allclose(np.linalg.det(matrices), 1, atol=1e-6)
