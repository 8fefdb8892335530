"""A paged image gives the very values that it gives from memory."""

import os
import threading
import time

import numpy as np
import OpenImageIO
import pytest
from numpy.testing import assert_array_equal

from sunlit import Channel, ImageTexture, SceneError, SceneWarning, TextureBudget
from sunlit.compiler.types import dtype_of
from sunlit.files import provenance
from sunlit.images import texels, tiled_copies
from sunlit.images.reading import read_header
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack import image_files, images
from sunlit.pack.paging.catalogue import QUADS_OF_A_PAGE, PageReader
from sunlit.pack.paging.waiting import Pool
from sunlit.pack.textures import DATA, RADIANCE, REFLECTANCE, TexturePacker
from sunlit.scene.textures import EncodedImage
from support.paging import TINY, mipmapped, noise, plain

WHOLE = TextureBudget()


@pytest.fixture
def vast(monkeypatch):
    """Then even sRGB files are paged as they are."""
    monkeypatch.setattr(images, "_VAST", 1000)


def points(count=300, widest=4.0, columns=1):
    random = np.random.default_rng(2)
    found = np.zeros(count, dtype_of(TexturePoint))
    found["first"]["uv"] = random.random((count, 2)) * (columns, 1)
    widths = widest * 2 ** random.uniform(-12, 0, count)
    found["first"]["across"][:, 0] = found["first"]["along"][:, 1] = widths
    return found


def packed(image, budget):
    """As a masked colour, as its mask, as a plain colour, as data and as a light."""
    packer = TexturePacker(np.zeros(3))
    starts = [packer.add(image, REFLECTANCE, Channel(image, "a"))]
    starts += [packer.add(Channel(image, "a"), DATA)]
    starts += [packer.add(image, use) for use in (REFLECTANCE, DATA, RADIANCE)]
    return packer, packer.finish(budget)[0], starts


def values(image, budget, at=None):
    packer, textures, starts = packed(image, budget)
    assert (packer.images.paged is None) == (budget is WHOLE)
    at = points() if at is None else at
    return np.array([packer.evaluate(textures, start, at) for start in starts])


def assert_pages_alike(image, at=None):
    whole = values(image, WHOLE, at)
    assert whole[0].std() > 0.01
    assert_array_equal(values(image, TINY, at), whole)


@pytest.mark.parametrize("write", [plain, mipmapped])
@pytest.mark.parametrize(
    ("channels", "dtype", "suffix"),
    [
        (1, "uint8", ".tif"), (2, "uint8", ".tif"), (3, "uint8", ".tif"), (4, "uint8", ".tif"),
        (1, "uint16", ".tif"), (4, "uint16", ".tif"), (1, "float16", ".exr"),
        (4, "float16", ".exr"), (1, "float32", ".exr"), (3, "float32", ".exr"),
    ],
)  # fmt: skip
@pytest.mark.usefixtures("vast")
def test_every_depth_pages_alike(tmp_path, copies, write, channels, dtype, suffix):
    pixels = noise(*((517, 643) if channels == 1 else (261, 333)), channels, dtype)
    if channels in (2, 4):
        pixels[50:150, 60:70] = 0  # Clear texels, into which colours bleed.
    assert_pages_alike(ImageTexture(write(tmp_path / f"a{suffix}", pixels)))
    assert copies.exists() == (write is plain)


@pytest.mark.parametrize("write", [plain, mipmapped])
@pytest.mark.parametrize("space", ["gamma 2.2", "ACEScg", np.eye(3) + 0.1])
@pytest.mark.usefixtures("vast")
def test_colour_spaces_page_alike(tmp_path, write, space):
    assert_pages_alike(ImageTexture(write(tmp_path / "a.tif", noise(200, 301, 3)), space))


@pytest.mark.usefixtures("vast")
def test_odd_tiles_straight_alpha_and_images_in_memory_page_alike(tmp_path):
    pixels = noise(300, 290, 4)
    png = plain(tmp_path / "a.png", pixels)
    odd = mipmapped(tmp_path / "odd.tx", pixels, tile=48)
    for source in png, odd, pixels, pixels[..., :2], EncodedImage(odd.read_bytes(), "b.tx"):
        assert_pages_alike(ImageTexture(source, wrap="mirror"))


