"""All that is learned changes the noise alone."""

import functools

import numpy as np
import pytest

import sunlit
from sunlit.kernels.transport import branches, direct_light
from sunlit.rendering.executors import local
from sunlit.rendering.learning import course
from sunlit.rendering.photons import tuning
from support import closed_forms
from support.caustics import blocks
from support.closed_forms import Biased
from support.kernels import plant_bias
from support.scenes import assert_match, picture
from support.schooling import hurry, study_room, watch_lessons

TOLERANCE = 0.003


@pytest.fixture(autouse=True)
def lessons(monkeypatch):
    hurry(monkeypatch)
    return watch_lessons(monkeypatch)


@functools.cache
def plain_picture(**fields):
    return picture(study_room(**fields), integrator="path_mis", spp=4096, seed=9)


def check_room(device="cpu", spp=1024, **fields):
    pictures = picture(study_room(**fields), device, spp=spp), plain_picture(**fields)
    # Over blocks, so that dark parts count as much as bright ones.
    ratio = np.mean(blocks(pictures[0]) / blocks(pictures[1]))
    if abs(ratio - 1) > TOLERANCE:
        raise Biased(f"room: {ratio} of the plain picture")
    assert_match(*pictures)


def test_a_learned_render_agrees_with_a_plain_one(device, lessons):
    check_room(device)
    cache = lessons[-1].cache
    assert cache.cells.array["guiding"].mean() > 0.2


def check_uneven_pixels(lessons, monkeypatch):
    """With no cache, since the pixels' shares then differ most."""
    monkeypatch.setattr(course, "HARD_EFFORT", np.inf)
    monkeypatch.setattr(course, "LEAST_ADAPTIVE_GAIN", 0)
    ratios = picture(study_room(is_open=True), spp=4096) / plain_picture(is_open=True)
    rates = lessons[-1].tiles["goal"] / lessons[-1].horizon
    assert rates.min() <= 1 / 2
    assert rates.max() >= 2
    ratio = ratios.reshape(-1, 3)[rates != 1].mean()
    if abs(ratio - 1) > TOLERANCE:
        raise Biased(f"uneven pixels: {ratio} of the plain picture")


def test_they_agree_in_the_pixels_that_get_more_or_fewer_samples(lessons, monkeypatch):
    check_uneven_pixels(lessons, monkeypatch)


def test_they_agree_under_a_depth_limit():
    check_room(max_depth=2, spp=2048)


def test_a_learned_furnace_is_exact():
    closed_forms.check_furnace("cpu", "auto")


def test_tuned_photons_are_exact(lessons):
    closed_forms.check_lamp_in_a_mirror("cpu")
    assert any(each.tuning for each in lessons)


def scaled(field, condition):
    return f"replace(x, {field}=x.{field} * (1.01 if {condition} else 1.0))"


GUIDED = "x.scatter.weight * (1.01 if guide.chance > 0.0 else 1.0)"
CHOSEN = "x.pick.chance * (0.99 if cell >= 0 else 1.0)"
PLANTED = {
    "guiding": (
        branches,
        "sample_guided",
        f"replace(x, scatter=replace(x.scatter, weight={GUIDED}))",
    ),
    "splitting": (branches, "_on_branch", scaled("throughput", "branches > 1.0")),
    "roulette": (branches, "survive", scaled("throughput", "survival < 1.0")),
    "light choice": (
        direct_light,
        "choose_option",
        f"replace(x, pick=replace(x.pick, chance={CHOSEN}))",
    ),
}


@pytest.mark.parametrize("technique", PLANTED)
def test_a_planted_bias_of_one_percent_is_caught(technique, monkeypatch):
    plain_picture()
    plant_bias(monkeypatch, *PLANTED[technique])
    with pytest.raises(Biased, match=r"^room:"):
        check_room()


def test_a_planted_bias_in_the_pixels_that_get_more_or_fewer_samples_is_caught(
    lessons, monkeypatch
):
    honest = local.study

    def biased(trace, lesson, takes_notes, task, log_size):
        found = honest(trace, lesson, takes_notes, task, log_size)
        if lesson:
            is_uneven = lesson.tiles["goal"][task["pixel"]] != lesson.horizon
            found.tallies["radiance"][is_uneven] *= 1.01
        return found

    monkeypatch.setattr(local, "study", biased)
    with pytest.raises(Biased, match=r"^uneven pixels:"):
        check_uneven_pixels(lessons, monkeypatch)


def test_a_planted_bias_in_the_aim_of_tuned_photons_is_caught(monkeypatch):
    honest = tuning.with_chances

    def biased(patches, chances):
        rows = honest(patches, chances)
        rows.array["chance"] = rows.array["chance"] * 1.01
        return rows

    monkeypatch.setattr(tuning, "with_chances", biased)
    with pytest.raises(Biased, match=r"^lamp in a mirror:"):
        closed_forms.check_lamp_in_a_mirror("cpu")


def test_alpha_is_as_a_plain_render_has_it():
    scene = study_room(is_open=True, transparent=True)
    learned, plain = (
        sunlit.render(scene, device="cpu", spp=512, integrator=each)
        for each in ("auto", "path_mis")
    )
    assert 0.1 < plain.alpha.mean() < 0.9
    np.testing.assert_allclose(learned.alpha, plain.alpha, atol=0.06)
