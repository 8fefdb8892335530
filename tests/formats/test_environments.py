"""Environments that are turned, tinted, added up, or laid out as in Mitsuba and pbrt."""

import mitsuba
import numpy as np
import pytest

from sunlit import Environment, ImageTexture, Scene, SceneError, SceneWarning, rotate, scale
from sunlit.formats.environments import combined, from_equal_area, from_mitsuba, from_pbrt_v3
from sunlit.images import panoramas
from support.scenes import camera, floor, picture
from support.skies import mitsuba_radiance, seen_toward, spread_directions

TURN = rotate((1, 2, 3), 70)
MIRRORED = TURN @ scale((2, -2, 2))


def pixels_of(environment):
    return environment.radiance.source.astype(float) * environment.intensity


def power(environment):
    pixels = pixels_of(environment)
    return 4 * np.pi * panoramas.mean_radiance(pixels, environment.rows_between_poles(len(pixels)))


def texel_directions(environment):
    height, width = environment.radiance.source.shape[:2]
    local = panoramas.directions(
        (np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height
    )
    return local @ environment.axes().T


def equal_area_directions(side):
    """Clarberg's map, at the texels' centres."""
    v, u = 2 * (np.mgrid[:side, :side] + 0.5) / side - 1
    inside = 1 - abs(u) - abs(v)
    r = 1 - abs(inside)
    phi = ((abs(v) - abs(u)) / np.maximum(r, 1e-12) + 1) * np.pi / 4
    ring = r * np.sqrt(2 - r**2)
    sizes = np.dstack([np.cos(phi) * ring, np.sin(phi) * ring, 1 - r**2])
    return np.copysign(sizes, np.dstack([u, v, inside]))


def test_an_envmap_shows_what_mitsubas_does():
    pixels = np.random.default_rng(0).random((4, 8, 3), np.float32)
    emitter = {"type": "envmap", "bitmap": mitsuba.Bitmap(pixels), "scale": 2}
    turn = TURN @ scale((1, -1, 1))
    toward = spread_directions(40)
    ours = seen_toward(from_mitsuba(ImageTexture(pixels), 2, turn), toward)
    np.testing.assert_allclose(ours, mitsuba_radiance(emitter, toward, turn), atol=2e-4)


@pytest.mark.parametrize("rows_at_poles", [False, True])
def test_a_mirrored_and_tinted_environment_is_sampled_without_bias(device, rows_at_poles):
    pixels = np.random.default_rng(1).random((4, 8, 3)) ** 6
    sky = Environment(
        ImageTexture(pixels), (1, 0.5, 0.2), 30, to_world=MIRRORED, rows_at_poles=rows_at_poles
    )
    scene = Scene([floor()], camera((0, 1, 0), size=(4, 4)), environment=sky)
    sampled, met = (
        picture(scene, device, spp=4096, integrator=name).mean(axis=(0, 1))
        for name in ("path_ems", "path_mats")
    )
    assert sampled == pytest.approx(met, rel=0.01)


def test_an_uneven_scale_is_refused():
    with pytest.raises(SceneError, match="same scale"):
        Environment(1, to_world=scale((1, 2, 1)))


def test_pbrt_v3_has_z_at_the_top_and_y_a_quarter_across():
    sky = from_pbrt_v3(ImageTexture(np.ones((3, 2))))
    toward = texel_directions(sky)
    np.testing.assert_allclose(toward[1], [[0, 1, 0], [0, -1, 0]], atol=1e-12)
    np.testing.assert_allclose(toward[0, 0], [0, 0.5, 0.75**0.5], atol=1e-12)
    np.testing.assert_allclose(sky.axes() @ (0, 0, -1), (1, 0, 0), atol=1e-12)


@pytest.mark.parametrize("side", [101, 256])
def test_an_equal_area_map_keeps_its_directions(side):
    sky = from_equal_area(ImageTexture(1 + equal_area_directions(side)), to_world=TURN)
    expected = 1 + texel_directions(sky) @ TURN[:3, :3]
    np.testing.assert_allclose(pixels_of(sky), expected, atol=4 / side)


@pytest.mark.parametrize("texel", [(128, 127), (100, 171), (127, 0), (255, 255), (20, 230)])
def test_a_sun_of_one_texel_keeps_its_power_and_stays_small(texel):
    square = np.zeros((256, 256, 3))
    square[texel] = 3e7, 2e7, 1e7
    sky = from_equal_area(ImageTexture(square), 2)
    pixels = pixels_of(sky)
    areas = -np.diff(np.cos(np.linspace(0, np.pi, 257))) * 2 * np.pi / 512
    assert areas @ pixels.sum(axis=1) == pytest.approx(2 * square[texel] * 4 * np.pi / 256**2, 1e-3)
    cosines = texel_directions(sky)[pixels[..., 0] > 1] @ equal_area_directions(256)[texel]
    assert np.degrees(np.arccos(cosines.min())) < 1.3  # A texel is 0.8 degrees wide.


def test_an_even_equal_area_map_stays_even():
    assert (pixels_of(from_equal_area(ImageTexture(np.full((1, 1), 0.75)))) == 0.75).all()


def test_an_equal_area_map_must_be_square_and_is_repaired():
    with pytest.raises(SceneError, match=r"line 3.*4x2.*square"):
        from_equal_area(ImageTexture(np.ones((2, 4)), origin="line 3"))
    with pytest.warns(SceneWarning, match="repaired 1 "):
        sky = from_equal_area(ImageTexture([[1, 1], [1, np.nan]]))
    assert (pixels_of(sky) == 1).all()


def test_colours_add_up_and_leave_an_image_as_it_is():
    assert combined([]) is None
    assert combined([Environment(1, 2), Environment((1, 2, 3))]).radiance == (3, 4, 5)
    sky = from_mitsuba(ImageTexture(np.eye(4)), (1, 2, 3), TURN)
    both = combined([Environment(0.5), sky])
    np.testing.assert_allclose(pixels_of(both), np.eye(4)[..., None] * (1, 2, 3) + 0.5)
    assert both.rows_at_poles
    assert (both.axes() == sky.axes()).all()


def test_turned_images_add_up():
    random = np.random.default_rng(2)
    first = Environment(ImageTexture(random.random((3, 4, 3))), rotation=20)
    second = from_mitsuba(ImageTexture(random.random((4, 8, 3))), (1, 2, 3), MIRRORED)
    both = combined([first, second])
    toward = spread_directions(12)
    expected = seen_toward(first, toward) + seen_toward(second, toward)
    np.testing.assert_allclose(seen_toward(both, toward), expected, atol=0.02)
    assert power(both) == pytest.approx(power(first) + power(second), rel=1e-4)
