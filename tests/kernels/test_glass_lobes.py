"""Boundaries between two media, smooth and rough."""

import numpy as np
import pytest

from sunlit import Glass, Phong, Principled, RoughGlass
from sunlit.checking.directions import direction
from sunlit.checking.measures import carried
from support.caustics import clear
from support.lobes import (
    FILM_COSINES,
    VIEWS,
    draw,
    random_triples,
    run,
    sample,
    sample_deep,
    sample_in,
)
from support.optics import airy_reflectance

SOLIDS = {
    "glass": Glass,
    "rough glass": lambda ior: RoughGlass(0.5, ior),
    "phong": lambda ior: Phong(1, 0, 0, 10, 0, 1, ior),
    "smooth principled": clear,
    "rough principled": lambda ior: clear(ior, 0.5),
}
BOTH_SIDES = direction(np.array([1, 0.9, 0.5, 0.1, 0.002, -1, -0.9, -0.5, -0.1, -0.002]), 1)
each_solid = pytest.mark.parametrize("solid", SOLIDS.values(), ids=SOLIDS)


@each_solid
@pytest.mark.parametrize(("ior", "exterior"), [(1.5, 1.33), (1, 1.5), (1.31, 1.33)])
def test_only_the_ratio_of_the_indices_counts(backend, solid, ior, exterior):
    """A solid in a denser medium is that medium's own surface, seen from the other side."""
    found = draw(backend, sample_in, solid(ior), BOTH_SIDES, exterior)
    views = BOTH_SIDES if ior > exterior else BOTH_SIDES * (1, 1, -1)
    in_air = solid(max(ior, exterior) / min(ior, exterior))
    expected = draw(backend, sample_in, in_air, views, 1.0)
    for measure in carried, lambda drawn: drawn["incoming"]:
        np.testing.assert_allclose(measure(found).mean(1), measure(expected).mean(1), atol=1e-3)


@each_solid
@pytest.mark.parametrize(("ior", "exterior"), [(1, 1.0), (1.33, 1.33), (1.5, 1.501), (1.501, 1.5)])
def test_matched_indices_leave_light_alone(backend, solid, ior, exterior):
    drawn = draw(backend, sample_in, solid(ior), BOTH_SIDES, exterior)
    onward = np.float32(np.column_stack([-BOTH_SIDES[:, :2], -abs(BOTH_SIDES[:, 2])]))
    assert (drawn["incoming"] == onward[:, None]).all()
    assert (drawn["eta"] == 1).all()
    assert (drawn["pdf"] == 0).all()
    np.testing.assert_allclose(drawn["weight"], 1, atol=1e-6)


@pytest.mark.parametrize(("ior", "exterior"), [(1.8, 1.33), (1, 1.2), (1.33, 1.33)])
def test_a_film_between_two_media_follows_airys_sum(backend, ior, exterior):
    material = clear(ior, iridescence=1, iridescence_ior=2.2, iridescence_thickness=250)
    drawn = draw(backend, sample_in, material, direction(FILM_COSINES, 1), exterior)
    found = (drawn["weight"] * (drawn["incoming"][..., 2:] > 0)).mean(1)
    expected = airy_reflectance(FILM_COSINES, exterior, 2.2, ior, 250)
    np.testing.assert_allclose(found, expected, atol=0.015)


@pytest.mark.parametrize("roughness", [0, 0.03])
@pytest.mark.parametrize("ior", [1.01, 1.5, 4])
def test_smooth_principled_is_glass_with_highlights(backend, ior, roughness):
    found = draw(backend, sample, clear(ior, roughness), BOTH_SIDES)
    glass = draw(backend, sample, Glass(ior), BOTH_SIDES)
    is_through = found["incoming"][..., 2] < 0
    passed = (glass["incoming"][..., 2] < 0).mean(1)
    np.testing.assert_allclose(is_through.mean(1), passed, atol=1 / 4096)
    is_delta = is_through | (BOTH_SIDES[:, 2:] < 0)
    assert (found["pdf"][is_delta] == 0).all()
    assert (found["pdf"][~is_delta & (found["weight"][..., 0] > 0)] > 0).all()
    np.testing.assert_allclose(carried(found)[is_delta], 1, atol=1e-6)
    np.testing.assert_allclose(carried(found).mean(1), 1, atol=2e-3)


@pytest.mark.parametrize("roughness", [0.2, 0.5, 1])
@pytest.mark.parametrize("ior", [1.1, 1.5, 4])
@pytest.mark.parametrize("thin_walled", [False, True])
def test_deep_in_a_path_white_rough_glass_has_weights_of_one(backend, thin_walled, ior, roughness):
    drawn = draw(backend, sample_deep, clear(ior, roughness, thin_walled=thin_walled), BOTH_SIDES)
    weights = carried(drawn)
    assert weights.max() < 1.001
    assert weights.mean(1, dtype=float).min() > 0.999


@pytest.mark.parametrize(
    "material",
    [
        clear(3, 1),
        Principled((0.9, 0.4, 0.1), roughness=0.6, transmission=1, specular_color=(9, 3, 1)),
        Principled(0.7, 0.2, 0.8, transmission=0.6, clearcoat=1, iridescence=1),
        Principled((0.2, 0.9, 0.5), roughness=0.7, transmission=1, thin_walled=True),
    ],
)
@pytest.mark.parametrize("cosine", [0.9, 0.2, -0.9, -0.4])
def test_rejection_sends_the_same_light_the_same_way(backend, material, cosine):
    def moments(function):
        drawn = run(backend, function, [material], direction(cosine, 1), random_triples(400_000))
        incoming = drawn["incoming"]
        shapes = np.column_stack([incoming, incoming**2, incoming[:, 2] > 0, incoming[:, 2] < 0])
        return carried(drawn).T.astype(float) @ shapes / len(drawn)

    np.testing.assert_allclose(moments(sample_deep), moments(sample), atol=0.01)


def test_a_smooth_sheet_passes_light_straight_on(backend):
    view = VIEWS["slanted"]
    drawn = draw(backend, sample, clear(thin_walled=True), view[None])
    through = drawn[drawn["incoming"][..., 2] < 0]
    assert len(through) / drawn.size == pytest.approx(1 - 0.0892, abs=1e-3)
    assert (through["incoming"] == -np.float32(view)).all()
    assert (through["eta"] == 1).all()
    assert (through["pdf"] == 0).all()
