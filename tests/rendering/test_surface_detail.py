"""Textures and normal maps in whole pictures."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    Checker,
    Diffuse,
    Environment,
    ImageTexture,
    Kiss,
    Mesh,
    Mix,
    Multiply,
    Polyhedron,
    Principled,
    Ramp,
    Scene,
    SunLight,
    UvTransform,
    rotate,
    translate,
)
from sunlit.compiler import native
from sunlit.pack import textures
from support.scenes import assert_same_light, camera, floor, picture, still_life
from tools.shapes import quad, sphere

HEAD_ON = camera((0, 0, 5), size=(8, 8), ortho_width=1.9)


def normal_map(*normals):
    return ImageTexture((np.array([normals], np.float32) + 1) / 2, nearest=True)


def shade(device, mesh, toward_light):
    scene = Scene([mesh], HEAD_ON, [SunLight(np.negative(toward_light), np.pi)])
    return picture(scene, device, spp=1, max_depth=1)[..., 0]


@pytest.mark.parametrize("light", [(0.6, 0, 0.8), (0, 0.6, 0.8), (0, -0.6, 0.8)])
def test_red_leans_along_u_and_green_along_v(device, light):
    normal = np.array([0.36, 0.48, 0.8])
    found = shade(device, quad(material=Diffuse(1, normal_map=normal_map(normal))), light)
    np.testing.assert_allclose(found, normal @ light, rtol=1e-4)


@pytest.mark.parametrize(
    ("turn", "light"), [({"scale": (-1, 1)}, (-0.6, 0, 0.8)), ({"rotation": 90}, (0, -0.6, 0.8))]
)
def test_slopes_turn_with_their_uvs(turn, light):
    material = Diffuse(1, normal_map=UvTransform(normal_map((0.6, 0, 0.8)), **turn))
    np.testing.assert_allclose(shade("cpu", quad(material=material), light), 1, rtol=1e-4)


def test_bumps_stand_out_on_both_halves_of_mirrored_uvs(device):
    ridge = Diffuse(1, normal_map=normal_map((-0.48, 0.36, 0.8), (0.48, 0.36, 0.8)))
    positions = [(x, y, 0) for y in (-1, 1) for x in (-1, 0, 1)]
    uvs = [(abs(x), (y + 1) / 2) for x, y, _ in positions]
    halves = Mesh(
        positions, [[0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4]], [(0, 0, 1)] * 6, uvs, ridge
    )
    row = shade(device, halves, (0.48, 0.36, 0.8))[4, [0, 3, 4, 7]]
    np.testing.assert_allclose(row, [0.5392, 1, 0.5392, 1], rtol=1e-4)


def test_a_flat_normal_map_is_no_map(device):
    flat = Kiss((0.8, 0.3, 0.2), roughness=0.3, normal_map=normal_map((0, 0, 1)))
    mapped, plain = (picture(still_life(m), device) for m in (flat, replace(flat, normal_map=None)))
    assert_same_light(mapped, plain)


@pytest.mark.parametrize("uvs", [None, np.zeros((4, 2))], ids=["missing", "equal"])
def test_a_normal_map_needs_no_usable_uvs(device, uvs):
    mesh = replace(quad(material=Diffuse(1, normal_map=normal_map((0.6, 0, 0.8)))), uvs=uvs)
    np.testing.assert_allclose(shade(device, mesh, (0, 0, 1)), 0.8, rtol=1e-4)


@pytest.mark.parametrize("material", [Diffuse(1), Kiss(1, 1, 0)], ids=["matte", "mirror"])
def test_steep_bumps_have_no_black_patches_at_a_grazing_angle(device, material):
    bumps = np.random.default_rng(0).normal(size=(16, 16, 3)) * (0.25, 0.25, 0) + (0.5, 0.5, 0.8)
    ground = floor(replace(material, normal_map=ImageTexture(bumps)))
    scene = Scene([ground], camera((0, 0.1, 4), (0, 0, 2), fov=8), environment=Environment(1))
    assert picture(scene, device, spp=32).min() > 0.8


def test_anisotropy_stretches_highlights_along_u(device):
    metal = quad(material=Kiss(1, 1, 0.5, anisotropy=0.8))
    along_u = shade(device, metal, (0.6, 0, 0.8))
    along_v = shade(device, metal, (0, 0.6, 0.8))
    assert along_u.min() > 10 * along_v.max()
    turned = shade(device, metal.moved(rotate((0, 0, 1), 90)), (0, 0.6, 0.8))
    np.testing.assert_allclose(turned, along_u, rtol=1e-3)


def test_a_grain_is_turned_toward_v_by_its_rotation_and_its_map():
    def metal(**inputs):
        return quad(material=Principled(1, 1, 0.3, anisotropy=0.8, **inputs))

    diagonal = ImageTexture(np.float32([[[0.9, 0.9, 1]]]))
    upward = ImageTexture(np.float32([[[0.5, 1, 1]]]))
    along = shade("cpu", metal(anisotropy_map=diagonal), (0.4, 0.4, 0.8))
    assert along.min() > 10 * shade("cpu", metal(anisotropy_map=diagonal), (-0.4, 0.4, 0.8)).max()
    turned = metal(anisotropy_map=upward, anisotropy_rotation=-45)
    np.testing.assert_allclose(shade("cpu", turned, (0.4, 0.4, 0.8)), along, rtol=1e-3)


def test_filtering_keeps_the_detail_that_the_pixels_can_show(monkeypatch):
    coarse = np.kron(np.indices((16, 16)).sum(axis=0) % 2, np.ones((32, 32)))
    ground = floor(Diffuse(UvTransform(ImageTexture(coarse), 5)), 20)
    scene = Scene([ground], camera((0, 2, 9), size=(64, 48)), environment=Environment(1))
    filtered = picture(scene, spp=512)
    monkeypatch.setattr("sunlit.pack.materials.REFLECTANCE", textures.DATA)
    exact = picture(scene, spp=512)
    assert not np.array_equal(filtered, exact)
    assert filtered[8:].std() == pytest.approx(exact[8:].std(), rel=0.02)
    assert np.abs(filtered - exact).mean() < 0.015


def test_a_checker_is_even_on_a_floor_between_its_cells():
    ground = Polyhedron([[0, 1, 0, 0]], Diffuse(Checker(0.25, 0.75, 100)))
    scene = Scene([ground], camera((50, 3.3, 54), (50, 0, 50)), environment=Environment(1))
    np.testing.assert_allclose(picture(scene, spp=16, max_depth=1).mean(), 0.25, rtol=0.01)


def test_hundreds_of_graphs_compile_nothing_more_than_one():
    def scene(count):
        image = ImageTexture(np.eye(4))
        balls = []
        for index in range(count):
            texture = [Mix(image, index / count), Ramp(image, 0, index / count)][index % 2]
            material = Kiss(Multiply(texture, Checker(size=1 + index)), roughness=texture)
            balls.append(
                sphere(6, material=material, to_world=translate((index % 23, index // 23, 0)))
            )
        return Scene(balls)

    picture(scene(1), spp=1, width=8)
    compiled = len(native._loaded)
    picture(scene(500), spp=1, width=8)
    assert len(native._loaded) == compiled
