"""The parts of learning, one by one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, kernel
from sunlit.kernels.learning.beams import sample_beam, sight
from sunlit.kernels.learning.digests import Digest, Outcome, digest_log
from sunlit.kernels.learning.mixtures import Bounce, Fitting, fit_beams
from sunlit.kernels.learning.records import BEAMS, Beam, Cell, Log, Note, PathNote, Visit
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.sampling.warps import sample_bilinear, unsample_bilinear
from sunlit.rendering.learning.lesson import first_lesson
from sunlit.rendering.learning.notebook import Notebook
from sunlit.rendering.learning.pixels import Marks
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.rounds import round_of
from sunlit.scene.scene import MAX_SPP
from sunlit.scene.vectors import unit_or_zero
from support.kernels import Native
from support.scenes import picture
from support.schooling import hurry, study_room, watch_lessons
from support.statistics import assert_follows, uniform_pairs


@kernel
def beam_pdf(beam: Beam, offset: Vec3, direction: Vec3) -> float:
    return sight(beam, offset, direction).pdf


@pytest.mark.parametrize("sharpness", [(1.5, 1.5), (2, 14)])
def test_a_beam_follows_its_density(backend, sharpness):
    beam = Beam(Vec3(0.6, 0, 0.8), 1, Vec3(0, 1, 0), Vec2(*sharpness), Vec2(0.5, -0.2))
    offset = Vec3(0.3, 0.4, -0.2)
    directions = backend.map(sample_beam, beam, offset, uniform_pairs(200_000))
    assert_follows(directions, len(directions), lambda d: backend.map(beam_pdf, beam, offset, d))


def fitted(positions, directions, pdf):
    bounces = types.zeros(Bounce, len(directions))
    for name, values in (
        ("position", positions),
        ("direction", directions),
        ("pdf", pdf),
        ("mass", 1),
    ):
        bounces.array[name] = values
    starts = Buffer(np.array([0, len(bounces)], np.int32))
    fitting = Fitting(bounces, starts, types.zeros(Cell, 1), types.zeros(Beam, BEAMS))
    Native().run(fit_beams, fitting)
    return fitting.cells.array[0], fitting.beams.array


def test_beams_find_a_source_s_shape_and_its_distance():
    """A slit, 4 away, as seen from a cell that is far wider than the slit."""
    random = np.random.default_rng(0)
    positions = random.uniform(-0.5, 0.5, (600, 3)) * (1, 1, 0)
    targets = random.uniform(-1, 1, (600, 3)) * (0.02, 1, 0) + (0, 0, 4)
    cell, beams = fitted(positions, unit_or_zero(targets - positions), 1 / np.pi)
    assert cell["guiding"] > 0.95
    main = beams[beams["weight"].argmax()]
    narrow = main["sharpness"].argmax()
    assert main["parallax"][narrow] == pytest.approx(1 / 4, rel=0.2)
    assert main["sharpness"][narrow] > 5 * main["sharpness"][1 - narrow]
    assert 1 / main["sharpness"][narrow] < 0.025  # With no parallax it would be 0.07.


def test_beams_leave_to_the_material_what_it_finds_by_itself():
    directions = unit_or_zero(np.random.default_rng(0).normal((0, 0, 1), 0.05, (600, 3)))
    misses = np.square(directions[:, :2]).sum(axis=1)
    pdf = np.exp(-misses / (2 * 0.05**2)) / (2 * np.pi * 0.05**2)
    assert fitted(0, directions, pdf)[0]["guiding"] < 0.3


def test_each_bounce_is_credited_with_all_that_followed_from_it():
    """One path splits in two at its first surface. Another's visit comes between."""
    visits = types.zeros(Visit, 4)
    visits.array["parent"] = ~0, 0, ~1, ~0
    visits.array["before"] = 100, 103, 0, 115
    visits.array["after"] = 101, 107, 5, 115
    visits.array["shadow_rays"] = 1, 1, 1, 0
    visits.array["observation"]["weight"] = 0.5, 0.25, 0, 0.5
    log = Log(visits, Buffer(np.array([4], np.int32)), types.zeros(PathNote, 0))
    totals = Buffer(np.array([131, 5], np.float32))
    scratch = types.zeros(int, 4), types.zeros(Outcome, 4), types.zeros(Note, 4)
    digest = Digest(0, totals, *scratch, types.counter())
    Native().run(digest_log, log, digest)
    notes = digest.notes.array[::-1]
    assert notes["found"].tolist() == [2 + 4 + 8, 8, 0, 16]
    assert notes["cost"].tolist() == [2.5, 1, 0, 1]


