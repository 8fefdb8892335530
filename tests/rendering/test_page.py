"""What a transparent picture lets through: glass, and the shadows that a ground catches."""

from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import Diffuse, Environment, Glass, Scene, ShadowCatcher, Sphere, SunLight
from sunlit.images.reading import read_pixels
from support.caustics import clear, from_above, on_the_cpu, sun_at
from support.closed_forms import check_caught_shadow
from support.glassware import block
from support.optics import reflectance, through_faces
from support.scenes import floor

GROUND = floor(ShadowCatcher())
PASSED = through_faces(reflectance(1.5), reflectance(1.5))


def render(objects, device="cpu", spp=64, view=from_above(0.3), **fields):
    result = sunlit.render(Scene(objects, view, transparent=True, **fields), device=device, spp=spp)
    assert result.stats.nonfinite_samples == 0
    return result


def over_white(result):
    return result.rgb + 1 - result.alpha[..., None]


@pytest.mark.parametrize("material", [Glass(1.5), clear(), clear(roughness=0.1)])
def test_the_page_shows_through_clear_glass(device, material):
    result = render([block((2, 0.05, 2), material=material)], device, environment=Environment(0.2))
    assert result.alpha.mean() == pytest.approx(1 - PASSED, abs=0.005)
    assert over_white(result).mean() == pytest.approx(PASSED + 0.2 * (1 - PASSED), abs=0.005)


@on_the_cpu
def test_tinted_glass_tints_a_white_page(device):
    glass = clear(1, attenuation_color=(0.9, 0.5, 0.2), attenuation_distance=0.1)
    result = render([block((2, 0.05, 2), material=glass)], device, 256, environment=Environment(5))
    np.testing.assert_allclose(over_white(result).mean(axis=(0, 1)), (0.9, 0.5, 0.2), atol=0.005)


@on_the_cpu
def test_frosted_glass_hides_the_page(device):
    frosted = block((2, 0.05, 2), material=clear(roughness=0.4))
    assert (render([frosted], device, environment=Environment(1)).alpha == 1).all()


@on_the_cpu
def test_glass_does_not_make_the_ground_behind_it_opaque(device):
    pane = block((0.6, 0.02, 0.6), (0, 2, 0))
    result = render([GROUND, pane], device, view=from_above(3), lights=[sun_at(50)])
    assert result.alpha.mean() == pytest.approx(1 - PASSED, abs=0.005)


@pytest.mark.parametrize(("fills", "key"), [(3, 0.2), (150, 4)])
def test_a_shadow_among_many_suns(device, fills, key):
    turns = np.arange(fills) * 2 * np.pi / fills
    suns = [SunLight((np.cos(each), -1, np.sin(each)), 1 / fills) for each in turns]
    roof = block((0.8, 0.01, 0.8), (0, 4, 0), Diffuse(0))
    alpha = render([GROUND, roof], device, lights=[*suns, sun_at(0, irradiance=key)]).alpha
    assert alpha.mean() == pytest.approx(key / (key + 0.5**0.5), abs=0.002)


@on_the_cpu
def test_a_shadow_has_no_bias_where_light_samples_are_poor(device):
    check_caught_shadow(device)


def test_a_window_casts_a_faint_shadow():
    result = render([GROUND, block((2, 0.01, 2), (0, 1, 0))], lights=[sun_at(0)])
    assert result.alpha.mean() == pytest.approx(1 - PASSED, abs=0.006)


@on_the_cpu
def test_clear_glass_casts_no_shadow_under_an_even_sky(device):
    ball = Sphere((0, 3, 0), 2.5, Glass(1.02))
    result = render([GROUND, ball], device, 1024, environment=Environment(1))
    assert over_white(result).mean() == pytest.approx(1, abs=0.01)


def test_a_caught_caustic_is_the_one_on_a_white_floor(device):
    light = sun_at(0, angle=5)
    ball = Sphere((0, 0.8, 0), 0.4, Glass(1.5))
    view = from_above(0.3, 1.2, 32)
    caught = render([GROUND, ball], device, 512, view, lights=[light])
    lit, bare = (
        render([floor(Diffuse(0.01)), *each], device, 512, view, lights=[light]).rgb
        for each in ([ball], [])
    )
    expected = lit / bare.mean()
    assert expected.max() > 2
    assert np.abs(over_white(caught) - expected).mean() < 0.02
    assert over_white(caught).mean() == pytest.approx(expected.mean(), rel=0.005)
    caught.save("caught.png")
    red, *_, alpha = read_pixels(Path("caught.png"))[16, 16]
    assert red == 255
    assert alpha > 100


@pytest.mark.parametrize("spp", [1, 2, 16])
def test_a_shadow_is_denoised_with_the_picture(spp):
    view = from_above(2, 1.0, 32, at=(1.1, 0))
    scene = Scene([block(0.5, material=Diffuse())], view, [], Environment(1), True, True)
    converged = sunlit.render(scene, spp=1024, seed=1).alpha
    raw, smooth = (sunlit.render(scene, spp=spp, denoise=each).alpha for each in (False, True))
    assert np.square(smooth - converged).mean() < np.square(raw - converged).mean() / 4
