"""Real exporters' files, and what the README of each Khronos test model asks of its picture."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from models.looking import areas, corners, facing, named, placed, shot


@pytest.fixture
def sample(data):
    def sample(name, form="*"):
        return sunlit.load(min((data / "assets/gltf" / name).glob(f"{form}/*.gl[tb]*")))

    return sample


def only(scene, *names):
    return replace(scene, objects=[named(scene, name) for name in names])


def centre(mesh):
    return (placed(mesh).min(axis=0) + placed(mesh).max(axis=0)) / 2


def mean_color(scene, x, y, width, spp=16):
    return shot(scene, facing(x, y, width, (8, 8)), spp).rgb.mean(axis=(0, 1))


def default_picture(scene):
    result = sunlit.render(scene, width=48, spp=4, device="cpu", threads=1)
    assert result.stats.nonfinite_samples == 0
    return result.rgb


@pytest.mark.parametrize("pattern", ["*.gltf", "*.glb", "*.obj", "*.ply"])
def test_every_model_renders_with_no_options(data, pattern):
    files = sorted((data / "assets").rglob(pattern))
    assert files
    for file in files:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r".*pbr-mat-ext\.mtl.* is missing")
            scene = sunlit.load(file)
        rgb = default_picture(scene)
        assert np.abs(rgb - rgb[:, :1]).max() > 0.05, file  # The backdrop is even along rows.


@pytest.mark.parametrize("name", ["ToyCar", "ClearCoatTest", "TransmissionTest"])
def test_glowing_details_do_not_leave_a_model_in_the_dark(sample, name):
    assert np.median(default_picture(sample(name)).max(axis=2)) > 0.05


def test_all_forms_of_the_box_are_one_red_cube(sample):
    for scene in sample("Box", "*Binary"), sample("Box", "*Draco"), sample("BoxInterleaved"):
        (box,) = scene.objects
        assert_allclose(np.abs(corners(box)), np.full((12, 3, 3), 0.5), atol=1e-3)
        red, green, blue = mean_color(scene, 0, 0, 0.9)
        assert red > 15 * max(green, blue)


def test_box_with_spaces_finds_its_three_textures(sample):
    material = sample("Box With Spaces").objects[0].material
    images = material.base_color, material.normal_map, material.roughness.source
    assert len({each.source for each in images if " " in each.source.name}) == 3


def test_simple_shapes(sample):
    assert areas(sample("TriangleWithoutIndices").objects[0]).tolist() == [0.5]
    assert [areas(each).sum() for each in sample("MultipleScenes").objects] == [1]
    assert placed(sample("SimpleSparseAccessor").objects[0])[7:, 1].tolist() == [
        1,
        2,
        1,
        3,
        1,
        4,
        1,
    ]


def test_the_first_camera_sees_a_square_lean_away(sample):
    scene = sample("Cameras")
    ids = shot(scene, replace(scene.camera, width=60, height=60), 1, "id").passes["id.object"]
    widths = ids.sum(axis=1)[ids.any(axis=1)]
    assert widths[0] < widths[-1] == pytest.approx(60 / (6 * np.tan(0.35)), abs=1.5)


def test_instances_fill_a_cube(sample):
    objects = sample("SimpleInstancing").objects
    assert len({id(each.positions) for each in objects}) == 1
    offsets = {tuple(each.to_world[:3, 3]) for each in objects}
    assert offsets == {tuple(2.5 * np.array(each)) for each in np.ndindex(5, 5, 5)}


@pytest.mark.parametrize("name", ["X1", "X2", "Y1", "Y2", "Z1", "Z2"])
def test_each_arrow_points_at_its_target(sample, name):
    scene = sample("OrientationTest")
    across = np.array([axis != name[0] for axis in "XYZ"])
    arrow, target = (placed(named(scene, kind + name))[:, across] for kind in ("Arrow", "Target"))
    aim = target.mean(axis=0) / np.linalg.norm(target.mean(axis=0))
    tip = arrow[(arrow @ aim).argmax()]
    assert tip @ aim / np.linalg.norm(tip) > np.cos(np.radians(1))


def test_alpha_modes(sample):
    scene = sample("AlphaBlendModeTest")

    def coverage(name, x):
        """Up the ramp of alpha, which runs from 1 at the bottom to 0 within a solid border."""
        alone = replace(only(scene, name), transparent=True)
        return shot(alone, facing(x, 1.07, 0.08, (2, 38)), 32).alpha.mean(axis=1)[::-1]

    ramp = 1 - np.arange(1.5, 39) / 40
    assert coverage("TestOpaque", -3).min() == 1
    assert_allclose(coverage("TestBlend", -1.5), ramp, atol=0.06)
    for name, x, cutoff in ("25", 0, 0.25), ("Default", 1.5, 0.5), ("75", 3, 0.75):
        column = coverage(f"TestCutoff{name}", x)
        assert column.mean() == pytest.approx(np.mean(ramp >= cutoff), abs=0.03)
        assert np.count_nonzero(column % 1) <= 1


@pytest.mark.parametrize(("size", "x"), [("0.25", -3.5), ("1.0", 0), ("2.0", 6)])
def test_each_column_of_blocks_absorbs_like_its_sample(sample, size, x):
    scene = sample("AttenuationTest")
    key = np.array(named(scene, f"R1_Sample_{size}").material.base_color)
    for name in f"R2_Block_{size}", "R3_Block_Row", f"R4_Block_{size}", f"R5_Block_{size}":
        y = centre(named(scene, name))[1]
        # 4% is reflected at each face.
        assert_allclose(mean_color(only(scene, name), x, y, 0.2, 64), 0.04 + 0.92 * key, atol=0.04)


def test_a_coat_adds_the_highlights_of_the_coating_alone(sample):
    scene = sample("ClearCoatTest")
    window = np.zeros((8, 16))
    window[2:4, 5:8] = 10

    def lit(name):
        view = facing(*centre(named(scene, name))[:2], 1.9, (32, 32))
        return shot(only(scene, name), view, 512, radiance=sunlit.ImageTexture(window)).rgb[..., 1]

    for row in "", "R2_", "R4_":
        base, coated, coat = (
            lit(f"{row}{n}Sample") for n in ("BaseLayer", "ClearCoat", "CoatOnly")
        )
        assert np.corrcoef((coated - base).ravel(), coat.ravel())[0, 1] > 0.9, row


@pytest.mark.parametrize("strength", [1, 2, 4, 8, 16])
def test_emissive_strength(sample, strength):
    scene = only(sample("EmissiveStrengthTest"), f"Cube{strength}")
    rgb = shot(scene, facing(*centre(scene.objects[0])[:2], 0.5), 1, radiance=1e-6).rgb
    assert_allclose(rgb.mean(axis=(0, 1)), strength * np.array([0.1, 0.5, 0.9]), rtol=1e-3)


def test_the_spheres_span_metallic_and_roughness(sample):
    scene = sample("MetalRoughSpheresNoTextures")
    grid = {
        (round(6 * o.material.metallic), round(6 * o.material.roughness)) for o in scene.objects
    }
    assert grid == {*np.ndindex(7, 7)}

    def peak(name):
        alone = replace(only(scene, name), lights=[sunlit.SunLight((0, 0, -1))])
        view = facing(*centre(alone.objects[0])[:2], np.ptp(placed(alone.objects[0])[:, 0]), z=0.1)
        return shot(alone, view, radiance=1e-6).rgb.max()

    assert peak("m100%_r33%") > 2 * peak("m0%_r33%") > 2 * peak("m0%_r100%")


def test_normal_maps_match_real_bumps_on_mirrored_uvs(sample):
    view = facing(0.78, 0, 1.28, (80, 125))
    normals = shot(sample("NormalTangentMirrorTest"), view, 4, "normal").passes["normal"]
    cells = normals.reshape(5, 25, 4, 20, 3)[:, 7:18, :, 5:15]
    geometry = cells[:, :, :1]
    assert geometry[..., :2].std() > 0.2
    assert np.vecdot(cells, geometry).mean(axis=(1, 3)).min() > np.cos(np.radians(10))


def test_texture_coordinates_put_each_label_in_its_corner(sample):
    for mesh in sample("TextureCoordinateTest").objects:
        if mesh.name != "BackPlane":
            assert ((mesh.uvs > 0.5) == ["Right" in mesh.name, "Top" in mesh.name]).all()
            assert ((centre(mesh)[:2] > 0) == (mesh.uvs[0] > 0.5)).all()


def test_texture_settings_show_green_and_never_red(sample):
    view = facing(0.45, -1.08, 0.8, (12, 122))
    albedo = shot(sample("TextureSettingsTest"), view, 4, "albedo").passes["albedo"]
    red, green, blue = albedo.transpose(2, 0, 1)
    assert (red - green).max() < 0.1
    assert all(row.max() > 0.2 for row in np.array_split(green - np.maximum(red, blue), 8))


@pytest.mark.parametrize(("x", "channel"), [(-0.55, 0), (0, 1), (0.57, 2)])
def test_vertex_colours_remove_the_crosses(sample, x, channel):
    albedo = shot(sample("VertexColorTest"), facing(x, 0.34, 0.36), 4, "albedo").passes["albedo"]
    assert albedo[..., channel].max() > 0.7
    assert np.delete(albedo, channel, axis=2).max() < 0.1


def test_transmission_is_tinted_and_metal_blocks_it(sample):
    scene = sample("TransmissionTest")

    def through(name):
        x, y, z = centre(named(scene, name))
        lamp = sunlit.Sphere((x, y, z - 1), 0.3, sunlit.Diffuse(0), sunlit.AreaLight(1))
        both = replace(scene, objects=[named(scene, name), lamp])
        return shot(both, facing(x, y, 0.05), radiance=1e-6).rgb.mean(axis=(0, 1))

    clear, rough, metal = map(through, ["YellowTrans", "YellowTransRough", "YellowTransMetal"])
    assert clear[0] > 3 * clear[2]
    assert clear[0] > rough[0] > metal[0]


def test_the_toy_car_is_green_on_red_cloth_with_its_three_extensions(sample):
    scene = sample("ToyCar")
    car, fabric, glass = (each.material for each in scene.objects)
    assert (bool(car.clearcoat), any(fabric.sheen_color), glass.transmission) == (True, True, 1)
    result = shot(scene, replace(scene.camera, width=64, height=48), passes="id")
    colors = [np.median(result.rgb[result.passes["id.object"] == n], axis=0) for n in (1, 2)]
    assert [color.argmax() for color in colors] == [1, 0]
