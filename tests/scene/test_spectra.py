"""Spectra and named indices, against Mitsuba and against published colours."""

import mitsuba
import numpy as np
import pytest

from sunlit.errors import SceneError
from sunlit.scene import spectra
from sunlit.scene.indices import DIELECTRICS, METALS, dielectric, metal
from tools import tables

mitsuba.set_variant("scalar_rgb")

SPECTRA = [
    {360: 0.5, 830: 0.5},
    {400: 0.1, 500: 0.2, 600: 0.9, 700: 0.3},
    {250: 0.9, 433.5: 0.7, 611: 0.3, 1200: 0.8},
]


def mitsubas(plugin, name, spectrum):
    pairs = ", ".join(f"{wavelength}:{value}" for wavelength, value in spectrum.items())
    inner = f'<spectrum name="{name}" value="{pairs}"/>'
    loaded = mitsuba.load_string(f'<{plugin} version="3.0.0">{inner}</{plugin.split()[0]}>')
    return np.ravel(mitsuba.traverse(loaded)[f"{name}.value"])


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_spectra_have_mitsubas_colours(spectrum):
    samples = [*spectrum], [*spectrum.values()]
    surface = mitsubas('bsdf type="diffuse"', "reflectance", spectrum)
    light = mitsubas('emitter type="constant"', "radiance", spectrum)
    assert spectra.reflectance_rgb(*samples) == pytest.approx(surface, rel=2e-3)
    assert spectra.emission_rgb(*samples) == pytest.approx(light, rel=2e-3)


def test_only_a_bounded_reflectance_stops_at_one():
    assert spectra.reflectance_rgb([300, 900], [3, 3]) == (1, 1, 1)
    assert spectra.reflectance_rgb([300, 900], [3, 3], bounded=False) == pytest.approx(
        [3] * 3, 1e-3
    )


def test_a_narrow_line_keeps_its_power():
    wide, narrow = (
        spectra.emission_rgb([555.5 - x, 555.5, 555.5 + x], [0, 1 / x, 0]) for x in (2, 0.1)
    )
    assert narrow[1] == pytest.approx(wide[1], rel=1e-3)


def test_unseen_light_is_black():
    assert spectra.emission_rgb([900, 1000], [1, 1], normalized=True) == (0, 0, 0)


@pytest.mark.parametrize(
    ("wavelengths", "values"),
    [([500], [1]), ([500, 400], [1, 1]), ([400, 500], [1]), ([400, 500], [1, np.nan])],
)
def test_a_bad_spectrum_is_refused(wavelengths, values):
    with pytest.raises(SceneError, match="must be"):
        spectra.emission_rgb(wavelengths, values)


def test_illuminant_a_is_a_black_body():
    assert spectra.blackbody(2856) == pytest.approx(spectra.ILLUMINANTS["A"], abs=2e-3)


@pytest.mark.parametrize("kelvin", [2000, 6500, 1e9])
def test_a_black_body_has_unit_luminance(kelvin):
    assert spectra.luminance(spectra.blackbody(kelvin)) == pytest.approx(1)


def test_the_coldest_black_body_is_pure_red():
    red, green, blue = spectra.blackbody(100)
    assert red > 1
    assert green == blue == 0


def test_plancks_law_has_its_units_and_its_peak():
    assert np.interp(500, spectra.VISIBLE, spectra.planck(5000)) == pytest.approx(12107, rel=1e-4)
    assert spectra.planck(5000, peak=2).max() == pytest.approx(2, rel=1e-5)


def test_colour_spaces_have_their_published_matrices():
    assert spectra.COLOR_SPACES["srgb"] == pytest.approx(np.eye(3))
    assert spectra.COLOR_SPACES["rec2020"][0] == pytest.approx([1.6605, -0.5876, -0.0728], abs=1e-4)
    assert spectra.COLOR_SPACES["dci-p3"][0] == pytest.approx([1.2249, -0.2249, 0], abs=1e-4)
    white = spectra.COLOR_SPACES["aces2065-1"].sum(axis=1)
    assert white == pytest.approx(spectra.ILLUMINANTS["acesD60"], abs=1e-6)


def test_every_metal_of_mitsubas_has_its_index():
    names = [path.name.removesuffix(".k.spd") for path in tables.DATA.glob("ior/*.k.spd")]
    assert len(names) > 60
    for name in [*names, "none"]:
        theirs = mitsuba.traverse(mitsuba.load_dict({"type": "conductor", "material": name}))
        for ours, key in zip(metal(name), ("eta.value", "k.value"), strict=True):
            expected = np.broadcast_to(np.array(theirs[key], float), 3)
            assert ours == pytest.approx(expected, abs=1e-6 + 3e-3 * expected.max()), name


@pytest.mark.parametrize("name", ["Ag", "Al", "Au", "Cu", "CuZn", "MgO", "TiO2"])
def test_pbrts_metals_reflect_what_their_spectra_do(name):
    def head_on(eta, k):
        return abs((eta + 1j * k - 1) / (eta + 1j * k + 1)) ** 2

    index = (np.interp(spectra.VISIBLE, *part) for part in tables.measured(name))
    expected = spectra.reflectance_rgb(spectra.VISIBLE, head_on(*index))
    assert head_on(*np.array(metal(f"metal-{name}"))) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", tables.TABLES)
def test_the_stored_tables_are_what_their_tool_makes(name):
    assert (tables.FOLDER / name).read_text("utf-8") == tables.TABLES[name]()


def test_names_are_found_in_any_case_and_near_ones_are_suggested():
    assert metal("Gold") == metal("au") == ((0.1431, 0.3750, 1.4425), (3.9832, 2.3857, 1.6032))
    assert dielectric("BK7") == 1.5046
    for names in (METALS, DIELECTRICS):
        assert len({name.casefold() for name in names}) == len(names)
    with pytest.raises(SceneError, match=r'such as "copper".*coper'):
        metal("coper")
