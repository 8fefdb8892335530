"""AgX and Khronos PBR Neutral."""

import numpy as np
import pytest

from sunlit.images.tone_curves import agx, neutral
from sunlit.images.views import to_display


def greys(values):
    return np.repeat(np.float32(values)[None, :, None], 3, axis=2)


def test_agx_keeps_middle_grey_and_spans_its_stops():
    shown = agx(greys(0.18 * 2 ** np.array([-10, 0, 6.5])))
    assert np.allclose(shown, greys([0, 0.18, 1]), atol=1e-5)


def test_neutral_shows_the_base_colour_under_a_reflection_of_four_percent():
    base = np.random.default_rng(0).uniform(0.04, 0.76, (9, 9, 3)).astype(np.float32)
    assert np.allclose(neutral(base + np.float32(0.04)), base, atol=1e-6)


def test_neutral_compresses_by_its_formula():
    peak = 1 - 0.24**2 / (2 + 0.24 - 0.76)
    whitened = 1 - 1 / (0.15 * (2 - peak) + 1)
    expected = peak, peak * whitened, peak * whitened
    assert np.allclose(neutral(np.float32([[[2, 0, 0]]])), expected)


@pytest.mark.parametrize("view", ["agx", "neutral"])
def test_more_light_is_brighter_and_ends_in_white(view):
    ramp = np.float32(2 ** np.linspace(-12, 20, 200))[None, :, None] * np.float32([1, 0.3, 0.05])
    shown = to_display(ramp, view, 0)[0]
    assert (np.diff(shown.mean(axis=1)) > -1e-6).all()
    assert shown[-1].min() > 0.99


@pytest.mark.parametrize("view", ["agx", "neutral"])
def test_any_value_is_displayed(view):
    shown = to_display(greys([np.nan, -1, 0, np.inf]), view, 60)
    assert np.allclose(shown, greys([0, 0, 0, 1]), atol=1e-4)
