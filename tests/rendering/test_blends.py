"""Blends, backs, height maps and thin sheets, in whole pictures."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    Blend,
    Diffuse,
    Glass,
    ImageTexture,
    Mirror,
    Scene,
    SceneError,
    Sphere,
    SunLight,
    ThinGlass,
    Translucent,
    UvTransform,
    rotate,
    scale,
    translate,
)
from sunlit.kernels.materials.records import BACKS, BLENDS, HEIGHTS
from sunlit.kernels.maths.scalars import NONE
from sunlit.pack.world import pack_scene
from support.caustics import DARK_FLOOR, from_above, on_the_cpu
from support.scenes import camera, picture
from tools.shapes import quad

RED = Diffuse((0.8, 0, 0))
BLUE = Diffuse((0, 0, 0.6))
HALVES = ImageTexture(np.array([[0, 1]], np.float32), nearest=True)
SLOPE = ImageTexture((np.arange(64, dtype=np.float32)[None] + 0.5) / 64, wrap="clamp")
TURNED = rotate((0, 1, 0), 180)

# Out of the way, these give all of the scenes below one kernel.
ALONG_V = UvTransform(SLOPE, rotation=-90, offset=(0, 1))
KINDS = Blend(Diffuse(HALVES, height_map=SLOPE, back=RED, opacity=0.5), Translucent()), ThinGlass()
BALLAST = [Sphere((50, 50 + 3 * i, -50), 1, each) for i, each in enumerate(KINDS)]


def lit(device, *objects, toward_light=(0, 0, 1), spp=256, width=1.5, **settings):
    """Head on, under a sun that gives a white surface the cosine as its value."""
    view = camera((0, 0, 5), size=(8, 8), ortho_width=width)
    scene = Scene([*objects, *BALLAST], view, [SunLight(np.negative(toward_light), np.pi)])
    return picture(scene, device, spp=spp, **{"max_depth": 1, "integrator": "path_mis"} | settings)


def test_a_blend_is_the_weighted_sum_of_its_halves(device):
    nested = Blend(RED, Blend(BLUE, Diffuse((0, 1, 0)), 0.25), 0.4)
    found = lit(device, quad(material=nested)).mean((0, 1))
    np.testing.assert_allclose(found, [0.8 * 0.6, 0.4 * 0.25, 0.6 * 0.4 * 0.75], atol=0.004)


def test_a_texture_chooses_between_the_halves(device):
    found = lit(device, quad(material=Blend(RED, BLUE, HALVES)), spp=1)
    np.testing.assert_allclose(found[:, :4] - RED.albedo, 0, atol=1e-5)
    np.testing.assert_allclose(found[:, 4:] - BLUE.albedo, 0, atol=1e-5)


@on_the_cpu
def test_each_half_keeps_its_opacity(device):
    veiled = Blend(replace(RED, opacity=0.25), BLUE, 0.3)
    found = lit(device, quad(material=veiled)).mean((0, 1))
    np.testing.assert_allclose(found, [0.8 * 0.7 * 0.25, 0, 0.6 * 0.3], atol=0.004)


def test_the_back_shows_its_own_material(device):
    sided = replace(RED, back=BLUE)
    front, back = (quad(material=sided, to_world=each) for each in (np.eye(4), TURNED))
    np.testing.assert_allclose(lit(device, front, spp=1) - RED.albedo, 0, atol=1e-5)
    np.testing.assert_allclose(lit(device, back, spp=1) - BLUE.albedo, 0, atol=1e-5)


def test_a_translucent_sheet_is_lit_from_behind(device):
    sheet = quad(material=Translucent(0.1, (0.7, 0.5, 0.2)))
    found = lit(device, sheet, toward_light=(0.6, 0, -0.8), spp=1)
    np.testing.assert_allclose(found / (0.7, 0.5, 0.2), 0.8, rtol=1e-4)


@on_the_cpu
def test_sunlight_crosses_thin_glass_and_its_share_of_a_blend(device):
    def behind(material):
        pane = quad(material=material, to_world=translate((3, 0, 4)) @ scale(1.5))
        scene = quad(material=Diffuse(1)), pane
        found = lit(device, *scene, toward_light=(0.6, 0, 0.8), max_depth=2, integrator="auto")
        return found.mean()

    face = 0.0439  # Fresnel's, at this angle.
    passed = 0.8 * (1 - face) / (1 + face)
    assert behind(ThinGlass(1.5)) == pytest.approx(passed, rel=0.002)
    assert behind(Blend(ThinGlass(1.5), Diffuse(0), 0.3)) == pytest.approx(0.7 * passed, rel=0.01)


@pytest.mark.parametrize(
    ("fields", "to_world", "gradient"),
    [
        ({"height_scale": 1.5}, np.eye(4), (0.75, 0)),
        ({"height_scale": 1.5}, scale(3), (0.25, 0)),
        ({"height_scale": 0.75, "height_in_uvs": True}, scale(3), (0.75, 0)),
        ({"height_scale": 1.5}, rotate((0, 0, 1), 90), (0, 0.75)),
        ({"height_scale": 1.5}, scale((-1, 1, 1)), (-0.75, 0)),
        ({"height_scale": 1.5}, TURNED, (0.75, 0)),  # From behind, the slope is a hollow.
        ({"height_map": UvTransform(SLOPE, 0.5)}, np.eye(4), (0.25, 0)),
        ({"height_map": ALONG_V}, scale((1, -2, 1)), (0, -0.25)),
        ({"height_map": ALONG_V, "height_frame": "tangent"}, scale((1, -2, 1)), (0, 0.5)),
        ({"height_frame": "tangent", "height_in_uvs": True}, scale((3, 1, 1)), (1, 0)),
    ],
)
def test_a_height_map_shades_as_its_slope_would(device, fields, to_world, gradient):
    surface = quad(material=Diffuse(1, **{"height_map": SLOPE} | fields), to_world=to_world)
    normal = np.array([-gradient[0], -gradient[1], 1]) / np.hypot(np.hypot(*gradient), 1)
    for light in (0.6, 0, 0.8), (0, 0.6, 0.8):
        found = lit(device, surface, toward_light=light, spp=1)
        np.testing.assert_allclose(found, normal @ light, rtol=2e-3)


def test_a_fine_height_map_keeps_its_slope_where_uvs_are_large(device):
    tiles = 400
    fine = ImageTexture((np.arange(4096, dtype=np.float32)[None] + 0.5) / 4096)
    surface = quad(material=Diffuse(1, height_map=fine, height_scale=0.75, height_in_uvs=True))
    surface = replace(surface, uvs=surface.uvs * tiles)
    assert np.median(lit(device, surface, spp=1)) == pytest.approx(0.8, abs=0.01)


@on_the_cpu
def test_a_height_map_on_a_sphere_follows_its_uvs(device):
    ball = Sphere(material=Diffuse(1, height_map=SLOPE, height_scale=0.75 * 2 * np.pi))
    found = lit(device, ball, toward_light=(0.6, 0, 0.8), width=0.01, spp=4)
    assert found.mean() == pytest.approx(np.dot((-0.6, 0, 0.8), (0.6, 0, 0.8)), rel=0.01)


def test_photons_land_on_a_blend_whichever_half_they_meet():
    """A sun in a mirror, which only photons can find."""
    mirror = quad(material=Mirror(), to_world=translate((-2, 2, 0)) @ rotate((0, 1, 0), 90))
    sun = SunLight((-1, -1, 0), np.pi * np.sqrt(2))

    def brightness(material):
        objects = [replace(DARK_FLOOR, material=material), mirror]
        return picture(Scene(objects, from_above(0.3, 1), [sun]), spp=256).mean()

    assert brightness(Blend(Diffuse(0.5), Mirror(), 0.6)) == pytest.approx(2 * 0.2, rel=0.02)


def test_regularisation_asks_for_no_lobe_that_is_not_compiled():
    balls = [Sphere(material=sunlit.Plastic(roughness=each)) for each in (0, 0.3)]
    table = pack_scene(Scene(balls, regularization=0.5)).world.materials.table.array
    assert (table["roughness_slot"] == NONE).tolist() == [True, False]


def test_a_blend_of_glass_and_paint_is_a_solid():
    packed = pack_scene(Scene(Sphere(material=Blend(Glass(1.4), RED))))
    assert packed.world.media.solids.array["index"].tolist() == pytest.approx([1.4])


def test_only_scenes_that_use_them_compile_them():
    def flags(material):
        return pack_scene(Scene(quad(material=material))).flags & {BACKS, BLENDS, HEIGHTS}

    assert flags(RED) == set()
    assert flags(replace(RED, back=BLUE)) == {BACKS}
    assert flags(Blend(RED, BLUE, height_map=SLOPE)) == {BLENDS, HEIGHTS}


@pytest.mark.parametrize("material", [Glass(back=RED), replace(RED, back=Translucent())])
def test_light_may_not_cross_a_surface_with_two_materials(material):
    with pytest.raises(SceneError, match="has a back, so neither side may let light through"):
        pack_scene(Scene(quad(material=material)))


def test_blends_that_double_up_are_refused_quickly():
    material = RED
    for _ in range(8):
        material = Blend(material, material)
    with pytest.raises(SceneError, match="limit of 256"):
        Blend(material, material)


def test_a_blend_goes_through_a_checkpoint_and_a_pickle(tmp_path):
    def scene(weight):
        objects = [quad(material=Blend(replace(RED, opacity=0.5), BLUE, weight)), *BALLAST]
        return Scene(objects, camera((0, 0, 5), size=(8, 8)), [SunLight((0, 0, -1))])

    file = tmp_path / "blend.checkpoint"
    settings = {"integrator": "path_mis", "checkpoint": file}
    sunlit.render(scene(0.3), spp=2, **settings)
    resumed = sunlit.render(pickle.loads(pickle.dumps(scene(0.3))), spp=4, **settings)
    whole = sunlit.render(scene(0.3), spp=4, integrator="path_mis")
    np.testing.assert_allclose(resumed.rgb, whole.rgb, rtol=1e-5)
    with pytest.raises(SceneError, match="materials"):
        sunlit.render(scene(0.4), spp=8, **settings)
