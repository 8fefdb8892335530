from dataclasses import replace

import numpy as np
import pytest

from sunlit import AreaLight, Diffuse, Scene, SceneError, look_at, scale, translate
from sunlit.pack.filters import profile
from sunlit.scene.camera import FILTERS
from support.scenes import camera, picture
from tools.shapes import quad


def panel(to_world, radiance=1):
    return quad(material=Diffuse(0), light=AreaLight(radiance), to_world=to_world)


def test_the_field_of_view_is_horizontal_and_the_top_row_comes_first(device):
    upper_right = panel(translate((0.25, 0.125, 0)) @ scale((0.25, 0.125, 1)))
    rgb = picture(Scene([upper_right], camera((0, 0, 1), fov=90, size=(16, 8))), device)
    expected = np.zeros((8, 16))
    expected[2:4, 8:12] = 1
    np.testing.assert_allclose(rgb[..., 0], expected, atol=0.02)


@pytest.mark.parametrize("name", FILTERS)
def test_an_edge_shows_the_integral_of_the_filter(device, name):
    right = panel(translate((100.05, 0, 0)) @ scale(100))
    scene = Scene([right], camera((0, 0, 1), fov=90, size=(8, 2)))
    row = picture(scene, device, filter=name, spp=8192)[..., 0].mean(axis=0)
    kind = FILTERS[name]()
    offsets = np.linspace(-kind.radius, kind.radius, 100_001)
    weights = profile(kind, offsets)
    expected = [weights[x + 0.5 + offsets > 4.2].sum() / weights.sum() for x in range(8)]
    np.testing.assert_allclose(row, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [("tent", 0.25, 0.75), ("gaussian", 0.5, 0.6063986), ("mitchell", 1, 1 / 16), ("box", 0.4, 1)],
)
def test_filter_profiles(name, x, value):
    middle, there = profile(FILTERS[name](), np.array([0, x]))
    assert there / middle == pytest.approx(value)


@pytest.mark.parametrize("name", FILTERS)
def test_an_even_field_has_no_noise_under_any_filter(device, name):
    rgb = picture(Scene([panel(scale(100), 0.5)], camera((0, 0, 1))), device, filter=name, spp=16)
    np.testing.assert_allclose(rgb, 0.5, rtol=1e-6)


def test_clipping_planes_lie_across_the_view_axis(device):
    layers = [panel(translate((0, 0, -z)) @ scale(50), z) for z in (1, 2)]
    view = camera((0, 0, 0), (0, 0, -1), fov=120)
    assert (picture(Scene(layers, replace(view, near=1.01, far=2.01)), device, spp=1) == 2).all()


@pytest.mark.parametrize(
    ("target", "up", "top"),
    [((0, -1, 0), (0, 1, 0), (0, 0, -1)), ((0, 0, 1), (0, 0, 1), (0, 1, 0))],
)
def test_looking_along_up_falls_back(target, up, top):
    np.testing.assert_allclose(look_at((0, 0, 0), target, up)[:3, 1], top, atol=1e-12)


def test_the_eye_cannot_be_the_target():
    with pytest.raises(SceneError, match="same point"):
        look_at((1, 2, 3), (1, 2, 3))
