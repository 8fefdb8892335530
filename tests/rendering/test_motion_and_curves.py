"""Pictures of moving things and of curves, against closed forms."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    AreaLight,
    BoxFilter,
    Camera,
    Curves,
    Diffuse,
    Disk,
    Mirror,
    PointLight,
    Rectangle,
    Scene,
    Sphere,
    look_at,
    rotate,
    translate,
)
from support.closed_forms import polygon_irradiance
from support.scenes import picture

BLACK = Diffuse(0)
GLOWING = {"material": BLACK, "light": AreaLight(1)}
NUDGE = translate((0, 0, 1e-3))
# One of each kind, out of sight, so that all scenes share their compiled code.
EXTRAS = [
    Sphere((0, -90, -90), 1e-3, BLACK, motion=NUDGE),
    Curves([[5, -90, -90], [6, -90, -90]], 1e-3, material=BLACK, motion=NUDGE),
]
FRONT = look_at((0, 0, 5), (0, 0, 0))


def seen(objects, device, to_world=FRONT, width=4, size=(32, 32), spp=256, **fields):
    """The red of a picture that is `width` across."""
    fields.setdefault("motion", to_world @ NUDGE)
    camera = Camera(to_world, 30, *size, BoxFilter(), ortho_width=width, **fields)
    scene = Scene([*objects, *EXTRAS], camera, environment=None, integrator="path_mis")
    return picture(scene, device, spp=spp)[..., 0].astype(float)


def coverage(places):
    """Of each of 32 columns, by a bar of unit width whose middle visits each of these."""
    x = np.linspace(-2, 2, 32 * 64, endpoint=False) + 1 / 1024
    return (np.abs(x - np.reshape(places, (-1, 1))) < 0.5).mean(axis=0).reshape(32, -1).mean(axis=1)


def along_x(*places):
    return [translate((x, 0, 0)) for x in places]


MOMENTS = (np.arange(1000) + 0.5) / 1000


@pytest.mark.parametrize("shutter", [(0, 1), (0, 0.25), (0.5, 2), (0.3, 0.3)])
def test_a_bar_smears_over_where_it_is_while_the_shutter_is_open(device, shutter):
    start, *keys = along_x(-1, 1.2, 0.5)
    bar = Rectangle(size=(1, 9), to_world=start, motion=keys, **GLOWING)
    places = np.interp(shutter[0] + MOMENTS * np.ptp(shutter), (0, 0.5, 1), (-1, 1.2, 0.5))
    found = seen([bar], device, shutter=shutter).mean(axis=0)
    np.testing.assert_allclose(found, coverage(places), atol=0.01)


def test_a_moving_camera_smears_what_stands_still_and_not_what_it_follows(device):
    shift = translate((1.5, 0, 0))
    standing = Rectangle((0, 1, 0), (1, 2), **GLOWING)
    followed = Rectangle((0, -1, 1), (1, 2), motion=shift, **GLOWING)
    found = seen([standing, followed], device, motion=shift @ FRONT)
    np.testing.assert_allclose(found[:16].mean(axis=0), coverage(-1.5 * MOMENTS), atol=0.012)
    np.testing.assert_allclose(found[16:].mean(axis=0), coverage(0), atol=1e-3)


def test_a_turning_wheel_stays_round(device):
    wheel = Disk((0.2, 0, 0), 1.5, **GLOWING)
    turning = replace(wheel, motion=wheel.to_world @ rotate((0, 0, 1), 170))
    found = seen([turning], device)
    assert found.sum() * (4 / 32) ** 2 == pytest.approx(np.pi * 1.5**2, rel=0.003)
    x, y = np.meshgrid(*[np.linspace(-2, 2, 32, endpoint=False) + 1 / 16] * 2)
    radii = np.hypot(x - 0.2, y)
    assert (found[radii < 1.4] == 1).all()
    assert not found[radii > 1.6].any()


def test_a_ball_is_squashed_by_its_motion():
    ball = Sphere((0.1, 0, 0), 0.5, motion=sunlit.scale((3, 0.5, 1)), **GLOWING)
    found = seen([ball], "cpu", shutter=(1, 1))
    assert found.sum() * (4 / 32) ** 2 == pytest.approx(np.pi * 1.5 * 0.25, rel=0.003)
    assert found[15:17, 7:30].all()
    assert not found[:14].any()


def test_a_ball_keeps_its_texture_when_its_motion_squashes_it():
    glow = AreaLight(sunlit.ImageTexture(np.random.default_rng(0).random((4, 8, 3), "f4")))
    balls = (Sphere(material=BLACK, light=glow, motion=sunlit.scale((3, y, 3))) for y in (3, 1))
    exact, squashed = (seen([each], "cpu", shutter=(0, 0)) for each in balls)
    np.testing.assert_allclose(squashed, exact, atol=0.02)


def test_a_blade_turns_at_a_steady_rate(device):
    """Over a whole turn, each point is behind it for the angle that it spans there."""
    keys = [rotate((0, 0, 1), degrees) for degrees in (120, 240, 360)]
    blade = Rectangle(size=(9, 0.6), motion=keys, **GLOWING)
    found = seen([blade], device, spp=1024)
    x, y = np.meshgrid(*[np.linspace(-2, 2, 32, endpoint=False) + 1 / 16] * 2)
    radii = np.hypot(x, y)
    expected = np.arcsin(0.3 / radii[radii > 0.6]) * 2 / np.pi
    np.testing.assert_allclose(found[radii > 0.6], expected, atol=0.02)
    assert found[radii > 0.6].mean() == pytest.approx(expected.mean(), rel=0.004)


FLOOR = Rectangle(size=9, material=Diffuse(0.6))


def test_a_hidden_lamp_that_moves_and_turns_lights_the_floor_from_all_along_its_way(device):
    def place(time):
        return translate((3 * time - 1, 0, 1.5)) @ rotate((0, 1, 0), 50 * time)

    light = AreaLight(3, visible=False)
    lamp = Rectangle(
        normal=(0, 0, -1), material=BLACK, light=light, to_world=place(0), motion=place(1)
    )
    corners = np.array([[-0.5, -0.5, 0, 1], [0.5, -0.5, 0, 1], [0.5, 0.5, 0, 1], [-0.5, 0.5, 0, 1]])
    outlines = ((corners @ place(time).T)[:, :3] for time in MOMENTS)
    irradiance = np.mean([polygon_irradiance(each, np.zeros(3), (0, 0, 1)) for each in outlines])
    found = seen([FLOOR, lamp], device, width=1e-3, size=(16, 16)).mean()
    assert found == pytest.approx(0.6 / np.pi * 3 * irradiance, rel=0.003)


def test_a_glowing_ball_flies_past_a_floor_that_sinks(device):
    ball = Sphere((1, -1, 1), 0.2, motion=translate((0, 3, 0)), **GLOWING)
    floor = replace(FLOOR, motion=translate((0, 0, -1)) @ FLOOR.to_world)
    heights = 1 + MOMENTS
    distances = np.sqrt(1 + (3 * MOMENTS - 1) ** 2 + heights**2)
    found = seen([floor, ball], device, width=1e-3, size=(16, 16)).mean()
    assert found == pytest.approx(np.mean(0.6 * 0.2**2 * heights / distances**3), rel=0.003)


BACKDROP = Rectangle((0, 0, -2), 9, **GLOWING)


@pytest.mark.parametrize("basis", ["linear", "bezier"])
def test_a_tapering_strand_hides_the_hull_of_its_two_ends(device, basis):
    shares = np.linspace(0, 1, 4)
    strand = Curves(np.outer(shares - 0.5, (1.6, 1.2, 0)), 0.7 - 0.6 * shares, None, BLACK, basis)
    slant = np.arcsin(0.6 / 2)
    area = 0.8 * 2 * np.cos(slant) + 0.7**2 * (np.pi / 2 + slant) + 0.1**2 * (np.pi / 2 - slant)
    hidden = (1 - seen([strand, BACKDROP], device)).sum() * (4 / 32) ** 2
    assert hidden == pytest.approx(area, rel=0.002)


@pytest.mark.parametrize("size", [1e-5, 1e-3, 1e7])
def test_a_strand_looks_the_same_at_any_scale(size):
    def coil(size):
        turns = np.linspace(0, 12, 40)
        points = np.column_stack([np.cos(turns), turns / 6 - 1, np.sin(turns)])
        shift = translate((0.3 * size, 0, 0))
        strand = Curves(
            points * size, 0.05 * size, material=BLACK, to_world=shift, motion=shift @ shift
        )
        wall = Rectangle((0, 0, -2 * size), 9 * size, **GLOWING)
        to_world = look_at((0, 0, 5 * size), (0, 0, 0))
        return seen(
            [strand, wall],
            "cpu",
            to_world,
            4 * size,
            spp=64,
            motion=to_world @ translate((0, 0, size)),
        )

    np.testing.assert_allclose(coil(size), coil(1), atol=0.02)


def test_a_strand_is_shaded_as_a_cylinder(device):
    """Under a far lamp behind the camera, Lambert's law gives a mean of pi / 4 across it."""
    strand = Curves([[0, -9, 0], [0, 9, 0]], 0.01, material=Diffuse(1))
    lamp = Sphere((0, 0, 1000), 1, BLACK, AreaLight(1e6))
    found = seen([strand, lamp], device, width=0.02, size=(16, 16)).mean()
    assert found == pytest.approx(np.pi / 4, rel=0.002)


