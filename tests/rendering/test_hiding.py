"""Objects that the camera does not see, and objects that cast no shadow."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Box, Camera, Diffuse, Environment, Glass, Rectangle, Scene, Sphere
from sunlit.scene.overrides import override
from sunlit.scene.staging import stage

FLOOR = Rectangle(size=40, normal=(0, 1, 0), material=Diffuse(0.5))
SUN = sunlit.SunLight((0, -1, 0), np.pi)
RED = 1, 0, 0


def aimed(eye, target):
    return Camera(sunlit.look_at(eye, target), width=4, height=4, ortho_width=0.02)


ABOVE = aimed((0, 9, 0), (0, 0, 0))
BENEATH = aimed((6, 0.5, 0), (0, 0, 0))  # It sees the floor under the ball.


def ball(material=Diffuse(RED), **settings):
    return Sphere((0, 2, 0), 1, replace(material, **settings))


def seen(objects, camera, lights=(SUN,), environment=None, device="cpu", **settings):
    scene = Scene(objects, camera, lights, environment)
    return sunlit.render(scene, device=device, **{"spp": 64} | settings).rgb.mean(axis=(0, 1))


def test_the_camera_sees_only_the_shadow_of_a_hidden_object():
    scene = Scene([FLOOR, ball(Diffuse(0), visible=False)], replace(ABOVE, ortho_width=6), [SUN])
    result = sunlit.render(scene, spp=4, width=16, passes="depth", device="cpu")
    assert result.rgb[8, 8].max() == 0
    assert np.allclose(result.rgb[0, 0], 0.5)
    assert np.allclose(result.passes["depth"], 9)


@pytest.mark.parametrize("radius", [1, 20])
def test_hidden_glass_neither_bends_nor_tints_the_view_even_from_within(radius):
    glass = sunlit.Principled(
        transmission=1, attenuation_color=RED, attenuation_distance=1, visible=False
    )
    assert np.allclose(seen([Sphere((0, 2, 0), radius, glass)], ABOVE, (), Environment(1)), 1)


INK = Box(size=2, interior=sunlit.Medium(absorption=1))
PATCH = Rectangle(size=0.5, normal=(0, 1, 0), material=Diffuse(1))


def test_what_is_in_hidden_glass_is_no_brighter():
    objects = [Sphere(radius=0.5, color=1), Box(size=3, material=Glass(1.5, visible=False))]
    assert np.allclose(seen(objects, ABOVE, (), Environment(1), spp=256), 1, atol=0.01)


@pytest.mark.parametrize("ink", [INK.hidden(), INK.shadowless()], ids=["hidden", "shadowless"])
def test_a_medium_dims_either_the_light_on_what_is_in_it_or_the_view_of_that(ink):
    assert np.allclose(seen([PATCH, ink], ABOVE), np.exp(-1), rtol=0.01)


def test_shadowless_frosted_glass_keeps_its_tint():
    tint = {"attenuation_color": (1, 0.1, 0.1), "attenuation_distance": 1}
    frosted = sunlit.Principled(1, roughness=0.9, transmission=1, **tint)
    red, green, _ = seen([ball(frosted, casts_shadow=False)], ABOVE, (), Environment(1))
    assert green < 0.2 * red


@pytest.mark.parametrize("others", [[], [Sphere((3, 5, 0))]])
def test_the_ground_stays_under_a_hidden_object(others):
    shown, hidden = (Scene([ball(visible=each), *others], ground=True) for each in (True, False))
    grounds = (stage(each).objects[-1].planes for each in (shown, hidden))
    assert np.allclose(*grounds, atol=1e-3)


def test_a_scene_that_is_all_hidden_is_framed_for_its_shadows():
    cameras = (override(Scene(ball(visible=each)))[1] for each in (True, False))
    assert np.allclose(*(each.to_world for each in cameras))


def test_a_hidden_object_is_not_framed():
    hidden = Sphere((50, 0, 0), 1, Diffuse(visible=False))
    cameras = (override(Scene(each))[1] for each in ([ball()], [ball(), hidden]))
    assert np.allclose(*(each.to_world for each in cameras))


def test_a_shadowless_object_is_seen_and_lit_but_lights_nothing(device):
    objects = [FLOOR, ball(casts_shadow=False)]
    renderer = sunlit.Renderer(Scene(objects, None, [SUN], Environment(1)), device=device)
    floor, top = (renderer.render(camera=each, spp=64).rgb for each in (BENEATH, ABOVE))
    assert np.allclose(floor, 1, atol=0.02)
    assert np.allclose(top.mean(axis=(0, 1)), (2, 0, 0), atol=0.02)


@pytest.mark.parametrize("settings", [{"casts_shadow": False}, {"visible": False}])
def test_both_show_in_a_mirror(settings):
    mirror = replace(FLOOR, material=sunlit.Mirror())
    objects = [mirror, ball(sunlit.Unlit(RED), **settings)]
    assert np.allclose(seen(objects, aimed((4, 2, 0), (2, 0, 0)), (), Environment(1)), RED)


def test_integrators_agree_on_a_glossy_reflection():
    floor = replace(FLOOR, material=sunlit.RoughMetal(roughness=0.2))
    lamp = Sphere((-4, 6, 0), 3, Diffuse(0), sunlit.AreaLight(1))
    view = aimed((4, 2, 0), (2, 0, 0))
    objects = [floor, lamp, ball(Diffuse(0), casts_shadow=False)]
    by_material, by_light = (
        seen(objects, view, (), integrator=name, spp=8192) for name in ("path_mats", "path_ems")
    )
    assert np.allclose(by_material, by_light, rtol=0.05)
    assert by_material[0] < 0.2 * seen(objects[:2], view, ())[0]


def test_a_shadowless_case_does_not_dim_what_is_in_it():
    case = Box((0, 0, 0), 4, material=Glass(1.5, casts_shadow=False))
    # Its top reflects 4%, of a black sky.
    assert np.allclose(seen([FLOOR, case], ABOVE, spp=1024), 0.5 * 0.96, rtol=0.01)


def test_a_shadowless_lamp_shines_and_lets_other_light_by():
    lamp = replace(ball(Diffuse(0), casts_shadow=False), light=sunlit.AreaLight(4))
    assert np.allclose(seen([FLOOR, lamp], BENEATH, spp=256), 0.5 * (1 + 4 / 2**2), rtol=0.01)


def test_photons_land_on_a_shadowless_object_and_pass_it():
    bulb = Sphere((0, 4, 0), 0.3, Glass(1.5))
    sheet = Rectangle((0, 1, 0), 1, (0, 1, 0), material=Diffuse(0.5, casts_shadow=False))
    scene = Scene([FLOOR, bulb, sheet], None, [sunlit.PointLight((0, 4, 0), np.pi)], None)
    renderer = sunlit.Renderer(scene, device="cpu")
    for height, eye in (1, (6, 3, 0)), (0, (6, 1.5, 0)):
        camera = replace(aimed(eye, (0, height, 0)), width=16, height=4, ortho_width=0.6)
        mean = renderer.render(camera=camera, spp=256).rgb.mean()
        assert mean == pytest.approx(0.5 / (4 - height) ** 2, rel=0.06)


def test_a_hot_spot_on_a_shadowless_object_lights_nothing():
    sheet = Rectangle((0, 2, 0), 1, (0, 1, 0), material=Diffuse(0.9, casts_shadow=False))
    ceiling = Rectangle((0, 3, 0), 4, (0, -1, 0), material=sunlit.Mirror())
    lamp = sunlit.SpotLight((0, 2.2, 0), (0, -1, 0), 10, 20, 20)
    view = Camera(sunlit.look_at((6, 2.5, 0), (0, 1, 0)), fov=60, width=32, height=32)
    objects = [FLOOR, sheet, ceiling, Sphere((0, 0.5, 2), 0.5, Glass(1.5))]
    plain = seen(objects, view, [lamp], spp=256, integrator="path_mis")
    assert np.allclose(seen(objects, view, [lamp], spp=256), plain, rtol=0.1)
