"""The studio's light gets into what the camera sees into."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Diffuse,
    Environment,
    Mesh,
    PointLight,
    Scene,
    SceneWarning,
    scale,
    translate,
)
from sunlit.scene.staging import stage
from support.scenes import assert_same_light, camera, floor, picture
from tools.shapes import cube

ONE_SIDED = Diffuse(0.8, one_sided=True)
MODEL = [floor(ONE_SIDED), cube(material=ONE_SIDED, to_world=translate((0, 0.5, 0)) @ scale(0.5))]
ROOM = cube(inward=True, material=ONE_SIDED, to_world=scale(9))
ON_THE_MODEL = camera((1, 5, 3), size=(16, 16))


def test_a_model_in_a_shell_is_lit_as_without_it(device):
    corners = np.concatenate(
        [
            (each.positions @ each.to_world[:3, :3].T + each.to_world[:3, 3])[each.triangles]
            for each in [*MODEL, ROOM]
        ]
    ).reshape(-1, 3)
    joined = Mesh(corners, np.arange(len(corners)).reshape(-1, 3), material=ONE_SIDED)
    alone = picture(Scene(MODEL, ON_THE_MODEL), device, spp=256)
    for objects in [*MODEL, ROOM], [joined]:
        assert_same_light(picture(Scene(objects, ON_THE_MODEL), device, spp=256), alone)


def test_a_room_of_separate_walls_in_a_dome_is_lit_as_without_them():
    walls = [replace(ROOM, triangles=ROOM.triangles[[i, i + 6]]) for i in range(6)]
    scene = Scene([*MODEL, *walls, ROOM.moved(scale(9))], ON_THE_MODEL)
    alone = replace(scene, objects=[*MODEL, ROOM])
    assert_same_light(picture(scene, spp=256), picture(alone, spp=256))


def test_the_walls_still_show_and_take_light():
    scene = Scene([ROOM], camera((0, 0, 30), size=(8, 8), fov=10), transparent=True)
    wall = replace(ROOM, triangles=ROOM.triangles[(ROOM.positions[ROOM.triangles, 2] < 0).all(1)])
    assert_same_light(picture(scene, spp=512), picture(replace(scene, objects=[wall]), spp=512))


@pytest.mark.parametrize("integrator", ["path_mis", "path_ems"])
def test_a_dim_glow_of_a_shell_shows_but_lights_nothing(integrator):
    dusk = replace(ROOM, light=AreaLight(0.5), material=replace(ONE_SIDED, albedo=0))
    scene = Scene([*MODEL, dusk], ON_THE_MODEL, environment="studio", integrator=integrator)
    alone = replace(scene, objects=MODEL)
    assert_same_light(picture(scene, spp=2048), picture(alone, spp=2048))
    np.testing.assert_allclose(picture(scene, camera=camera((0, 3, 0), (0, 9, 0))), 0.5)


def test_a_shell_still_shuts_out_the_scenes_own_light():
    with pytest.warns(SceneWarning, match="no light reaches"):
        picture(Scene([*MODEL, ROOM], ON_THE_MODEL, environment=Environment(1)), spp=2)


@pytest.mark.parametrize("lights", [[], [PointLight((0, 5, 0), 100)]], ids=["studio", "own light"])
def test_the_ground_leaves_a_backdrop_as_bright_as_it_is(lights, device):
    aside = camera((0, 1, 3), (9, -3, 3), size=(8, 8), fov=10)
    scene = Scene([MODEL[1].moved(scale(0.1)), ROOM], aside, lights=lights)
    grounded = picture(replace(scene, ground=True), device, spp=512)
    assert_same_light(grounded, picture(scene, device, spp=512))


def test_the_ground_in_a_backdrop_still_shows_shadows():
    beside = camera((-3, 1, 0), (-1, 0, 0), size=(8, 8), fov=5)
    scene = Scene([MODEL[1], ROOM], beside, lights=[PointLight((2, 1.5, 0), 100)])
    assert picture(scene, spp=16).min() > 0
    with pytest.warns(SceneWarning, match="no light reaches"):
        assert picture(replace(scene, ground=True), spp=16).max() == 0


def test_a_ground_under_everything_still_reflects_light():
    for objects in MODEL, [ROOM]:
        assert not stage(Scene(objects, ground=True)).objects[-1].material.camera_only
