"""Hair in whole pictures."""

import numpy as np
import pytest

from sunlit import Curves, Hair, SceneError
from support.scenes import camera
from support.wax_and_hair import mean_under_a_white_sky, tuft

VIEW = camera((0, 0, 6), fov=10, size=(16, 16))


def test_white_hair_vanishes_in_a_furnace(device):
    np.testing.assert_allclose(
        mean_under_a_white_sky([tuft(Hair())], VIEW, device, spp=64), 1, atol=0.01
    )


def test_light_crosses_a_strand_once():
    """With next to no index, rays go straight through, along the chords of a circle."""
    absorption = np.array([0.1, 0.5, 1.5])
    hair = Hair.from_absorption(absorption, ior=1.01)
    strand = Curves(np.linspace((0, -3, 0), (0, 3, 0), 60), 0.5, material=hair)
    view = camera((0, 0, 6), ortho_width=1, size=(16, 16))
    offsets = np.linspace(-1, 1, 1001)[:, None] / 1.01
    expected = np.exp(-2 * absorption * np.sqrt(1 - offsets**2)).mean(axis=0)
    np.testing.assert_allclose(mean_under_a_white_sky([strand], view, spp=64), expected, atol=0.01)


@pytest.mark.parametrize("inputs", [{"melanin": 2}, {"color": -1}, {"ior": 1}, {"tilt": np.nan}])
def test_bad_inputs_are_refused(inputs):
    with pytest.raises(SceneError, match=next(iter(inputs))):
        Hair(**inputs)