@pytest.mark.usefixtures("vast")
def test_a_udim_set_of_mixed_files_pages_alike(tmp_path):
    plain(tmp_path / "a.1001.tif", noise(300, 300, 3))
    mipmapped(tmp_path / "a.1002.tif", noise(256, 512, 3, seed=2))
    plain(tmp_path / "a.1003.tif", noise(4, 4, 3))  # It stays in memory.
    assert_pages_alike(ImageTexture(tmp_path / "a.<UDIM>.tif"), points(columns=4))


@pytest.mark.parametrize("write", [plain, mipmapped])
def test_repairs_page_alike(tmp_path, write):
    pixels = noise(200, 200, 3, "float32")
    pixels[31:33, ::3] = np.nan
    pixels[100, 100] = -1
    at = points(widest=1e-3)
    at["first"]["uv"][:, 1] = 1 - 32 / 200
    with pytest.warns(SceneWarning, match=r"a\.exr: repaired"):
        assert_pages_alike(ImageTexture(write(tmp_path / "a.exr", pixels)), at)


def test_a_repair_is_the_same_every_time():
    pixels = noise(36, 36, 3, "float32")
    pixels[5:30, ::3] = np.nan
    assert len({texels.repair(pixels, negatives=True)[0].tobytes() for _ in range(300)}) == 1


def test_a_tiled_file_without_levels_is_converted(tmp_path, copies):
    image = OpenImageIO.ImageBuf(noise(300, 300, 3))
    image.set_write_tiles(32, 32)
    path = tmp_path / "a.tif"
    assert image.write(str(path))
    assert not read_header(path).has_levels
    assert_pages_alike(ImageTexture(path))
    assert any(copies.iterdir())


