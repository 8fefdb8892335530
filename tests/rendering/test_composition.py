"""Framing by angles, zooming, and shadows that fade toward the edges."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.ndimage import binary_erosion

import sunlit
from sunlit import Box, Renderer, SceneError
from sunlit.images.reading import read_pixels
from support.commands import sunlit as command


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


def test_an_orbit_is_zoomed_and_cropped_from_where_it_stands():
    renderer = Renderer(Box())
    plain = renderer.orbit(3)[1]
    near = renderer.orbit(3, zoom=2, crop=(0, 0, 400, 600))[1]
    np.testing.assert_allclose(near.to_world, plain.to_world)
    np.testing.assert_allclose(near.half_size(), np.divide(plain.half_size(), (4, 2)))


def test_commands_take_each_setting_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trimesh.creation.box((4, 1, 1)).export("box.obj")
    settings = {"width": 48, "spp": 4, "zoom": 1.3, "fade": 0.3, "background": "white"}
    options = [f"--{name}={value}" for name, value in settings.items()]
    options += ["--ground", "--angles", "-30,40", "--crop", "4,2,40,30"]
    expected = sunlit.render(
        "box.obj", ground=True, angles=(-30, 40), crop=(4, 2, 40, 30), **settings
    ).image()
    command("render", "box.obj", *options, "-o", "still.png")
    command("render", "box.obj", *options, "--frames", 0, "-o", "frame.png")
    command("batch", "box.obj", *options, "-o", "out")
    for file in Path("still.png"), Path("frame.png"), next(Path("out").glob("*/000.png")):
        assert np.abs(read_pixels(file).astype(int) - expected).mean() < 0.5
    said = command("batch", "box.obj", *options, "--views", 2, "-o", "ring", status=2).output
    assert "--angles is for a single view" in said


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
