"""Objects that the camera does not see, and objects that cast no shadow."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Box, Camera, Diffuse, Environment, Glass, Rectangle, Scene, Sphere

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


def test_hidden_glass_neither_bends_nor_tints_the_view():
    glass = sunlit.Principled(
        transmission=1, attenuation_color=RED, attenuation_distance=1, visible=False
    )
    assert np.allclose(seen([ball(glass)], ABOVE, (), Environment(1)), 1)


def test_a_hidden_object_is_not_framed():
    hidden = Sphere((50, 0, 0), 1, Diffuse(visible=False))
    cameras = (sunlit.Renderer(Scene(each)).camera() for each in ([ball()], [ball(), hidden]))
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
