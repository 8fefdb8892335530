"""Texture lookups and graphs."""

import numpy as np
import OpenImageIO
import pytest

import sunlit
from sunlit import (
    Channel,
    Checker,
    Environment,
    ImageTexture,
    Mix,
    Multiply,
    Projected,
    Ramp,
    Scene,
    SceneError,
    SceneWarning,
    TextureBudget,
    UvTransform,
)
from sunlit.compiler.language import kernel
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.lights.lighting import sky_toward
from sunlit.kernels.lights.portals import Outlook
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.world import World
from sunlit.pack import image_files
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.pack.world import pack_scene
from sunlit.scene.color import decode_srgb
from sunlit.scene.vectors import unit_or_zero
from support.kernels import Native
from support.textures import ORIGIN, UVS, evaluate


@kernel
def look(world: World, direction: Vec3) -> Vec3:
    return sky_toward(world, Outlook(direction, False), direction).radiance


def read(
    backend, texture, uvs=UVS, *, use=DATA, positions=0, footprint=(0, 0), budget=TextureBudget()
):
    packer = TexturePacker(ORIGIN)
    points = np.zeros(len(uvs), dtype_of(TexturePoint))
    start = packer.add(texture, use)
    points["first"]["uv"] = uvs
    points["position"] = positions - ORIGIN
    points["first"]["across"] = (footprint[0], 0)
    points["first"]["along"] = (0, footprint[1])
    return backend.map(evaluate, packer.finish(budget)[0], start, points)


def noise(*shape):
    return np.random.default_rng(1).random(shape, np.float32)


def write(path, pixels, dtype="uint8"):
    image = OpenImageIO.ImageBuf(pixels)
    image.specmod().attribute("oiio:UnassociatedAlpha", 1)
    assert image.write(str(path), dtype)
    return path


def bilinear_options(wrap="Periodic"):
    options = OpenImageIO.TextureOpt()
    options.interpmode = OpenImageIO.InterpMode.Bilinear
    options.mipmode = OpenImageIO.MipMode.NoMIP
    options.swrap = options.twrap = getattr(OpenImageIO.Wrap, wrap)
    return options


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("a.png", "uint8"), ("a.tif", "uint16"), ("a.exr", "half"), ("a.tif", "float")],
)
@pytest.mark.parametrize(
    ("wrap", "theirs"), [("repeat", "Periodic"), ("clamp", "Clamp"), ("mirror", "Mirror")]
)
def test_lookups_agree_with_openimageio(backend, tmp_path, name, dtype, wrap, theirs):
    path = write(tmp_path / name, noise(7, 13, 3), dtype)
    system = OpenImageIO.TextureSystem()
    options = bilinear_options(theirs)
    expected = [
        system.texture(str(path), options, u, 1 - v, 0, 0, 0, 0, 3) for u, v in UVS.tolist()
    ]
    np.testing.assert_allclose(
        read(backend, ImageTexture(path, wrap=wrap))[:, :3], expected, atol=1e-3
    )


def test_environment_lookups_agree_with_openimageio(backend, tmp_path):
    path = write(tmp_path / "sky.tif", noise(16, 32, 3), "float")
    system = OpenImageIO.TextureSystem()
    directions = unit_or_zero(np.random.default_rng(0).normal(size=(500, 3)))
    directions = directions[np.abs(directions[:, 1]) < 0.98]  # Near a pole, it fades to one colour.
    options = bilinear_options()
    still = (0, 0, 0)
    expected = [
        system.environment(str(path), options, tuple(d), still, still, 3)
        for d in directions.tolist()
    ]
    world = pack_scene(Scene(environment=Environment(path))).world
    np.testing.assert_allclose(backend.map(look, world, directions), expected, atol=1e-3)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("use", [DATA, REFLECTANCE], ids=["data", "colour"])
def test_any_layout_reads_as_rgba_and_the_slot_decides_on_srgb(
    backend, tmp_path, channels, dtype, use
):
    pixels = np.rint(noise(3, 5, channels) * 255) / np.float32(255)
    colors = pixels[..., :3] if channels > 2 else pixels[..., [0, 0, 0]]
    alpha = pixels[..., -1] if channels % 2 == 0 else np.ones((3, 5))
    linear = np.dstack([decode_srgb(colors) if use.is_color else colors, alpha])
    found = read(backend, ImageTexture(write(tmp_path / "a.png", pixels, dtype)), use=use)
    np.testing.assert_allclose(found, read(backend, ImageTexture(linear)), atol=1e-5)


def test_a_palette_image_reads_as_its_colours(tmp_path):
    pixels = np.float32([[[1, 0, 0], [0, 0, 1]], [[0, 1, 0], [1, 0, 0]]])
    found = read(Native(), ImageTexture(write(tmp_path / "a.gif", pixels)))
    np.testing.assert_allclose(found, read(Native(), ImageTexture(pixels)), atol=1e-6)


def test_a_tiled_tx_file_reads_as_its_source(tmp_path):
    source = write(tmp_path / "a.tif", noise(100, 150, 3))
    tx = tmp_path / "a.tx"
    assert OpenImageIO.ImageBufAlgo.make_texture(OpenImageIO.MakeTxTexture, str(source), str(tx))
    np.testing.assert_array_equal(
        read(Native(), ImageTexture(tx)), read(Native(), ImageTexture(source))
    )


