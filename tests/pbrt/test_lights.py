import math

import numpy as np
import OpenImageIO
import pytest
from models.looking import encoded
from numpy.testing import assert_allclose

from pbrt.files import GLOW, SQUARE, TRIANGLE, area_vectors, load, material, shape, write
from sunlit import SceneError, SpotLight, TextureBudget
from sunlit.checking.directions import direction
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack.textures import BY_DIRECTION, TexturePacker
from sunlit.scene.spectra import COLOR_SPACES, luminance
from sunlit.scene.vectors import unit_or_zero
from support.kernels import Native
from support.scenes import picture
from support.textures import values_of

VIEW = """Film "rgb" "integer xresolution" 8 "integer yresolution" 8 PixelFilter "box"
    LookAt 0 0 5  0 0 0  0 1 0 Camera "orthographic" "float screenwindow" [-.01 .01 -.01 .01]"""


def light(statement, before="", **options):
    (only,) = load(f"{before} LightSource {statement}", **options).lights
    return only


def write_map(name, pixels):
    assert OpenImageIO.ImageBuf(np.array(pixels, np.float32)).write(name)


@pytest.mark.parametrize(
    "spectrum",
    ["", '"blackbody I" 2700', '"spectrum I" [400 7 700 90]', '"spectrum I" "stdillum-A"'],
)
def test_v4_brings_a_spectrum_to_unit_luminance(spectrum):
    assert luminance(light(f'"point" {spectrum} "float scale" 3').intensity) == pytest.approx(3)


def test_rgb_is_not_normalized_and_neither_is_v3():
    assert light('"point" "rgb I" [4 0 2]').intensity == (4, 0, 2)
    assert light('"point" "rgb I" [4 0 2] "rgb scale" [2 2 1]', version=3).intensity == (8, 0, 2)
    # At 5200 K the spectrum peaks where the eye does.
    glow = light('"point" "blackbody I" [5200 10]', version=3)
    assert luminance(glow.intensity) == pytest.approx(9.8, abs=0.1)


def test_places_and_directions():
    turn = "Translate 0 0 5 Rotate 90 0 0 1"
    assert_allclose(light('"point" "point3 from" [1 0 0]', turn).position, (0, 1, 5), atol=1e-12)
    assert_allclose(light('"point" "point from" [1 0 0]', turn, version=3).position, (1, 0, 5))
    sun = light('"distant" "point3 from" [2 0 0] "point3 to" [0 0 0]', turn)
    assert_allclose(sun.direction, (0, -1, 0), atol=1e-12)
    spot = light('"spot" "point3 from" [1 0 0] "point3 to" [1 0 -3]', turn)
    assert_allclose([spot.position, spot.direction], [(0, 1, 5), (0, 0, -1)], atol=1e-12)
    assert (spot.inner_angle, spot.outer_angle, spot.falloff) == (25, 30, "smooth")


def test_each_triangle_gives_the_whole_power():
    assert_allclose(shape(f'{GLOW} "float power" 4 {SQUARE}').light.radiance, 2 / math.pi)
    patch = 'Shape "bilinearmesh" "point3 P" [0 0 0  2 0 0  0 2 0  2 2 0]'
    glow = shape(f'{GLOW} "float power" 4 "bool twosided" true {patch}').light
    assert_allclose(glow.radiance, 0.5 / math.pi)
    uneven = shape(f'{GLOW} "float power" 4 {SQUARE.replace("-1 1 0", "-3 1 0")}')
    fluxes = uneven.colors[uneven.triangles[:, 0], 0] * area_vectors(uneven)[:, 2]
    assert_allclose(fluxes * uneven.light.radiance.first[0] * math.pi, (4, 4))


def test_an_area_light_with_an_image():
    write("glow.png", encoded([[(255, 255, 255), (0, 0, 0)]]))
    mesh = shape(f'{GLOW} "string filename" "glow.png" "float power" 1 {TRIANGLE}')
    assert mesh.uvs is not None
    product = mesh.light.radiance
    assert product.first.second[0] * product.second[0] == pytest.approx(4 / math.pi)


def test_a_light_with_no_alpha_still_shines():
    assert not shape(f'{GLOW} {TRIANGLE} "float alpha" 0').light.tangible


