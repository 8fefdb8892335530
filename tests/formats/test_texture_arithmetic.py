"""The arithmetic that readers do on numbers, colours and textures."""

import numpy as np
import pytest

from sunlit import ImageTexture, Mix, SceneError, UvTransform
from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.pack.textures import DATA, REFLECTANCE
from sunlit.scene.color import decode_srgb
from sunlit.scene.presence import array_peaks, peak
from sunlit.scene.textures import Add, Power
from support.textures import UVS, values_of

RANDOM = np.random.default_rng(2)
FIRST, SECOND = (ImageTexture(RANDOM.random((5, 7, 3), np.float32)) for _ in range(2))
BLACK = ImageTexture(np.zeros((1, 1)))


def test_constants_are_folded():
    assert arithmetic.add(0.25, (1, 2, 3)) == (1.25, 2.25, 3.25)
    assert arithmetic.subtract(1, 0.25) == 0.75
    assert arithmetic.power((4, 0, -1), 0.5) == (2, 0, 0)
    assert arithmetic.mix(1, (3, 5, 9), (0.25, 1, 1)) == (1.5, 2, 3)
    assert arithmetic.luminance((1, 2, 4), (0.5, 0.25, 0.25)) == 2
    assert arithmetic.facets(0.375, 0.125) == (0.5, 0.5)
    assert arithmetic.facets(0, 0) == (0, 0)
    assert arithmetic.multiply(FIRST, 0) == 0
    assert arithmetic.multiply((1, 1, 1), FIRST) is FIRST
    assert arithmetic.add(FIRST, 0) is FIRST
    assert arithmetic.mix(FIRST, SECOND, 1) is SECOND
    assert arithmetic.uv_transformed(FIRST, np.eye(3)) is FIRST


def test_textures_follow_the_same_arithmetic(backend):
    a, b = (values_of(backend, each)[:, :3] for each in (FIRST, SECOND))
    roughness, anisotropy = arithmetic.facets(FIRST, SECOND)
    cases = [
        (arithmetic.subtract(FIRST, SECOND), a - b),
        (arithmetic.power(FIRST, SECOND), a**b),
        (arithmetic.power(arithmetic.add(FIRST, -0.5), 2), np.maximum(a - 0.5, 0) ** 2),
        (arithmetic.luminance(FIRST), np.outer(a @ arithmetic.REC709, [1, 1, 1])),
        (roughness, np.sqrt((a + b) / 2)),
        (anisotropy, (a - b) / (a + b)),
        (arithmetic.facets(BLACK, 0)[1], 0 * a),
        (Power(BLACK, (0, 0.01, 1)), np.tile([1, 0, 0], (len(a), 1))),
    ]
    for texture, expected in cases:
        np.testing.assert_allclose(values_of(backend, texture)[:, :3], expected, atol=2e-6)


@pytest.mark.parametrize(
    ("space", "use", "expected"),
    [
        ("auto", DATA, 0.4),
        ("auto", REFLECTANCE, decode_srgb(0.4)),
        ("srgb", DATA, decode_srgb(0.4)),
        ("gamma 1.8", DATA, 0.4**1.8),
    ],
)
def test_an_image_is_decoded_only_as_a_colour_or_on_request(backend, space, use, expected):
    image = ImageTexture(np.full((1, 1), 102, np.uint8), space)
    values = values_of(backend, Add(Power(image, 2), 1), use=use)
    np.testing.assert_allclose(values[:, 0], expected**2 + 1, rtol=1e-4)


@pytest.mark.parametrize(
    "linear",
    [[[2, 0], [0, -3]], [[0, 2], [1, 0]], [[1, 0.7], [0, 1]], [[0.3, 2], [1, -1]], [[1, 2], [2, 4]],
     [[0, 1], [0, 2]], [[0, 0], [0, 0]]],
)  # fmt: skip
def test_any_affine_matrix_moves_the_uvs(backend, linear):
    matrix = np.column_stack([linear, [0.3, -0.6]])
    moved = UVS @ matrix[:, :2].T + matrix[:, 2]
    values = values_of(backend, arithmetic.uv_transformed(FIRST, matrix))
    np.testing.assert_allclose(values, values_of(backend, FIRST, moved), atol=2e-5)

    is_second = (np.floor(2 * moved).sum(axis=1) % 2 == 1)[:, None]
    expected = np.where(is_second, values_of(backend, SECOND), values_of(backend, FIRST))
    checker = arithmetic.uv_checker(FIRST, SECOND, matrix)
    np.testing.assert_allclose(values_of(backend, checker), expected, atol=1e-6)


def test_a_projective_matrix_is_refused():
    with pytest.raises(SceneError, match="0 0 1"):
        arithmetic.uv_transformed(FIRST, [[1, 0, 0], [0, 1, 0], [0.5, 0, 1]])


def test_peaks_of_sums_and_powers():
    assert peak(Add(BLACK, 3), array_peaks, None) == 3
    assert peak(Power(BLACK, 2.2), array_peaks, None) == 0
    assert peak(Power(BLACK, 0), array_peaks, None) == 1
    assert peak(Power(Add(FIRST, 2), 2), array_peaks, None) == 9


def test_a_shared_texture_is_measured_once():
    asked = []
    texture = FIRST
    for _ in range(12):
        texture = Mix(texture, UvTransform(texture))
    peak(texture, lambda source: asked.append(source) or array_peaks(source), None)
    assert len(asked) == 1
