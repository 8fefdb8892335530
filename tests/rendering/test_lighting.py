"""Each kind of light, and each integrator, against a closed form."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Diffuse,
    Environment,
    Glass,
    ImageTexture,
    Kiss,
    Mirror,
    Multiply,
    PointLight,
    Principled,
    RoughGlass,
    Scene,
    SceneWarning,
    Sphere,
    SpotLight,
    SunLight,
    scale,
    translate,
)
from support.scenes import FACE_UP, assert_same_light, camera, floor, lamp, picture, still_life
from tools.shapes import cube, quad, sphere

SPOT_ON_FLOOR = camera((0, 1, 5), fov=0.01, size=(8, 8))
WHITE = floor(Diffuse(1), 100)


def irradiance(device, objects=(), spp=256, **fields):
    """At the origin, from above."""
    rgb = picture(Scene([WHITE, *objects], SPOT_ON_FLOOR, **fields), device, spp=spp, max_depth=1)
    return np.pi * rgb.mean(dtype=float)


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats"])
def test_punctual_lights_add_up(device, integrator):
    halfway = np.degrees(np.arccos([0.9, 0.7]))
    lights = [
        PointLight((3, 4, 0), 50),  # 50 / 25 * 0.8
        SunLight((0, -3, 4), 2),  # 2 * 0.6
        SpotLight((0, 2, 0), (0.6, -0.8, 0), 16, *halfway),  # 16 / 4 * 0.5²
        SpotLight((0, 2, 0), (1, 0, 0), 100),
        PointLight((0, -1, 0), 100),
    ]
    found = irradiance(device, lights=lights, integrator=integrator, spp=1024)
    assert found == pytest.approx(1.6 + 1.2 + 1, rel=0.003)


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
def test_a_glowing_sphere_from_outside_and_inside(device, integrator):
    ball = Sphere((3, 4, 0), 3, Diffuse(0), AreaLight(1, two_sided=True))
    outside = irradiance(device, [ball], integrator=integrator, spp=1024)
    assert outside == pytest.approx(np.pi * 0.6**2 * 0.8, rel=0.003)
    inside = irradiance(device, [replace(ball, radius=20)], integrator=integrator)
    assert inside == pytest.approx(np.pi, rel=0.003)


def test_a_two_sided_light_shines_from_its_back(device):
    down = lamp((0.3, 1, 0))
    up = replace(down, triangles=down.triangles[:, ::-1], light=AreaLight(5, two_sided=True))
    assert irradiance(device, [up]) == pytest.approx(irradiance(device, [down]), rel=0.003)


@pytest.mark.parametrize("integrator", ["path_mis", "path_ems"])
def test_a_textured_half_transparent_light_gives_its_share(device, integrator):
    plain = lamp((0, 1, 0))
    halves = ImageTexture(np.array([[0.0, 5]]), nearest=True)
    patterned = replace(plain, light=AreaLight(halves), material=Diffuse(0, opacity=0.5))
    found = irradiance(device, [patterned], integrator=integrator, spp=8192)
    assert found == pytest.approx(irradiance(device, [plain]) / 4, rel=0.004)


def test_half_transparent_sheets_dim_a_shadow_by_their_product(device):
    sheets = [
        floor(Diffuse(0, opacity=o)).moved(translate((0, y, 0))) for o, y in ((0.5, 2), (0.2, 3))
    ]
    dimmed = irradiance(device, [*sheets, lamp((0, 4, 0), size=3)], spp=1024)
    assert dimmed == pytest.approx(0.4 * irradiance(device, [lamp((0, 4, 0), size=3)]), rel=0.004)


def sunny_sky():
    pixels = np.full((64, 128, 3), 0.5, np.float32)
    pixels[16, 40] = 3e5
    return pixels


@pytest.mark.parametrize("integrator", ["path_mis", "path_ems"])
def test_one_very_bright_texel_gives_its_light_without_fireflies(device, integrator):
    scene = Scene([WHITE], SPOT_ON_FLOOR, environment=Environment(ImageTexture(sunny_sky())))
    polar = np.pi * 16.5 / 64
    expected = 0.5 + 3e5 * (np.pi / 64) ** 2 * np.sin(polar) * np.cos(polar) / np.pi
    rgb = picture(scene, device, spp=16, integrator=integrator)
    np.testing.assert_allclose(rgb, expected, rtol=0.02)
    assert rgb.mean() == pytest.approx(expected, rel=0.003)


def test_bad_texels_are_repaired_and_counted(device):
    pixels = np.full((8, 16, 3), 0.5, np.float32)
    pixels[2, 2] = np.nan
    pixels[2, 9, 1] = np.inf
    pixels[7, 5] = -3
    with pytest.warns(SceneWarning, match="repaired 3 NaN, infinite or negative texels"):
        found = irradiance(device, environment=Environment(ImageTexture(pixels)))
    assert found == pytest.approx(np.pi / 2, rel=0.003)


@pytest.mark.parametrize(
    "black", [Environment(0), Environment(1, 0), Environment(ImageTexture(np.zeros((4, 8))))]
)
def test_a_black_environment_is_not_there(device, black):
    expected = picture(still_life(), device, spp=4)
    np.testing.assert_array_equal(picture(still_life(environment=black), device, spp=4), expected)


@pytest.mark.parametrize(
    "graph", [lambda image: image, lambda image: Multiply(image, 1)], ids=["image", "graph"]
)
@pytest.mark.parametrize(
    ("toward", "rotation", "value"),
    [
        ((0, 0, 1), 0, 4),
        ((-1, 0, 0), 0, 6),
        ((1, 0, 0), 0, 2),
        ((1, 0, 0), 90, 4),
        ((0, 1, 1), 0, 14),
    ],
)
def test_the_environments_orientation(graph, toward, rotation, value):
    pixels = np.arange(0.5, 8) + np.array([[10], [10], [0], [0], [0], [0]])
    sky = Environment(graph(ImageTexture(pixels)), rotation=rotation)
    rgb = picture(Scene([], camera((0, 0, 0), toward, fov=0.01), environment=sky), spp=1)
    np.testing.assert_allclose(rgb, value, atol=0.05)


@pytest.mark.parametrize(
    "material",
    [
        Glass(),
        Mirror(),
        Principled(1, roughness=1),
        Principled(1, 1, 0.6),
        Principled(1, 0, 0.4, transmission=1),
    ],
    ids=["glass", "mirror", "plastic", "metal", "frosted"],
)
def test_a_lossless_ball_vanishes_in_a_furnace(device, material):
    scene = Scene(
        [sphere(8, material=material)], camera((0, 0, 5), fov=25), environment=Environment(1)
    )
    assert picture(scene, device, spp=128).mean() == pytest.approx(1, abs=0.005)


def test_glass_absorbs_by_distance(device):
    glass = Principled(
        1,
        roughness=0,
        ior=1,
        transmission=1,
        attenuation_color=(1, 0.5, 0.1),
        attenuation_distance=1,
    )
    inclusion = cube(material=glass, to_world=translate((0, 0, 0.5)) @ scale(0.1))
    scene = Scene(
        [cube(material=glass), inclusion], camera((0, 0, 5), fov=0.1), environment=Environment(1)
    )
    np.testing.assert_allclose(
        picture(scene, device, spp=4).mean(axis=(0, 1)), (1, 0.25, 0.01), rtol=1e-3
    )


def test_the_strategies_agree_through_rough_glass(device):
    scene = Scene(
        [sphere(12, material=RoughGlass(0.6)), lamp((0, 3, -1), 2, 2)], camera((0, -2, 5))
    )
    alone = picture(scene, device, integrator="path_mats", spp=1024)
    assert_same_light(alone, picture(scene, device, spp=512))


def test_whitted_is_direct_light_followed_through_mirrors(device):
    objects = [floor(), lamp((0, 2, 0)), sphere(8, to_world=translate((0, 0.5, 0)) @ scale(0.5))]
    seen = picture(Scene(objects, camera((0, 3, 4), fov=20)), device, max_depth=1, spp=128)
    mirror = quad(material=Mirror(), to_world=translate((0, 4.5, 6)) @ scale(0.9))
    scene = Scene([*objects, mirror], camera((0, 6, 4), (0, 4.5, 6), fov=20))
    direct = picture(Scene(objects, camera((0, 6, 8), fov=20)), device, max_depth=1, spp=128)
    assert_same_light(picture(scene, device, integrator="whitted", spp=128)[:, ::-1], direct)
    assert seen.mean() < 0.99 * picture(Scene(objects, camera((0, 3, 4), fov=20)), device).mean()


def test_ao_is_the_cosine_weighted_share_of_open_sky(device):
    scene = Scene([WHITE, Sphere((0, 5, 0), 3)], SPOT_ON_FLOOR, integrator="ao")
    assert picture(scene, device, spp=256).mean() == pytest.approx(1 - 0.6**2, rel=0.003)


def test_normals_shows_the_absolute_geometric_normal(device):
    tilted = quad(normals=[(0, 0, 1)] * 4, to_world=FACE_UP @ scale(9))
    tilted = replace(tilted, positions=tilted.positions + tilted.positions[:, :1] * (0, 0, 0.75))
    rgb = picture(
        Scene([tilted, Sphere((0, 99, 0))], SPOT_ON_FLOOR, integrator="normals"), device, spp=1
    )
    np.testing.assert_allclose(rgb - (0.6, 0.8, 0), 0, atol=1e-6)


def test_regularisation_blurs_later_bounces_only():
    def caustic(share, depth):
        ball = sphere(12, material=Kiss(1, 1, 0), to_world=translate((0, 1.2, 0)))
        objects = [floor(Kiss(roughness=1)), ball, lamp((3, 3, 0), 1000, 0.05, visible=False)]
        scene = Scene(objects, camera((0, 2, 6), (0, 0, 2), fov=20), regularization=share)
        return picture(scene, max_depth=depth, integrator="path_mis")

    direct = caustic(0, 1)
    np.testing.assert_array_equal(caustic(0.5, 1), direct)
    # The sharp caustic is all in rare samples, while the blurred one reaches many pixels.
    sharp, blurred = (
        np.quantile((caustic(share, 2) - direct)[direct > 0], 0.75) for share in (0, 0.5)
    )
    assert blurred > 100 * sharp + 1e-5
