"""Media against closed forms, and against sums along a ray."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    Box,
    Diffuse,
    Glass,
    Medium,
    Mirror,
    PointLight,
    Rectangle,
    Scene,
    SceneError,
    Sphere,
    SunLight,
    Volume,
    rotate,
    scale,
    translate,
)
from sunlit.pack.world import pack_scene
from support.fog import foggy, mean_of, peephole, points_along, sampled, through
from support.scenes import camera, floor, picture
from support.schooling import hurry
from tools.shapes import cube

START = np.array([0.3, 0.2, 3])
END = np.array([-0.2, -0.1, -3])
VIEW = peephole(START, END)
POINTS, STEP = points_along(START, END, 4001)
PLACE = rotate((1, 2, 3), 25) @ scale((2, 3, 2.5)) @ translate((-0.5, -0.5, -0.5))
HEAD_ON = peephole((0, 0, 3), (0, 0, 0))
TINT = np.array([0.2, 0.6, 1.5])


def lumpy(*shape, seed=0):
    """It has even parts, uneven ones, and a gap that is several cells wide."""
    grid = np.random.default_rng(seed).random(shape) ** 2 * 2
    grid[: shape[0] // 4] += 0.5
    grid[shape[0] // 3 : 2 * shape[0] // 3] = 0
    return grid


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (61, 9, 10), (7, 5, 6, 3)], ids=str)
def test_beer_s_law_through_a_grid(device, shape, interpolation):
    grid = lumpy(*shape) + (shape == (1, 1, 1)) / 4
    volume = Volume(grid, Medium(absorption=TINT), PLACE, interpolation=interpolation)
    mass = STEP * sampled(grid, PLACE, POINTS, interpolation == "nearest").sum(axis=0)
    found = mean_of(foggy([volume], VIEW, sky=1), device, 16384)
    np.testing.assert_allclose(found, np.exp(-TINT * mass), rtol=0.01)


def test_a_grid_casts_its_shadow_by_beer_s_law(device):
    grid = lumpy(61, 9, 10)
    wall = Rectangle(END, 1, normal=START - END, material=Diffuse(1))
    view = peephole(np.add(END, (0.2, 0, 0.2)), END)
    scene = foggy([wall, Volume(grid, Medium(TINT), PLACE)], view, [PointLight(START, np.pi)])
    expected = np.exp(-TINT * STEP * sampled(grid, PLACE, POINTS).sum()) / np.sum(
        (START - END) ** 2
    )
    np.testing.assert_allclose(mean_of(scene, device, 32768), expected, rtol=0.01)


@pytest.mark.parametrize("has_grid", [False, True])
def test_a_glowing_slab(device, has_grid):
    absorption = np.array([0, 0.5, 4])
    gas = Medium(absorption, emission=(1, 2, 3))
    place = translate((-2, -2, -0.5)) @ scale((4, 4, 1.5))
    slab = (
        Volume(np.ones((5, 2, 2)), gas, place) if has_grid else Box(size=(4, 4, 1.5), interior=gas)
    )
    expected = [1.5, *((2, 3) * (1 - np.exp(-1.5 * absorption[1:])) / absorption[1:])]
    np.testing.assert_allclose(mean_of(foggy([slab], HEAD_ON), device), expected, rtol=0.01)


def test_grids_of_colour_and_emission_may_differ_in_size(device):
    density, heat = lumpy(9, 4, 5), lumpy(30, 3, 3, seed=1)
    color = lumpy(3, 2, 2, 3, seed=2) / 2.5
    gas = Medium(absorption=TINT, emission=2)
    passed = through(TINT * sampled(density, PLACE, POINTS), STEP)
    by_color = sampled(density, PLACE, POINTS) * sampled(color, PLACE, POINTS)
    for fields, glow in (
        ({"color": color}, by_color),
        ({"emission": heat}, sampled(heat, PLACE, POINTS)),
    ):
        found = mean_of(foggy([Volume(density, gas, PLACE, **fields)], VIEW), device, 16384)
        np.testing.assert_allclose(found, 2 * STEP * (passed * glow).sum(axis=0), rtol=0.01)


def test_a_transfer_function_acts_after_interpolation(device):
    field = np.linspace(-3, 5, 3)[:, None, None] + lumpy(3, 2, 2)
    stops = [(-1, (1, 0, 0), 0), (0, (1, 0.5, 0), 3), (0, (0, 1, 0), 0), (3, (0, 0, 1), 1)]
    volume = Volume(field, Medium(absorption=1, emission=1), PLACE, transfer=stops)
    values = sampled(field, PLACE, POINTS)[:, 0]
    table = np.array([(value, *color, density) for value, color, density in stops])
    *color, density = (np.interp(values, table[:, 0], column) for column in table.T[1:])
    density *= sampled(np.ones((1, 1, 1)), PLACE, POINTS)[:, 0]
    expected = STEP * (np.array(color) * density * through(density, STEP)).sum(axis=1)
    found = mean_of(foggy([volume], VIEW), device, 16384)
    np.testing.assert_allclose(found, expected, rtol=0.015)


def scattered_once(medium, lamp, start=START, end=END, radius=np.inf):
    """From a point light of unit intensity, in a ball of the medium."""
    points, step = points_along(start, end, 40_001)
    extinction = np.add(medium.absorption, medium.scattering)
    is_in = np.linalg.norm(points, axis=1, keepdims=True) < radius
    distances = np.linalg.norm(lamp - points, axis=1, keepdims=True)
    cosines = (lamp - points) @ ((end - start) / np.linalg.norm(end - start))[:, None] / distances
    g = medium.anisotropy
    phase = (1 - g**2) / (4 * np.pi * (1 + g**2 - 2 * g * cosines) ** 1.5)
    light = phase * np.exp(-extinction * distances) / distances**2
    return step * (is_in * medium.scattering * through(is_in * extinction, step) * light).sum(
        axis=0
    )


@pytest.mark.parametrize("anisotropy", [0, 0.7, -0.4])
@pytest.mark.parametrize("filling", ["scene", "ball", "grid"])
def test_single_scattering_around_a_point_light(device, filling, anisotropy):
    mist = Medium((0.3, 0.1, 0), (0.1, 0.4, 0.9), anisotropy)
    lamp = np.array([0.1, 0.08, 0.4])
    grid = Volume(np.full((3, 3, 3), 2), Medium(mist.absorption, mist.scattering, anisotropy))
    grid = replace(grid, density=grid.density / 2, to_world=translate((-3, -3, -3)) @ scale(6))
    objects = (
        [] if filling == "scene" else [Sphere(radius=2, interior={"ball": mist}.get(filling, grid))]
    )
    haze = mist if filling == "scene" else None
    scene = foggy(objects, VIEW, [PointLight(lamp)], medium=haze, max_depth=1)
    expected = scattered_once(mist, lamp, START, END + 4 * (END - START), np.inf if haze else 2)
    np.testing.assert_allclose(mean_of(scene, device, 8192), expected, rtol=0.01)


def test_a_lamp_in_thin_haze_clears_in_few_samples():
    mist = Medium(scattering=1e-3)
    lamp = np.array([0.1, 0.08, 0.4])
    scene = foggy([Sphere(radius=2, interior=mist)], VIEW, [PointLight(lamp)], max_depth=1)
    rgb = picture(scene, spp=192)
    np.testing.assert_allclose(rgb / scattered_once(mist, lamp, radius=2), 1, rtol=0.05)


def test_a_glowing_ball_in_haze_shares_its_light_between_all_strategies():
    mist = Medium(scattering=(0.1, 0.4, 0.9), anisotropy=0.6)
    bulb = Sphere((0.1, 0.7, 0.4), 0.5, Diffuse(0), sunlit.AreaLight(1))
    scene = foggy([bulb, Sphere(radius=2, interior=mist)], VIEW, max_depth=3)
    by_chance = mean_of(scene, spp=1 << 17, integrator="path_mats")
    np.testing.assert_allclose(mean_of(scene, spp=16384), by_chance, rtol=0.02)


def test_the_sun_shines_into_a_haze_that_fills_the_scene(device):
    """It lies as fog does, up to twice the height of the objects."""
    haze = Medium(absorption=TINT * 1e-4)
    scene = foggy(
        [floor(Diffuse(1))], peephole((0, 1, 1), (0, 0, 0)), [SunLight((0, -1, 0), np.pi)]
    )
    depths = -np.log(mean_of(replace(scene, medium=haze), device)) / haze.absorption
    np.testing.assert_allclose(depths, 2 * 905, rtol=0.02)


def test_a_haze_reaches_above_a_camera_that_rises():
    low, high = (peephole((0, height, 5), (0, 0, 0)) for height in (1, 9))
    scenes = (
        Scene(Box(), each, [SunLight((0, -1, 0))], medium=Medium(scattering=0.1))
        for each in (high, replace(low, motion=high.to_world))
    )
    expected, found = (pack_scene(each).world.media.table.array["ceiling"] for each in scenes)
    np.testing.assert_array_equal(found, expected)


def test_a_haze_ends_at_a_shadow_catcher():
    view = peephole((4, 1, 1), (4, -0.5, 0))
    clear = Scene(Box(), view, environment=sunlit.Environment(1), ground=True)
    hazy = replace(clear, medium=Medium(1e-4, 1e-4))
    np.testing.assert_allclose(mean_of(hazy, spp=256), mean_of(clear, spp=256), rtol=0.01)


@pytest.mark.parametrize(
    ("cloud", "spp"),
    [
        (Sphere(interior=Medium(scattering=25, anisotropy=0.5)), 512),
        (Sphere(material=Glass(), interior=Medium(scattering=(0.5, 4, 9))), 8192),
        (Volume(lumpy(9, 8, 8), Medium(scattering=30, anisotropy=0.8), PLACE), 1024),
        (Volume(lumpy(5, 4, 4, 3), Medium(scattering=(6, 3, 1)), PLACE), 8192),
    ],
    ids=["ball", "in glass", "grid", "coloured grid"],
)
def test_a_dense_white_cloud_vanishes_in_a_furnace(device, cloud, spp):
    scene = foggy([cloud], peephole(START, END, 1), sky=1)
    np.testing.assert_allclose(mean_of(scene, device, spp), 1, rtol=0.01)


def test_a_medium_too_dense_for_the_precision_nearly_keeps_its_colour():
    albedo = np.array([0.9, 0.7, 0.5])
    boxes = (Box(interior=Medium(rate * (1 - albedo), rate * albedo)) for rate in (100, 1e9))
    scenes = (Scene(each, HEAD_ON, environment=sunlit.Environment(1)) for each in boxes)
    expected, found = map(mean_of, scenes)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_a_speck_in_a_dense_medium_does_not_make_it_black():
    dense = Sphere(interior=Medium(1e5, 1e7))
    speck = Sphere((0.9, 0.9, 0.9), 1e-5)
    scenes = (
        Scene(each, HEAD_ON, environment=sunlit.Environment(1))
        for each in ([dense], [dense, speck])
    )
    expected, found = map(mean_of, scenes)
    np.testing.assert_allclose(found, expected, atol=0.07)


SHEET = Box(size=(4, 4, 1e-4), interior=Medium(scattering=20_000))


@pytest.mark.parametrize(
    "objects",
    [
        [SHEET, Sphere((30, 30, 30), 0.1, interior=SHEET.interior)],
        [SHEET.moved(sunlit.rotate((1, 1, 0), 45))],
        [Box((0, -5000, 0), (2e4, 1e4, 2e4), interior=Medium(scattering=20)), Sphere(radius=0.5)],
    ],
    ids=["a sheet with a distant twin", "a turned sheet", "a ball in a sea"],
)
def test_a_medium_is_not_thinned_where_that_would_show(objects):
    table = pack_scene(Scene(objects)).world.media.table.array
    np.testing.assert_array_equal(table["scattering"][-1], objects[0].interior.scattering)


def test_a_light_that_is_given_to_a_bare_boundary_later_shines():
    bare = Box(interior=Medium(absorption=TINT))
    assert replace(bare, light=sunlit.AreaLight(2)).material.total_opacity() == 1


def test_a_lamp_that_is_full_of_a_medium_shines_and_is_seen_through():
    lamp = Box(light=sunlit.AreaLight(2), interior=Medium(absorption=TINT))
    found = mean_of(foggy([lamp], HEAD_ON, sky=1), "cpu", 256)
    np.testing.assert_allclose(found, 2 + np.exp(-TINT), rtol=0.01)


def test_an_endless_lossless_haze_ends_its_paths():
    scene = foggy([], VIEW, [PointLight(START + 0.1)], medium=Medium(scattering=5))
    stats = sunlit.render(scene, device="cpu", spp=16).stats
    assert stats.nonfinite_samples == 0
    assert 256 < stats.rays / stats.paths < 4096


def ink(rate):
    return Medium(absorption=rate)


def among_inks(objects, view):
    """These scenes share less code than the others: they only absorb."""
    far = translate((900, 0, 0))
    others = [
        Sphere(
            (-80, -80, 80), 90, interior=Medium(), exterior=Medium()
        ),  # Its box holds the camera.
        Volume(np.ones((1, 1, 1)), ink(1), far),
        Box((0.5, -0.5, 0.5), material=Glass(ior=1), to_world=far),
        Box((0, 9, 0), to_world=far, motion=translate((1, 0, 0))),
    ]
    return Scene(
        [*objects, *others], view, environment=sunlit.Environment(1), integrator="path_mis"
    )


@pytest.mark.parametrize(("exterior", "depth"), [(None, 0), (Medium(), 1)])
def test_a_volume_moves_with_its_shape_unless_that_states_both_sides(exterior, depth):
    cloud = Volume(np.ones((1, 1, 1)), ink(1), translate((-0.5, -0.5, -0.5)))
    holder = Box(size=5, interior=cloud, motion=translate((1, 0, 0)))
    view = replace(HEAD_ON, shutter=(1, 1))
    found = mean_of(among_inks([replace(holder, exterior=exterior)], view), spp=256)
    np.testing.assert_allclose(found, np.exp(-depth), rtol=0.01)


def pane(z, normal=(0, 0, 1), **fields):
    return replace(Rectangle((0, 0, z), 2, normal=normal), **fields)


@pytest.mark.parametrize(
    ("objects", "depth"),
    [
        ([Box(size=4, interior=ink(0.1)), Sphere(interior=ink(0.5))], 2 * 0.1 + 2 * 0.5),
        ([Box(size=4, interior=ink(0.1), priority=1), Sphere(interior=ink(0.5))], 4 * 0.1),
        ([Box(size=4, interior=ink(0.1)), Sphere(material=Glass(ior=1))], 2 * 0.1),
        ([Box(size=4, material=Glass(ior=1), interior=ink(0.1)), Sphere(interior=Medium())], 0.2),
        (
            [Sphere((0, 0, 0.5), interior=ink(0.2)), Sphere((0, 0, -0.5), 0.9, interior=ink(1))],
            2.02,
        ),
        ([Box(size=8, interior=ink(0.1)), Sphere((0, 0, 3), interior=ink(0.5))], 0.5 + 6 * 0.1),
        ([Box((0, 0, 1), 2, interior=ink(0.1)), Box((0, 0, -1), 2, interior=ink(0.3))], 0.8),
        ([cube(inward=True, interior=ink(0.2))], 0.4),
        ([pane(1, interior=ink(0.3)), pane(-1, normal=(0, 0, -1), interior=ink(0.3))], 0.6),
        ([pane(1, interior=ink(0.3)), pane(0, interior=Medium(), exterior=ink(1))], 0.3),
    ],
    ids=[
        *("the smaller fills", "priority", "glass displaces", "a bubble in glass", "overlapping"),
        *("around the camera", "touching", "inside out", "between open faces", "stated sides"),
    ],
)
def test_media_nest_as_glass_does(objects, depth):
    found = mean_of(among_inks(objects, HEAD_ON), spp=1024)
    np.testing.assert_allclose(found, np.exp(-depth), rtol=0.005)


def test_a_volume_moves_with_the_solid_that_it_fills():
    grid = np.array([[[0.0, 2.0]]])
    place = translate((-1, -1, -1)) @ scale(2)
    volume = Volume(grid, ink(1), place, interpolation="nearest")
    box = Box(size=2, interior=volume, motion=translate((-2, 0, 0)))
    found = mean_of(among_inks([box], peephole((-0.5, 0, 3), (-0.5, 0, 0))), spp=1024)
    np.testing.assert_allclose(found, 0.5 + 0.5 * np.exp(-4), rtol=0.01)


def test_photons_and_learning_light_a_haze_by_way_of_a_mirror(monkeypatch):
    """Seen where only the mirror's light reaches. The haze is too thin to scatter twice."""
    hurry(monkeypatch)
    mist = Medium(absorption=0.1, scattering=(1e-4, 2e-4, 4e-4), anisotropy=0.3)
    mirror = Rectangle((0, -1, 0), 8, normal=(0, 1, 0), material=Mirror())
    lamp = sunlit.SpotLight((0, -0.5, 0), (0, -1, 0), 1, 85, 85)
    start, end = np.array([0.3, 0, 2]), np.array([0.3, 0, -2])
    view = replace(peephole(start, end, 0.4), width=32, height=32)
    wall = Rectangle(end, 1, material=Diffuse(0))
    scene = Scene([mirror, wall, Box(size=10, interior=mist)], view, [lamp], max_depth=2)
    heights = np.linspace(-0.16, 0.16, 5)
    shifts = [np.array([x, y, 0]) for x in heights for y in heights]
    image = np.array([0, -1.5, 0])
    expected = np.mean([scattered_once(mist, image, start + s, end + s) for s in shifts], axis=0)
    found = [mean_of(scene, spp=256, seed=seed) for seed in range(48)]  # Each is off by about 5%.
    np.testing.assert_allclose(np.mean(found, axis=0), expected, rtol=0.03)


