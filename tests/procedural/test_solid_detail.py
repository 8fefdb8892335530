"""Textures in space on whole shapes: their objects' own coordinates, and their bumps."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sunlit import (
    Coordinates,
    Diffuse,
    Mesh,
    Polyhedron,
    Rectangle,
    Renderer,
    Scene,
    SceneError,
    Sphere,
    SunLight,
    Unlit,
    Waves,
    displaced,
    rotate,
    scale,
    translate,
)
from sunlit.scene.moving import moved
from support.scenes import camera, picture

SIDE = 32
LIGHT = np.array([0.6, 0, 0.8])
OWN = Coordinates("object")
SQUARE = Rectangle()
BARE = Mesh(SQUARE.positions, SQUARE.triangles)
PLACE = translate((0.3, -0.2, 0)) @ rotate((0, 0, 1), 30) @ scale((8, 5, 1))
AWAY = translate((50, 50, -50))
# Out of the way, these give all of the scenes below one kernel. What moves is an instance.
BALLAST = [
    Sphere(
        (50, 50, -50), 1, Diffuse(height_map=Waves(coordinates=OWN + Coordinates("object_normal")))
    ),
    replace(BARE, material=Unlit(), to_world=AWAY, motion=AWAY @ AWAY),
]


def seen(device, shape, centre=(0, 0, 0), width=1.0):
    """Head on, under a sun that gives a white surface the cosine as its value."""
    view = camera((0, 0, 5 * width), size=(SIDE, SIDE), ortho_width=width)
    view = replace(view, to_world=translate(centre) @ view.to_world)
    ballast = [moved(each, translate(centre) @ scale(width)) for each in BALLAST]
    scene = Scene([shape, *ballast], view, [SunLight(-LIGHT, np.pi)])
    return picture(scene, device, spp=16, max_depth=1, integrator="path_mis")


def pixel_centres():
    y, x = (np.indices((SIDE, SIDE)) + 0.5) / SIDE - 0.5
    return np.dstack([x, -y, 0 * x])


FLOORS = {
    "no UVs": (BARE.moved(scale(2)), 0, 1),
    "vast triangles": (BARE.moved(scale(2000)), 0, 1),
    "vast UVs": (Rectangle(size=2000), 0, 1),
    "an instance": (replace(BARE, to_world=PLACE, motion=translate((0, 0, 0.01)) @ PLACE), 0, 1),
    "a vast sphere": (Sphere((0, 0, -1000), 1000), 0, 1),
    "a tiny scene": (Polyhedron([[0, 0, 1, 0]]), 0, 1e-3),
    "far away": (Rectangle((1e6, 0, 0), 2), 1e6, 1),
}


@pytest.mark.parametrize(("floor", "shift", "width"), FLOORS.values(), ids=FLOORS)
def test_solid_bumps_shade_as_their_slopes_would(device, floor, shift, width):
    material = Diffuse(1, height_map=Waves(size=0.5 * width), height_scale=0.08 * width)
    found = seen(device, replace(floor, material=material), (shift, 0, 0), width)
    slope = 0.08 * 2 * np.pi * np.sin(4 * np.pi * pixel_centres()[..., 0])
    expected = (LIGHT[2] - slope * LIGHT[0]) / np.hypot(1, slope)
    assert_allclose(found[..., 0], expected, atol=0.02)


def test_solid_bumps_on_a_sphere_follow_the_gradient_along_it(device):
    material = Diffuse(1, height_map=Coordinates(), height_scale=0.5)
    found = seen(device, Sphere(material=material), width=0.8)
    normals = 0.8 * pixel_centres()
    normals[..., 2] = np.sqrt(1 - np.vecdot(normals, normals))
    bumped = normals - 0.5 * ((1, 0, 0) - normals * normals[..., :1])
    assert_allclose(found[..., 0], bumped @ LIGHT / np.linalg.norm(bumped, axis=2), atol=0.01)


@pytest.mark.parametrize("motion", [None, translate((0, 0, 0.01)) @ PLACE], ids=["still", "moving"])
def test_object_coordinates_undo_the_transform(device, motion):
    shape = replace(BARE, material=Unlit(OWN + 0.5), to_world=PLACE, motion=motion)
    expected = (pixel_centres() - PLACE[:3, 3]) @ np.linalg.inv(PLACE[:3, :3]).T
    assert_allclose(seen(device, shape), expected + 0.5, atol=2e-3)


def test_a_sphere_is_a_unit_ball_in_its_own_space(device):
    position, normal = (
        seen(device, Sphere((0.2, 0, -3), 2, Unlit(Coordinates(kind) / 2 + 0.5)))
        for kind in ("object", "object_normal")
    )
    assert_allclose(4 * position[..., :2] - 2, pixel_centres()[..., :2] - (0.2, 0), atol=0.01)
    assert_allclose(normal, position, atol=1e-4)


def test_a_pattern_in_object_space_follows_an_update():
    view = camera((0, 0, 5), size=(8, 8), ortho_width=1)
    shape = replace(BARE, material=Unlit(OWN + 0.5), to_world=scale(4))
    scenes = [
        Scene([each, *BALLAST], view, [SunLight(-LIGHT)]) for each in (shape, shape.moved(PLACE))
    ]
    renderer = Renderer(scenes[0])
    renderer.update(scenes[1])
    options = {"spp": 4, "max_depth": 1, "integrator": "path_mis"}
    assert_allclose(renderer.render(**options).rgb, picture(scenes[1], "cpu", **options), atol=1e-5)


def test_a_displaced_scene_resumes_from_its_checkpoint_and_another_height_does_not():
    def scene(height):
        ball = displaced(Sphere(material=Diffuse(Waves(coordinates=OWN))), Waves(0, height), 0.2)
        return Scene([ball, *BALLAST], camera((0, 0, 5), size=(8, 8)), [SunLight(-LIGHT)])

    options = {"max_depth": 1, "integrator": "path_mis"}
    picture(scene(0.1), spp=4, checkpoint="ball.ckpt", **options)
    resumed = picture(scene(0.1), spp=8, checkpoint="ball.ckpt", **options)
    assert_allclose(resumed, picture(scene(0.1), spp=8, **options), rtol=1e-5)
    with pytest.raises(SceneError, match="differ"):
        picture(scene(0.2), spp=8, checkpoint="ball.ckpt", **options)
