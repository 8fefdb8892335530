import os
import time

import numpy as np
import OpenImageIO
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sunlit.errors import SceneError
from sunlit.images import reading, writing
from sunlit.images.reading import read_image
from sunlit.images.writing import check_writable, write_image
from sunlit.scene.color import decode_srgb, encode_srgb

SUFFIXES = [".exr", ".png", ".jpg", ".ppm"]
NOISE = np.random.default_rng(0).random((48, 64, 3), np.float32)


def save(path, pixels, *, tile=0):
    height, width, channels = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, channels, pixels.dtype.name.replace("32", ""))
    spec.tile_width = spec.tile_height = tile
    spec.attribute("oiio:UnassociatedAlpha", 1)
    output = OpenImageIO.ImageOutput.create(str(path))
    assert output.open(str(path), spec)
    assert output.write_image(pixels)
    assert output.close()


def test_the_srgb_curve():
    assert_allclose(encode_srgb([0.001, 0.18, 0.5]), [0.01292, 0.461356, 0.735357], rtol=1e-5)
    assert encode_srgb([-1, np.nan, 1, np.inf]).tolist() == [0, 0, 1, 1]
    assert decode_srgb([0, 1]).tolist() == [0, 1]
    assert_allclose(decode_srgb(encode_srgb(NOISE)), NOISE, atol=1e-6)


def test_exr_keeps_every_bit(tmp_path):
    pixels = (NOISE[::-1, ::2] - 0.5) * 1e9
    write_image(tmp_path / "é.EXR", pixels)
    assert_array_equal(read_image(tmp_path / "é.EXR"), pixels, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".ppm"])
def test_8_bit_files_are_clamped_encoded_and_rounded(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_image(path, np.array([[[-1, 0.5, 7]], [[0.18, 0.002, 1]]], np.float32))
    stored = OpenImageIO.ImageInput.open(str(path)).read_image("uint8")
    assert stored.tolist() == [[[0, 188, 255]], [[118, 7, 255]]]
    assert_allclose(read_image(path), decode_srgb(stored / 255), atol=1e-6)


def test_jpeg_is_close(tmp_path):
    pixels = np.full((8, 8, 3), (0.1, 0.5, 0.9), np.float32)
    write_image(tmp_path / "a.jpeg", pixels)
    assert_allclose(read_image(tmp_path / "a.jpeg"), pixels, atol=0.02)


def test_the_same_pixels_give_the_same_bytes_later(tmp_path):
    for suffix in SUFFIXES:
        write_image(tmp_path / f"a{suffix}", NOISE)
    time.sleep(1)  # Timestamps count seconds.
    for suffix in SUFFIXES:
        write_image(tmp_path / f"b{suffix}", NOISE)
        assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_running_out_of_room_keeps_the_old_file(tmp_path, suffix):
    resource = pytest.importorskip("resource", reason="needs a limit on file size")
    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_image(path, NOISE)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_unreported_short_write_is_caught(tmp_path, monkeypatch, suffix):
    def encode_short(path, spec, pixels, encode=writing._encode):
        encode(path, spec, pixels)
        os.truncate(path, path.stat().st_size - 1)

    monkeypatch.setattr(writing, "_encode", encode_short)
    with pytest.raises(OSError, match="partly written"):
        write_image(tmp_path / f"a{suffix}", NOISE)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.gif", "must end in"), ("no/a.png", "does not exist"), ("folder.png", "is a folder")],
)
def test_unwritable_names(tmp_path, name, cause):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(SceneError, match=cause):
        check_writable(tmp_path / name)


@pytest.mark.parametrize("locked", ["a.png", "."])
def test_read_only_places(tmp_path, locked):
    (tmp_path / "a.png").touch()
    (tmp_path / locked).chmod(0o555)
    if os.access(tmp_path / locked, os.W_OK):
        pytest.skip("permissions do not bind this user")
    with pytest.raises(SceneError, match="cannot write"):
        check_writable(tmp_path / "a.png")


def test_checking_changes_nothing(tmp_path):
    (tmp_path / "old.png").write_bytes(b"old")
    check_writable(tmp_path / "old.png")
    check_writable(tmp_path / "new.png")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("levels", [[128], [128, 9], [128, 128, 128, 9]])
def test_grey_is_spread_and_seen_over_black(tmp_path, levels, dtype):
    save(tmp_path / "a.png", np.array([[levels]], dtype) * (np.iinfo(dtype).max // 255))
    expected = 0.21586 * (9 / 255 if len(levels) > 1 else 1)
    assert_allclose(read_image(tmp_path / "a.png"), np.full((1, 1, 3), expected), rtol=1e-4)


@pytest.mark.parametrize("tile", [0, 32])
def test_bands_join_up(tmp_path, monkeypatch, tile):
    monkeypatch.setattr(reading, "_BAND_PIXELS", 64 * 5)
    save(tmp_path / "a.exr", NOISE, tile=tile)
    assert_array_equal(read_image(tmp_path / "a.exr"), NOISE)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_truncated_files_are_refused(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    write_image(path, NOISE)
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(SceneError, match="damaged"):
        read_image(path)


def test_missing_and_oversized_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(SceneError, match=r"a\.png: "):
        read_image(tmp_path / "a.png")
    write_image(tmp_path / "a.png", NOISE)
    monkeypatch.setattr("sunlit.images.header.MAX_PIXELS", 1000)
    with pytest.raises(SceneError, match="64x48 pixels; the limits"):
        read_image(tmp_path / "a.png")
