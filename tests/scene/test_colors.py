"""Colours as text, and colour maps."""

import copy
import pickle
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import sunlit
from sunlit import Camera, Curves, Diffuse, Mesh, Scene, SceneError, Unlit, VertexColor, colormap
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene.color import encode_srgb
from sunlit.scene.colormaps import scalars_of

CORNERS = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
TRIANGLES = [[0, 1, 2], [0, 2, 3]]
SHOWN = Unlit(VertexColor())
WIDTH = 32
CENTRES = (np.arange(WIDTH) + 0.5) / WIDTH
CAMERA = Camera(
    sunlit.look_at((0, 0, 5), (0, 0, 0)), width=WIDTH, height=1, ortho_width=2,
    filter=sunlit.BoxFilter(0.01),
)  # fmt: skip


def levels(linear):
    return np.rint(255 * encode_srgb(linear)).astype(int)


def strip(left, right, name="viridis", **options):
    colors = colormap([left, right, right, left], name, **options)
    return Mesh(CORNERS, TRIANGLES, colors=colors, material=SHOWN)


def seen(renderer):
    return encode_srgb(renderer.render(spp=1).rgb[0])


def across(*shapes, device="cpu"):
    return seen(sunlit.Renderer(Scene(shapes, CAMERA), device=device))


def of_matplotlib(name, places):
    return matplotlib.colormaps[name](places)[..., :3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#4682b4", (70, 130, 180)),
        ("#4682B4FF", (70, 130, 180)),
        ("SteelBlue", (70, 130, 180)),
        (" steel blue", (70, 130, 180)),
        ("#f80", (255, 136, 0)),
        ("tab:orange", (255, 127, 14)),
        ("C0", (31, 119, 180)),
    ],
)
def test_text_is_the_colour_that_displays_so(text, expected):
    assert tuple(levels(Diffuse(text).albedo)) == expected
    assert tuple(levels(sunlit.Environment(text).radiance)) == expected
    assert tuple(levels(sunlit.PointLight((0, 0, 0), text).intensity)) == expected
    assert tuple(levels(sunlit.Checker(text).first)) == expected


@pytest.mark.parametrize("text", ["", "bleu", "#12345", "bad", "facade", "#ff000080", "none"])
def test_text_that_is_no_solid_colour_is_refused(text):
    with pytest.raises(SceneError, match="a colour"):
        Diffuse(text)


def test_numbers_that_are_no_colour_take_no_name():
    with pytest.raises(SceneError, match="numbers"):
        sunlit.Metal(eta="gold")
    with pytest.raises(SceneError, match="numbers"):
        sunlit.Medium(absorption="red")


def test_a_shape_takes_one_text_or_one_for_each_row():
    colors = Mesh(CORNERS, TRIANGLES, colors=["red", "#00f8", "red", "white"]).colors
    assert np.allclose(colors, [[1, 0, 0, 1], [0, 0, 1, 8 / 15], [1, 0, 0, 1], [1, 1, 1, 1]])
    assert (Mesh(CORNERS, TRIANGLES, colors="lime").colors == [0, 1, 0, 1]).all()
    strands = Curves(np.arange(18).reshape(2, 3, 3), 0.1, colors=[["red"], ["blue"]])
    assert strands.colors[:, 0].tolist() == [1, 1, 1, 0, 0, 0]
    with pytest.raises(SceneError, match="all text"):
        Mesh(CORNERS, TRIANGLES, colors=["red", (0, 0, 1), "red", "red"])


@pytest.mark.parametrize("name", ["viridis", "coolwarm", "RdBu_r", "tab10", "gray"])
def test_a_map_displays_as_matplotlib_s(name):
    values = np.random.default_rng(0).uniform(-0.2, 1.2, (20, 10))
    expected = of_matplotlib(name, values)
    for given in name, matplotlib.colormaps[name]:
        shown = encode_srgb(colormap(values, given, vmin=0, vmax=1))
        assert np.abs(shown - expected).max() < 1.01 / 255