def test_cells_learn_that_a_lamp_is_hidden(monkeypatch):
    hurry(monkeypatch)
    lessons = watch_lessons(monkeypatch)
    picture(study_room(), spp=70)
    cache = lessons[-1].cache
    gains = cache.gains.array.reshape(len(cache.cells), -1)[:, cache.options.array["node"] >= 0]
    assert sorted(gains.max(axis=0) > 0) == [False, False, True, True]


@kernel
def there_and_back(u: Vec2, first: Vec2, last: Vec2) -> Vec2:
    return unsample_bilinear(sample_bilinear(u, first, last), first, last)


def test_a_point_of_the_sky_tells_the_numbers_that_lead_to_it():
    u, first, last = (uniform_pairs(1000, seed) for seed in range(3))
    np.testing.assert_allclose(Native().map(there_and_back, u, first, last), u, atol=1e-5)


@given(st.integers(1, 20_000), st.integers(1, 5000))
def test_terms_and_tiles_cover_a_render(width, height):
    tiling = Tiling(width, height)
    terms = tiling.terms()
    assert [each.start for each in terms] + [MAX_SPP] == [0] + [each.stop for each in terms]
    assert all(round_of(each.start, MAX_SPP).start == each.start for each in terms)
    assert len(terms[0]) >= 16
    assert tiling.count <= 1 << 16
    assert tiling.areas().sum() == width * height
    assert tiling.tiles_of(tiling.scribes()).tolist() == [*range(tiling.count)]


def goals_after(noise):
    """For a picture of 256 x 128 whose samples are 1, give or take this much."""
    lesson = first_lesson(Tiling(256, 128))
    notebook = Notebook(lesson)
    random = np.random.default_rng(0).normal(size=(noise.size, 16))
    notebook.ends["radiance"] = (1 + noise.reshape(-1, 1) * random).ravel()
    marks = Marks(lesson, notebook)
    return replace(lesson, number=1, tiles=marks.tiles), marks.plain_goals().reshape(128, 256)


def test_noisy_pixels_get_more_samples_and_the_mean_is_kept():
    noise = np.full((128, 256), 0.05)
    noise[:, :64] = 0.4
    lesson, goals = goals_after(noise)
    assert (np.median(goals[:, :64]), np.median(goals[:, 64:])) == (64, 16)
    assert goals.mean() == pytest.approx(32, rel=1e-3)
    lesson.tiles["goal"] = goals.ravel()
    counts = np.array([lesson.samples_at(lesson.tiles, sample) for sample in range(16, 200)])
    assert (np.diff(counts, axis=0) >= 0).all()
    np.testing.assert_allclose(counts.mean(axis=1), range(16, 200), atol=0.5)


def test_pixels_that_have_not_yet_found_a_rare_light_are_not_starved():
    """One sample in a hundred finds it, so most pixels and many of their neighbours are black."""
    lesson = first_lesson(Tiling(256, 128))
    notebook = Notebook(lesson)
    notebook.ends["radiance"] = np.random.default_rng(0).random(len(notebook.ends)) < 0.01
    marks = Marks(lesson, notebook)
    added = marks.learned_goals() - 16
    assert added.mean() == pytest.approx(16, rel=1e-3)
    assert added.min() >= 8
    assert np.mean(added >= 12) > 0.99


def test_neighbours_are_trusted_where_they_foretell_a_pixel_s_noise():
    """A band of three pixels, such as the rim of a glass, is lost in its district."""
    noise = np.full((128, 256), 0.05)
    noise[:, 100:103] = 1
    lesson = first_lesson(Tiling(256, 128))
    notebook = Notebook(lesson)
    random = np.random.default_rng(0).normal(size=(noise.size, 16))
    notebook.ends["radiance"] = (5 + noise.reshape(-1, 1) * random).ravel()
    added = Marks(lesson, notebook).learned_goals().reshape(noise.shape) - 16
    assert added[:, 101].mean() > 3 * added[:, 106].mean()


def test_a_pixel_s_own_samples_do_not_decide_how_many_it_gets():
    noise = np.full((128, 256), 0.01)
    before = goals_after(noise)[1]
    noise[0, 0] = noise[50, 50] = 10
    after = goals_after(noise)[1]
    assert after[50, 51] > 4 * before[50, 51]
    assert after[50, 50] <= before[50, 50]
    assert after[0, 0] <= before[0, 0]
