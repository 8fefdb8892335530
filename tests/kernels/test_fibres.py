"""Hair's lobe. `test_materials` has the tests that all materials share."""

import mitsuba as mi
import numpy as np
import pytest

from sunlit import Hair
from sunlit.checking.directions import direction, from_angles
from support.lobes import VIEWS, albedo, evaluate, random_triples, run, sample
from support.statistics import assert_follows, uniform_pairs

HAIRS = {
    "blond": Hair(melanin=0.2, redness=0.5),
    "sleek": Hair(0.3, 0.15, radial_roughness=0.2, tilt=5),
    "fur": Hair((0.8, 0.4, 0.1), 0.9, radial_roughness=1, tilt=-10),
}


@pytest.mark.parametrize("hair", HAIRS.values(), ids=HAIRS)
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_samples_follow_the_pdf(backend, hair, view):
    drawn = run(backend, sample, [hair], view, random_triples(100_000))
    assert_follows(
        drawn["incoming"],
        len(drawn),
        lambda each: run(backend, evaluate, [hair], view, each)["pdf"],
    )


@pytest.mark.parametrize("roughness", [0.1, 0.4, 1])
def test_a_clear_fibre_returns_all_light(backend, roughness):
    hair = Hair(1, roughness, radial_roughness=roughness)
    views = np.array([*VIEWS.values()])
    np.testing.assert_allclose(albedo(backend, hair, views), 1, atol=1e-4)
    polar, azimuth = np.pi * (np.indices((480, 960)).reshape(2, -1) + 0.5) / 480
    values = run(backend, evaluate, [hair], views[1], from_angles(polar, azimuth))["value"]
    np.testing.assert_allclose(np.sin(polar) @ values * (np.pi / 480) ** 2, 1, atol=0.002)


def test_the_first_highlight_leans_toward_the_root(backend):
    black = Hair(0, 0.1, tilt=5)
    drawn = run(backend, sample, [black], np.array([0, 0, 1]), random_triples(2000))
    assert np.degrees(np.arcsin(drawn["incoming"][:, 0])).mean() == pytest.approx(-10, abs=0.5)


@pytest.mark.parametrize(("along", "around", "tilt"), [(0.3, 0.3, 2), (0.7, 0.5, -4)])
def test_it_matches_mitsuba(backend, along, around, tilt):
    mi.set_variant("scalar_rgb")
    absorption = [0.1, 0.4, 1.5]
    theirs = mi.load_dict({
        "type": "hair", "sigma_a": {"type": "rgb", "value": absorption}, "int_ior": 1.55,
        "ext_ior": 1.0, "longitudinal_roughness": along, "azimuthal_roughness": around,
        "scale_tilt": -tilt,
    })  # fmt: skip
    ours = Hair.from_absorption(absorption, roughness=along, radial_roughness=around, tilt=tilt)
    (a, b), (c, d) = (uniform_pairs(300, seed).T for seed in (0, 1))
    views = direction(0.3 + 0.7 * a, 7 * b)
    lights = direction(2 * c - 1, 7 * d)
    expected = []
    hit = mi.SurfaceInteraction3f()
    for view, light in zip(views[:, [1, 0, 2]], lights[:, [1, 0, 2]], strict=True):
        hit.wi = view  # Mitsuba's fibre runs along Y.
        expected.append(theirs.eval(mi.BSDFContext(), hit, light))
    found = run(backend, evaluate, [ours], views, lights)["value"]
    np.testing.assert_allclose(found, expected, rtol=0.01, atol=1e-4)