def test_one_sky_may_be_listed_for_each_portal():
    write_map("sky.exr", np.arange(48).reshape(4, 4, 3))
    windows = np.array([[(0, 0, z), (1, 0, z), (1, 1, z), (0, 1, z)] for z in (0, 5)])
    skies = [
        f'LightSource "infinite" "string filename" "sky.exr" "point3 portal" {each.ravel()}'
        for each in windows
    ]
    one, both = (
        load(f"Translate 9 0 0 {each}").environment for each in (skies[0], " ".join(skies))
    )
    assert_allclose(both.portals, windows)
    assert_allclose(both.intensity, one.intensity)
    with pytest.raises(SceneError, match=r"scene.pbrt:\d+: .*nothing but their portals"):
        load(f'{skies[0]} LightSource "infinite"')


def test_the_primaries_of_an_exr_file_are_honoured():
    image = OpenImageIO.ImageBuf(np.full((2, 2, 3), (0.5, 0.5, 0.25), np.float32))
    aces = 0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.077, 0.32168, 0.33767
    image.specmod().attribute("chromaticities", "float[8]", aces)
    image.write("aces.exr")
    sky = load('LightSource "infinite" "string filename" "aces.exr"').environment
    expected = COLOR_SPACES["aces2065-1"] @ (0.5, 0.5, 0.25)
    assert_allclose(sky.radiance.source[9, 9] * sky.intensity, expected, rtol=1e-3)
    texture = 'Texture "t" "spectrum" "imagemap" "string filename" "aces.exr"'
    painted = material('"diffuse" "texture reflectance" "t"', texture)
    plain = material('"diffuse" "rgb reflectance" [.5 .5 .25]', 'ColorSpace "aces2065-1"')
    assert_allclose(values_of(Native(), painted.albedo)[0, :3], plain.albedo, rtol=1e-4)


def intensities(lamp, directions):
    """What the reader's light sends each way, by its pattern and its cone."""
    points = np.zeros(len(directions), dtype_of(TexturePoint))
    points["position"] = points["normal"] = directions
    packer = TexturePacker(np.zeros(3))
    start = packer.add(lamp.mapped_pattern(), BY_DIRECTION)
    pattern = packer.bake(packer.finish(TextureBudget())[0], start, points)
    if isinstance(lamp, SpotLight):
        pattern[directions @ lamp.direction < np.cos(np.radians(lamp.outer_angle + 0.001))] = 0
    return pattern * lamp.intensity


def toward(*directions):
    return unit_or_zero(np.array(directions, float))


QUARTERS = np.arange(1, 13).reshape(2, 2, 3)


@pytest.mark.parametrize(
    ("version", "name", "top"), [(4, "filename", 1), (3, "mapname", -1)], ids=["v4", "v3"]
)
def test_a_projection_has_its_picture_across_the_shorter_side(version, name, top):
    write_map("wide.exr", QUARTERS.repeat(8, axis=0).repeat(16, axis=1))
    statement = f'"projection" "string {name}" "wide.exr" "float fov" 90'
    lamp = light(statement, "Rotate 90 0 1 0 Scale 1 .5 1", version=version)
    inside = toward(*((1, 0.45 * y * top, -1.9 * x) for y in (1, -1) for x in (-1, 1)))
    assert_allclose(intensities(lamp, inside), QUARTERS.reshape(4, 3))
    assert not intensities(lamp, toward((1, 0.55, 0), (1, 0, 2.1), (-1, 0.1, 0.1))).any()


def test_a_goniometric_light_of_v4_has_y_in_the_middle_of_a_grey_square():
    pixels = np.random.default_rng(0).random((8, 8, 3))
    write_map("beam.exr", pixels)
    # pbrt's mapping from the square to the sphere, a little off each texel's centre.
    v, u = (np.mgrid[:8, :8].reshape(2, -1) + np.array([[0.45], [0.6]])) / 4 - 1
    height = 1 - abs(u) - abs(v)
    radius = 1 - abs(height)
    angle = ((abs(v) - abs(u)) / radius + 1) * np.pi / 4
    ring = radius * np.sqrt(2 - radius**2)
    x, y = np.sign([u, v]) * ring * [np.cos(angle), np.sin(angle)]
    z = np.sign(height) * (1 - radius**2)
    lamp = light('"goniometric" "string filename" "beam.exr" "rgb I" [1 2 3]')
    expected = np.outer(pixels.mean(axis=2), (1, 2, 3))
    assert_allclose(intensities(lamp, np.column_stack([x, z, y])), expected, rtol=1e-5)


