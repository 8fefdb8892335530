import numpy as np
import pytest

import sunlit
from sunlit.scene.framing import Outline
from sunlit.scene.layouts import Layout

BALL = sunlit.Sphere((1, 2, 3), 2)


def directions(count, up="y", seed=0, **fields):
    return Layout(**fields).directions(Outline([BALL], up=up), count, np.random.default_rng(seed))


def degrees_between(first, second):
    return np.degrees(np.arccos(np.vecdot(first, second).clip(-1, 1)))


@pytest.mark.parametrize("count", [12, 37, 100, 500])
@pytest.mark.parametrize(("shape", "area"), [("sphere", 4 * np.pi), ("hemisphere", 2 * np.pi)])
def test_views_are_evenly_spread_and_each_is_next_to_the_last(shape, area, count):
    found = directions(count, shape=shape)
    spacing = np.degrees(np.sqrt(area / count))
    gaps = degrees_between(found[:, None], found) + 360 * np.eye(count)
    assert gaps.min() > 0.75 * spacing
    assert degrees_between(found[1:], found[:-1]).max() < 1.1 * spacing
    assert found[:, 1].mean() == pytest.approx(0.5 if shape == "hemisphere" else 0, abs=1e-9)
    # A spiral that ends on the equator leans by its spacing over a turn.
    assert np.linalg.norm(found[:, ::2].mean(axis=0)) < 1.1 * spacing / 360


def test_jitter_is_seeded_and_bounded():
    even = directions(200, "z", shape="hemisphere")
    strayed = directions(200, "z", shape="hemisphere", jitter=10)
    assert 9.5 < degrees_between(even, strayed).max() <= 10
    assert strayed[:, 2].min() >= 0
    np.testing.assert_allclose(np.linalg.norm(strayed, axis=1), 1)
    assert (strayed == directions(200, "z", shape="hemisphere", jitter=10)).all()
    assert (strayed != directions(200, "z", 1, shape="hemisphere", jitter=10)).all()


def test_a_renderer_lays_out_cameras_that_face_the_objects():
    renderer = sunlit.Renderer(sunlit.Scene([BALL]), device="cpu")
    cameras = renderer.orbit(20, layout="sphere", jitter=3, seed=4, width=50)
    poses = np.array([each.pose() for each in cameras])
    offsets = BALL.center - poses[:, :3, 3]
    distances = np.linalg.norm(offsets, axis=1, keepdims=True)
    np.testing.assert_allclose(offsets / distances, poses[:, :3, 2], atol=1e-9)
    assert np.ptp(distances) < 1e-9
    assert (offsets[:, 1] > 0).sum() in (9, 10, 11)
    assert cameras[0].width == 50
    with pytest.raises(sunlit.SceneError, match="layout"):
        renderer.orbit(3, layout="cube")
