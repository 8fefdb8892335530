from dataclasses import replace

import numpy as np
import pytest

from sunlit import AreaLight, Camera, Diffuse, Scene, SceneError, look_at, scale, translate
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
    [
        ("tent", 0.25, 0.75),
        ("gaussian", 0.5, 0.6063986),
        ("mitchell", 1, 1 / 16),
        ("box", 0.4, 1),
        ("lanczos", 1.5, -4 / (3 * np.pi**2)),
    ],
)
def test_filter_profiles(name, x, value):
    middle, there = profile(FILTERS[name](), np.array([0, x]))
    assert there / middle == pytest.approx(value)


@pytest.mark.parametrize("name", FILTERS)
def test_an_even_field_has_no_noise_under_any_filter(device, name):
    rgb = picture(Scene([panel(scale(100), 0.5)], camera((0, 0, 1))), device, filter=name, spp=2)
    np.testing.assert_allclose(rgb, 0.5, rtol=1e-6)


@pytest.mark.parametrize(
    "fields", [{}, {"fov_axis": "y", "shift": (0.2, -0.1), "pixel_aspect": 2}, {"ortho_width": 3}]
)
def test_a_crop_keeps_each_pixels_ray(fields):
    whole = camera((0, 0, 1), **fields)
    part = whole.cropped(3, 20, 8, 5)
    assert (part.width, part.height) == (8, 5)
    moved = whole.intrinsics() - [[0, 0, 3], [0, 0, 20], [0, 0, 0]]
    np.testing.assert_allclose(part.intrinsics(), moved)


def test_a_crop_lies_within_the_picture():
    assert Camera(width=60_000, height=2).cropped(0, 0, 1, 1).width == 1
    with pytest.raises(SceneError, match="width must be a whole number from 1 to 30"):
        camera((0, 0, 1)).cropped(10, 0, 31, 5)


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


def test_a_thin_lens_is_sharp_in_its_plane_of_focus_and_blurs_a_disk_elsewhere(device):
    def edge(distance):
        right = panel(translate((100, 0, -distance)) @ scale(100))
        lens = camera(
            (0, 0, 0), (0, 0, -1), fov=90, size=(20, 2), aperture_radius=1, focus_distance=2
        )
        return picture(Scene([right], lens), device, spp=16384)[..., 0].mean(axis=0)

    np.testing.assert_allclose(edge(2), np.arange(20) >= 10, atol=1e-3)
    # Twice as far away, the circle of confusion has a radius of 2.5 pixels.
    x = np.clip((np.arange(2000) + 0.5 - 1000) / 250, -1, 1)
    covered = 0.5 + (x * np.sqrt(1 - x**2) + np.arcsin(x)) / np.pi
    np.testing.assert_allclose(edge(4), covered.reshape(20, 100).mean(axis=1), atol=5e-3)


def test_an_orthographic_camera_keeps_sizes_at_any_distance(device):
    view = camera((0, 0, 0), (0, 0, -1), size=(8, 8), ortho_width=4)
    for distance in (1, 50):
        rgb = picture(Scene([panel(translate((1, 1, -distance)))], view), device, spp=4)[..., 0]
        assert rgb[:4, 4:].min() == 1
        assert rgb.sum() == 16


@pytest.mark.parametrize("convention", ["opencv", "opengl"])
def test_intrinsics_and_pose_come_back_as_they_went_in(convention):
    k = [[500, 0, 300.5], [0, 450, 260], [0, 0, 1]]
    pose = look_at((1, 2, 3), (0, 1, 0))
    view = Camera.from_intrinsics(k, pose, 640, 480, convention)
    np.testing.assert_allclose(view.intrinsics(convention), k)
    np.testing.assert_allclose(view.pose(convention), pose)
