"""Alpha, windows and channels, as each format defines them."""

import os
import subprocess
import sys

import numpy as np
import OpenImageIO
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import sunlit
from sunlit.images import reading
from sunlit.images.alpha import unpremultiply
from sunlit.images.reading import read_header, read_image, read_pixels
from sunlit.images.writing import write_image
from sunlit.pack.image_files import Convention
from sunlit.pack.images import TextureBudget
from sunlit.pack.textures import DATA, RADIANCE, TexturePacker, Use


def save(path, pixels, kind="float", *, straight=False, **fields):
    pixels = np.asarray(pixels, np.float32)
    height, width, channels = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, channels, kind)
    if channels == 2:
        spec.channelnames = "Y", "A"
        spec.alpha_channel = 1
    spec.attribute("oiio:UnassociatedAlpha", int(straight))
    if path.suffix == ".webp":
        spec.attribute("compression", "lossless:100")
    for name, value in fields.items():
        setattr(spec, name, value)
    output = OpenImageIO.ImageOutput.create(str(path))
    assert output.open(str(path), spec)
    assert output.write_image(pixels)
    assert output.close()
    return path


def packed(path, *uses):
    """The packer and its textures, once the file has served on a surface for each of the uses."""
    packer = TexturePacker(np.zeros(3))
    for use in uses:
        image = sunlit.ImageTexture(path, "linear")
        opacity = sunlit.Channel(sunlit.ImageTexture(path), "a") if "masked" in use else 1.0
        packer.add(image, USES[use.split()[-1]], opacity)
    return packer, packer.finish(TextureBudget())[0]


def texels(path, *uses):
    """The RGBA, from 0 to 1, that kernels get of a file in the last of its uses."""
    textures = packed(path, *uses)[1]
    start = textures.images.array["start"][textures.lookups.array["image"][-1]]
    header = read_header(path)
    memory = textures.texels.array[start:].view(header.dtype)
    full = np.iinfo(header.dtype).max if header.dtype.kind == "u" else 1
    return memory[: 4 * header.width * header.height].reshape(header.height, -1, 4) / full


USES = {"color": Use(is_color=True), "light": RADIANCE, "data": DATA}
ALL_USES = [*USES, *(f"masked {use}" for use in USES)]
PREMULTIPLIED = [("a.exr", "half"), ("a.exr", "float")]
PREMULTIPLIED += [("a.tif", kind) for kind in ("uint8", "uint16", "float")]


@pytest.mark.parametrize("colors", [(0.8,), (0.8, 0.4, 0.2)])
@pytest.mark.parametrize(("name", "kind"), PREMULTIPLIED)
def test_premultiplied_files_give_their_straight_colour(tmp_path, name, kind, colors):
    alphas = [0.25, 0.5, 1]
    path = save(tmp_path / name, [[[*np.multiply(colors, a), a] for a in alphas]], kind)
    expected = [[[*np.broadcast_to(colors, 3), a] for a in alphas]]
    assert read_header(path).is_premultiplied
    for use in "color", "masked color", "masked light":
        assert_allclose(texels(path, use), expected, atol=0.01 if kind == "uint8" else 1e-3)


@pytest.mark.parametrize("name", ["a.png", "a.tga", "a.webp", "a.tif", "a.bmp"])
def test_straight_files_stay_as_they_are(tmp_path, name):
    path = save(tmp_path / name, [[[0.8, 0.4, 0.2, 0.4]]], "uint8", straight=True)
    assert not read_header(path).is_premultiplied
    assert_allclose(texels(path, "masked color"), [[[0.8, 0.4, 0.2, 0.4]]], atol=1e-6)


def test_a_tga_may_say_that_it_is_premultiplied(tmp_path):
    path = save(tmp_path / "a.tga", [[[0.2, 0.2, 0, 0.4]]], "uint8", straight=True)
    data = bytearray(path.read_bytes())
    data[int.from_bytes(data[-26:-22], "little") + 494] = 4  # The extension area's last byte.
    path.write_bytes(data)
    assert_allclose(texels(path, "color"), [[[0.5, 0.5, 0, 0.4]]], atol=0.003)


@pytest.mark.parametrize("use", ["light", "data", "masked data"])
def test_lights_and_data_are_taken_as_stored(tmp_path, use):
    stored = [[[3, 2, 1, 0], [0.5, 0.5, 1, 0.125]]]
    assert_array_equal(texels(save(tmp_path / "a.exr", stored), use), stored)


@pytest.mark.parametrize(("name", "kind"), PREMULTIPLIED)
@pytest.mark.parametrize("colors", [(0.8,), (0.8, 0.4, 0.2)])
def test_a_cut_out_has_no_dark_rim(tmp_path, name, kind, colors):
    pixels = np.zeros((9, 14, len(colors) + 1))
    pixels[2:5, 3:6] = *colors, 1
    path = save(tmp_path / name, pixels, kind)
    found = texels(path, "masked color")
    assert_allclose(found[..., :3], np.broadcast_to(colors, (9, 14, 3)), atol=0.005)
    assert_array_equal(found[..., 3], pixels[..., -1])
    assert not texels(path, "color")[0].any()


