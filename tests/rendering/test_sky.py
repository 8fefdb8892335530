"""The physical sun and sky."""

import math
import pickle
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from sunlit import Diffuse, Environment, Mirror, Renderer, Scene, SceneError, SceneWarning
from sunlit.jobs import options
from sunlit.scene import atmosphere, daylight, spectra
from sunlit.scene.sky import Sky
from support.scenes import camera, floor, picture
from support.skies import mitsuba_radiance, seen_toward, spread_directions

ABOVE = camera((0, 1, 0), size=(4, 4))


def sun_at(elevation):
    return 0, math.sin(math.radians(elevation)), -math.cos(math.radians(elevation))


@pytest.mark.parametrize(("turbidity", "elevation"), [(1, 3), (3.4, 40), (10, 90)])
def test_the_sky_and_the_sun_have_mitsubas_radiance(turbidity, elevation):
    sun = sun_at(elevation)
    sky = Sky(sun, turbidity, (0.1, 0.5, 0.9), intensity=1, sun_angle=2, below="black")
    toward = np.array([*spread_directions(24), sun, sun_at(elevation + 1.1)])
    emitter = {"type": "sunsky", "sun_direction": sun, "turbidity": turbidity, "sun_aperture": 2}
    emitter["albedo"] = {"type": "rgb", "value": [0.1, 0.5, 0.9]}
    z_is_up = [[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]]
    expected = mitsuba_radiance(emitter, toward, z_is_up).clip(0)
    errors = abs(seen_toward(sky, toward) - expected).max(axis=1)
    assert (errors <= 0.005 * expected.max(axis=1)).all()


@pytest.mark.parametrize("sky", [Sky(), Sky(sun_at(8), 8, sun_angle=5)], ids=["noon", "haze"])
def test_the_ground_below_the_horizon_is_as_bright_as_a_floor(device, sky):
    lit = picture(Scene([floor(Diffuse(0.3))], ABOVE, environment=sky), device, spp=1024)
    assert lit.mean(axis=(0, 1)) == pytest.approx(seen_toward(sky, [(0, -1, 0)])[0], rel=0.005)


def test_white_paper_is_nearly_white_by_default():
    assert 0.8 < spectra.luminance(seen_toward(Sky(), [(0, -1, 0)])[0] / 0.3) < 1


def test_only_a_strong_sun_takes_all_the_shadow_rays():
    assert not daylight.daylight(Sky())[0].sampled
    assert daylight.daylight(Sky(sun_scale=0))[0].sampled


@pytest.mark.parametrize("environment", [Environment(2), Sky(sun_at(45))], ids=["even", "sky"])
def test_a_mirror_shows_an_environment_that_the_camera_does_not_see(environment):
    hidden = replace(environment, visible=False)
    mirrored = Scene([floor(Mirror())], camera((0, 1, 1), fov=0.1), environment=hidden)
    shown = picture(mirrored, spp=1, integrator="path_mis")[0, 0]
    assert shown == pytest.approx(seen_toward(environment, [sun_at(45)])[0], rel=0.01)
    assert not seen_toward(hidden, [sun_at(45)]).any()


def test_up_and_rotation_turn_the_whole_sky():
    toward = spread_directions(12)
    upright = seen_toward(Sky((1, 2, 0)), toward)
    swapped = seen_toward(Sky((1, 0, 2), up=(0, 0, 1)), toward[:, [0, 2, 1]])
    np.testing.assert_allclose(swapped, upright, rtol=1e-3)
    turned = Sky((0, 2, 1), rotation=90)
    np.testing.assert_allclose(seen_toward(turned, toward), upright, rtol=1e-3)
    np.testing.assert_allclose(
        daylight.daylight(turned)[1][0].direction * -(5**0.5), (1, 2, 0), atol=1e-9
    )


def test_a_stretched_sky_moves_down_with_its_sun():
    plain = Sky(sun_at(30), below="black")
    expected = seen_toward(plain, [sun_at(x) for x in (70, 30, 10, -1)])
    found = seen_toward(replace(plain, stretch=1.5), [sun_at(x) for x in (60, 0, -30, -46)])
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_a_fade_is_a_smooth_step_from_the_horizon_down():
    toward = [sun_at(x) for x in (0, -22.5, -45)]
    horizon, *lower = seen_toward(Sky(below="fade"), toward)
    np.testing.assert_allclose(lower, np.outer([27 / 32, 1 / 2], horizon), rtol=0.01)


def test_the_two_suns_agree_in_clear_air_overhead():
    hosek, preetham = (model(2, math.pi / 2) for model in atmosphere.SUN_MODELS.values())
    assert spectra.luminance(preetham) == pytest.approx(spectra.luminance(hosek), rel=0.05)


def test_the_sun_stands_where_an_almanac_has_it():
    """The example of Reda and Andreas (2004), less its 0.016 degrees of refraction."""
    when = datetime(2003, 10, 17, 12, 30, 30, tzinfo=timezone(timedelta(hours=-7)))
    sky = Sky.at(when, 39.742476, -105.1786, north=(0, 1, 0), up=(0, 0, 1))
    east, north, up = sky.sun_direction
    assert math.degrees(math.acos(up)) == pytest.approx(50.128, abs=0.01)
    assert math.degrees(math.atan2(east, north)) % 360 == pytest.approx(194.340, abs=0.01)


def test_a_time_needs_its_zone_and_the_night_is_black():
    with pytest.raises(SceneError, match="time zone"):
        Sky.at(datetime(2020, 6, 21), 51.5, 0)
    night = Sky.at(datetime(2020, 6, 21, tzinfo=UTC), 51.5, 0)
    with pytest.warns(SceneWarning, match="15.1 degrees below the horizon"):
        assert daylight.daylight(night)[0].radiance == (0, 0, 0)


def test_a_sky_is_known_by_its_fields_and_not_by_its_pixels(monkeypatch):
    def parts(sky):
        return Renderer(Scene([floor()], ABOVE, environment=sky))._prepared.subject.parts

    before = parts(Sky())
    assert parts(Sky(turbidity=4)) != before
    monkeypatch.setattr(daylight, "_COLUMNS", 8)
    monkeypatch.setitem(atmosphere.SUN_MODELS, "hosek", atmosphere.preetham_sun)
    assert parts(pickle.loads(pickle.dumps(Sky()))) == before


def test_the_command_line_turns_the_sun_with_its_sky(monkeypatch):
    monkeypatch.setattr(options, "load_still", lambda *_, **__: Scene([floor()], environment=Sky()))
    turned = options.RenderOptions(environment_rotation=30).read("scene.xml").environment
    assert isinstance(turned, Sky)
    assert turned.rotation == 30
