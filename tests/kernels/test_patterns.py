"""Coordinates, and the textures that are computed from them."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import sunlit
from sunlit import Checker, ImageTexture, Projected, SceneError, UvTransform
from sunlit.compiler.language import kernel
from sunlit.formats.placing import simplest
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import ALONE, Hit
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.triangles import corners_of, face_normal
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3
from sunlit.pack.geometry import pack_geometry
from sunlit.pack.textures import DATA, TexturePacker
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene import quadrics
from sunlit.scene.patterns import Coordinates, Dots, Mapped, Noise
from sunlit.scene.presence import array_peaks, peak
from sunlit.scene.primitives import Cylinder
from sunlit.scene.textures import Absolute
from sunlit.scene.transforms import rotate, scale, translate
from sunlit.scene.vectors import unit_or_zero
from support.textures import NORMALS, ORIGIN, POSITIONS, UVS, fractal, moved, perlin, values_of

TURN = translate((1, 0, -2)) @ rotate((1, 2, 3), 50) @ scale((1, 0.5, 2))
PIXELS = np.random.default_rng(3).random((5, 7), np.float32)


@kernel
def normal_at(geometry: Geometry, primitive: int) -> Vec3:
    hit = Hit(1.0, Vec2(0.25, 0.5), primitive, NONE, ALONE, 0.0)
    outward = face_normal(corners_of(geometry, primitive))
    return texture_point(geometry, hit, ZERO, outward, 0.0).normal


def test_textures_see_the_smooth_normal_or_else_the_flat_one(backend):
    rod = Cylinder(end=(0, 0, 1))
    geometry = pack_geometry({0: rod}, np.zeros(3)).buffers
    points = (0.25, 0.25, 0.5) @ rod.positions[rod.triangles]
    is_cap = np.isin(points[:, 2:], (0, 1))
    expected = np.where(is_cap, (2 * points - 1) * (0, 0, 1), unit_or_zero(points * (1, 1, 0)))
    found = backend.map(normal_at, geometry, np.arange(len(points)))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_coordinates(backend):
    x, y, z = moved(POSITIONS, TURN).T
    u = 0.5 + np.arctan2(x, z) / (2 * np.pi)
    distance = np.sqrt(x**2 + y**2 + z**2)
    expected = {
        "position": np.column_stack([x, y, z]),
        "uv": moved(np.pad(UVS, [(0, 0), (0, 1)]), TURN),
        "normal": moved(NORMALS, TURN),
        "spherical": np.column_stack([u, 0.5 + np.arcsin(y / distance) / np.pi, distance]),
        "cylindrical": np.column_stack([u, y, np.hypot(x, z)]),
    }
    for kind, values in expected.items():
        found = values_of(backend, Coordinates(kind, TURN))
        np.testing.assert_allclose(found[:, :3], values, atol=1e-5, err_msg=kind)


def test_uv_transforms_act_on_their_own_side_of_a_mapping(backend):
    image = ImageTexture(PIXELS)
    inner = Mapped(UvTransform(image, offset=(0.25, 0)), Absolute(Coordinates("uv")))
    expected = values_of(backend, image, np.abs(2 * UVS) + np.array([0.25, 0]))
    np.testing.assert_allclose(values_of(backend, UvTransform(inner, 2)), expected, atol=1e-5)


def test_a_mapping_leaves_a_projection_alone(backend):
    slide = Projected(ImageTexture(PIXELS), (1, 0, 0, 0), (0, 1, 0, 0))
    assert (values_of(backend, Mapped(slide, 0.3)) == values_of(backend, slide)).all()


@pytest.mark.parametrize("nearest", [False, True])
def test_a_black_border(backend, nearest):
    def expected(uvs):
        places = [(1 - uvs[:, 1]) * 5 - 0.5, uvs[:, 0] * 7 - 0.5]
        return map_coordinates(PIXELS, places, order=1 - nearest, mode="grid-constant")

    image = ImageTexture(PIXELS, wrap="black", nearest=nearest)
    cases = [
        (UvTransform(image, 0.4), UVS * 0.4),
        (Mapped(image, Coordinates("normal")), NORMALS),
        (Projected(image, (0.2, 0, 0, 0), (0, -0.2, 0, 1)), POSITIONS / 5),
    ]
    for texture, uvs in cases:
        np.testing.assert_allclose(values_of(backend, texture)[:, 0], expected(uvs), atol=1e-5)


def test_a_checker_in_other_coordinates(backend):
    checker = Checker(0, 1, 0.7, Coordinates(transform=TURN))
    expected = np.floor(moved(POSITIONS, TURN) / 0.7).sum(axis=1) % 2
    assert (values_of(backend, checker)[:, 0] == expected).all()


def test_noise(backend):
    points = POSITIONS / 3
    smooth = 0.5 + 0.5 * (fractal(points, 2, 0.7) + 0.25 * 0.7**2 * perlin(points * 1.99**2))
    found = values_of(backend, Noise((1, 2, 3), 5, size=3, octaves=2.25, roughness=0.7))
    np.testing.assert_allclose(found[:, :3], 5 - np.outer(1 - smooth, (4, 3, 2)), atol=5e-5)
    creased = values_of(backend, Noise(turbulent=True))[:, 0]
    np.testing.assert_allclose(creased, fractal(POSITIONS, 4, 0.5, np.abs), atol=2e-5)


def test_only_a_scene_with_noise_pays_for_it():
    packer = TexturePacker(ORIGIN)
    packer.add(Checker(ImageTexture(PIXELS)), DATA)
    assert not packer.flags()
    assert not len(packer.finish(sunlit.TextureBudget())[0].tables)


def test_patterns_pickle_and_have_their_own_digests():
    patterns = [
        *(Noise(), Noise(octaves=3), Noise(turbulent=True), Noise(coordinates=Coordinates("uv"))),
        *(Coordinates(), Coordinates(transform=TURN), Dots(), Mapped(Dots(), Coordinates())),
        *(Checker(), Checker(coordinates=Coordinates("uv"))),
    ]
    digests = [*map(Digests({}).of, patterns)]
    assert len(set(digests)) == len(patterns)
    assert [*map(Digests({}).of, pickle.loads(pickle.dumps(patterns)))] == digests


@pytest.mark.parametrize(
    ("texture", "expected"),
    [(Noise(0, 0), 0), (Dots(0, 4), 4), (Mapped(0, Noise()), 0), (Absolute(-3), 3)],
)
def test_peaks(texture, expected):
    assert peak(texture, array_peaks, None) == expected


@pytest.mark.parametrize(
    ("texture", "is_exact"),
    [
        (Noise(), True),
        (Mapped(ImageTexture(PIXELS), Coordinates("spherical")), True),
        (Dots(), False),
        (Mapped(Noise(), Coordinates("uv")), False),
    ],
)
def test_a_sphere_stays_exact_unless_a_pattern_reads_its_uvs(texture, is_exact):
    ball = replace(quadrics.sphere(), material=sunlit.Diffuse(texture))
    assert isinstance(simplest(ball), sunlit.Sphere) == is_exact


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Coordinates("polar"), "kind"),
        (lambda: Coordinates(transform=np.eye(3)), "transform"),
        (lambda: Noise(octaves=1000), "octaves"),
        (lambda: Noise(size=0), "size"),
        (lambda: Checker(coordinates="uv"), "coordinates"),
    ],
)
def test_bad_inputs_are_named(make, message):
    with pytest.raises(SceneError, match=message):
        make()
