"""When a render learns, what it gains, and that one seed still gives one picture."""

import json
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import Diffuse, Glass, Mesh, PointLight, Scene, SceneError, Sphere
from sunlit.compiler.types import dtype_of
from sunlit.devices import open_device
from sunlit.kernels.learning.records import Note
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.executors import cluster as cluster_module
from sunlit.rendering.executors import local
from sunlit.rendering.exposure import Exposure
from sunlit.rendering.learning import course, notebook, study, terms
from support.cluster import LoopbackCluster
from support.scenes import camera, picture, still_life
from support.schooling import hurry, study_room, watch_lessons
from tools.glassware import ball_under_a_lamp

CHECKPOINT = Path("a.ckpt")
SCENES = {
    "room": study_room(),
    "photons": replace(ball_under_a_lamp(), lights=[PointLight((1, 3, 0), 5)]),
}
SETTINGS = {"width": 48, "spp": 150}


def test_a_hard_picture_learns_by_default_and_needs_fewer_rays(monkeypatch):
    lessons = watch_lessons(monkeypatch)
    renderer = sunlit.Renderer(study_room((160, 104)), device="cpu")

    def effort(integrator, spp):
        one, other = (renderer.render(seed=seed, spp=spp, integrator=integrator) for seed in (1, 2))
        assert one.stats.paths == pytest.approx(160 * 104 * spp, rel=0.001)
        assert one.stats.spp == spp
        level = (one.rgb + other.rgb) / 2
        return np.mean((one.rgb - other.rgb) ** 2 / (level**2 + 0.01)) * one.stats.rays

    assert effort("auto", 128) < effort("path_mis", 128) / 1.5
    assert len(lessons[-1].cache.cells) > 100


def test_an_easy_picture_steps_aside_and_compiles_nothing_for_learning(monkeypatch):
    lessons = watch_lessons(monkeypatch)
    monkeypatch.setattr(terms, "_FEWEST_PATHS", 1)
    monkeypatch.setattr(course, "LEAST_ADAPTIVE_GAIN", np.inf)
    monkeypatch.delattr(local, "compile_learning")
    scene = still_life(Diffuse())
    np.testing.assert_array_equal(
        picture(scene, spp=128), picture(scene, spp=128, integrator="path_mis")
    )
    assert [each.is_last for each in lessons] == [True]


def test_sixteen_samples_are_those_of_a_plain_render(monkeypatch):
    hurry(monkeypatch)
    pictures = (picture(study_room(), spp=16, integrator=each) for each in ("auto", "path_mis"))
    np.testing.assert_array_equal(*pictures)


def test_a_cache_that_does_not_pay_is_dropped(monkeypatch):
    lessons = watch_lessons(monkeypatch)
    monkeypatch.setattr(terms, "_FEWEST_PATHS", 1)
    monkeypatch.setattr(course, "HARD_EFFORT", 0)
    monkeypatch.setattr(course, "_LEAST_CACHE_GAIN", 100)
    picture(study_room(), spp=200)
    assert [each.cache is not None for each in lessons] == [True, True, False, False]


@pytest.mark.parametrize("spp", [33, 34, 35, 66])
def test_the_first_samples_of_a_term_do_not_cancel_a_filter_s_weights(spp, monkeypatch):
    """In this room, learned paths have a tenth of the variance of plain ones."""
    hurry(monkeypatch)
    scene = study_room((96, 64), is_open=True, max_depth=1)
    found = picture(scene, spp=spp, filter="lanczos", checkpoint=CHECKPOINT)
    plain = picture(scene, spp=spp, filter="lanczos", integrator="path_mis")
    stored = read_checkpoint(CHECKPOINT)
    assert stored.lesson.weight >= 4
    assert stored.film.weight.min() > 0
    assert np.abs(found).max() < 1.5 * np.abs(plain).max()


def test_short_runs_on_a_checkpoint_all_get_on_and_their_progress_only_rises(monkeypatch):
    """The clock counts samples, of which each run has time for ten."""
    hurry(monkeypatch)
    monkeypatch.setattr(local, "TASK_SECONDS", 1e-4)
    traced = []
    honest = local.study

    def counted(trace, lesson, takes_notes, task, log_size):
        traced.append(task["samples"].sum() / (48 * 32))
        return honest(trace, lesson, takes_notes, task, log_size)

    monkeypatch.setattr(local, "study", counted)
    monkeypatch.setattr(Exposure, "_clock", lambda _: sum(traced))
    renderer = sunlit.Renderer(study_room(), device="cpu", threads=1)
    for _ in range(8):
        fractions = []
        result = renderer.render(
            time_limit=10,
            checkpoint=CHECKPOINT,
            progress=lambda now, seen=fractions: seen.append(now.fraction),
        )
        assert fractions == sorted(fractions)
    assert result.stats.spp > 70


