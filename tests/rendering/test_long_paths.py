"""Paths that bounce for long and lose nothing. Under a white sky, all that is white vanishes."""

import numpy as np
import pytest

import sunlit
from sunlit import Camera, Diffuse, Environment, Glass, Mirror, Principled, Scene, look_at, scale
from support.scenes import picture
from tools.shapes import cube


def under_a_white_sky(solid, eye, width):
    view = Camera(look_at(eye, (0, 0, 0)), ortho_width=width, width=8, height=8)
    return Scene([solid], view, [], Environment(1))


@pytest.mark.parametrize("length", [300, 1000, 5000])
@pytest.mark.parametrize(
    "material", [Glass(), Principled(1, roughness=0, transmission=1)], ids=["glass", "principled"]
)
def test_a_light_pipe_shows_the_sky(device, material, length):
    to_world = sunlit.translate((0, 0, -length / 2)) @ scale((0.5, 0.5, length / 2))
    scene = under_a_white_sky(cube(material=material, to_world=to_world), (2, 0, 2), 0.1)
    assert np.median(picture(scene, device, spp=128)) == pytest.approx(1, abs=0.03)


def test_a_coiled_light_pipe_shows_the_sky_without_noise(device):
    angles = np.linspace(0, 20 * np.pi, 481)[:, None]
    radii = 1 + 0.02 * np.array([-1, 1, 1, -1])
    heights = 0.01 * angles + 0.02 * np.array([-1, -1, 1, 1])
    positions = np.stack([radii * np.cos(angles), heights, radii * np.sin(angles)], -1)
    rings = np.arange(heights.size).reshape(-1, 4)
    turned = np.roll(rings, -1, axis=1)
    sides = np.stack([rings[:-1], turned[:-1], turned[1:], rings[1:]], -1).reshape(-1, 4)
    quads = np.vstack([sides, rings[0, ::-1], rings[-1]])
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    coil = sunlit.Mesh(positions.reshape(-1, 3), triangles, material=Glass())
    view = Camera(look_at((1, -0.02, -0.04), (1, 0, 0)), ortho_width=0.02, width=8, height=8)
    found = picture(Scene([coil], view, [], Environment(1)), device, spp=16)
    np.testing.assert_allclose(found, 1, atol=0.07)


@pytest.mark.parametrize("color", [1, (1, 0.8, 0.4)], ids=["white", "tinted"])
@pytest.mark.parametrize("roughness", [0.2, 1])
@pytest.mark.parametrize("ior", [1.5, 4])
def test_a_frosted_gem_returns_all_of_the_light_that_it_does_not_tint(
    device, ior, roughness, color
):
    gem = cube(material=Principled(color, roughness=roughness, ior=ior, transmission=1))
    red = picture(under_a_white_sky(gem, (3, 2, 5), 1.5), device, spp=1024)[..., 0]
    assert np.median(red) == pytest.approx(1, abs=0.02)
    np.testing.assert_allclose(red, 1, atol=0.15)


@pytest.mark.filterwarnings("ignore:the picture is black")
@pytest.mark.parametrize(("material", "limit"), [(Diffuse(1), 256), (Mirror(1), 4096)])
def test_trapped_paths_end_after_twice_their_limit_on_average(device, material, limit):
    room = cube(inward=True, material=material)
    view = Camera(look_at((0.1, 0.2, 0.3), (1, 0.7, 0)), 40, 8, 8)
    short, whole = (
        sunlit.render(Scene([room], view), device=device, spp=8, max_depth=depth).stats.rays
        for depth in (100, None)
    )
    rays_per_bounce = short / 100  # Shadow rays count too.
    assert limit < whole / rays_per_bounce < 3 * limit


@pytest.mark.filterwarnings("ignore:the picture is black")
def test_paths_that_circle_in_glass_end_as_soon_as_those_in_a_matte_room(device):
    near_the_rim = Camera(look_at((0.9, 0, 0), (0.9, 0, 1)), 10, 8, 8)
    ball = sunlit.Sphere((0, 0, 0), 1, Glass())
    stats = sunlit.render(Scene([ball], near_the_rim), device=device, spp=8).stats
    assert 256 < stats.rays / stats.paths < 3 * 256


@pytest.mark.filterwarnings("ignore:the picture is black")
@pytest.mark.parametrize("material", [Mirror(1), Diffuse(1)], ids=["mirror", "matte"])
@pytest.mark.parametrize(("centre", "radius"), [(0, 1), (3, 0.02), (-40, 700)])
def test_no_long_path_slips_out_of_a_sphere(device, material, centre, radius):
    eye = np.add((0.8 * radius, 0, 0), centre)
    view = Camera(look_at(eye, np.add(eye, (0, 0, radius))), 90, 8, 8)
    ball = sunlit.Sphere((centre,) * 3, radius, material)
    assert not picture(Scene([ball], view, [], Environment(1)), device, spp=4).any()
