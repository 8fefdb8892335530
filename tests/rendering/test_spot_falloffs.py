"""How a spot light fades between its two angles."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import Diffuse, PointLight, Scene, SpotLight
from sunlit.kernels.lights.records import SPOT_FALLOFFS
from sunlit.pack.world import pack_scene
from support.scenes import camera, floor, picture

# It sees a strip of the floor along X, in 16 pixels that are each 0.5 wide.
STRIP = replace(camera((0, 9, 0), ortho_width=8, size=(16, 1)), pixel_aspect=1e-3)
PLACES = (np.arange(16 * 64) + 0.5) / 128 - 4


def fade(spot, angles):
    inner, outer = np.cos(np.radians([spot.inner_angle, spot.outer_angle]))
    ramp = np.clip((np.cos(np.radians(angles)) - outer) / (inner - outer), 0, 1)
    linear = np.interp(angles, [spot.inner_angle, spot.outer_angle], [1, 0])
    fades = {"squared": ramp**2, "quartic": ramp**4, "smooth": 3 * ramp**2 - 2 * ramp**3}
    return fades.get(spot.falloff, linear)


@pytest.mark.parametrize(
    "spot",
    [
        SpotLight((0, 2, 0), (0, -1, 0), 4, 15, 55, falloff="linear"),
        SpotLight((0, 2, 0), (0, -1, 0), 4, 15, 55, falloff="smooth"),
        SpotLight((0, 2, 0), (0, -1, 0), 4, 15, 55, falloff="quartic"),
        SpotLight((0, 2, 0), (0, 1, 0), 4, 100, 180, falloff="linear"),
        SpotLight((0, 2, 0), (1, 0, 0), 4, 60, 140),
    ],
    ids=lambda spot: f"{spot.falloff}-{spot.outer_angle:g}",
)
def test_the_light_on_a_floor_follows_the_falloff(device, spot):
    unseen = SpotLight((0, -9, 0), (0, -1, 0), falloff="linear")  # Makes the tree choose.
    scene = Scene([floor(Diffuse(1), 5)], STRIP, [spot, unseen])
    offsets = np.outer(PLACES, (1, 0, 0)) - spot.position
    distances = np.linalg.norm(offsets, axis=1)
    angles = np.degrees(np.arccos(offsets @ spot.direction / distances))
    expected = (8 * fade(spot, angles) / distances**3 / np.pi).reshape(16, -1).mean(axis=1)
    np.testing.assert_allclose(picture(scene, device, spp=256)[0, :, 0], expected, atol=3e-4)


def test_a_wide_spot_with_a_radius_shines_behind_itself():
    spot = SpotLight((0, 2, 0), (0, 1, 0), 4, 100, 170, radius=0.01, falloff="linear")
    unseen = PointLight((0, -9, 0))
    ball, point = (
        picture(Scene([floor()], STRIP, [each, unseen]), spp=256)
        for each in (spot, replace(spot, radius=0))
    )
    assert point.max() > 0.01
    np.testing.assert_allclose(ball, point, atol=0.01 * point.max())


def test_the_usual_falloff_compiles_no_other():
    spot = SpotLight((0, 2, 0), (0, -1, 0))
    assert SPOT_FALLOFFS not in pack_scene(Scene([floor()], lights=[spot])).flags
