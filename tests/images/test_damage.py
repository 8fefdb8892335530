"""Flaws that lose no pixel are ignored. All others are reported, whatever comes before them."""

import io
import re
from contextlib import suppress

import numpy as np
import pytest
import simplejpeg
from numpy.testing import assert_array_equal
from PIL import Image

from sunlit import SceneError, SceneWarning
from sunlit.images import jpeg
from sunlit.images.reading import read_pixels
from sunlit.scene.textures import EncodedImage

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
END = b"\xff\xd9"


def encode(kind, mode="RGB", **options):
    Image.fromarray(NOISE).convert(mode).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def decode(data):
    return read_pixels(EncodedImage(data, "a.jpg"))


def padded(data, marker=b"\xff\xdb", padding=b"\0\0"):
    return data.replace(marker, padding + marker, 1)


@pytest.fixture(params=[{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def clean(request):
    return encode("jpeg", **request.param)


def test_a_clean_file_is_left_alone(clean):
    assert jpeg.tidy(clean + b"trailer") == clean + b"trailer"


@pytest.mark.parametrize("padding", [b"\0", b"junk" * 9, b"\xff\xff", b"\xff\0"])
@pytest.mark.parametrize("marker", [b"\xff\xe0", b"\xff\xdb", b"\xff\xc4", b"\xff\xda"])
def test_padding_between_segments(clean, marker, padding):
    assert_array_equal(decode(padded(clean, marker, padding)), decode(clean))


def test_other_harmless_flaws(clean):
    thumbnail = b"\xff\xe5\0\6\xff\xd8" + END
    for flawed in (
        clean[:-2],
        clean[:-2] + bytes(500),
        clean + bytes(500),
        clean.replace(b"JFIF\0\1", b"JFIF\0\2"),
        padded(clean[:2] + thumbnail + clean[2:]),
    ):
        assert_array_equal(decode(flawed), decode(clean))


def test_a_sequential_scan_with_no_range_of_coefficients():
    clean = encode("jpeg")
    assert_array_equal(decode(clean.replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1)), decode(clean))


def test_stray_bytes_after_a_scan_cost_a_warning(clean):
    with pytest.warns(SceneWarning, match=r"a\.jpg: the image has stray bytes"):
        assert_array_equal(decode(padded(clean, END, bytes(40))), decode(clean))


BAD_PROFILE = b"\xff\xe2\0\x14ICC_PROFILE\0\1\3none"


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("head", [b"", b"\0\0", BAD_PROFILE], ids=["plain", "padded", "profile"])
def test_a_scan_that_ends_early_is_never_silent(mode, head):
    clean = encode("jpeg", mode)
    assert_array_equal(decode(padded(clean, padding=head)), decode(clean))
    middle = len(clean) // 2
    stuttering = clean[: middle + 300] + clean[middle:]
    with pytest.raises((SceneWarning, SceneError), match="damaged"):
        decode(padded(stuttering, padding=head))


def test_all_damage_that_libjpeg_notices_is_reported(clean):
    noticed = 0
    for place in range(700, len(clean) - 80, 23):
        for patch in bytes([clean[place] ^ 16]), bytes(64):
            damaged = clean[:place] + patch + clean[place + len(patch) :]
            try:
                simplejpeg.decode_jpeg(damaged, strict=True)
            except ValueError:
                noticed += 1
                with suppress(SceneWarning, SceneError):
                    assert_array_equal(decode(damaged), decode(clean))
    assert noticed > 20


def test_a_rare_subsampling_loads():
    flat = np.full((16, 48, 3), 128, np.uint8)
    Image.fromarray(flat).save(file := io.BytesIO(), "jpeg", subsampling=0)
    # Three blocks of luma to each of chroma. Each is a zero difference and an end of block.
    head, marker, _ = file.getvalue().partition(b"\x11\0\x3f\0")
    head = head.replace(b"\1\x11\0\2\x11", b"\1\x31\0\2\x11")
    scan = int(("001010" * 3 + "0000" * 2) * 4, 2).to_bytes(13)
    assert_array_equal(decode(head + marker + scan + END), flat)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6, 0.98])
@pytest.mark.parametrize("tail", [b"", END, bytes(9000)], ids=["nothing", "an end", "zeros"])
def test_padding_does_not_hide_a_cut(clean, share, tail):
    for whole in clean, padded(clean):
        with pytest.raises(SceneError, match="damaged"):
            decode(whole[: int(share * len(whole))] + tail)


def test_a_cut_between_two_scans():
    clean = encode("jpeg", progressive=True)
    for scan in re.finditer(b"\xff\xda", clean):
        with pytest.raises(SceneError, match="damaged"):
            decode(clean[: scan.start()])


@pytest.mark.parametrize("kind", ["png", "tiff", "tga", "bmp", "webp", "gif", "dds"])
def test_other_formats_may_be_longer_but_not_shorter(kind):
    clean = encode(kind)
    assert_array_equal(decode(clean + bytes(30)), decode(clean))
    with pytest.raises(SceneError, match="damaged"):
        decode(clean[: len(clean) * 2 // 3])
