"""What a texture is given, and what it can call."""

import dataclasses
from typing import Annotated, Literal

import numpy as np
import pytest

import sunlit
from sunlit import Point, Vec2, Vec3, shading
from sunlit.shading import Range, floor, mix, replace
from support import textures
from support.shaders import values_of
from support.textures import NORMALS, POSITIONS, UVS

PIXELS = np.random.default_rng(5).random((6, 5, 3)).astype(np.float32)


@sunlit.texture
def stripes(at: sunlit.Point, count: float) -> sunlit.Vec3:
    return sunlit.Vec3(1.0, 1.0, 1.0) * (at.uv.x * count - floor(at.uv.x * count))


@sunlit.texture
def where(at: Point, what: Literal["position", "normal", "uv"] = "position"):
    if what == "uv":
        return at.uv.v, at.uv.u, 0
    return at.position if what == "position" else at.normal.zyx


@sunlit.texture
def plaid(at: Point, a: shading.Color = Vec3(1, 0, 0), count: Annotated[int, Range(1, 9)] = 2):
    across = stripes(at, count)
    down = stripes(replace(at, uv=Vec2(at.uv.y, 0)), count=3)
    return mix(a, (0, 0, 1), across.r * down.g)


@sunlit.texture
def noisy(at):
    p = at.position
    return shading.noise(p), shading.fbm(p, 3), shading.turbulence(p, octaves=2, roughness=0.3)


@sunlit.texture
def speckled(at):
    return shading.random_vector(floor(at.position * 100))


@sunlit.texture
def swapped(at: Point, image: sunlit.ImageTexture):
    return image(at.uv.yx * 0.5)


@sunlit.texture
def broken(at: Point, zero: float = 0):
    return shading.sqrt(-1 - zero), 1 / zero, zero / zero


IMAGES = [sunlit.ImageTexture(PIXELS), sunlit.ImageTexture(PIXELS, wrap="black", nearest=True)]
CASES = {
    "stripes": stripes(count=8.0),
    "driven": stripes(sunlit.Channel(sunlit.Coordinates("uv"), "g")),
    **{name: where(name) for name in ("position", "normal", "uv")},
    "plaid": plaid(count=4),
    "noisy": noisy(),
    "speckled": speckled(),
    "broken": broken(),
    **{each: swapped(each) for each in IMAGES},
}


@pytest.fixture(scope="module")
def rgb(backend):
    found = values_of(backend, *CASES.values())
    return {name: each[:, :3] for name, each in zip(CASES, found, strict=True)}


def test_a_parameter_takes_a_number_or_a_texture(rgb):
    np.testing.assert_allclose(rgb["stripes"].T, [UVS[:, 0] * 8 % 1] * 3, atol=1e-5)
    np.testing.assert_allclose(rgb["driven"][:, 0], UVS.prod(axis=1) % 1, atol=1e-5)


def test_a_point_is_in_the_coordinates_of_the_scene(rgb):
    np.testing.assert_allclose(rgb["position"], POSITIONS, atol=1e-5)
    np.testing.assert_allclose(rgb["normal"], NORMALS[:, ::-1], atol=1e-6)
    np.testing.assert_array_equal(rgb["uv"][:, :2], UVS[:, ::-1])


def test_shaders_call_each_other(rgb):
    share = (UVS[:, 0] * 4 % 1) * (UVS[:, 1] * 3 % 1)
    np.testing.assert_allclose(rgb["plaid"].T, [1 - share, 0 * share, share], atol=1e-5)


def test_noise_is_that_of_the_built_in_texture(rgb):
    expected = [
        textures.perlin(POSITIONS),
        textures.fractal(POSITIONS, 3, 0.5),
        textures.fractal(POSITIONS, 2, 0.3, np.abs),
    ]
    np.testing.assert_allclose(rgb["noisy"].T, expected, atol=1e-4)


def test_random_numbers_are_even_and_unrelated(rgb):
    numbers = rgb["speckled"]
    assert 0 <= numbers.min() < numbers.max() < 1
    np.testing.assert_allclose(numbers.mean(axis=0), 0.5, atol=4 * (12 * len(numbers)) ** -0.5)
    np.testing.assert_allclose(np.corrcoef(numbers.T), np.eye(3), atol=4 * len(numbers) ** -0.5)


@pytest.mark.parametrize("image", IMAGES, ids=["repeat", "black"])
def test_an_image_is_read_at_coordinates_of_its_own(rgb, backend, image):
    expected = textures.values_of(backend, image, UVS[:, ::-1] * 0.5)
    np.testing.assert_allclose(rgb[image], expected[:, :3], atol=1e-6)


def test_what_is_not_a_number_does_not_leave_a_shader(rgb):
    np.testing.assert_array_equal(rgb["broken"], np.float32([[0, 1e15, 0]] * len(UVS)))


def test_an_instance_is_a_frozen_dataclass_with_declared_inputs():
    cloth = dataclasses.replace(plaid(), a=0.25)
    assert (cloth.a, cloth.count) == ((0.25, 0.25, 0.25), 2)
    assert plaid.ranges() == {"a": (0, 1, True), "count": (1, 9, False)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        cloth.count = 3
    with pytest.raises(sunlit.SceneError, match="count must be a whole number from 1 to 9"):
        plaid(count=2.5)


@sunlit.texture
def halves(at: Point, left: Vec3 = 0, right: Vec3 = 1, edge: float = 5):
    return left if at.position.x < edge else right


def wall_ends(wall, **scene):
    """The two ends of a picture of a square that is away from the origin."""
    square = sunlit.Rectangle(to_world=sunlit.translate((5, 0, 0)), **wall)
    camera = sunlit.Camera(sunlit.look_at((5, 0, 1), (5, 0, 0)), fov=30, width=8, height=2)
    scene = sunlit.Scene(square, camera, integrator="path_mis", **scene)
    return sunlit.render(scene, spp=4).rgb[0, [0, -1], 0]


def test_a_texture_goes_into_lights_and_opacities():
    black = sunlit.Diffuse(0, opacity=halves())
    wall = {"material": black, "light": sunlit.AreaLight(halves(7, 3))}
    np.testing.assert_allclose(wall_ends(wall, environment=sunlit.Environment(0.5)), [0.5, 3], 1e-5)


def test_a_texture_displaces_a_mesh():
    square = sunlit.Rectangle(to_world=sunlit.translate((5, 0, 0)))
    raised = sunlit.displaced(square, halves(0.25, 0.75), 1.0)
    np.testing.assert_allclose(np.unique(raised.positions[:, 2].round(5))[[0, -1]], [0.25, 0.75])


def test_vectors_have_arithmetic_outside_shaders_too():
    gold = 1 - Vec3(0, 0.5, 1) * Vec3(1, 0.5, 0.5) / 2
    assert gold == Vec3(1, 0.875, 0.75)
    assert sunlit.Diffuse(gold).albedo == (1, 0.875, 0.75)