@pytest.mark.parametrize("use", ALL_USES)
def test_no_use_of_a_file_changes_another(tmp_path, use):
    path = save(tmp_path / "a.exr", [[[0.4, 0.2, 0.1, 0.5], [0, 0, 0, 0]]])
    for others in *([each] for each in ALL_USES), ALL_USES:
        assert_array_equal(texels(path, *others, use), texels(path, use))


@pytest.mark.parametrize(
    ("name", "alpha", "uses"),
    [
        ("a.png", 0.5, ALL_USES),
        ("a.exr", 1, ALL_USES),
        ("a.exr", 0.5, ["masked color", "masked light"]),
    ],
)
def test_equal_texels_are_kept_once(tmp_path, name, alpha, uses):
    path = save(tmp_path / name, np.full((8, 8, 4), alpha))
    assert len(packed(path, *uses)[1].texels) == len(packed(path, "data")[1].texels)


@pytest.mark.parametrize("is_shared", [False, True])
def test_lights_and_masks_are_as_bright_whatever_else_uses_their_file(tmp_path, is_shared):
    image = sunlit.ImageTexture(save(tmp_path / "a.exr", [[[0.4, 0.4, 0.4, 0.5]]]))
    alpha = sunlit.Channel(image, "a")

    def card(z=0, **fields):
        return sunlit.Mesh([[-9, -9, z], [9, -9, z], [0, 9, z]], [[0, 1, 2]], **fields)

    def brightness(shape, environment=None):
        camera = sunlit.Camera(sunlit.look_at((0, 0, 1), (0, 0, 0)), width=16, height=16)
        behind_camera = [card(5, material=sunlit.Unlit(image, opacity=alpha))] * is_shared
        scene = sunlit.Scene([shape, *behind_camera], camera, [], environment)
        return sunlit.render(scene, spp=256, device="cpu").rgb.mean()

    black = sunlit.Diffuse(0)
    glow = sunlit.AreaLight(image)
    found = [
        brightness(card(9), sunlit.Environment(image)),
        brightness(card(material=black, light=glow)),
        brightness(card(material=sunlit.Diffuse(0, opacity=alpha), light=glow)),
        brightness(card(material=black, light=sunlit.AreaLight(sunlit.Mix(0, image, alpha)))),
        brightness(card(material=sunlit.Unlit(1, opacity=image))),
    ]
    assert_allclose(found, 0.4, atol=0.01)


@pytest.mark.parametrize(
    ("options", "use", "expected"),
    [
        ({"transparency": 0}, "masked color", {Convention.UNMARKED_ALPHA}),
        ({"transparency": 0}, "color", set()),
        ({}, "masked color", set()),
    ],
)
def test_the_alpha_of_a_gif_counts_where_it_shows(tmp_path, options, use, expected):
    for name in "a.gif", "a.png":
        Image.new("P", (2, 2)).save(tmp_path / name, **options)
    assert (texels(tmp_path / "a.gif", use)[..., 3] == (not options)).all()
    assert packed(tmp_path / "a.gif", use)[0].images.conventions() == expected
    assert not packed(tmp_path / "a.png", use)[0].images.conventions()


@pytest.mark.parametrize("edge", [15, 16, 17])
def test_a_rim_takes_the_colour_beside_it(edge):
    pixels = np.zeros((1, 32, 2), np.float32)
    pixels[0, :4] = 0.1, 1
    pixels[0, edge : edge + 4] = 0.4, 0.5
    for axes in (0, 1, 2), (1, 0, 2):
        colors = unpremultiply(pixels.transpose(axes), bleed=True)[..., 0].ravel()
        assert_allclose(colors[[4, edge - 1, edge + 4]], [0.1, 0.8, 0.8], rtol=1e-6)


def test_the_faintest_alpha_stays_finite():
    assert unpremultiply(np.float16([[[100, 1e-7]]]))[0, 0, 0] == np.finfo(np.float16).max
    assert np.isfinite(unpremultiply(np.float32([[[100, 1e-44]]]))).all()


def test_an_srgb_tiff_renders_like_its_png(tmp_path):
    def card(path):
        image = sunlit.ImageTexture(path)
        material = sunlit.Unlit(image, opacity=sunlit.Channel(image, "a"))
        corners = [[-9, -9, 0], [9, -9, 0], [0, 9, 0]]
        camera = sunlit.Camera(sunlit.look_at((0, 0, 1), (0, 0, 0)), width=4, height=4)
        scene = sunlit.Scene([sunlit.Mesh(corners, [[0, 1, 2]], material=material)], camera)
        return sunlit.render(scene, spp=4, transparent=True).rgb

    tiff = card(save(tmp_path / "a.tif", [[[0.4, 0.2, 0.1, 0.5]]], "uint16"))
    png = card(save(tmp_path / "a.png", [[[0.8, 0.4, 0.2, 0.5]]], "uint16", straight=True))
    assert png.mean() > 0.05
    assert_allclose(tiff, png, atol=1e-3)


