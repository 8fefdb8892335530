"""Choosing and sampling lights."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Diffuse,
    Environment,
    ImageTexture,
    Mesh,
    PointLight,
    Scene,
    SpotLight,
    SunLight,
)
from sunlit.compiler.language import kernel, struct
from sunlit.kernels.lights.environment import Sky
from sunlit.kernels.lights.lighting import (
    light_groups,
    sample_group,
    sample_lights,
    sky_toward,
    sun_toward,
)
from sunlit.kernels.lights.portals import Outlook
from sunlit.kernels.lights.records import Lights
from sunlit.kernels.lights.samples import LightSample, Receiver, is_distant
from sunlit.kernels.lights.tree import ROOT, LightChoice, chance_of_leaf, choose_light
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.world import World
from sunlit.pack.world import pack_scene
from support.closed_forms import polygon_irradiance
from support.scenes import lamp
from support.statistics import assert_follows, uniform_pairs


@kernel
def sample(world: World, position: Vec3, normal: Vec3, u: Vec2) -> LightSample:
    return sample_lights(world, Receiver(position, normal), u, 0.0)


@kernel
def choose(lights: Lights, position: Vec3, normal: Vec3, u: float) -> LightChoice:
    return choose_light(lights.tree, ROOT, Receiver(position, normal), u)


@kernel
def chance(lights: Lights, position: Vec3, normal: Vec3, light: int) -> float:
    return chance_of_leaf(lights.tree, ROOT, Receiver(position, normal), lights.sources[light].leaf)


def glowing(corners):
    triangles = np.arange(np.size(corners) // 3).reshape(-1, 3)
    return pack_scene(Scene([Mesh(np.reshape(corners, (-1, 3)), triangles, light=AreaLight())]))


def sample_from_origin(backend, corners, count):
    packed = glowing(corners)
    arguments = packed.world, Vec3(*-packed.origin), Vec3(0, 0, 1), uniform_pairs(count)
    return backend.map(sample, *arguments, flags=packed.flags)


TRIANGLES = {
    "overhead": [(-1, -1, 1), (0, 2, 1), (1, -1, 1)],
    "aside": [(1, 0, 0.1), (2, -1, 3), (1.5, 2, 0.2)],
    "far": [(50, 0, 100), (50, 1, 100), (51, 0, 100)],
    "enveloping": [(-90, -50, 0.1), (0, 100, 0.1), (90, -50, 0.1)],
    "sliver": [(-3, 0, 1), (3, 0.01, 1), (3, 0, 1)],
}


@pytest.mark.parametrize("corners", TRIANGLES.values(), ids=TRIANGLES)
def test_sampling_a_triangle_gives_its_irradiance(backend, corners):
    drawn = sample_from_origin(backend, corners, 400_000)
    terms = drawn["weight"][:, 0].astype(float) * drawn["direction"][:, 2]
    expected = polygon_irradiance(np.array(corners), np.zeros(3), (0, 0, 1))
    assert terms.mean() == pytest.approx(
        expected, abs=4 * terms.std() / 400_000**0.5 + 1e-4 * expected
    )


@pytest.mark.parametrize("height", [0, 1e-12, 1e-7, 1e-4])
@pytest.mark.parametrize("x", [-5, -1, 0, 2], ids=["beyond", "inside", "corner", "outside"])
def test_a_point_in_the_plane_of_a_thin_triangle_gives_finite_samples(backend, height, x):
    corners = [(x, 0, height), (x + 4, 1e-4, height), (x + 4, -1e-4, height)]
    drawn = sample_from_origin(backend, corners, 2000)
    assert all(np.isfinite(drawn[field]).all() for field in drawn.dtype.names)
    assert (drawn["weight"] >= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_agrees_with_itself_and_misses_no_light(backend, seed):
    random = np.random.default_rng(seed)
    corners = random.normal(size=(300, 1, 3)) * 3 + random.normal(size=(300, 3, 3)) * 0.3
    packed = glowing(corners)
    normal = np.array([0.6, 0, 0.8])
    place = packed.world.lights, Vec3(*-packed.origin), Vec3(*normal)
    chances = backend.map(chance, *place, np.arange(300))
    chosen = backend.map(choose, *place, (np.arange(200_000) + 0.5) / 200_000)
    chosen = chosen[chosen["light"] >= 0]
    np.testing.assert_allclose(chosen["chance"], chances[chosen["light"]], rtol=2e-3)
    np.testing.assert_allclose(
        np.bincount(chosen["light"], minlength=300) / 200_000, chances, atol=2e-5
    )
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    shines = (np.vecdot(facing, corners[:, 0]) < 0) & ((corners @ normal).max(axis=1) > 0)
    assert (chances[shines] > 0).all()


@kernel
def look(world: World, direction: Vec3) -> Sky:
    return sky_toward(world, Outlook(direction, False), direction)


def test_environment_samples_follow_their_pdf_and_carry_radiance_over_it(backend):
    pixels = np.random.default_rng(0).random((9, 14, 3)) ** 6
    packed = pack_scene(Scene(environment=Environment(ImageTexture(pixels), 2, rotation=40)))
    arguments = packed.world, Vec3(0, 0, 0), Vec3(0, 0, 0), uniform_pairs(100_000)
    drawn = backend.map(sample, *arguments, flags=packed.flags)
    drawn = drawn[drawn["pdf"] > 0]
    found = backend.map(look, packed.world, drawn["direction"])
    np.testing.assert_allclose(
        drawn["weight"] * drawn["pdf"][:, None], found["radiance"], atol=1e-4
    )
    assert np.mean(~np.isclose(drawn["pdf"], found["pdf"], rtol=2e-3)) < 1e-4  # On patches' edges.
    assert_follows(
        drawn["direction"], 100_000, lambda at: backend.map(look, packed.world, at)["pdf"]
    )


@struct
class Drawn:
    sample: LightSample
    is_distant: bool
    groups: int


@kernel
def draw(world: World, group: int, position: Vec3, u: Vec2) -> Drawn:
    found = sample_group(world, group, Receiver(position, Vec3(0.0, 1.0, 0.0)), u, 0.0)
    return Drawn(found, is_distant(found), light_groups(world.lights))


@kernel
def look_at_sun(world: World, index: int, direction: Vec3) -> Sky:
    return sun_toward(world, index, direction)


def draw_from_origin(backend, packed, group):
    arguments = packed.world, group, Vec3(*-packed.origin), uniform_pairs(200)
    return backend.map(draw, *arguments, flags=packed.flags)


def test_each_group_is_sampled_alone(backend):
    lights = [PointLight((0, 2, 0), 8), SunLight((0, -1, 0), 2), SunLight((0, -1, 0), 3, 60)]
    bands = Environment(ImageTexture(np.repeat([[9.0], [1], [1], [1]], 8, axis=1)))
    packed = pack_scene(Scene(lights=lights, environment=bands))
    groups = [draw_from_origin(backend, packed, group) for group in range(4)]
    assert [each["groups"][0] for each in groups] == [4] * 4
    assert [each["is_distant"].any() for each in groups] == [True, True, True, False]
    parallel, disc, sky, point = (each["sample"] for each in groups)
    for sharp in parallel, point:
        np.testing.assert_allclose(sharp["weight"], 2, rtol=1e-5)
        assert np.isinf(sharp["brightness"]).all()
    np.testing.assert_allclose(sky["brightness"], sky["weight"][:, 0] * sky["pdf"], rtol=1e-5)
    np.testing.assert_allclose(disc["brightness"], 3 / (np.pi * 0.5**2), rtol=1e-5)
    np.testing.assert_allclose(disc["pdf"], 1 / (2 * np.pi * (1 - 0.75**0.5)), rtol=1e-5)

    seen = backend.map(look_at_sun, packed.world, 1, disc["direction"])
    np.testing.assert_allclose(seen["pdf"], disc["pdf"] / 4, rtol=1e-5)
    np.testing.assert_allclose(seen["radiance"][:, 0], disc["brightness"], rtol=1e-5)
    for index, directions in (0, parallel["direction"]), (1, -disc["direction"]):
        missed = backend.map(look_at_sun, packed.world, index, directions)
        assert not missed["pdf"].any()
        assert not missed["radiance"].any()


def test_brightness_has_the_pattern_and_not_the_opacity(backend):
    glow = AreaLight(ImageTexture(np.full((2, 2), 5.0)))
    veil = replace(lamp((0, 1, 0)), light=glow, material=Diffuse(0, opacity=0.5))
    drawn = draw_from_origin(backend, pack_scene(Scene([veil])), 0)["sample"]
    np.testing.assert_allclose(drawn["brightness"], 5, rtol=1e-5)

    spot = SpotLight((0, 2, 0), (0, -1, 0), (1, 2, 6), 0, 90, radius=1)
    drawn = draw_from_origin(backend, pack_scene(Scene(lights=[spot])), 0)["sample"]
    expected = 3 / np.pi * drawn["direction"][:, 1] ** 2
    np.testing.assert_allclose(drawn["brightness"], expected, rtol=1e-5)
