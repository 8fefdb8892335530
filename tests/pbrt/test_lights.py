import math

import numpy as np
import OpenImageIO
import pytest
from models.looking import encoded
from numpy.testing import assert_allclose

from pbrt.files import GLOW, SQUARE, TRIANGLE, area_vectors, load, shape, write
from sunlit import SceneWarning
from sunlit.scene.spectra import luminance
from support.scenes import picture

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
    with pytest.warns(SceneWarning, match="no surface"):
        assert not shape(f'{GLOW} {TRIANGLE} "float alpha" 0').light.visible


def test_a_portal_is_noted():
    with pytest.warns(SceneWarning, match="portal"):
        scene = load('LightSource "infinite" "point3 portal" [0 0 0 1 0 0 1 1 0 0 1 0]')
    assert scene.environment.radiance == (1, 1, 1)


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