def test_transparent_pictures_compare_alike_in_any_format(tmp_path):
    alpha = np.float32([[0, 0.2, 0.6, 1]])
    rgb = alpha[..., None] * np.float32([0.8, 0.4, 0.1])
    for name in "a.exr", "a.png", "a.ppm":
        write_image(tmp_path / name, rgb, alpha)
        assert_allclose(read_image(tmp_path / name), rgb, atol=0.005)


WINDOWS = st.tuples(*[st.integers(-12, 12)] * 2, *[st.integers(1, 20)] * 2)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(WINDOWS, WINDOWS, st.sampled_from([0, 4]))
def test_the_picture_is_the_display_window(tmp_path_factory, data, display, tile):
    def cut(canvas, x, y, width, height):
        return canvas[12 + y : 12 + y + height, 12 + x : 12 + x + width]

    canvas = np.zeros((44, 44, 4), np.float32)
    stored = cut(canvas, *data)
    stored[:] = np.random.default_rng(0).random(stored.shape)
    fields = dict(zip(("full_x", "full_y", "full_width", "full_height"), display, strict=True))
    fields |= {"x": data[0], "y": data[1], "tile_width": tile, "tile_height": tile}
    path = save(tmp_path_factory.getbasetemp() / "window.exr", stored, **fields)
    header = read_header(path)
    assert (header.width, header.height, header.is_windowed) == (*display[2:], data != display)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "_BAND_PIXELS", 30)
        assert_array_equal(read_pixels(path), cut(canvas, *display))


def test_a_tiff_has_a_display_window_only_if_it_gives_its_size(tmp_path):
    path = save(tmp_path / "a.tif", np.ones((1, 2, 1)), x=1, full_width=4)
    assert read_pixels(path).ravel().tolist() == [0, 1, 1, 0]
    for name in "placed.tif", "placed.png":
        path = save(tmp_path / name, np.ones((1, 2, 1)), x=1, y=5)
        assert read_pixels(path).all()
        assert not read_header(path).is_windowed


def test_the_limits_hold_for_the_display_window(tmp_path):
    path = save(tmp_path / "a.exr", np.ones((1, 1, 3)), full_width=60_000, full_height=60_000)
    with pytest.raises(sunlit.SceneError, match="60000x60000 pixels; the limits"):
        read_header(path)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("A B G R", [4, 3, 2, 1]),
        ("R G B Z", [1, 2, 3]),
        ("R G B mask.A", [1, 2, 3]),
        ("R G", [1, 2, 0]),
        ("R G A", [1, 2, 0, 3]),
        ("Y Z", [1]),
        ("Y A Z", [1, 2]),
        ("A", [1]),
        ("X Y Z", [1, 2, 3]),
        ("albedo.R albedo.G albedo.B R G B", [4, 5, 6]),
        ("Z A rgb.R rgb.G rgb.B", [3, 4, 5, 2]),
        ("V.AO.R V.AO.G V.AO.B V.Combined.R V.Combined.G V.Combined.B V.Combined.A", [4, 5, 6, 7]),
    ],
)
def test_exr_channels_go_by_their_names(tmp_path, names, expected):
    names = tuple(names.split())
    path = save(tmp_path / "a.exr", [[1 + np.arange(len(names))]], channelnames=names)
    assert read_pixels(path).tolist() == [[expected]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are any bytes")
@pytest.mark.parametrize("suffix", [".exr", ".png", ".jpg"])
def test_names_that_are_not_utf_8(tmp_path, suffix):
    (folder := tmp_path / os.fsdecode(b"gr\xfcn")).mkdir()
    write_image(folder / f"a{suffix}", np.ones((2, 2, 3), np.float32))
    assert_array_equal(read_image(folder / f"a{suffix}"), np.ones((2, 2, 3)))


FORKING = """
import multiprocessing, pathlib, numpy as np, OpenImageIO
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image

OpenImageIO.attribute("threads", 8)
pixels = np.random.default_rng(0).random((256, 256, 3), np.float32)

def work(name):
    for suffix in "exr", "png", "jpg", "ppm":
        write_image(path := pathlib.Path(f"{name}.{suffix}"), pixels, view="aces")
        read_image(path)
    return OpenImageIO.get_int_attribute("threads")

work("parent")
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(work, "ab").get(60) == [8, 8]
assert work("after") == 8
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_forked_workers_save_and_read(tmp_path):
    subprocess.run([sys.executable, "-c", FORKING], cwd=tmp_path, check=True, timeout=100)
    assert len({path.read_bytes() for path in tmp_path.glob("*.exr")}) == 1
    assert len([*tmp_path.iterdir()]) == 16
