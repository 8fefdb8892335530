import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pbrt.files import GLOW, TRIANGLE, load, pixel_of
from sunlit import BoxFilter, GaussianFilter, MitchellFilter, SceneWarning, TentFilter
from sunlit.scene.camera import LanczosFilter


def film(width, height, rest=""):
    return f'Film "rgb" "integer xresolution" {width} "integer yresolution" {height} {rest} '


def test_the_defaults_are_pbrt_s():
    scene = load(TRIANGLE)
    assert (scene.spp, scene.max_depth, scene.environment) == (16, 5, None)
    assert (scene.camera.width, scene.camera.height) == (1280, 720)
    assert scene.camera.half_size() == pytest.approx((16 / 9, 1))
    assert scene.camera.filter == GaussianFilter(1.5, 0.5)
    assert load(version=3).camera.filter == BoxFilter()


@pytest.mark.parametrize(
    ("header", "point", "pixel"),
    [
        (film(200, 100), (1, 1, 1), (150, 0)),
        (film(100, 200), (1, 1, 1), (100, 50)),
        (film(200, 100) + 'Camera "perspective" "float fov" 53.130102', (1, 1, 2), (150, 0)),
        (film(200, 100) + 'LookAt 0 0 1 0 0 0 0 1 0 Camera "perspective"', (1, 1, 0), (50, 0)),
        (
            film(200, 100) + 'Scale -1 1 1 LookAt 0 0 1 0 0 0 0 1 0 Camera "perspective"',
            (1, 1, 0),
            (150, 0),
        ),
        (film(200, 100) + 'Camera "perspective" Translate 5 0 0', (1, 1, 1), (150, 0)),
        (film(200, 100) + 'Camera "perspective" "float frameaspectratio" 1', (1, 0, 1), (200, 50)),
        (
            film(80, 80) + 'Camera "perspective" "float screenwindow" [0 4 -1 1]',
            (1, 1, 2),
            (10, 20),
        ),
        (film(80, 80) + 'Camera "perspective" "float screenwindow" [4 0 2 0]', (1, 1, 2), (70, 20)),
        (film(200, 100) + 'Camera "orthographic"', (1, -1, 7), (150, 100)),
        (film(200, 100) + 'Scale .1 .1 .1 Camera "orthographic"', (10, -10, 7), (150, 100)),
        (film(200, 100, '"integer pixelbounds" [120 160 10 60]'), (1, 0, 1), (30, 40)),
        (film(200, 100, '"float cropwindow" [.6 .8 .1 .6]'), (1, 0, 1), (29, 40)),
    ],
)
def test_a_point_falls_on_the_pixel_that_pbrt_gives_it(header, point, pixel):
    assert_allclose(pixel_of(load(header=header).camera, point), pixel, atol=1e-4)


def test_a_lens_is_in_the_camera_s_units():
    lens = 'Camera "perspective" "float lensradius" 0.1 "float focaldistance" 3'
    camera = load(header=f"Scale 0.5 0.5 0.5 {lens}").camera
    assert (camera.aperture_radius, camera.focus_distance) == pytest.approx((0.2, 6))


@pytest.mark.parametrize(
    ("statement", "version", "expected"),
    [
        ('"triangle"', 4, TentFilter(2)),
        ('"box" "float xradius" 1 "float yradius" 1', 4, BoxFilter(1)),
        ('"gaussian" "float sigma" 0.3', 4, GaussianFilter(1.5, 0.3)),
        ('"mitchell" "float B" 0 "float C" 0.5', 4, MitchellFilter(2, 0, 0.5)),
        ('"sinc"', 4, LanczosFilter(4, 3)),
        ('"gaussian" "float alpha" 8', 3, GaussianFilter(2, 0.25)),
        ('"triangle" "float xwidth" 1 "float ywidth" 1', 3, TentFilter(1)),
    ],
)
def test_filters(statement, version, expected):
    assert load(header=f"PixelFilter {statement}", version=version).camera.filter == expected


def test_samples_depth_and_seed():
    scene = load(
        header='Sampler "stratified" "integer xsamples" 3 "bool jitter" true Option "seed" 7'
    )
    assert (scene.spp, scene.seed) == (12, 7)
    scene = load(
        header='Sampler "halton" "integer pixelsamples" 9 Integrator "bdpt" "integer maxdepth" 0'
    )
    assert (scene.spp, scene.max_depth) == (9, 0)


@pytest.mark.parametrize(
    ("header", "note"),
    [
        ('Sampler "lucky" "float luck" 1', 'sampler "lucky"'),
        ('Integrator "guided" "integer passes" 1', 'integrator "guided"'),
        ('Film "rgb" "float maxcomponentvalue" 10', "maxcomponentvalue"),
        ('Film "rgb" "string sensor" "nikon_d850"', "nikon_d850"),
        ('PixelFilter "box" "float xradius" 2', "differ"),
    ],
)
def test_what_stands_in_for_a_setting_is_noted(header, note):
    with pytest.warns(SceneWarning, match=f"scene.pbrt:1: .*{note}"):
        load(header=header)


def test_exposure_scales_every_light():
    header = 'Film "rgb" "float iso" 600 Camera "perspective" "float shutterclose" 0.5'
    scene = load(f'LightSource "point" LightSource "infinite" {GLOW} {TRIANGLE}', header)
    assert scene.lights[0].intensity == scene.objects[0].light.radiance == (3, 3, 3)
    assert scene.environment.radiance == (3, 3, 3)
    header = 'Film "image" "float scale" 2 Camera "perspective" "float shutterclose" 0.5'
    assert load('LightSource "point"', header, version=3).lights[0].intensity == (2, 2, 2)


@pytest.mark.parametrize(
    ("kelvin", "light"), [(3000, '"blackbody I" 3000'), (5000, '"spectrum I" "stdillum-D50"')]
)
def test_white_balance_makes_its_light_white(kelvin, light):
    scene = load(f'LightSource "point" {light}', f'Film "rgb" "float whitebalance" {kelvin}')
    assert_allclose(scene.lights[0].intensity, np.ones(3), atol=0.003)


@pytest.mark.parametrize(
    ("header", "ending", "is_v4"),
    [
        ("", "", True),
        ("", "WorldEnd", False),
        ("", '# WorldEnd\nCoordinateSystem "a WorldEnd b"', True),
        ('Film "rgb"', "WorldEnd", True),
        ('Film "image"', "WorldEnd", False),
    ],
)
def test_the_version_goes_by_the_film_and_then_by_world_end(header, ending, is_v4):
    scene = load(f'LightSource "point" "spectrum I" [300 5 900 5] {ending}', header)
    assert math.isclose(scene.lights[0].intensity[1], 0.948 * (1 if is_v4 else 5), rel_tol=0.01)