def test_a_run_adds_samples_though_its_time_is_up_before_they_start(monkeypatch):
    hurry(monkeypatch)
    monkeypatch.setattr("sunlit.rendering.executors.turns._REPORT_SECONDS", 1e-5)
    renderer = sunlit.Renderer(SCENES["photons"], device="cpu")
    counts = [renderer.render(spp=40, checkpoint=CHECKPOINT).stats.spp]
    for _ in range(3):
        counts.append(renderer.render(time_limit=1e-6, checkpoint=CHECKPOINT).stats.spp)
    assert (np.diff(counts) > 0).all()


def test_a_black_picture_learns_nothing(monkeypatch):
    hurry(monkeypatch)
    room = study_room()
    with pytest.warns(sunlit.SceneWarning):
        assert not picture(
            replace(room, camera=replace(room.camera, far=1e-3), environment=None), spp=70
        ).any()


@pytest.mark.parametrize("scale", [2.0**-30, 2.0**30])
def test_the_unit_of_light_makes_no_difference(scale, monkeypatch):
    hurry(monkeypatch)
    room = study_room()
    lit = [
        replace(o, light=replace(o.light, radiance=np.multiply(o.light.radiance, scale)))
        if o.light
        else o
        for o in room.objects
    ]
    scaled = replace(room, objects=lit, environment=replace(room.environment, intensity=scale))
    one, other = (sunlit.render(each, device="cpu", spp=128) for each in (room, scaled))
    assert other.stats.rays == pytest.approx(one.stats.rays, rel=0.1)
    assert other.rgb.mean(dtype=float) / scale == pytest.approx(one.rgb.mean(), rel=0.02)


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
class TestOneSeedGivesOnePicture:
    @pytest.fixture(autouse=True)
    def hurried(self, monkeypatch):
        hurry(monkeypatch)
        monkeypatch.setattr(notebook, "MOST_NOTES", 20_000)  # So that notes are thinned too.

    def test_on_any_number_of_threads(self, scene, monkeypatch):
        one = picture(scene, threads=1, **SETTINGS)
        monkeypatch.setattr(local, "TASK_SECONDS", 0.002)
        monkeypatch.setattr(study, "_HEADROOM", 1.05)  # So that logs overflow.
        np.testing.assert_array_equal(one, picture(scene, threads=5, **SETTINGS))

    def test_on_a_gpu_s_schedule(self, scene, monkeypatch):
        by_pixel = picture(scene, "opencl", **SETTINGS)
        monkeypatch.setattr(open_device("opencl", None), "has_relay", True)
        np.testing.assert_array_equal(by_pixel, picture(scene, "opencl", **SETTINGS))

    def test_however_it_is_broken_off(self, scene, device, monkeypatch):
        monkeypatch.setattr(local, "TASK_SECONDS", 0.002)
        renderer = sunlit.Renderer(scene, device=device)
        expected = renderer.render(**SETTINGS).rgb
        for spp in 7, 16, 21:
            renderer.render(checkpoint=CHECKPOINT, **SETTINGS | {"spp": spp})
        for share in 0.3, 0.6:
            renderer.render(
                checkpoint=CHECKPOINT, progress=lambda now, s=share: now.fraction > s, **SETTINGS
            )
        stored = read_checkpoint(CHECKPOINT)
        assert stored.film.counts.min() < SETTINGS["spp"]
        assert len(stored.lesson.cache.cells)
        np.testing.assert_allclose(
            renderer.render(checkpoint=CHECKPOINT, **SETTINGS).rgb, expected, 1e-4
        )


def test_a_lesson_is_the_same_to_the_bit_however_its_notes_arrive(monkeypatch):
    """Branches that meet glass can go the same way, and so leave notes with the same key."""
    hurry(monkeypatch)
    room = study_room()
    ball = Sphere((0.2, 0.6, 0.6), 0.6, Glass())
    scene = replace(room, objects=[*room.objects, ball], lights=[PointLight((0, 1.8, 1), 0.1)])
    lessons = watch_lessons(monkeypatch)
    picture(scene, spp=70, threads=1)
    expected = lessons.pop()
    gathered = notebook.Notebook.notes
    monkeypatch.setattr(notebook.Notebook, "notes", lambda book: gathered(book)[::-1].copy())
    picture(scene, spp=70, threads=1)
    found = lessons.pop()
    for name in "splits", "cells", "beams", "gains":
        np.testing.assert_array_equal(
            *(getattr(each.cache, name).array for each in (found, expected))
        )
    np.testing.assert_equal(vars(found.tuning), vars(expected.tuning))


