"""Hair in whole pictures."""

import numpy as np
import pytest

from sunlit import Curves, Hair, Mirror, Principled, Scene, SceneError, translate
from support.scenes import camera, floor, lamp, picture
from support.schooling import hurry, watch_lessons
from support.wax_and_hair import BALLAST, mean_under_a_white_sky
from tools.shapes import quad

VIEW = camera((0, 0, 6), fov=10, size=(16, 16))


def tuft(material, count=1500):
    """Strands that cross one another, and are too many to see through."""
    random = np.random.default_rng(0)
    roots = random.uniform((-0.8, -1, -0.8), (0.8, -1, 0.8), (count, 1, 3))
    steps = np.add((0, 0.5, 0), 0.08 * random.normal(size=(count, 4, 3)))
    points = np.concatenate([roots, roots + steps.cumsum(axis=1)], axis=1)
    return Curves(points, 0.004, material=material)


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


def test_photons_leave_the_light_on_hair_to_camera_paths(monkeypatch):
    """All of it comes by way of a mirror. The wall on the right is there to call for photons."""
    hurry(monkeypatch)
    lessons = watch_lessons(monkeypatch)
    mirror = floor(Mirror()).moved(translate((0, -1.1, 0)))
    wall = quad(material=Principled(), to_world=translate((1, 0, 1)))
    objects = [tuft(Hair(0.1), 600), wall, mirror, lamp((0, -0.8, 2.5), 50, 0.3), *BALLAST]
    scene = Scene(objects, VIEW)
    plain = picture(scene, spp=1024, integrator="path_mis")[:, :8]
    # The noise is about a tenth. Merging on strands would lose two thirds.
    assert picture(scene, spp=1024)[:, :8].mean() == pytest.approx(plain.mean(), rel=0.35)
    assert lessons[-1].tuning


@pytest.mark.parametrize("inputs", [{"melanin": 2}, {"color": -1}, {"ior": 1}, {"tilt": np.nan}])
def test_bad_inputs_are_refused(inputs):
    with pytest.raises(SceneError, match=next(iter(inputs))):
        Hair(**inputs)