def test_udim_tiles_lie_side_by_side(backend, tmp_path):
    for tile, value in {1001: 0.25, 1002: 0.5, 1013: 0.75}.items():
        write(
            tmp_path / f"skin.{tile}.exr", np.full((tile % 7 + 1, 2, 3), value, np.float32), "half"
        )
    uvs = [
        (0.5, 0.5),
        (0.999, 0.001),
        (1.001, 0.999),
        (2.5, 1.5),
        (0.5, 1.5),
        (-0.5, 0.5),
        (0.5, 9),
    ]
    found = read(backend, ImageTexture(tmp_path / "skin.<UDIM>.exr"), uvs)[:, 0]
    np.testing.assert_allclose(found, [0.25, 0.25, 0.5, 0.75, 0, 0, 0], atol=1e-6)


def test_a_named_colour_space_is_converted():
    red = np.float32([[[0.6131, 0.0702, 0.0206]]])
    np.testing.assert_allclose(
        read(Native(), ImageTexture(red, "ACEScg"))[0, :3], (1, 0, 0), atol=1e-3
    )
    with pytest.raises(SceneError, match="colorspace must be one of"):
        read(Native(), ImageTexture(red, "sRBG"))


def test_mip_levels_average_in_linear_light_and_follow_the_narrower_width(backend):
    stripes = ImageTexture(np.tile(np.uint8([0, 255]), (256, 128)))

    def contrast(footprint):
        found = read(backend, stripes, use=REFLECTANCE, footprint=np.divide(footprint, 256))[:, 0]
        assert found.mean() == pytest.approx(0.5, abs=0.05)
        return np.ptp(found)

    assert contrast((4, 4)) > 0.9
    assert contrast((200, 2)) > 0.9
    assert contrast((16, 16)) < 1e-6
    assert contrast((1e9, 1e9)) < 1e-6


def test_graphs_compute_what_numpy_does(backend):
    image = ImageTexture(noise(5, 4, 4))
    a = read(backend, image)
    b = read(backend, image, UVS[:, ::-1] * (-3, 2) + (0.1, 0.2))
    turned = UvTransform(image, (2, 3), 90, (0.1, 0.2))
    stops = [(0.2, (1, 0, 0)), (0.5, 0.5), (0.7, (0, 0, 1))]
    graphs = {
        turned: b,
        Mix(image, (1, 2, 3), turned): a + (np.array([1, 2, 3, 1]) - a) * b[:, :1],
        Multiply(image, Channel(turned, "a")): a * b[:, 3:],
        Ramp(Multiply(image, 2), 0.2, 0.6): 0.2 + 0.4 * np.minimum(2 * a, 1),
        Ramp(image, stops=[(0.4, 0), (0.4, 1)]): np.repeat(a[:, :1] >= 0.4, 3, 1),
        Ramp(image, stops=stops): np.transpose(
            [
                np.interp(a[:, 0], (0.2, 0.5, 0.7), each)
                for each in [(1, 0.5, 0), (0, 0.5, 0), (0, 0.5, 1)]
            ]
        ),
    }
    for graph, expected in graphs.items():
        np.testing.assert_allclose(read(backend, graph)[:, :3], expected[:, :3], atol=1e-4)


def test_solid_textures_read_world_positions(backend):
    positions = np.random.default_rng(0).normal(size=(300, 3)) * 9
    pixels = noise(3, 5, 3)
    parity = np.floor(positions / 2.5).sum(axis=1) % 2
    np.testing.assert_array_equal(
        read(backend, Checker(0, 1, 2.5), positions=positions)[:, 0], parity
    )
    s = (0.1, 0, 0.2, 0.3)
    t = (0, -0.3, 0.1, 7)
    column, row = (
        np.floor((positions @ f[:3] + f[3]) * n).astype(int) % n for f, n in ((s, 5), (t, 3))
    )
    found = read(backend, Projected(ImageTexture(pixels, nearest=True), s, t), positions=positions)
    np.testing.assert_array_equal(found[:, :3], pixels[row, column])


def test_a_graph_as_deep_as_the_limit_is_quick_though_it_shares_nodes(backend):
    texture = ImageTexture(np.ones((1, 1)))
    for _ in range(sunlit.scene.inputs.MAX_NESTING - 1):
        texture = Mix(texture, 0.5, texture)
    np.testing.assert_allclose(read(backend, texture)[:, 0], 0.5)
    with pytest.raises(SceneError, match="nested past the limit of 64"):
        Mix(texture)


def test_a_file_is_read_once_and_kept_once_at_its_own_depth(tmp_path, monkeypatch):
    path = write(tmp_path / "a.png", noise(64, 64, 3))
    reads = []
    read_pixels = image_files.read_pixels
    monkeypatch.setattr(
        image_files, "read_pixels", lambda source: reads.append(source) or read_pixels(source)
    )
    packer = TexturePacker(ORIGIN)
    for use in (DATA, REFLECTANCE, DATA):
        packer.add(ImageTexture(tmp_path / "." / "a.png"), use)
    assert packer.finish(TextureBudget())[0].texels.array.nbytes < 64 * 64 * 4 * 1.34
    assert reads == [path]


def test_textures_past_the_budget_are_named_or_shrunk(tmp_path):
    big = ImageTexture(
        write(tmp_path / "big.png", np.tile(np.float32([0, 1])[:, None], (1024, 512, 3)))
    )
    both = Multiply(big, ImageTexture(np.ones((4, 4))))
    with pytest.raises(
        SceneError, match=r"budget of 0.125 MiB\. The largest: \S*big\.png \(4\.0 MiB\)"
    ):
        read(Native(), both, budget=TextureBudget(0.125))
    with pytest.warns(SceneWarning, match="shrunk"):
        np.testing.assert_allclose(
            read(Native(), both, budget=TextureBudget(2, True))[:, 0], 0.5, atol=0.003
        )