def test_a_lesson_is_the_same_where_camera_rays_tie(monkeypatch):
    """From so far off, crossing faces are often at the very same distance."""
    hurry(monkeypatch)
    corners = np.random.default_rng(0).uniform(-1, 1, (900, 3))
    thicket = Mesh(corners, np.arange(900).reshape(-1, 3), material=Diffuse(0.7))
    view = camera((0, 0, 1e4), (0, 0, 0), fov=0.01, size=(48, 32))
    scene = Scene([thicket], view, lights=[PointLight((1, 3, 3), 50)])
    lessons = watch_lessons(monkeypatch)
    picture(scene, spp=33, threads=1)
    expected = lessons.pop()
    monkeypatch.setattr(local, "_MAX_SAMPLES", 1)
    picture(scene, spp=33, threads=3)
    np.testing.assert_array_equal(lessons.pop().tiles, expected.tiles)


def test_workers_give_the_local_picture_though_one_is_lost(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster_module, "TASK_SECONDS", 0.05)
    lessons = watch_lessons(monkeypatch)
    scene = study_room((192, 128))
    with LoopbackCluster(tmp_path) as cluster:
        workers = [cluster.add_worker(), cluster.add_worker()]

        def kill_one(progress):
            if progress.fraction > 0.55 and len(workers) == 2:
                workers.pop().kill()

        result = sunlit.render(
            scene, cluster=cluster.client, device="cpu", progress=kill_one, spp=70
        )
    assert len(workers) == 1
    assert len(lessons[-1].cache.cells)
    np.testing.assert_allclose(result.rgb, picture(scene, spp=70), rtol=1e-4)


def test_what_is_learned_of_a_4k_picture_fits_in_256_mib(monkeypatch):
    """With the notebook as full as it gets, through a whole lesson."""
    tiling = terms.Tiling(3840, 2160)
    lessons = watch_lessons(monkeypatch)
    hurry(monkeypatch)
    pages = []
    add = notebook.Notebook.add
    monkeypatch.setattr(
        notebook.Notebook, "add", lambda self, new: pages.extend(new) or add(self, new)
    )
    renderer = sunlit.Renderer(study_room(), device="cpu")
    renderer.render(spp=130)
    notes = np.concatenate([each.notes for each in pages])
    tiles = np.resize(lessons[-1].tiles, tiling.count)
    number = len(tiling.terms()) - 2
    tiles["done"] = tiling.terms()[number].start
    tiles["goal"] = tiling.terms()[number].stop
    lesson = replace(lessons[-1], tiling=tiling, tiles=tiles, number=number, bar=0)
    learner = course.Course(tiling, renderer._packed.world.lights, 2, lesson)
    random = np.random.default_rng(0)
    tracemalloc.start()
    try:
        book = notebook.Notebook(lesson)
        book.ends["radiance"] = random.random(len(book.ends), np.float32)
        for _ in range(2 * notebook.MOST_NOTES // len(notes) + 1):
            notes["priority"] = random.random(len(notes))
            book._add_notes(pages[0]._replace(notes=notes))
        learner.advance(book, None)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert notebook.MOST_NOTES * dtype_of(Note).itemsize < peak < 256 << 20


class TestStoredLessons:
    @pytest.fixture(autouse=True)
    def stored(self, monkeypatch):
        hurry(monkeypatch)
        picture(study_room(), spp=70, checkpoint=CHECKPOINT)

    def rewrite(self, name, change):
        with zipfile.ZipFile(CHECKPOINT) as archive:
            members = {each: archive.read(each) for each in archive.namelist()}
        with zipfile.ZipFile(CHECKPOINT, "w") as archive:
            for each, data in (members | {name: change(members[name])}).items():
                archive.writestr(each, data)

    def rewrite_header(self, **entries):
        def change(text):
            header = json.loads(text)
            return json.dumps(header | {"lesson": header["lesson"] | entries})

        self.rewrite("header.json", change)

    def test_one_of_another_edition_is_learned_anew(self):
        self.rewrite_header(edition=99)
        assert read_checkpoint(CHECKPOINT).lesson is None
        resumed = picture(study_room(), spp=150, checkpoint=CHECKPOINT)
        np.testing.assert_allclose(resumed, picture(study_room(), spp=150), 1e-4)

    @pytest.mark.parametrize(
        ("name", "change"),
        [
            ("splits", lambda data: data[:-12]),
            ("splits", lambda data: bytes(len(data))),
            ("cells", lambda data: data[:-32]),
            ("beams", lambda data: data[:-1]),
            ("tiles", lambda data: bytes(len(data))),
            ("tiles", lambda data: b""),
        ],
    )
    def test_a_broken_one_is_refused(self, name, change):
        self.rewrite(f"lesson/{name}", change)
        with pytest.raises(SceneError, match="damaged"):
            read_checkpoint(CHECKPOINT)

    @pytest.mark.parametrize(
        "entries", [{"number": 99}, {"number": 5}, {"weight": -1}, {"plain": 3}]
    )
    def test_a_wrong_header_is_refused(self, entries):
        self.rewrite_header(**entries)
        with pytest.raises(SceneError):
            read_checkpoint(CHECKPOINT)