def test_a_white_tangle_loses_no_light(device):
    random = np.random.default_rng(0)
    points = random.normal(0, 0.3, (300, 1, 3)) + random.normal(0, 0.2, (300, 5, 3)).cumsum(axis=1)
    tangle = Curves(points, np.linspace(0.02, 0, 5), material=Diffuse(1), basis="catmull-rom")
    dome = Sphere(radius=20, material=BLACK, light=AreaLight(1, two_sided=True))
    assert seen([tangle, dome], device, width=1, spp=64).mean() == pytest.approx(1, abs=0.004)


def test_photons_follow_a_moving_mirror_to_a_moving_floor():
    """A shaded lamp lights the floor as its image would, from wherever that is at the time."""
    floor = Rectangle(size=30, material=Diffuse(0.6), motion=translate((2, 0, -0.5)))
    mirror = Rectangle((0, 0, 2), 10, (0, 0, -1), material=Mirror(0.7), motion=translate((0, 0, 1)))
    shade = Rectangle((-2, 0, 0.9), 0.8, material=BLACK)
    camera = Camera(look_at((0, 0, 0.5), (0, 0, 0)), 30, 32, 32, BoxFilter(), ortho_width=0.3)
    scene = Scene([floor, mirror, shade], camera, [PointLight((-2, 0, 1))], max_depth=2)
    heights = 3 + 2.5 * MOMENTS
    expected = np.mean(0.6 / np.pi * 0.7 * heights / np.hypot(2, heights) ** 3)
    assert picture(scene, spp=512).mean(dtype=float) == pytest.approx(expected, rel=0.01)


def test_sharp_passes_show_the_middle_of_the_exposure():
    bar = Rectangle(size=(1, 9), motion=translate((2, 0, 0)), **GLOWING)
    camera = Camera(
        FRONT, 30, 32, 2, ortho_width=4, motion=translate((0, 0, 2)) @ FRONT, shutter=0.5
    )
    scene = pickle.loads(pickle.dumps(Scene([bar, *EXTRAS], camera, integrator="path_mis")))
    passes = sunlit.render(scene, spp=1, passes="depth,id.object").passes
    np.testing.assert_array_equal(passes["id.object"][0], coverage(0.5))
    np.testing.assert_allclose(passes["depth"][0], 5.5 * coverage(0.5), rtol=1e-6)
