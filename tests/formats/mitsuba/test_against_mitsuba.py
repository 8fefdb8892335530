"""Each plugin's scene, rendered by Sunlit and by Mitsuba itself."""

import numpy as np
import pytest

import sunlit
from sunlit.rendering.comparison import compare
from support.mitsuba_ballast import draw, with_ballast
from support.mitsuba_cases import CASES, DOME, FILTERS, RUST, lamp, lit_by, sensor
from support.mitsuba_xml import (
    bsdf,
    emitter,
    load,
    look,
    scale,
    shape,
    steps,
    tag,
    write_assets,
    write_scene,
)

mitsuba = pytest.importorskip("mitsuba", reason="Mitsuba has no wheel for this platform")

# The mean and the 99th percentile in sRGB levels, on 4x4 blocks, and the share of brightness.
USUAL = 0.75, 5, 0.005
NOISY = 1.5, 8, 0.01  # Mitsuba's samples are not stratified past the first bounce or light.
LIMITS = {
    **dict.fromkeys(("dielectric", "thindielectric", "blendbsdf null", "two attributes"), NOISY),
    **dict.fromkeys(("roughdielectric", "roughdielectric ggx", "anisotropic mesh"), NOISY),
    "roughplastic": (0.75, 5, 0.015),  # With Beckmann's facets, Sunlit's is 0.9% brighter.
}


@pytest.fixture(autouse=True)
def assets(in_an_empty_folder):
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    write_assets()


@pytest.mark.parametrize("name", [each for each in CASES if each not in FILTERS])
def test_the_pictures_agree(name):
    file = write_scene(*CASES[name])
    theirs = np.array(mitsuba.render(mitsuba.load_file(str(file.resolve()))))
    found = compare(draw(sunlit.load(file)), theirs, 4)
    mean, p99, brightness = LIMITS.get(name, USUAL)
    assert found.block_mean <= mean
    assert found.block_p99 <= p99
    assert found.brightness_ratio == pytest.approx(1, abs=brightness)


@pytest.mark.parametrize("name", FILTERS)
def test_the_filters_agree_pixel_by_pixel(name):
    """Mitsuba's scalar variant rounds a filter to 31 steps, so its curve is applied here."""
    curve = (
        mitsuba.load_file(str(write_scene(*FILTERS[name]).resolve())).sensors()[0].film().rfilter()
    )
    ours = draw(sunlit.load("scene.xml"))
    screen, dome, *_ = FILTERS[name]
    eye = sensor(film={"width": 128, "height": 96}, spp=16)
    fine = write_scene(screen, dome, eye, tag("integrator", "direct"))
    theirs = np.array(mitsuba.render(mitsuba.load_file(str(fine.resolve()))))
    taps = np.array([curve.eval((step + 0.5) / 8 - 3.5) for step in range(56)], np.float32)
    for axis in 0, 1:
        padded = np.pad(theirs, [(24 * (each == axis),) * 2 for each in range(3)], "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(taps), axis)
        theirs = windows.take(range(0, theirs.shape[axis], 8), axis) @ (taps / taps.sum())
    found = compare(ours, theirs, 1)
    assert found.block_mean <= 0.5
    assert found.block_p99 <= 2.5


@pytest.mark.parametrize("file", ["tent.obj", "seams.obj", "tent.ply", "4.serialized"])
@pytest.mark.parametrize("factors", [(1, 1, 1), (3, 0.5, 2), (1, -2, 1)])
def test_computed_normals_are_mitsubas(file, factors):
    xml = shape(file.partition(".")[2], filename=file, to_world=steps(scale(*factors)))
    [ours] = load(xml).objects
    [theirs] = mitsuba.load_file(str(write_scene(xml).resolve())).shapes()
    normals = ours.normals @ np.linalg.inv(ours.to_world[:3, :3])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    expected = np.reshape(theirs.vertex_normals_buffer(), (-1, 3))[np.array(theirs.faces_buffer())]
    by_corner = normals[ours.triangles[:, :: int(np.sign(np.prod(factors)))]]
    np.testing.assert_allclose(by_corner.reshape(-1, 3), expected, atol=1e-5)


def test_a_concave_face_is_cut_as_mitsuba_cuts_it():
    xml = shape("obj", filename="notch.obj")
    [ours] = load(xml).objects
    [theirs] = mitsuba.load_file(str(write_scene(xml).resolve())).shapes()
    corners = np.reshape(theirs.vertex_positions_buffer(), (-1, 3))[np.array(theirs.faces_buffer())]
    np.testing.assert_allclose(ours.positions[ours.triangles.ravel()], corners, atol=1e-6)


@pytest.mark.parametrize("axis", ["0.6 0 0.8", "1 1 0"])
def test_a_rotation_is_mitsubas_even_about_a_long_axis(axis, recwarn):
    xml = shape("disk", to_world=steps(f'<rotate value="{axis}" angle="40"/>'))
    [ours] = load(xml).objects
    theirs = mitsuba.traverse(mitsuba.load_file(str(write_scene(xml).resolve())).shapes()[0])
    np.testing.assert_allclose(ours.to_world, theirs["to_world"].matrix, atol=1e-6)
    assert any("not a unit vector" in str(each.message) for each in recwarn) == (axis == "1 1 0")


@pytest.mark.parametrize("light", [lamp("0 0 -3", 1.0, 0.5), DOME], ids=["lamp", "sky"])
def test_glass_is_opaque_in_alpha_and_shows_a_hidden_sky(light):
    file = write_scene(
        shape("sphere", bsdf("dielectric", specular_transmittance=RUST)),
        light,
        sensor(film={"pixel_format": "rgba"}),
        tag("integrator", "path", hide_emitters=True),
    )
    theirs = np.array(mitsuba.render(mitsuba.load_file(str(file.resolve()))))
    ours = sunlit.render(with_ballast(sunlit.load(file)), threads=1)
    found = np.dstack([ours.rgb, ours.alpha]).mean(axis=(0, 1))
    assert found == pytest.approx(theirs.mean(axis=(0, 1)), rel=0.02, abs=1e-5)


def test_a_scaled_directional_light_is_stronger():
    file = write_scene(*lit_by(emitter("directional", to_world=steps(scale(3), look("-1 1 4")))))
    theirs = np.array(mitsuba.render(mitsuba.load_file(str(file.resolve()))))
    with pytest.warns(sunlit.SceneWarning, match="3 times as strong"):
        ours = draw(sunlit.load(file))
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.005)