def stripes(path, width):
    """Black and white, in a file whose levels hold the averages of the sRGB numbers."""
    shades = np.uint8([0, 255]).repeat(width)
    return mipmapped(path, np.tile(shades[:, None], (512, 256 // width, 3)))


def from_afar(image, budget):
    far = points(1)
    far["first"]["across"][:, 0] = far["first"]["along"][:, 1] = 1
    return values(image, budget, far)[:, 0, 0]


@pytest.mark.parametrize("budget", [WHOLE, TINY])
@pytest.mark.parametrize("space", ["srgb", "gamma 2.2"])
def test_levels_that_maketx_has_darkened_are_made_anew(tmp_path, budget, space):
    image = ImageTexture(stripes(tmp_path / "a.tx", 1), space)
    assert from_afar(image, budget)[2] == pytest.approx(0.5, abs=0.005)


def test_linear_files_are_paged_as_they_are(tmp_path, copies):
    image = ImageTexture(stripes(tmp_path / "a.tx", 1), "linear")
    assert from_afar(image, TINY)[2] == pytest.approx(0.5, abs=0.005)
    assert not copies.exists()


@pytest.mark.parametrize("space", ["auto", "gamma 2.2"])
@pytest.mark.usefixtures("vast")
def test_among_vast_textures_only_the_coarsest_are_made_anew(tmp_path, copies, space):
    for width, shade in (1, 0.218), (2, 0.5):
        image = ImageTexture(stripes(tmp_path / f"{width}.tx", width), space)
        assert from_afar(image, TINY)[2] == pytest.approx(shade, abs=0.005)
    assert from_afar(image, TINY)[3] == pytest.approx(0.5, abs=0.005)
    assert_pages_alike(ImageTexture(mipmapped(tmp_path / "a.tx", noise(333, 700, 4)), space))
    assert not copies.exists()


@pytest.mark.usefixtures("vast")
def test_broad_filtering_leaves_labels_alone(tmp_path):
    image = ImageTexture(stripes(tmp_path / "a.tx", 1), nearest=True)
    assert set(values(image, TINY)[3, :, 0]) == {0, 1}


def test_no_kernel_calls_back_on_the_thread_that_takes_signals(monkeypatch):
    threads = set()
    read = PageReader.read
    monkeypatch.setattr(
        PageReader, "read", lambda *given: threads.add(threading.current_thread()) or read(*given)
    )
    values(ImageTexture(noise(300, 300, 3)), TINY)
    assert threads
    assert threading.main_thread() not in threads


def test_whether_filtering_is_broad_goes_by_the_images_alone(tmp_path, monkeypatch):
    image = ImageTexture(mipmapped(tmp_path / "a.tx", noise(300, 300, 3)))
    fine = values(image, WHOLE)
    monkeypatch.setattr(images, "_VAST", 1000)
    assert all(packed(image, budget)[0].images.is_broad for budget in (WHOLE, TINY))
    assert values(image, WHOLE)[3, :, 0].std() < 0.8 * fine[3, :, 0].std()
    assert_pages_alike(image)


@pytest.mark.parametrize("threshold", [1000, 2**30])
@pytest.mark.parametrize("filtering", ["fine", "broad"])
def test_filtering_can_be_chosen_at_any_size(monkeypatch, filtering, threshold):
    monkeypatch.setattr(images, "_VAST", threshold)
    packer = packed(ImageTexture(noise(300, 300, 3)), TextureBudget(filtering=filtering))[0]
    assert packer.images.is_broad == (filtering == "broad")


def test_a_file_is_converted_once_and_again_when_it_is_edited(tmp_path, monkeypatch):
    path = plain(tmp_path / "a.png", noise(300, 300, 3))
    reads = []
    read_pixels = image_files.read_pixels
    monkeypatch.setattr(
        image_files, "read_pixels", lambda source: reads.append(source) or read_pixels(source)
    )
    first = values(ImageTexture(path), TINY)
    assert_array_equal(values(ImageTexture(path), TINY), first)
    assert len(reads) == 1
    before = path.stat()
    plain(path, noise(300, 300, 3, seed=2))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (values(ImageTexture(path), TINY) != first).any()
    assert len(reads) == 2


def test_idle_copies_make_room_and_busy_ones_stay(tmp_path, copies, monkeypatch):
    monkeypatch.setattr(tiled_copies, "MOST_BYTES", 1000)
    copies.mkdir()
    for name, hours in ("idle.tx", 2), ("busy.tx", 0), (".sunlit-draft.tx", 2):
        (copies / name).write_bytes(bytes(100))
        os.utime(copies / name, (time.time() - 3600 * hours,) * 2)
    packed(ImageTexture(noise(300, 300, 3)), TINY)
    assert [each.name for each in copies.iterdir() if len(each.name) < 64] == ["busy.tx"]


def test_a_folder_that_cannot_be_written_is_named(copies):
    copies.write_text("in the way")
    with pytest.raises(SceneError, match=r"cannot write a tiled copy in \S*copies.*SUNLIT_CACHE"):
        packed(ImageTexture(noise(300, 300, 3)), TINY)


def test_a_damaged_tile_is_an_error_that_names_its_file(tmp_path):
    path = mipmapped(tmp_path / "a.tx", noise(512, 512, 3) // 16)
    data = bytearray(path.read_bytes())
    data[2000:200_000] = bytes(198_000)
    path.write_bytes(data)
    for budget, reason in (WHOLE, "not an image, or a damaged"), (TINY, "a tile cannot be read"):
        with pytest.raises(SceneError, match=rf"a\.tx: {reason}"):
            values(ImageTexture(path, "linear"), budget)


def test_the_least_budget_is_stated_before_any_conversion(copies):
    with pytest.raises(SceneError, match=r"or 0\.26 if all but the environment are paged"):
        packed(ImageTexture(noise(300, 300, 3)), TextureBudget(0.2))
    assert not copies.exists()
    packed(ImageTexture(noise(300, 300, 3)), TextureBudget(0.26))


def test_tiled_files_past_the_first_few_are_hashed_only_on_demand(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "_BYTES_HASHED_AT_ONCE", 150)
    paths = [tmp_path / f"{name}.tx" for name in "abc"]
    record = provenance.Provenance()
    for path in paths:
        path.write_bytes(bytes(100))
    digest = provenance.file_digest(paths[0])
    assert [record.note_file(each) for each in paths] == [digest, None, None]
    paths[0].write_bytes(b"edited")
    paths[2].write_bytes(b"edited")
    assert [*record.digests.values()] == [digest, digest, None]
    assert [*map(record.is_lost, paths)] == [False, False, True]


def test_no_frame_is_reused_while_a_kernel_may_be_reading_it():
    def words(page):
        return np.full((QUADS_OF_A_PAGE, 4), page, np.uint32)

    pool = Pool(100, 8)
    for page in range(1, 8):
        pool.keep(page, words(page))
    pool.enter()
    seen = pool.table.copy()
    for page in range(8, 40):
        pool.keep(page, words(page))
    for page in np.flatnonzero(seen):
        assert_array_equal(pool.words[seen[page] - 1], words(page))
    assert pool.find(39) is None
    pool.leave()
    pool.keep(39, words(39))
    assert_array_equal(pool.words[pool.table[39] - 1], words(39))
