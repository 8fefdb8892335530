"""Lamps that have a radius and suns that have an angle, against closed forms."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    Diffuse,
    Environment,
    Glass,
    Kiss,
    Mirror,
    PointLight,
    Scene,
    SceneError,
    Sphere,
    SpotLight,
    SunLight,
    translate,
)
from sunlit.kernels.geometry.records import BULBS
from sunlit.kernels.lights.punctual import sample_sun
from sunlit.kernels.lights.records import SUN_DISCS
from sunlit.kernels.lights.samples import LightSample, Receiver
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.recipes import recipe
from sunlit.pack.world import pack_scene
from support.scenes import assert_same_light, camera, floor, picture

STRATEGIES = ["path_mis", "path_mats", "path_ems"]
DOWN = (0, -1, 0)
WHITE = floor(Diffuse(1), 100)


def irradiance(device, lights, objects=(), at=(0, 0, 0), spp=1024, **fields):
    """On a floor through `at`, which moves the `objects` too."""
    view = camera(np.add(at, (0, 0.5, 5)), at, fov=1e-3, size=(8, 8))
    placed = [each.moved(translate(at)) for each in (WHITE, *objects)]
    rgb = picture(Scene(placed, view, lights, **fields), device, spp=spp, max_depth=1)
    return np.pi * rgb.mean(dtype=float)


@pytest.mark.parametrize("integrator", STRATEGIES)
def test_a_ball_lights_as_its_centre_would(device, integrator):
    found = irradiance(device, [PointLight((3, 4, 0), 50, radius=3)], integrator=integrator)
    assert found == pytest.approx(50 / 25 * 0.8, rel=0.003)


def test_a_surface_inside_a_ball_gets_the_light_of_its_skin(device):
    found = irradiance(device, [PointLight((0, 1, 0), 8, radius=2)])
    assert found == pytest.approx(8 / 2**2, rel=0.003)


@pytest.mark.parametrize("integrator", STRATEGIES)
@pytest.mark.parametrize("angle", [70, 180])
def test_a_surface_that_faces_a_sun_gets_its_irradiance(device, integrator, angle):
    found = irradiance(device, [SunLight(DOWN, 2, angle)], integrator=integrator)
    assert found == pytest.approx(2, rel=0.003)


def test_a_sun_that_fills_half_the_sky_sets_by_halves(device):
    found = irradiance(device, [SunLight((0, -3, 4), 2, 180)])
    assert found == pytest.approx(2 * (1 + 0.6) / 2, rel=0.003)


@pytest.mark.parametrize("at", [(0, 0, 0), (3e6, -2e6, 1e6)], ids=["near", "far"])
@pytest.mark.parametrize("size", [1e-30, 1e-7, 6e-5, 1e-3, 0.006, 0.5])
def test_small_lights_lose_nothing(device, size, at):
    lamp = PointLight(np.add(at, (3, 4, 0)), 50, radius=size)
    assert irradiance(device, [lamp], at=at, spp=64) == pytest.approx(1.6, rel=0.001)
    sun = SunLight((0, -3, 4), 2, size)
    assert irradiance(device, [sun], at=at, spp=64) == pytest.approx(1.2, rel=0.001)


@pytest.mark.parametrize("radius", [2e-9, 1e-7, 1e-6, 1e-5, 1e-4])
def test_a_speck_where_floats_are_densest_does_not_shadow_itself(device, radius):
    lamp = PointLight((3, 4, 0), 50, radius=radius)
    # A second floor, high above, puts the median of the corners at the lamp.
    scene = Scene([WHITE, WHITE.moved(translate((6, 8, 0)))], lights=[lamp])
    assert BULBS in pack_scene(scene).flags
    found = irradiance(device, [lamp], scene.objects[1:], spp=64)
    assert found == pytest.approx(1.6, rel=0.001)


@pytest.mark.parametrize("offset", [-1.05, -0.5, 0, 0.5, 1.05])
@pytest.mark.parametrize(
    "light",
    [PointLight((0, 10, 0), 100, radius=0.2), SunLight(DOWN, 1, 2 * np.degrees(np.arcsin(0.02)))],
    ids=["lamp", "sun"],
)
def test_an_edge_cuts_a_segment_off_the_light(device, light, offset):
    """Each light's disc has a radius of 0.1 at the height of the edge."""
    screen = floor(Diffuse(0), 2).moved(translate((2 + 0.1 * offset, 5, 0)))
    cut = np.clip(offset, -1, 1)
    hidden = (np.arccos(cut) - cut * np.sqrt(1 - cut**2)) / np.pi
    fill = PointLight((0, 1, 0), 0.25)  # Keeps the umbra from being a black picture.
    found = irradiance(device, [light, fill], [screen], spp=4096) - 0.25
    assert found == pytest.approx(1 - hidden, abs=0.003)


