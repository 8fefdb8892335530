"""A scene with Z up is the picture of its turned twin, with all coordinates its own."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

import sunlit
from sunlit import Box, Environment, ImageTexture, Medium, Scene, SceneError, Sky, Sphere
from sunlit.scene.upright import stood_upright
from sunlit.viewer.rig import likely_up

TURN = sunlit.rotate((1, 0, 0), 90)
OBJECTS = [Box((1, 2, 3), (1, 2, 0.5)), Sphere((2, 1.5, 3.5), 0.5)]
IMAGE = ImageTexture(np.random.default_rng(0).random((4, 8, 3)))


def twins(**fields):
    return Scene(OBJECTS, **fields), Scene([x.moved(TURN) for x in OBJECTS], up="z", **fields)


@pytest.mark.parametrize(
    "fields",
    [{}, {"environment": Environment(IMAGE, rotation=40), "medium": Medium(absorption=0.1)}],
)
def test_the_picture_and_the_passes_are_those_of_the_turned_scene(fields):
    settings = {"width": 24, "spp": 64, "passes": "position,normal", "integrator": "path_mis"}
    upright, turned = (sunlit.render(each, **settings) for each in twins(ground=True, **fields))
    np.testing.assert_allclose(turned.camera.to_world, TURN @ upright.camera.to_world, atol=1e-9)
    for name, values in upright.passes.items():
        np.testing.assert_allclose(turned.passes[name], values @ TURN[:3, :3].T, atol=1e-3)
    assert np.abs(turned.rgb - upright.rgb).mean() < 0.03 * upright.rgb.mean()


def test_cameras_are_placed_in_the_scenes_own_coordinates():
    upright, turned = map(sunlit.Renderer, twins())
    for first, second in zip(upright.orbit(3, 40), turned.orbit(3, 40), strict=True):
        np.testing.assert_allclose(second.to_world, TURN @ first.to_world, atol=1e-9)
    camera = turned.camera(look_from=(5, 0, 0), look_at=(0, 0, 0))
    np.testing.assert_allclose(camera.to_world[:3, [1, 3]].T, [[0, 0, 1], [5, 0, 0]], atol=1e-12)
    assert likely_up(turned.camera(look_from=(0, 0, 5), look_at=(0, 0, 0)), "z") == "+Z"


def test_a_sky_stands_upright_and_a_given_sun_stays_put():
    noon = datetime(2020, 6, 1, 10, tzinfo=UTC)
    for sky in Sky(), Sky.at(noon, 50, 0):
        turned = stood_upright(sky, "z")
        np.testing.assert_allclose(turned.sun_direction, TURN[:3, :3] @ sky.sun_direction)
        np.testing.assert_array_equal(turned.up, (0, 0, 1))
        assert stood_upright(turned, "z") is turned
    np.testing.assert_allclose(
        Sky.at(noon, 50, 0, up=(0, 0, 1)).sun_direction, turned.sun_direction
    )
    given = stood_upright(replace(sky, sun_direction=(0, 0.6, 0.8)), "z")
    np.testing.assert_allclose(given.sun_direction, (0, 0.6, 0.8))


def test_staging_twice_turns_the_environment_once():
    staged = sunlit.stage(sunlit.stage(twins()[1]))
    np.testing.assert_allclose(staged.environment.axes(), TURN[:3, :3], atol=1e-12)


def test_a_file_is_told_which_axis_is_up(tmp_path):
    path = tmp_path / "sheet.obj"
    path.write_text("v 0 0 0\nv 1 0 0\nv 0 1 2\nf 1 2 3\n")
    scene = sunlit.load(path, up="Z")
    assert scene.up == "z"
    assert scene.objects[0].positions.max(axis=0).tolist() == [1, 1, 2]
    with pytest.raises(SceneError, match="up must be one of y, z"):
        sunlit.load(path, up="x")
