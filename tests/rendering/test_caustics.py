"""Photons: against closed forms, and against plain path tracing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import (
    Diffuse,
    Glass,
    Kiss,
    Mirror,
    PointCloud,
    PointLight,
    Polyhedron,
    Principled,
    Scene,
    Sphere,
    SpotLight,
    scale,
    translate,
)
from sunlit.rendering.executors.local import LocalExecutor
from sunlit.rendering.photons import maps
from support.caustics import (
    DARK_FLOOR,
    assert_agrees_with_plain,
    blocks,
    clear,
    floor_under,
    from_above,
    on_the_cpu,
    sun_at,
)
from support.closed_forms import check_lamp_in_a_mirror
from support.glassware import block
from support.optics import reflectance
from support.scenes import camera, floor, lamp, picture, still_life
from tools.glassware import ball_under_a_lamp, pool
from tools.shapes import cube, sphere

LAMP = PointLight((0, 2, 0))
BULBS = {
    "ball": [Sphere((0, 2, 0), 0.05, Glass(1.9))],
    "hollow": [Sphere((0, 2, 0), 0.3, Glass(1.5)), Sphere((0, 2, 0), 0.28, Glass(1))],
    "mesh": [sphere(48, material=Glass(1.4), to_world=translate((0, 2, 0)) @ scale(0.1))],
    "cloud": [PointCloud([(0, 2, 0), (9, 9, 9)], 0.2, material=Glass(1.5))],
}


@pytest.fixture
def plans(monkeypatch):
    """What each scouting for the default integrator has found."""
    found = []
    scout = LocalExecutor.scout

    def noted(executor, view, tolerance):
        plan = scout(executor, view, tolerance)
        if not view.is_plain:
            found.append(plan)
        return plan

    monkeypatch.setattr(LocalExecutor, "scout", noted)
    return found


@pytest.mark.parametrize("bulb", BULBS.values(), ids=BULBS)
def test_all_light_gets_out_of_a_bulb(device, bulb):
    share = floor_under(bulb, LAMP, device) / floor_under([], LAMP, device)
    assert share.mean() == pytest.approx(1, abs=0.005)
    assert share.std() < 0.02


def test_a_lamp_with_a_radius_lets_its_bulb_s_reflections_out():
    sized = replace(LAMP, radius=0.27)
    found, bare = (floor_under(each, sized, spp=2048) for each in (BULBS["hollow"], []))
    assert found.mean() == pytest.approx(bare.mean(), rel=0.01)


@on_the_cpu
def test_a_spot_keeps_its_cone_in_a_bulb(device):
    """The light that the ball reflects once goes the other way."""
    spot = SpotLight((0, 2, 0), (0, -1, 0), 1, 5, 20)
    found, bare = (floor_under(each, spot, device) for each in (BULBS["ball"], []))
    np.testing.assert_allclose(found, bare / (1 + reflectance(1.9)), atol=0.05 * bare.max())


def test_a_lamp_in_a_mirror(device):
    check_lamp_in_a_mirror(device)


@on_the_cpu
def test_an_endless_mirror(device):
    ceiling = Polyhedron([(0, -1, 0, 3)], Mirror(0.8))
    found = floor_under([ceiling], LAMP, device)
    expected = floor_under([], LAMP, device) + floor_under([], PointLight((0, 4, 0), 0.8), device)
    np.testing.assert_allclose(found, expected, rtol=0.02)


@on_the_cpu
def test_the_sun_under_still_water(device):
    water = floor(Glass(1.33), 5).moved(translate((0, 1, 0)))
    share = floor_under([water], sun_at(50), device) / floor_under([], sun_at(50), device)
    assert share.mean() == pytest.approx(1 - reflectance(1.33, 50), rel=0.01)


@on_the_cpu
def test_a_bulb_gives_the_same_indirect_light_as_a_bare_lamp(device):
    room = cube(inward=True, material=Diffuse(0.7), to_world=scale(3))
    view = camera((0, -1, 0), (0.3, -3, 0.2), fov=10, size=(16, 16))
    found, expected = (
        picture(Scene([room, *each], view, [LAMP]), device, spp=512).mean()
        for each in (BULBS["ball"], [])
    )
    assert found == pytest.approx(expected, rel=0.01)


@on_the_cpu
def test_a_caustic_shows_in_a_mirror(device):
    mirror = block((2, 2, 0.01), (0, 2, -2), Mirror())
    view = camera((0, 1, -1), (0, 0, -4), fov=4, size=(16, 16))
    found, expected = (
        picture(Scene([DARK_FLOOR, mirror, *each], view, [LAMP]), device, spp=256).mean()
        for each in (BULBS["ball"], [])
    )
    assert found == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("roughness", [0.08, 0.25])
def test_a_glossy_surface_shows_the_highlight_of_a_bulb(roughness):
    metal = floor(Principled(0.1, metallic=1, roughness=roughness), 1)
    found, expected = (
        picture(Scene([metal, *each], from_above(0.3, 0.3), [LAMP]), spp=2048).mean()
        for each in (BULBS["ball"], [])
    )
    assert found == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_a_speck_of_the_picture_gets_photons(seed):
    speck = floor(Diffuse(0.01), 0.1)
    found, expected = (
        picture(Scene([speck, *each], from_above(0.3, 6, 256), [LAMP]), seed=seed, spp=32).mean()
        for each in (BULBS["ball"], [])
    )
    assert 0.6 * expected < found < 1.1 * expected  # It is all edge, where merges are darker.


@pytest.mark.filterwarnings("ignore:the picture is black")
def test_no_photon_gets_under_a_wall():
    room = block(1, (-1, 0.5, 0), Diffuse())
    objects = [floor(), room, Sphere((0, 2, 0), 0.05, Glass(1.9))]
    view = camera((-1.9, 0.8, 0), (0, 0.2, 0), size=(64, 64))
    assert not picture(Scene(objects, view, [LAMP]), spp=16).any()


def test_water_with_a_normal_map_agrees_with_plain_path_tracing():
    u, v = np.meshgrid(*[np.linspace(0, 2 * np.pi, 64, endpoint=False)] * 2)
    slopes = np.dstack([np.sin(4 * u) / 2, np.sin(3 * v) / 2, np.ones_like(u)])
    normals = slopes / np.linalg.norm(slopes, axis=2, keepdims=True)
    ripples = sunlit.ImageTexture(np.float32(normals / 2 + 0.5))
    water = floor(Glass(1.33, normal_map=ripples), 3).moved(translate((0, 1, 0)))
    scene = Scene([floor(size=1), water], from_above(0.5, 1.5), [sun_at(56, angle=20)])
    assert_agrees_with_plain(scene)


@on_the_cpu
def test_a_pool_shows_its_caustics_at_64_samples(device):
    first, second = (picture(pool(), device, width=96, seed=seed).mean(axis=2) for seed in (0, 1))
    noise = (first - second).std() / 2**0.5
    assert first.std() > 0.2 * first.mean()
    assert noise < 0.15 * first.std()


@pytest.mark.parametrize("size", [1, 3000])
def test_photons_find_a_small_glass_among_vast_ones(size):
    far = [
        block((size, 1, size), (3 * size + 9, 5, 0)),
        Sphere((-9 * size - 9, 0, 0), size, Mirror()),
    ]
    ball = sphere(material=Glass(1.5), to_world=translate((0, 0.015, 0)) @ scale(0.01))
    scene = Scene([floor(size=20 * size), ball], from_above(0.004, 0.03, 32), [sun_at(0)])
    alone = picture(scene)
    among = picture(replace(scene, objects=[*scene.objects, *far]), seed=1)
    assert alone.max() > 20 * np.median(alone)
    np.testing.assert_allclose(blocks(among), blocks(alone), rtol=0.05)


def test_instances_cast_caustics(monkeypatch):
    ball = sphere(12, material=Glass(1.5), to_world=scale(0.3))
    balls = [ball.moved(translate((x, 0.8, 0)) @ scale((1, 1 + x / 2, 1))) for x in (-0.4, 0.4)]
    copies = floor_under(balls, LAMP, spp=1024)
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    np.testing.assert_allclose(
        blocks(floor_under(balls, LAMP, spp=1024)), blocks(copies), rtol=0.01
    )


CASTERS = {
    "glass": Glass(1.5),
    "frosted": clear(roughness=0.3, attenuation_color=(0.9, 0.5, 0.2), attenuation_distance=1),
    "metal": Principled(0.9, metallic=1, roughness=0.15),
}


@pytest.mark.parametrize("material", CASTERS.values(), ids=CASTERS)
def test_the_default_agrees_with_plain_path_tracing(plans, material):
    assert_agrees_with_plain(ball_under_a_lamp(material, 0.3), plain_spp=2048)
    assert plans[-1] is not None


def test_a_drink_behind_a_window_agrees_with_plain_path_tracing():
    drink = [
        Sphere((0, 0.6, 0), 0.5, clear(1.33, attenuation_color=0.5, attenuation_distance=1)),
        Sphere((0.1, 1, 0), 0.25, clear(1.8)),
        block((2, 0.02, 2), (0, 2, 0), clear(roughness=0.08)),
    ]
    scene = Scene([floor(), *drink], from_above(0.05, 2, 24), [sun_at(15, angle=20)])
    assert_agrees_with_plain(scene)


@pytest.mark.parametrize("depth", [None, 2])
def test_the_hot_spots_of_a_shade_agree_with_plain_path_tracing(plans, depth):
    shade = block((0.3, 0.01, 0.3), (0, 1, 0), Kiss(0.8, roughness=0.6))
    room = cube(inward=True, material=Diffuse(0.4), to_world=translate((0, 1, 0)) @ scale(2))
    objects = [room, shade, lamp((0, 1.15, 0), 300, 0.05), Sphere((1, 0, 0), 0.2, Mirror())]
    scene = Scene(objects, camera((0, 0, 1.9), (0, 1.5, 0), fov=90, size=(32, 24)), max_depth=depth)
    assert_agrees_with_plain(scene, 2048, 2048)
    assert np.isfinite(plans[-1].fluxes[len(objects) + 1])


def test_photons_clear_a_small_lamp_s_caustic_far_sooner():
    scene = ball_under_a_lamp(lamp_size=0.02)

    def noise(integrator):
        first, second = (picture(scene, seed=seed, integrator=integrator) for seed in (0, 1))
        return np.square(first - second)[12:].mean()

    assert noise("auto") < noise("path_mis") / 30


def test_no_photons_are_traced_where_they_would_not_pay(plans):
    scenes = [
        replace(still_life(Diffuse()), lights=[LAMP]),
        ball_under_a_lamp(lamp_size=2),
        Scene([floor(), Sphere(material=Glass())], environment=sunlit.Environment(1)),
    ]
    for scene in scenes:
        pictures = (
            picture(scene, width=16, spp=4, integrator=each) for each in ("auto", "path_mis")
        )
        np.testing.assert_array_equal(*pictures)
    assert plans == [None] * len(scenes)


def test_each_glass_in_the_foreground_of_a_room_gets_photons(monkeypatch):
    """A far brighter bulb must not take them all, or the drink's light would come as specks."""
    fired = []
    to_map = maps.Shower.to_map
    monkeypatch.setattr(maps.Shower, "to_map", lambda it: fired.append(to_map(it)) or fired[-1])
    room = sunlit.load(Path(__file__).parents[2] / "examples/room/room.glb")
    sunlit.render(room, device="cpu", width=160, spp=16)
    photons = np.concatenate([each.photons.array for each in fired])
    counts = np.bincount(photons["caster"][photons["strength"] > 0])
    names = [each.name for each in room.objects]
    assert counts[names.index("drink")] > 40
    assert counts[names.index("ice.002")] > 5
