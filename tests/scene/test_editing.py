"""Changing things in a scene by name."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    AreaLight,
    Blend,
    Box,
    Diffuse,
    Glass,
    Plastic,
    PointLight,
    Scene,
    SceneError,
    Sphere,
    SpotLight,
    rotate,
    scale,
)

PAINT = Plastic(name="paint")
SCENE = Scene(
    [
        Box((2, 0, 0), material=PAINT, name="crate"),
        Sphere((0, 1, 0), material=Blend(PAINT, Diffuse(name="ball")), name="ball"),
        Box(material=PAINT, light=AreaLight(3), name="panel"),
        Box(name="leg"),
        Box(name="leg"),
    ],
    sunlit.Camera(),
    [PointLight((1, 2, 3), name="fill"), SpotLight((0, 1, 0), (1, 0, 0))],
    sunlit.Environment(),
)


def test_things_are_found_by_name_or_index():
    assert SCENE.find("crate") is SCENE.find(0) is SCENE.objects[0]
    assert SCENE.find("paint") is SCENE.find(0, kind="material") is PAINT
    assert SCENE.find("fill") is SCENE.find(-2, kind="light")
    assert SCENE.find("camera") is SCENE.camera
    assert SCENE.find("ball", kind="material") == Diffuse(name="ball")


def test_a_material_changes_wherever_it_is_used_and_all_else_is_shared():
    edited = SCENE.edit("paint", roughness=0.25)
    crate, ball, panel, *legs = edited.objects
    assert crate.material is panel.material is ball.material.first
    assert crate.material.roughness == 0.25
    assert crate.positions is SCENE.objects[0].positions
    assert legs == [*SCENE.objects[3:]]
    assert PAINT.roughness == 0


def test_an_object_passes_fields_on_to_its_light_and_its_own_material():
    edited = SCENE.edit("panel", radiance=5, roughness=0.5, priority=2)
    panel = edited.find("panel")
    assert (panel.light.radiance, panel.material.roughness, panel.priority) == ((5, 5, 5), 0.5, 2)
    assert edited.find("crate").material is PAINT


def test_the_fields_tell_which_kind_a_shared_name_means():
    assert SCENE.edit("ball", radius=2).objects[1].radius == 2
    assert SCENE.edit("ball", albedo=1).objects[1].material.second.albedo == (1, 1, 1)
    with pytest.raises(SceneError, match='kind="object" or kind="material"'):
        SCENE.edit("ball", name="globe")


def test_swapping_adding_and_removing():
    assert SCENE.swap("paint", Glass()).find("panel").material == Glass(name="paint")
    assert [each.name for each in SCENE.remove("leg").objects] == ["crate", "ball", "panel"]
    assert SCENE.remove("fill").lights == SCENE.lights[1:]
    assert SCENE.remove("environment").environment is None
    grown = SCENE.add(Sphere(name="new"), PointLight((0, 0, 0), name="spark"))
    assert (grown.objects[-1].name, grown.lights[-1].name) == ("new", "spark")


def test_moving():
    turn = rotate((0, 0, 1), 90)
    assert SCENE.move("crate", (0, 1, 0)).objects[0].to_world[:3, 3] == pytest.approx((2, 1, 0))
    assert SCENE.move("crate", turn).objects[0].to_world[:3, 3] == pytest.approx((0, 2, 0))
    in_place = SCENE.move("crate", turn, about="center").objects[0]
    assert in_place.to_world[:3, 3] == pytest.approx((2, 0, 0))
    ball = SCENE.move("ball", scale(2)).objects[1]
    assert (*ball.center, ball.radius) == pytest.approx((0, 2, 0, 2))
    spot = SCENE.move(1, turn, kind="light").lights[1]
    assert (*spot.position, *spot.direction) == pytest.approx((-1, 0, 0, 0, 1, 0))
    assert SCENE.move("camera", (0, 0, 5)).camera.to_world[2, 3] == 5
    assert SCENE.move("environment", turn).environment.axes() == pytest.approx(turn[:3, :3])
    half_space = Scene(sunlit.Polyhedron([[0, 1, 0, 0]])).move(0, (0, 3, 0)).objects[0]
    assert np.array_equal(half_space.planes, [[0, 1, 0, -3]])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: SCENE.find("crat"), "no part named 'crat'; the nearest are 'crate'"),
        (lambda: SCENE.find(9), "no object 9; it has 5"),
        (lambda: SCENE.find("crate", kind="thing"), "kind must be one of"),
        (lambda: SCENE.edit("paint", rougness=1), "no field 'rougness'; the nearest are 'rough"),
        (lambda: SCENE.edit("panel", radiant=1), "the nearest are 'radiance'"),
        (lambda: SCENE.edit("paint", roughness=2), "roughness must be"),
        (lambda: SCENE.move("paint", (1, 0, 0)), "cannot be moved"),
        (lambda: SCENE.move("ball", scale((1, 2, 1))), "scaled evenly"),
        (lambda: SCENE.remove("paint"), "swap it"),
        (lambda: SCENE.add(Glass()), "objects must be"),
        (lambda: replace(SCENE, camera=None).edit("camera", fov=9), "has no camera"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(SceneError, match=message):
        mistake()
