"""Lamps with a pattern, lights that no ray meets, and environments behind portals."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import sunlit
from sunlit import (
    Box,
    Checker,
    Environment,
    Glass,
    ImageTexture,
    Mirror,
    PointLight,
    Scene,
    SceneError,
    SpotLight,
    ThinGlass,
    translate,
)
from sunlit.kernels.lights.records import INTANGIBLE_LIGHTS, PATTERNED_LAMPS, PORTALS
from sunlit.pack.world import pack_scene
from support.closed_forms import polygon_irradiance
from support.scenes import camera, floor, lamp, picture

QUARTERS = np.arange(1, 13, dtype=np.float32).reshape(2, 2, 3) / 12
SLIDE = ImageTexture(QUARTERS, nearest=True)
# The top of its picture is -Z.
ABOVE = camera((0, 9, 0), ortho_width=2, size=(2, 2))
ORIGIN = camera((0, 0.5, 0), fov=0.01, size=(16, 16))
SKYLIGHT = np.array([(0, 2, -1), (2, 2, -1), (2, 2, 0.5), (0, 2, 0.5)])
AWAY = 0, -30, 0


def with_all(*objects, camera, lights=(), environment=None, **fields):
    """With specks of each kind of light, so that all these scenes share one kernel."""
    specks = [
        lamp(AWAY, 1e-9, tangible=False),
        floor(ThinGlass(), 0.01).moved(translate((0, -31, 0))),
        floor(Mirror(), 0.01).moved(translate((0, -32, 0))),
    ]
    lamps = [
        PointLight(AWAY, 1e-9, pattern=SLIDE, radius=0.01),
        SpotLight(AWAY, AWAY, 1e-9, pattern=SLIDE),
    ]
    environment = environment or Environment(1e-9, portals=[SKYLIGHT])
    fields.setdefault("integrator", "path_mis")
    return Scene([*objects, *specks], camera, [*lights, *lamps], environment, **fields)


def pattern_on_floor(light, device, place=(0, 0, 0)):
    """What a light at `place` + (0, 4, 0) gives, over what it would give with no pattern."""
    move = translate(place)
    view = replace(ABOVE, to_world=move @ ABOVE.to_world)
    light = replace(light, position=np.add(place, (0, 4, 0)))
    patterned, plain = (
        picture(with_all(floor().moved(move), camera=view, lights=[each]), device, spp=2048)
        for each in (light, replace(light, pattern=None))
    )
    return patterned / plain


@pytest.mark.parametrize("radius", [0, 0.001])
@pytest.mark.parametrize(("up", "turns"), [((0, 1, 0), 0), ((1, 0, 0), -1)])
def test_a_slide_is_upright_from_behind_its_spot(device, radius, up, turns):
    spot = SpotLight((0, 0, 0), (0, -1, 0), 9, 30, 30, radius=radius, pattern=SLIDE, up=up)
    assert_allclose(pattern_on_floor(spot, device), np.rot90(QUARTERS, turns), atol=0.015)


def test_a_point_light_s_pattern_lies_as_on_a_sphere(device):
    around = ImageTexture(QUARTERS.reshape(1, 4, 3), nearest=True)
    found = pattern_on_floor(PointLight((0, 0, 0), 9, pattern=around), device)
    assert_allclose(found, around.source[0, [[0, 3], [1, 2]]], atol=0.015)


@pytest.mark.parametrize("place", [(0, 0, 0), (100.3, 7.7, -40.6)])
def test_a_solid_pattern_goes_where_its_lamp_does(place):
    light = PointLight((0, 0, 0), 9, pattern=Checker(0, 1, size=2))
    assert_allclose(pattern_on_floor(light, "cpu", place)[..., 0], np.eye(2), atol=0.015)


@pytest.mark.parametrize("place", [(0, -5, 0), (100.3, -7.7, 40.6)])
def test_a_solid_sky_does_not_move_with_the_objects(place):
    upward = camera((0, 0, 0), (0, 1, 0), size=(2, 2))
    sky = Environment(Checker(0, 1, size=2))
    scene = Scene([floor().moved(translate(place))], upward, environment=sky)
    assert_allclose(picture(scene, spp=64)[..., 0], np.eye(2), atol=0.05)


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
def test_an_intangible_light_shines_but_casts_no_shadow(device, integrator):
    lamps = [lamp((0, height, 0), 3, 0.5, tangible=False) for height in (1, 2)]
    outlines = [
        np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) / 2 + (0, h, 0) for h in (1, 2)
    ]
    expected = sum(polygon_irradiance(each, np.zeros(3), (0, 1, 0)) for each in outlines)
    scene = with_all(floor(), *lamps, camera=ORIGIN, integrator=integrator)
    found = picture(scene, device, spp=256).mean(dtype=float)
    assert found == pytest.approx(0.5 / np.pi * 3 * expected, rel=0.005)


def test_an_intangible_light_shows_to_no_camera_and_in_no_mirror(device):
    glow = lamp((0, 1, 0), two_sided=True, tangible=False)
    assert picture(with_all(floor(Mirror()), glow, camera=ABOVE), device, spp=16).max() < 1e-6


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
@pytest.mark.parametrize("has_tables", [False, True])
def test_a_sky_shines_through_its_portals_alone(device, integrator, has_tables):
    """Two overlap, and one faces away. With tables, the half of the sky toward -X is black."""
    radiance = ImageTexture(np.repeat([[2.0, 0.0]], 512, axis=1)) if has_tables else 2
    portals = [SKYLIGHT, SKYLIGHT * 1.5, (SKYLIGHT - (0, 0, 2))[::-1]]
    sky = Environment(radiance, portals=portals)
    scene = with_all(floor(), camera=ORIGIN, environment=sky, integrator=integrator)
    expected = 0.5 / np.pi * 2 * polygon_irradiance(SKYLIGHT, np.zeros(3), (0, 1, 0))
    assert picture(scene, device, spp=1024).mean(dtype=float) == pytest.approx(expected, rel=0.006)


def test_a_portal_makes_a_small_window_far_less_noisy():
    sky = Environment(1, portals=[SKYLIGHT * (0.2, 1, 0.2)])
    aimed, blind = (
        picture(with_all(floor(), camera=ORIGIN, environment=sky, integrator=each), spp=64)
        for each in ("path_mis", "path_mats")
    )
    assert aimed.std() < blind.std() / 5


@pytest.mark.parametrize("integrator", ["path_mis", "auto"])
def test_a_pane_on_either_side_of_a_portal_lets_its_light_in(integrator):
    sky = Environment(1, portals=[SKYLIGHT])
    settings = {"spp": 1024, "integrator": integrator}
    means = [
        picture(with_all(floor(), *panes, camera=ORIGIN, environment=sky), **settings).mean()
        for panes in (
            [],
            *([floor(ThinGlass(1), 9).moved(translate((0, y, 0)))] for y in (1, 2, 3)),
        )
    ]
    assert_allclose(means, means[0], rtol=0.005)


def test_a_thick_pane_shifts_the_light_that_a_portal_lets_in():
    pane = Box((0, 1.5, 0), (12, 0.8, 12), material=Glass())
    scene = Scene(
        [floor(), pane], ORIGIN, environment=Environment(1, portals=[SKYLIGHT / (2, 1, 1)])
    )
    means = [picture(scene, spp=4096, integrator=each).mean() for each in ("auto", "path_mis")]
    assert_allclose(*means, rtol=0.015)


@pytest.mark.parametrize(
    "portals", [SKYLIGHT, [SKYLIGHT[[0, 1, 3, 2]]], [SKYLIGHT * 0], [SKYLIGHT] * 65, "door"]
)
def test_portals_must_be_a_few_parallelograms(portals):
    with pytest.raises(SceneError, match="portals must be"):
        Environment(portals=portals)


def test_a_checkpoint_knows_a_lamp_s_pattern():
    def render(shade):
        Image.new("L", (2, 2), shade).save("slide.png")
        spot = SpotLight((0, 4, 0), (0, -1, 0), pattern=ImageTexture("slide.png"))
        sunlit.render(with_all(floor(), camera=ABOVE, lights=[spot]), spp=1, checkpoint="a.ckpt")

    render(9)
    render(9)
    with pytest.raises(SceneError, match="lights and environment differ"):
        render(99)


def test_other_scenes_compile_none_of_this():
    scene = Scene([floor(), lamp((0, 1, 0))], ABOVE, [PointLight((0, 2, 0))], Environment())
    assert pack_scene(scene).flags.isdisjoint({INTANGIBLE_LIGHTS, PATTERNED_LAMPS, PORTALS})