def over_ball(spot):
    """The irradiance at the origin, by quadrature over the ball of a spot light on the Y axis."""
    height = spot.position[1]
    rim = np.sqrt(1 - (spot.radius / height) ** 2)
    steps = (np.arange(500) + 0.5) / 500
    y, turn = np.meshgrid(rim + (1 - rim) * steps, 2 * np.pi * steps)
    ring = np.sqrt(1 - y**2)
    toward = np.dstack([ring * np.cos(turn), y, ring * np.sin(turn)])
    distance = height * y - np.sqrt(spot.radius**2 - (height * ring) ** 2)
    inner, outer = np.cos(np.radians([spot.inner_angle, spot.outer_angle]))
    cone = np.clip((-toward @ spot.direction - outer) / (inner - outer), 0, 1) ** 2
    fade = np.clip(1 - (distance / spot.max_distance) ** 4, 0, 1)
    return spot.intensity[0] / spot.radius**2 * 2 * (1 - rim) * np.mean(cone * fade * y)


@pytest.mark.parametrize("integrator", STRATEGIES)
@pytest.mark.parametrize(
    "spot",
    [
        SpotLight((0, 2, 0), (0.6, -0.8, 0), 16, 20, 50, radius=1.2),
        SpotLight((0, 2, 0), DOWN, 16, 10, 60, max_distance=1.3, radius=1.2),
        SpotLight((0, 2, 0), (1, 0.1, 0), 16, 80, 90, radius=1.5),
    ],
    ids=["cone", "range", "behind"],
)
def test_each_point_of_a_ball_follows_the_profile(device, integrator, spot):
    unseen = PointLight((0, -9, 0))  # Makes the tree choose.
    found = irradiance(device, [spot, unseen], integrator=integrator, spp=4096)
    assert found == pytest.approx(over_ball(spot), rel=0.004)


def test_a_small_spot_has_the_profile_of_a_point(device):
    spot = SpotLight((0, 2, 0), (0.6, -0.8, 0), 16, 20, 50, max_distance=3)
    found = irradiance(device, [replace(spot, radius=1e-3)])
    assert found == pytest.approx(irradiance(device, [spot]), rel=0.002)


SHOWN = {
    "lamp": (PointLight((0, 3, -3), (1, 2, 3), radius=0.5), 0.5),
    "spot": (SpotLight((0, 3, -3), (0, -1, 1), (1, 2, 3), 20, radius=0.5), 0.5),
    "sun": (SunLight((0, -1, 1), (1, 2, 3), 0.53), np.sin(np.radians(0.265))),
}


@pytest.mark.parametrize(("light", "radius"), SHOWN.values(), ids=SHOWN)
def test_mirrors_and_glass_show_a_light_that_the_camera_does_not_see(device, light, radius):
    radiance = np.array([1, 2, 3]) / (np.pi * radius**2)
    mirrored = Scene([floor(Mirror())], camera((0, 1, 1), fov=0.1), [light])
    np.testing.assert_allclose(picture(mirrored, device, spp=1) / radiance, 1, rtol=1e-4)
    below = camera((0, -1, 1), fov=0.1)
    through = picture(Scene([floor(Glass(1.0))], below, [light]), device, spp=1)
    np.testing.assert_allclose(through / radiance, 1, rtol=1e-4)
    direct = picture(Scene([], below, [light], Environment(0.25)), device, spp=1)
    np.testing.assert_allclose(direct, 0.25, rtol=1e-4)


