"""The bulk of a file's colours decides whether they run to 1, 255 or 65,535."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.test_ply import XYZ, ply
from sunlit.formats.vertex_colors import linear_colors

FIFTH = 0.0331  # The sRGB value 0.2, in linear light.


@pytest.mark.parametrize("count", [2, 500])
@pytest.mark.parametrize("excess", [1.004, 2.1, 20, 255, 1e9])
@pytest.mark.parametrize(("kind", "full"), [("float", 1), ("uchar", 255), ("ushort", 65535)])
def test_one_overshooting_colour_is_clamped(load, kind, full, excess, count):
    rows = [(0, 0, 0, full * excess, 0, 0)]
    rows += [(1 + x, 0, 0, full, full / 5, 0) for x in range(count)]
    files = {
        "a.ply": ply("ascii", vertex=(f"{XYZ},{kind} r,{kind} g,{kind} b", rows)),
        "a.obj": "".join("v {} {} {} {} {} {}\n".format(*row) for row in rows),
    }
    for name, content in files.items():
        (cloud,) = load(name, content).objects
        assert_allclose(cloud.colors[:, :3], [[1, 0, 0], *[[1, FIFTH, 0]] * count], atol=1e-4)


@pytest.mark.parametrize(
    ("greys", "expected"),
    [
        ([0.0] * 999 + [51], FIFTH),
        ([1.0] * 90 + [51] * 10, FIFTH),
        ([200] * 90 + [13107] * 10, FIFTH),
        ([256] * 90 + [51], FIFTH),
        ([0.5] * 60 + [3] * 39 + [0.2], FIFTH),
        ([1, 1, 1], 1 / 255 / 12.92),
        ([0, 0], 0),
    ],
)
def test_models_that_are_mostly_dark_or_bright_keep_their_scale(greys, expected):
    colors = linear_colors(np.column_stack([greys] * 3))
    assert_allclose(colors[-1], expected, rtol=1e-3)


def linear(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
@pytest.mark.parametrize("kind", ["ushort", "int"])
@pytest.mark.parametrize(
    ("greys", "full"),
    [
        ([300] * 50, 65535),
        ([4000, 2000] + [400] * 50, 65535),
        ([4000] * 20 + [100] * 80, 65535),
        ([4000, 200, 200], 65535),
        ([255, 128, 3], 255),
        ([4000] + [128] * 500, 255),
    ],
)
def test_a_wide_type_holds_bytes_only_if_they_fit(load, encoding, kind, greys, full):
    rows = [(x, 0, 0, grey, grey, grey) for x, grey in enumerate(greys)]
    content = ply(encoding, vertex=(f"{XYZ},{kind} r,{kind} g,{kind} b", rows))
    (cloud,) = load("a.ply", content).objects
    assert_allclose(cloud.colors[:, 0], linear(np.minimum(np.divide(greys, full), 1)), rtol=1e-3)


@pytest.mark.parametrize(
    ("reds", "full"),
    [([255, 1, 1], 255), ([12, 1, 1], 255), ([1, 1, 0], 1), ([255] + [1] * 500, 1)],
)
def test_whole_numbers_run_to_1_only_if_nearly_all_fit(load, reds, full):
    (cloud,) = load("a.obj", "".join(f"v {x} 0 0 {r} 1 1\n" for x, r in enumerate(reds))).objects
    stored = np.array([(red, 1, 1) for red in reds])
    assert_allclose(cloud.colors[:, :3], linear(np.minimum(stored / full, 1)), rtol=1e-3)
