"""The USD working group's assets, by what their screenshots show."""

import numpy as np
import pytest
from models.looking import facing, named, placed, shot

import sunlit


@pytest.fixture
def sample(data):
    return lambda name, **options: sunlit.load(next(data.glob(f"assets/usd/**/{name}")), **options)


def test_the_tractor_finds_its_kits_materials_and_wheels(sample):
    scene = sample("tractorFullAsset.usda")
    assert {"redMaterial", "windowMaterial"} < {each.material.name for each in scene.objects}
    assert len({each.name.split("/")[2] for each in scene.objects}) == 5


def test_both_teapots(sample):
    [green] = sample("Teapot.usd").objects
    assert green.material.base_color == pytest.approx((0.325, 0.825, 0))
    [fancy] = sample("Teapot.usd", defines={"modelVariant": "Fancy"}).objects
    assert fancy.material.base_color.source.name == "tea_set_01_diff_2k.jpg"


def test_the_bolts_are_smooth_gold_under_three_lamps(sample):
    scene = sample("InternalReferenceTest.usda")
    parts = [each for each in scene.objects if each.material.metallic == 1]
    assert (len(parts), len(scene.lights)) == (6, 3)
    washer = placed(named(scene, "/World/washer_02/washer"))
    angles = np.degrees(np.arctan2(washer[:, 2], washer[:, 0]))
    radii = np.hypot(washer[:, 0], washer[:, 2])
    rim = [radii[abs(angles - each) < 2].max() for each in range(0, 45, 5)]
    assert np.ptp(rim) < 0.01 * max(rim)


def test_the_scene_of_simple_assets_is_a_thousand_grey_balls(sample):
    objects = sample("simpleAssetScene.usd").objects
    assert [type(each) for each in objects] == [sunlit.Sphere] * 1000
    assert objects[0].material.base_color == pytest.approx([0.8] * 3)


def test_texture_coordinates(sample):
    picture = shot(sample("TextureCoordinateTest.usda"), facing(0, 0, 2.4), passes=["albedo"])
    strong = picture.passes["albedo"][7::9, 7::9] > 0.3
    assert strong.tolist() == [[[1, 1, 0], [1, 0, 0]], [[0, 0, 1], [0, 1, 0]]]


def test_texture_offsets_find_their_ticks(sample):
    scene = sample("TextureTransformTest.usd")
    picture = shot(scene, facing(0, 0.95, 3.3, (33, 1)), passes=["albedo"])
    strong = picture.passes["albedo"][0, 3::11] > 0.2
    assert strong.tolist() == [[0, 1, 0], [0, 0, 1], [0, 1, 1]]


def test_alpha_modes(sample):
    opacity = {m.name.split("__")[0]: m.opacity for m in sample("AlphaBlendModeTest.usd").materials}
    assert opacity["Mat_Opaque"] == 1
    assert opacity["Mat_Blend"].channel == "a"
    cutoffs = [opacity[f"Mat_Cutoff_{each}"].stops[0][0] for each in (25, "Default", 75)]
    assert cutoffs == [0.25, 0.5, 0.75]


def test_only_the_edge_only_squares_are_rounded(sample):
    for mesh in sample("primvar_interpolation.usda").objects:
        has_corner = (mesh.positions == (1, 1, 0)).all(axis=1).any()
        assert has_corner != mesh.name.endswith("edgeOnly")