def test_the_strategies_agree_on_a_glossy_scene(device):
    lights = [
        PointLight((-3, 3, 0), (9, 5, 2), radius=1.5),
        SpotLight((3, 3, 1), (-1, -1, 0), (5, 9, 14), 20, 70, 9, 1.5),
        PointLight((0, 4, 3), 3),
        SunLight((0, -1, 1), 0.5, 50),
        SunLight((1, -2, 0), 0.3),
    ]
    objects = [floor(Kiss(roughness=0.6)), Sphere((0, 1, 0), 1, Kiss(0.8, 1, 0.6))]
    scene = Scene(objects, camera((1, 3, 6), (0, 0.8, 0)), lights, Environment(0.1))
    shared, *alone = (picture(scene, device, spp=1024, integrator=each) for each in STRATEGIES)
    for rgb in alone:
        assert_same_light(rgb, shared)


def test_a_radius_changes_no_framing_ground_or_id():
    def passes(radius):
        lamp = PointLight((0, -4, 1), 9, radius=radius)
        scene = Scene([Sphere(name="ball")], lights=[lamp, SunLight(DOWN)], ground=True)
        return sunlit.render(scene, device="cpu", spp=1, width=24, height=24, passes="id,depth")

    point, ball = passes(0), passes(2)
    assert point.names == ball.names
    for name, values in point.passes.items():
        np.testing.assert_array_equal(ball.passes[name], values)


def test_lights_with_no_size_or_no_strength_compile_nothing_more():
    lights = [PointLight((0, 1, 0)), PointLight((0, 2, 0), 0, radius=1), SunLight(DOWN)]
    assert not {BULBS, SUN_DISCS} & pack_scene(Scene([WHITE], lights=lights)).flags


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "big", sunlit.Checker()])
def test_a_bad_size_is_named(value):
    with pytest.raises(SceneError, match=r"radius.*from 0 to"):
        PointLight((0, 0, 0), radius=value)
    with pytest.raises(SceneError, match=r"radius.*from 0 to"):
        SpotLight((0, 0, 0), DOWN, radius=value)
    with pytest.raises(SceneError, match=r"angle.*from 0 to 180"):
        SunLight(DOWN, angle=value)


@dataclass(frozen=True, eq=False)
class Dusk(SunLight):
    pass


@recipe(Dusk)
def dusk(receiver: Receiver, direction: Vec3, irradiance: Vec3) -> LightSample:
    return sample_sun(receiver, direction, irradiance * 0.5)


def test_a_sun_with_its_own_recipe_takes_no_angle():
    pack_scene(Scene(lights=[Dusk(DOWN)]))
    with pytest.raises(SceneError, match="Dusk has a recipe of its own"):
        pack_scene(Scene(lights=[Dusk(DOWN, angle=1)]))


@pytest.mark.parametrize("radius", [0, 1])
def test_a_ball_shines_beside_other_glowing_things_and_stacked_faces(device, radius):
    ball = PointLight((3, 4, 0), 50, radius=radius)
    decal = floor(Diffuse(1, opacity=0.5), 1)
    glowing = Sphere((-3, 4, 0), 1, Diffuse(0), sunlit.AreaLight(25 / np.pi))
    view = camera((0, 0.5, 5), fov=1e-3, size=(8, 8))
    rgb = picture(Scene([glowing, WHITE, decal], view, [ball]), device, spp=1024, max_depth=1)
    lit = 0.5 + 0.5**2  # The decal, and the floor in its shade.
    assert np.pi * rgb.mean(dtype=float) == pytest.approx(lit * (1.6 + 0.8), rel=0.003)
