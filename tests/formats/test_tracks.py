"""Transforms that change while the shutter is open."""

import numpy as np
import pytest

from sunlit import rotate, translate
from sunlit.formats.tracks import composed, within_shutter
from sunlit.scene.motion import transforms_at

ZIGZAG = [translate((x, 0, 0)) for x in (0, 6, 0)]


@pytest.mark.parametrize(
    ("shutter", "places"),
    [((0, 3), [0, 6, 3, 0]), ((0.5, 1), [3, 6]), ((-1, 1), [0, 0, 6]), ((2, 2), 3), ((4, 5), 0)],
)
def test_steps_land_on_every_key_within_the_shutter(shutter, places):
    track = within_shutter((0, 1, 3), ZIGZAG, *shutter)
    assert track[..., 0, 3].tolist() == pytest.approx(places)


def test_what_is_swung_around_keeps_to_its_arc():
    swing = np.array([np.eye(4), rotate((0, 0, 1), 120)])
    places = transforms_at(composed(swing, translate((2, 0, 0))), np.linspace(0, 1, 97))[:, :3, 3]
    angles = np.radians(np.linspace(0, 120, 97))
    np.testing.assert_allclose(places[:, :2].T, [2 * np.cos(angles), 2 * np.sin(angles)], atol=1e-3)
