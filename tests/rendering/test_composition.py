"""Framing by angles, zooming, and shadows that fade toward the edges."""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion

import sunlit
from sunlit import Box, Renderer, SceneError


def in_picture(camera, points):
    """From -1 to 1 across each side."""
    local = (points - camera.to_world[:3, 3]) @ camera.pose()[:3, :3]
    return local[:, :2] / local[:, 2:] / camera.half_size()


@pytest.mark.parametrize("size", [(9, 7, 0.1), (1, 1, 8)])
@pytest.mark.parametrize("angles", [(0, 0), (-50, 35), (120, 90)])
def test_angles_frame_the_objects_tightly_from_that_side(size, angles):
    box = Box((5, 6, 7), size)
    corners = box.positions * size + (5, 6, 7)
    renderer = Renderer(box, up="z")
    camera = renderer.camera(angles=angles)
    turn, rise = np.radians(angles)
    toward = np.sin(turn) * np.cos(rise), -np.cos(turn) * np.cos(rise), np.sin(rise)
    np.testing.assert_allclose(-camera.pose()[:3, 2], toward, atol=1e-9)
    spots = in_picture(camera, corners)
    assert np.ptp(spots, axis=0).max() == pytest.approx(2 * np.abs(spots).max())
    assert 0.85 < np.abs(spots).max() < 0.95
    zoomed = renderer.camera(angles=angles, zoom=0.5)
    np.testing.assert_allclose(in_picture(zoomed, corners), spots / 2, atol=1e-9)


@pytest.mark.parametrize("wrong", [{"angles": 30}, {"angles": (0, 91)}, {"zoom": 0}, {"fade": 1}])
def test_mistakes_are_named(wrong):
    with pytest.raises(SceneError, match=f"{next(iter(wrong))} must be"):
        sunlit.render(Box(), **wrong)


def test_shadows_fade_at_the_edges_and_objects_do_not():
    renderer = Renderer(Box(size=(4, 1, 1)), ground=True)
    settings = {"width": 48, "spp": 8, "zoom": 1.4, "background": "white"}
    plain, faded = (renderer.render(fade=fade, **settings) for fade in (0, 0.2))
    is_box = renderer.render(passes="depth", **settings).passes["depth"] > 0
    assert plain.rgb[-1][~is_box[-1]].mean() < 0.97
    assert np.median(faded.rgb[-1][~is_box[-1]]) == pytest.approx(1)
    is_within = binary_erosion(is_box, np.ones((5, 5)))
    assert is_within[:, -3].any()
    np.testing.assert_allclose(faded.rgb[is_within], plain.rgb[is_within], atol=1e-5)
    np.testing.assert_allclose(faded.rgb[8:-8, 10:-10], plain.rgb[8:-8, 10:-10], atol=1e-6)
