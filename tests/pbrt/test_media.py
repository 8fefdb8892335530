"""Media, and the materials that light travels in."""

import numpy as np
import pytest

from pbrt.files import TRIANGLE, load, material, shape, write
from sunlit import Hair, Medium, SceneError, SceneWarning, blackbody
from sunlit.formats.grids.grid import box
from sunlit.scene.shapes import NO_SURFACE
from support.grids import nano_file, nano_grid

FOG = 'MakeNamedMedium "fog" "string type" "homogeneous" "rgb sigma_a" [1 2 3] "float scale" 2'
TWO_CELLS = '"integer nx" 2 "float density" [1 3]'
BROWN = Hair.from_absorption((0.5447, 0.9061, 1.781))


def medium(kind, parameters="", before="", **options):
    made = f'{before} MakeNamedMedium "m" "string type" "{kind}" {parameters}'
    return shape(f'{made} MediumInterface "m" "" {TRIANGLE}', **options).interior


def test_a_boundary_has_both_sides_and_a_medium_may_be_defined_later():
    ball = shape(f'MediumInterface "" "fog" Material "interface" Shape "sphere" {FOG}')
    assert ball.material is NO_SURFACE
    assert (ball.interior, ball.exterior) == (Medium(), Medium((2, 4, 6), 2))


def test_one_medium_on_both_sides_is_no_boundary():
    header = f'{FOG} MediumInterface "fog" Camera "perspective"'
    scene = load(f'{TRIANGLE} Material "interface" {TRIANGLE}', header)
    assert scene.medium == Medium((2, 4, 6), 2)
    assert [each.interior for each in scene.objects] == [None]


def test_the_old_camera_is_in_the_medium_at_the_end_of_the_world():
    assert load(f'{FOG} MediumInterface "" "fog"', version=3).medium.absorption == (2, 4, 6)
    assert load(f'{FOG} MediumInterface "" "fog"').medium is None


def test_an_integrator_that_ignores_media_leaves_them_out():
    with pytest.warns(SceneWarning, match='use "volpath"'):
        assert medium("homogeneous", header='Integrator "path"') is None


def test_emission_is_radiance_times_absorption_and_the_films_gain():
    glow = '"rgb sigma_a" [1 2 3] "rgb Le" [1 1 2] "float Lescale" 5 "float g" 0.5'
    found = medium("homogeneous", glow, header='Film "rgb" "float iso" 200')
    assert found == Medium((1, 2, 3), 1, 0.5, (10, 20, 60))


def test_a_preset_is_for_each_millimetre():
    assert medium("homogeneous", '"string preset" "Ketchup"').absorption == (0.061, 0.97, 1.45)


@pytest.mark.parametrize(("kind", "version"), [("uniformgrid", 4), ("heterogeneous", 3)])
def test_a_grid_fades_to_nothing_beyond_its_box(kind, version):
    volume = medium(kind, f'{TWO_CELLS} "point3 p1" [4 1 1]', "Translate 0 0 5", version=version)
    np.testing.assert_array_equal(volume.density, np.pad([[[1, 3]]], 1))
    np.testing.assert_allclose(volume.to_world, box((-2, -1, 4), (6, 2, 7)))


def test_a_grid_glows_by_its_density():
    volume = medium("uniformgrid", f'{TWO_CELLS} "rgb Le" [1 2 3] "float Lescale" [5 2]')
    assert volume.emission[1, 1].tolist() == [0, 5, 6, 0]
    assert volume.medium.emission == (1, 2, 3)


def test_a_temperature_has_the_colour_of_a_black_body():
    heat = '"float temperature" [50 1600] "float temperatureoffset" 100 "float temperaturescale" 2'
    cold, hot = medium("uniformgrid", f"{TWO_CELLS} {heat}").emission[1, 1, 1:3]
    assert not cold.any()
    assert hot / hot[0] == pytest.approx(np.divide(blackbody(3000), blackbody(3000)[0]), 1e-3)


def test_nanovdb_glows_where_it_is_both_dense_and_hot():
    ones = np.ones((8, 8, 8))
    density = nano_grid({(1, 1, 1): ones, (2, 1, 1): 2 * ones})
    temperature = nano_grid({(2, 1, 1): 3000 * ones, (3, 1, 1): 3000 * ones})
    write("fire.nvdb", nano_file(density=density, temperature=temperature))
    volume = medium("nanovdb", '"string filename" "fire.nvdb" "float Lescale" 4')
    np.testing.assert_array_equal(volume.emission[..., 0] > 0, volume.density == 2)
    assert volume.medium == Medium(1, 1, emission=4)


def test_an_rgb_grid_keeps_its_albedo_beside_empty_cells():
    cells = '"integer nx" 2 "rgb sigma_a" [1 1 3  0 0 0] "rgb sigma_s" [3 1 1  0 0 0]'
    volume = medium("rgbgrid", f'{cells} "float scale" 2')
    assert volume.density[1, 1, 1].tolist() == [4, 2, 4]
    np.testing.assert_array_equal(volume.color[:, :, :3].reshape(-1, 3), [[0.75, 0.5, 0.25]] * 27)
    assert volume.medium == Medium(0, 2)


@pytest.mark.parametrize(
    ("kind", "parameters", "cause"),
    [
        ("cloud", "", 'medium "cloud" is not supported'),
        ("homogeneous", '"float g" 2', "g must be"),
        ("homogeneous", '"float scale" -1', "scale must be"),
        ("uniformgrid", "", '"density" is missing'),
        ("uniformgrid", '"float density" [1 2]', "has 2 numbers, but the grid needs 1 x 1 x 1"),
        ("uniformgrid", '"float density" -1', "0 or more everywhere"),
        ("uniformgrid", '"float density" 1 "integer nx" 99999 "integer ny" 99999', "limit"),
        ("uniformgrid", '"float density" 1 "point3 p1" [1 0 1]', "along each axis"),
        ("rgbgrid", "", '"sigma_a" is missing'),
    ],
)
def test_bad_media_are_refused(kind, parameters, cause):
    with pytest.raises(SceneError, match=f"^scene.pbrt:3: .*{cause}"):
        medium(kind, parameters)


@pytest.mark.parametrize(
    "color",
    [
        '"float eumelanin" 1.3',
        '"rgb sigma_a" [0.5447 0.9061 1.781] "float eumelanin" 8',
        f'"rgb reflectance" [{" ".join(map(str, BROWN.color))}]',
    ],
)
def test_hair_is_brown_in_each_of_its_wordings(color):
    assert material(f'"hair" {color}').color == pytest.approx(material('"hair"').color)


def test_subsurface_by_coefficients_and_by_colour():
    skin = material('"subsurface" "string name" "Skin1" "float scale" 10 "float eta" 1.3')
    assert np.multiply(skin.base_color, 0.94) == pytest.approx((0.44, 0.22, 0.13), abs=0.025)
    assert skin.subsurface_radius[0] == pytest.approx(4 * np.pi / 7.72)
    wax = material('"kdsubsurface" "rgb Kd" [0.2 0.4 0.6] "rgb mfp" [1 2 3]', version=3)
    assert wax.base_color == (0.2, 0.4, 0.6)
    assert wax.subsurface_radius == pytest.approx(4 * np.pi * np.array([1, 2, 3]))
