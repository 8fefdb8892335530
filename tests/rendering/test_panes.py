"""Shadow rays through thin walls and flat panes."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    Diffuse,
    Environment,
    Glass,
    ImageTexture,
    PointLight,
    RoughGlass,
    Scene,
    Sphere,
    rotate,
    translate,
)
from support.caustics import (
    DARK_FLOOR,
    assert_agrees_with_plain,
    clear,
    floor_under,
    from_above,
    on_the_cpu,
    sun_at,
)
from support.glassware import block
from support.optics import reflectance, through_faces
from support.scenes import floor, lamp, picture

SMOOTH = {"glass": Glass(1.5), "principled": clear()}
NEARLY_SMOOTH = {"0.04": clear(roughness=0.04), "0.1": clear(roughness=0.1)}


def pane(material, y=1.0, thickness=0.05, width=9):
    return block((width, thickness / 2, width), (0, y, 0), material)


def sheet(material, y=1.0):
    return floor(material, 9).moved(translate((0, y, 0)))


def share_of(light, objects, device, spp=16):
    return floor_under(objects, light, device, spp) / floor_under([], light, device, spp)


@pytest.mark.parametrize("degrees", [0, 35, 55])
@pytest.mark.parametrize("material", (SMOOTH | NEARLY_SMOOTH).values(), ids=SMOOTH | NEARLY_SMOOTH)
def test_a_pane_passes_the_sun_by_fresnel_with_next_to_no_noise(device, material, degrees):
    share = share_of(sun_at(degrees), [pane(material)], device, 256)
    face = reflectance(1.5, degrees)
    assert share.mean() == pytest.approx(through_faces(face, face), rel=0.005)
    if share.std() >= 0.02 and (material, degrees) == (NEARLY_SMOOTH["0.1"], 55):
        pytest.xfail("light that rough glass turns far aside leaves a speck with one seed in nine")
    assert share.std() < 0.02


@pytest.mark.parametrize("roughness", [0, 0.07])
@on_the_cpu
def test_double_glazing_that_is_tinted_and_turned(device, roughness):
    glass = clear(roughness=roughness, attenuation_color=(1, 0.5, 0.2), attenuation_distance=0.2)
    turn = rotate((0.6, 0, 0.8), 4)
    panes = [pane(glass, y).moved(turn) for y in (1, 1.2)]
    share = share_of(sun_at(0), panes, device, 256).mean(axis=(0, 1))
    expected = through_faces(*[reflectance(1.5, 4)] * 4) * np.sqrt([1, 0.5, 0.2])
    np.testing.assert_allclose(share, expected, rtol=0.008)


@pytest.mark.parametrize("count", [2, 3])
@on_the_cpu
def test_the_echoes_between_panes_reach_a_typical_pixel(device, count):
    panes = [pane(Glass(1.5), 1 + 0.2 * each) for each in range(count)]
    face = reflectance(1.5, 30)
    direct = (1 - face) ** (2 * count)
    echoes = np.median(share_of(sun_at(30), panes, device, 64)) - direct
    assert echoes == pytest.approx(through_faces(*[face] * 2 * count) - direct, rel=0.15)


@pytest.mark.parametrize("roughness", [0, 0.1])
def test_a_thin_wall_passes_the_sun(device, roughness):
    share = share_of(sun_at(40), [sheet(clear(1.7, roughness, thin_walled=True))], device)
    assert share.mean() == pytest.approx(1 - reflectance(1.7, 40), rel=0.003)
    assert share.std() < 0.02


@on_the_cpu
def test_a_thin_bulb_passes_its_lamp_with_no_noise(device):
    bulb = Sphere((0, 2, 0), 0.1, clear(thin_walled=True))
    share = share_of(PointLight((0, 2, 0)), [bulb], device, 256)
    assert share.mean() == pytest.approx(1, abs=0.005)  # What it reflects comes out later.
    assert share.std() < 0.02


@on_the_cpu
def test_a_lamp_behind_a_thick_pane_seems_nearer(device):
    light = PointLight((0, 3, 0))
    scenes = (
        Scene([DARK_FLOOR, *each], from_above(0.3, 0.1), [light])
        for each in ([pane(Glass(1.5), 1.5, 1, 300)], [])
    )
    behind, bare = (picture(each, device, spp=256).mean() for each in scenes)
    face = reflectance(1.5)
    echoes = [(1 - face) ** 2 * face ** (2 * n) / (2 + (2 * n + 1) / 1.5) ** 2 for n in range(3)]
    assert behind / bare == pytest.approx(9 * sum(echoes), rel=0.01)


def _patchy_sky():
    pixels = np.full((16, 32, 3), 0.2, np.float32)
    pixels[2:4, 5:9] = 30
    return Environment(ImageTexture(pixels))


LIGHTS = {
    "sun": {"lights": [sun_at(20, angle=25)]},
    "sky": {"environment": _patchy_sky()},
    "lamp": {"objects": [lamp((-0.5, 2.5, 0), 20, 0.4)]},
}


@pytest.mark.parametrize(("name", "roughness"), [("sun", 0.3), ("sky", 0.1), ("lamp", 0.1)])
def test_a_framed_window_agrees_with_plain_path_tracing(name, roughness):
    """The pane is small, tilted and barred, so its blur and its sideways shift both show."""
    window = [
        pane(clear(roughness=roughness), 0, 0.15, 0.6),
        block((0.05, 0.1, 1), material=Diffuse()),
    ]
    light = LIGHTS[name]
    place = translate((-0.3, 1.2, 0)) @ rotate((0, 0, 1), 25)
    objects = [floor(), *(each.moved(place) for each in window), *light.get("objects", [])]
    scene = Scene(**light | {"objects": objects}, camera=from_above(0.3, 2, 32))
    assert_agrees_with_plain(scene, plain_spp=1024)


def test_a_rough_pane_at_a_low_sun_agrees_with_plain_path_tracing():
    objects = [floor(size=1), pane(clear(roughness=0.1), width=5)]
    assert_agrees_with_plain(
        Scene(objects, from_above(0.3, 1.5), [sun_at(65, angle=30)]), 128, 1024
    )


@on_the_cpu
def test_a_rough_pane_blurs_the_shadow_of_what_is_behind_it(device):
    """Each face kicks by (ior - 1) alpha times a slope, and Beckmann's slopes are Gaussian."""
    alpha = 0.15**2
    blind = block((4, 0.01, 4), (-4, 4.5, 0), Diffuse(0))
    objects = [DARK_FLOOR, pane(RoughGlass(0.15, 1.5), 4, 0.002), blind]
    scene = Scene(objects, from_above(0.3, 0.4, 32), [sun_at(0)])
    profile = picture(scene, device, spp=256).mean(axis=(0, 2))
    steps = np.diff(profile) / (profile[-1] - profile[0])
    places = np.linspace(-0.2, 0.2, 33)[1:-1]
    assert np.sqrt(steps @ places**2) == pytest.approx(4 * 0.5 * alpha, rel=0.03)


@pytest.mark.filterwarnings("ignore:the picture is black")
def test_each_face_counts_as_a_bounce(device):
    brightness = [
        floor_under([pane(Glass(1.5))], sun_at(0), device, 4, max_depth=depth).mean()
        for depth in (2, 3)
    ]
    assert brightness[0] == 0
    bare = floor_under([], sun_at(0), device, 4).mean()
    assert brightness[1] / bare == pytest.approx((1 - reflectance(1.5)) ** 2, rel=1e-4)


@pytest.mark.filterwarnings("ignore:the picture is black")
def test_the_plain_integrator_does_not_cross_glass():
    assert not floor_under([pane(Glass(1.5))], sun_at(0), integrator="path_mis").any()


@on_the_cpu
def test_regularisation_does_not_shut_out_the_sun(device):
    scene = Scene([DARK_FLOOR, pane(clear())], from_above(0.3), [sun_at(10)])
    pictures = (picture(replace(scene, regularization=each), device) for each in (0, 0.5))
    np.testing.assert_allclose(*(each.mean() for each in pictures), rtol=0.005)