def test_the_range_is_that_of_the_finite_values():
    values = np.ma.array([2, 4, np.inf, np.nan, 99], mask=[0, 0, 0, 0, 1])
    colors = colormap(values, ["black", "white"], missing="red")
    assert np.allclose(colors, [[0, 0, 0], [1, 1, 1], [1, 1, 1], [1, 0, 0], [1, 0, 0]])


def test_a_constant_is_in_the_middle():
    for value in 0, 7, -1e300:
        assert np.array_equal(colormap([value])[0], colormap([0, 1, 2])[1])


def test_a_logarithmic_scale():
    colors = colormap([1, 10, 1000, 0], log=True)
    assert np.array_equal(colors, colormap([0, 1, 3, np.nan]))


@pytest.mark.parametrize(
    "options",
    [
        {"cmap": "tomato"},
        {"cmap": ["red"]},
        {"cmap": None},
        {"vmin": 1, "vmax": 1},
        {"log": True, "vmin": 0},
        {"levels": 0},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(SceneError, match="must be"):
        colormap([1, 2], **options)


def test_a_misspelt_map_is_told_the_nearest():
    with pytest.raises(SceneError, match="'magma'"):
        colormap([1, 2], "magna")


def test_a_map_s_own_colours_are_linear_in_an_array_too():
    ends = [[0.2, 0.2, 0.2], [0.5, 0, 0]]
    for given in ends, np.array(ends):
        assert np.allclose(colormap([0, 1], given), ends, atol=1e-5)


def test_the_scalar_is_interpolated(device):
    shown = across(strip(0, 1), device=device)
    assert np.abs(shown - of_matplotlib("viridis", CENTRES)).max() < 3 / 255


def test_it_is_clamped_only_after_that():
    shown = across(strip(-1, 3, "magma", vmin=0, vmax=1))
    assert np.abs(shown - of_matplotlib("magma", 4 * CENTRES - 1)).max() < 4 / 255


def test_bands_have_sharp_edges():
    shown = across(strip(0, 1, "gray", levels=4))
    assert np.allclose(shown[:, 0], np.repeat([0, 1 / 3, 2 / 3, 1], 8), atol=1 / 255)


def test_faces_at_a_missing_value_have_its_colour():
    assert np.allclose(across(strip(0, np.nan, missing="red")), [1, 0, 0], atol=1e-5)


def test_each_object_has_its_own_map_or_none():
    thirds = [sunlit.translate((x, 0, 0)) @ sunlit.scale(0.25) for x in (-0.75, -0.25, 0.25)]
    plain = Mesh(CORNERS, TRIANGLES, colors=["black", "white", "white", "black"], material=SHOWN)
    shown = across(*map(Mesh.moved, [strip(0, 1, "jet"), plain, strip(0, 1)], thirds))
    places = (np.arange(8) + 0.5) / 8
    assert np.abs(shown[:8] - of_matplotlib("jet", places)).max() < 6 / 255
    assert np.abs(shown[8:16, 0] - encode_srgb(places)).max() < 1 / 255
    assert np.abs(shown[16:24] - of_matplotlib("viridis", places)).max() < 3 / 255


def test_it_is_interpolated_along_curves():
    colors = colormap([[-1, 1]], vmin=0, vmax=1)
    strand = Curves([[[-1, 0, 0], [1, 0, 0]]], 0.1, colors=colors, material=SHOWN)
    assert np.abs(across(strand) - of_matplotlib("viridis", 2 * CENTRES - 1)).max() < 3 / 255


def test_copies_and_rows_keep_the_scalars_but_changed_colours_do_not():
    mesh = strip(0, 1)
    assert mesh.moved(sunlit.scale(2)).colors is mesh.colors
    assert scalars_of(pickle.loads(pickle.dumps(mesh)).colors).places.tolist() == [0, 1, 1, 0]
    assert scalars_of(replace(mesh, colors=mesh.colors[[1, 0, 0, 1]]).colors).places[0] == 1
    assert scalars_of(replace(mesh, colors=mesh.colors * 0.5).colors) is None
    assert scalars_of(copy.deepcopy(mesh).colors).places.tolist() == [0, 1, 1, 0]
    marked = colormap([0, 1, 2, 3])
    marked[2] = 1, 0, 0
    assert replace(mesh, colors=marked).colors[2].tolist() == [1, 0, 0, 1]


def test_displacement_interpolates_the_scalar():
    fine = sunlit.displaced(strip(0, 1), 0.1, edge_length=0.3)
    assert np.allclose(scalars_of(fine.colors).places, (fine.positions[:, 0] + 1) / 2)
    holed = sunlit.displaced(strip(0, np.nan, missing="red"), 0.1, edge_length=0.3)
    assert (holed.colors[holed.positions[:, 0] > -1] == (1, 0, 0, 1)).all()


def test_updates_and_checkpoints_tell_maps_with_the_same_ends_apart():
    smooth, banded = strip(0, 1, "gray"), strip(0, 1, "gray", levels=2)
    assert np.array_equal(smooth.colors, banded.colors)
    assert Digests({}).of(smooth) != Digests({}).of(banded)
    assert Digests({}).of(smooth) == Digests({}).of(strip(0, 2, "gray"))
    renderer = sunlit.Renderer(Scene(smooth, CAMERA), device="cpu")
    renderer.update(Scene(banded, CAMERA))
    assert np.array_equal(seen(renderer), across(banded))


def test_the_colour_bar_has_the_same_colours_and_range():
    values = np.array([2.0, 3, 11, 50])
    colors = colormap(values, "plasma", log=True, levels=7)
    bar = colors.colorbar(Figure().add_subplot(), label="Speed")
    assert (bar.vmin, bar.vmax) == pytest.approx((2, 50))
    assert bar.ax.get_ylabel() == "Speed"
    assert np.allclose(bar.mappable.to_rgba(values)[:, :3], encode_srgb(colors), atol=1e-6)


def test_several_axes_share_a_colour_bar():
    figure = Figure()
    colormap([0, 1]).colorbar(figure.subplots(2, 2))
    assert len(figure.axes) == 5


def test_one_colour_serves_for_all_points():
    for given in (1, 0, 0), np.array([255, 0, 0], np.uint8):
        assert (Mesh(CORNERS, TRIANGLES, colors=given).colors == [1, 0, 0, 1]).all()


def test_scalars_and_faces_colours_are_told_where_they_go():
    with pytest.raises(SceneError, match=r"colormap\(values\)"):
        Mesh(CORNERS, TRIANGLES, colors=[0, 0.2, 0.5, 1])
    with pytest.raises(SceneError, match="with_face_colors"):
        Mesh(CORNERS, TRIANGLES, colors=colormap([0, 1]))


def test_hiding_a_shape_keeps_its_colours():
    mesh = Mesh(CORNERS, TRIANGLES, colors="red").hidden().shadowless()
    assert isinstance(mesh.material.albedo, VertexColor)
    assert (mesh.material.visible, mesh.material.casts_shadow) == (False, False)
    assert sunlit.Sphere(color="red").hidden().material == Diffuse("red", visible=False)


def test_a_result_is_an_array():
    result = sunlit.render(Scene(strip(0, 1), CAMERA), spp=1, device="cpu")
    assert np.asarray(result) is result.rgb
    assert np.array(result, np.float64).dtype == np.float64
    assert not np.shares_memory(np.array(result), result.rgb)


def test_a_name_that_several_sources_share_logs_nothing(caplog):
    forward, backward = (sunlit.colormap([0, 1], name) for name in ("RdBu", "RdBu_r"))
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-6)
    assert not caplog.records