def test_a_goniometric_light_of_v3_has_y_at_the_top_and_starts_at_x():
    write_map("beam.exr", QUARTERS)
    lamp = light('"goniometric" "string mapname" "beam.exr"', version=3)
    directions = toward(*((0, y, z) for y in (1, -1) for z in (1, -1)))
    assert_allclose(intensities(lamp, directions), QUARTERS.reshape(4, 3), rtol=1e-5)


@pytest.mark.parametrize("kind", ['"goniometric"', '"projection" "float fov" 70'])
def test_a_light_with_an_image_gives_its_power(kind):
    write_map("beam.exr", np.random.default_rng(0).random((32, 32, 1)).repeat(3, axis=2))
    lamp = light(f'{kind} "string filename" "beam.exr" "float power" 7', "Rotate 40 1 2 3")
    steps = np.arange(200_000) + 0.5
    found = intensities(lamp, direction(1 - 2 * steps / len(steps), steps * np.pi * (3 - 5**0.5)))
    assert 4 * np.pi * found.mean(dtype=float) == pytest.approx(7, rel=0.005)


def test_infinite_lights_add_up():
    scene = load('LightSource "infinite" "rgb L" [1 2 3] LightSource "infinite" "float scale" 2')
    assert_allclose(scene.environment.radiance, (3, 4, 5))


@pytest.mark.parametrize(
    ("lights", "irradiance"),
    [
        ('LightSource "point" "point3 from" [0 0 2] "float power" 100', 100 / (16 * math.pi)),
        ('LightSource "distant" "point3 to" [0 0 -1] "float illuminance" 3', 3),
        (
            """LightSource "spot" "point3 from" [0 0 1] "point3 to" [0 0 0] "float power" 5
            "float coneangle" 60 "float conedeltaangle" 0""",
            5 / math.pi,
        ),
        ('LightSource "infinite" "float illuminance" 3', 3),
        # pbrt's own sum over a map comes to half of the true one.
        ('LightSource "infinite" "string filename" "even.exr" "float illuminance" 3', 6),
    ],
)
def test_a_floor_gets_the_light_that_the_units_promise(lights, irradiance):
    write_map("even.exr", np.full((4, 4, 3), 7))
    rgb = picture(load(f"{lights} {SQUARE}", VIEW), spp=256)
    assert_allclose(rgb.mean(axis=(0, 1)), 0.5 * irradiance / math.pi, rtol=0.01)


@pytest.mark.parametrize(("mirror", "side"), [("", 0), ("Scale -1 1 1", 1)])
def test_the_picture_is_left_handed(mirror, side):
    header = 'Film "rgb" "integer xresolution" 2 "integer yresolution" 2 PixelFilter "box" '
    header += f'{mirror} LookAt 0 0 1  0 0 0  0 1 0 Camera "perspective"'
    facing = f"AttributeBegin Translate 1 1 0 {SQUARE} AttributeEnd"
    away = f"ReverseOrientation Translate -1 -1 0 {SQUARE}"
    expected = np.zeros((2, 2))
    expected[0, side] = 2
    rgb = picture(load(f'{GLOW} "float scale" 2 {facing} {away}', header), spp=4)
    assert_allclose(rgb[..., 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("version", "rows", "columns"), [(4, slice(8, 16), slice(16)), (3, slice(16), slice(8))]
)
def test_the_half_of_a_map_that_lies_toward_y(version, rows, columns):
    pixels = np.zeros((16, 16, 3))
    pixels[rows, columns] = 1
    write_map("half.exr", pixels)
    name = "filename" if version > 3 else "mapname"
    sky = f'Rotate 90 1 0 0 LightSource "infinite" "string {name}" "half.exr"'
    header = VIEW.replace('"rgb"', '"image"') if version < 4 else VIEW
    rgb = picture(load(f"{sky} Identity {SQUARE}", header, version=version), spp=256)
    assert rgb.mean() == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize(
    ("version", "name", "value"), [(3, "mapname", 0.2), (4, "filename", 0.0331)]
)
def test_only_v4_decodes_a_map_of_bytes(version, name, value):
    write("grey.ppm", b"P6 4 4 255\n" + bytes([51] * 48))
    header = VIEW.replace('"rgb"', '"image"') if version < 4 else VIEW
    scene = load(
        f'LightSource "infinite" "string {name}" "grey.ppm" {SQUARE}', header, version=version
    )
    assert picture(scene, spp=256).mean() == pytest.approx(value / 2, rel=0.03)