def test_photons_light_a_medium_whose_free_path_is_shorter_than_a_merge():
    """Light enters a deep milk at a slant, and scatters once (Chandrasekhar 1960, section 47)."""
    milk = Medium(absorption=(20, 150, 800), scattering=(20, 150, 800))
    tank = Box((0, -1, 0), 2, material=Glass(ior=1.5), interior=milk)
    view = replace(peephole((0, 3, 1e-3), (0, 0, 0), 1), width=32, height=32)
    scene = Scene([tank], view, [SunLight((1, -1, 0), 1)], max_depth=3)
    cosine = np.sqrt(1 - 0.5 / 1.5**2)
    entering = np.sqrt(0.5) * (1 - 0.0502)
    expected = entering * 0.5 / (4 * np.pi * (cosine + 1)) * 0.96 / 1.5**2
    np.testing.assert_allclose(mean_of(scene, spp=256), expected, rtol=0.02)


def test_a_cloud_has_alpha_and_an_albedo_but_no_depth():
    ball = Sphere(interior=Medium(absorption=0.1, scattering=0.4))
    result = sunlit.render(
        foggy([ball], HEAD_ON, sky=1), device="cpu", spp=1024, transparent=True, passes="albedo"
    )
    np.testing.assert_allclose(result.alpha.mean(), 1 - np.exp(-1), rtol=0.01)
    assert 0.4 < result.passes["albedo"].mean() < 0.6
    wall = pane(-2, material=Diffuse())
    result = sunlit.render(
        foggy([Volume(lumpy(9, 4, 4), Medium(scattering=90), PLACE), wall], HEAD_ON, sky=1),
        device="cpu",
        spp=1,
        passes="depth",
    )
    np.testing.assert_allclose(result.passes["depth"], 5, rtol=1e-5)


def test_a_volume_resumes_from_a_checkpoint_of_its_own_voxels():
    def scene_of(seed):
        volume = Volume(lumpy(6, 5, 4, seed=seed), Medium(scattering=2), PLACE)
        return foggy([volume], camera(START, size=(8, 8)), sky=TINT)

    picture(scene_of(0), spp=16, checkpoint="cloud.ckpt")
    resumed = picture(pickle.loads(pickle.dumps(scene_of(0))), spp=48, checkpoint="cloud.ckpt")
    np.testing.assert_allclose(resumed, picture(scene_of(0), spp=48), rtol=1e-5)
    for other in scene_of(1), replace(scene_of(0), medium=ink(0.01)):
        with pytest.raises(SceneError, match="another render"):
            picture(other, checkpoint="cloud.ckpt")
