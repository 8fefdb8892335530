"""OpenCL's schedules, and the budgets of their launches, change no bit of a picture."""

import itertools
from dataclasses import replace

import numpy as np
import pyopencl as cl
import pytest

import sunlit
from sunlit import Diffuse, Glass, Medium, PointLight, SceneError, ShadowCatcher
from sunlit.compiler.bookmarks import SPACING
from sunlit.devices import open_device, opencl_pacing, opencl_schedules
from sunlit.devices.dropping import heed
from sunlit.devices.opencl_pacing import FIRST_BUDGET, LAUNCH_SECONDS, MOST_BUDGET, Pacer
from sunlit.devices.opencl_streams import Stream
from sunlit.devices.opencl_tuning import SCHEDULES, Tuning, store_tuning
from sunlit.kernels.learning.records import LEARNING
from sunlit.kernels.photons.records import PHOTONS
from sunlit.kernels.work import BOUNCE_WORK, RAY_WORK
from sunlit.rendering.executors import local
from support.glassware import block
from support.scenes import assert_same_light, floor, still_life
from support.schooling import hurry, study_room
from tools import ordeals
from tools.glassware import ball_under_a_lamp


@pytest.fixture(autouse=True)
def fresh_devices(monkeypatch):
    monkeypatch.delenv("SUNLIT_SCHEDULE", raising=False)
    open_device.cache_clear()
    yield
    open_device.cache_clear()


def render(scene, schedule="single", budget=1 << 30, **settings):
    """The result, and the number of launches, when all have this budget."""
    launches = []
    enqueue = cl.enqueue_nd_range_kernel
    open_device("opencl", None).schedule = schedule
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opencl_pacing, "FIRST_BUDGET", budget)
        patch.setattr(Pacer, "note", lambda *_: None)
        patch.setattr(cl, "enqueue_nd_range_kernel", lambda *x: launches.append(1) or enqueue(*x))
        return sunlit.render(scene, device="opencl", **settings), len(launches)


def assert_same(result, other):
    assert result.rgb.any()
    np.testing.assert_array_equal(result.rgb, other.rgb)
    assert result.stats.rays == other.stats.rays


def test_a_launch_holds_one_bounce_of_each_lane_if_that_is_its_budget():
    settings = {"width": 8, "spp": 4}
    whole, few = render(still_life(), **settings)
    cut, many = render(still_life(), budget=BOUNCE_WORK, **settings)
    assert_same(cut, whole)
    assert many - few >= whole.stats.rays / 2 / min(8 * 6, open_device("opencl", None).lanes)


def test_the_staged_schedule_refills_its_slots():
    expected, _ = render(still_life(), spp=5)
    open_device("opencl", None).lanes = 7
    assert_same(render(still_life(), "staged", spp=5)[0], expected)


def test_the_last_long_paths_do_not_take_a_wave_for_each_step(monkeypatch):
    scene = ordeals.veils(400)
    settings = {"width": 4, "spp": 1}
    monkeypatch.setattr(opencl_schedules, "_DRAINED_SHARE", 0)
    in_waves, many = render(scene, "staged", **settings)
    monkeypatch.setattr(opencl_schedules, "_DRAINED_SHARE", 1)  # Some are paused by then.
    drained, few = render(scene, "staged", **settings)
    assert_same(drained, in_waves)
    assert_same(render(scene, "staged", budget=1, **settings)[0], in_waves)
    assert few < many


@pytest.mark.parametrize(
    ("scene", "work"),
    [(ordeals.specks(400), 3000), (ordeals.veils(400), 300 * RAY_WORK)],
    ids=["null collisions", "cut-outs"],
)
def test_one_long_ray_is_spread_over_launches(scene, work):
    settings = {"width": 4, "spp": 1}
    whole, few = render(scene, **settings)
    cut, many = render(scene, budget=1, **settings)
    assert_same(cut, whole)
    assert many - few >= work / SPACING


def test_a_shader_s_long_loop_is_spread_over_launches():
    settings = {"width": 4, "spp": 1}
    whole, few = render(ordeals.slow_shader(20 * SPACING), **settings)
    cut, many = render(ordeals.slow_shader(20 * SPACING), budget=1, **settings)
    assert_same(cut, whole)
    assert many - few >= 20


def test_a_shader_s_loop_of_known_length_counts_against_the_budget():
    scene = ordeals.cliff()
    scene = replace(scene, objects=[replace(scene.objects[0], to_world=sunlit.scale(4))])
    _, few = render(scene, width=2, spp=1)
    _, many = render(scene, budget=SPACING, width=2, spp=1)
    assert many - few >= 1000 // SPACING


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_task_that_is_dropped_launches_no_more(schedule, monkeypatch):
    """The next render finds its stream in good order."""
    scene = ordeals.veils(400)
    expected, _ = render(scene, schedule, width=4, spp=1)
    events = []
    late = []

    def read(stream, counter, read=Stream.read):
        if events:
            events[-1].wait()
            late.append(1)
        return read(stream, counter)

    with monkeypatch.context() as patch:
        patch.setattr(local, "heed", lambda dropped: heed(dropped) or events.append(dropped))
        patch.setattr(Stream, "read", read)
        with pytest.raises(KeyboardInterrupt):
            render(scene, schedule, 1, width=64, spp=1, progress=lambda _: events and interrupt())
    assert 0 < len(late) <= open_device("opencl", None).threads
    assert_same(render(scene, schedule, width=4, spp=1)[0], expected)


def interrupt():
    raise KeyboardInterrupt


def test_a_device_with_little_memory_gets_fewer_lanes(monkeypatch):
    lanes = open_device("opencl", None).lanes
    open_device.cache_clear()
    monkeypatch.setattr(cl.Device, "global_mem_size", 1 << 20)
    assert 0 < open_device("opencl", None).lanes < lanes


def caught():
    """A shadow catcher, with a caustic from glass that has a haze in it."""
    ball = sunlit.Sphere((0, 1, 0), 0.8, Glass(), interior=Medium(scattering=0.4))
    objects = [floor(ShadowCatcher()), ball, *still_life().objects[2:]]
    return replace(still_life(), objects=objects, integrator="path_mis")


def behind_frosted_glass():
    pane = block((3, 0.02, 3), (0, 2.5, 0), sunlit.RoughGlass(roughness=0.05))
    return replace(still_life(Diffuse()), objects=[pane, *still_life(Diffuse()).objects])


FEATURES = {
    "null collisions": lambda: ordeals.specks(400),
    "cut-outs": lambda: ordeals.veils(400),
    "shader": lambda: ordeals.slow_shader(2000),
    "flesh": ordeals.candle,
    "catcher": caught,
    "sheets": behind_frosted_glass,
    "learning": study_room,
    "photons": lambda: replace(ball_under_a_lamp(), lights=[PointLight((1, 3, 0), 5)]),
}


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_is_the_same_in_stages_and_in_short_launches(name, monkeypatch):
    hurry(monkeypatch)
    learns = name in ("learning", "photons")
    settings = {"width": 32, "spp": 70} if learns else {"width": 8, "spp": 2}
    scene = FEATURES[name]()
    expected, _ = render(scene, **settings)
    built = {flag for _, flags, _ in open_device("opencl", None)._launched for flag in flags}
    assert (LEARNING in built, PHOTONS in built) == (learns, name == "photons")
    assert_same(render(scene, budget=BOUNCE_WORK, **settings)[0], expected)
    assert_same(render(scene, "staged", **settings)[0], expected)


def test_passes_are_the_same_in_stages():
    passes = ["normal", "depth"]
    single, staged = (render(still_life(), each, spp=2, passes=passes)[0] for each in SCHEDULES)
    for name in passes:
        np.testing.assert_array_equal(staged.passes[name], single.passes[name])


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_driver_s_error_between_launches_leaves_no_partial_result(schedule, monkeypatch):
    expected, _ = render(still_life(), schedule, spp=4)
    renderer = sunlit.Renderer(still_life(), device="opencl")
    enqueue = cl.enqueue_nd_range_kernel
    launches = itertools.count()

    def failing(queue, kernel, items, size):
        return enqueue(queue, kernel, items, (1 << 20,) if next(launches) == 3 else size)

    with monkeypatch.context() as patch:
        patch.setattr(cl, "enqueue_nd_range_kernel", failing)
        with pytest.warns(sunlit.SceneWarning, match="could not render"):
            rescued = renderer.render(spp=4)
    assert_same_light(rescued.rgb, expected.rgb)
    assert_same(render(still_life(), schedule, spp=4)[0], expected)


class TestPacer:
    def test_it_settles_where_a_full_launch_takes_the_time_that_it_aims_at(self):
        pacer = Pacer()
        for _ in range(20):
            before = pacer.budget
            pacer.note(before, before * LAUNCH_SECONDS / 1000, 1)
            assert pacer.budget <= 2 * before
        assert pacer.budget == pytest.approx(1000, abs=1)

    def test_it_shrinks_at_once_but_never_to_nothing(self):
        pacer = Pacer()
        pacer.note(FIRST_BUDGET, 8 * LAUNCH_SECONDS, 0)
        assert pacer.budget == FIRST_BUDGET / 8
        pacer.note(pacer.budget, 1e3, 1)
        assert pacer.budget == 1

    def test_a_cheap_launch_beside_a_costly_one_does_not_undo_its_lesson(self):
        pacer = Pacer()
        pacer.note(FIRST_BUDGET, 8 * LAUNCH_SECONDS, 1)
        pacer.note(FIRST_BUDGET, LAUNCH_SECONDS / 100, 1)
        assert pacer.budget == FIRST_BUDGET / 4

    def test_idle_lanes_earn_no_more(self):
        pacer = Pacer()
        pacer.note(FIRST_BUDGET, LAUNCH_SECONDS / 10, 0.05)
        assert pacer.budget == FIRST_BUDGET

    def test_a_driver_without_a_clock_meets_the_ceiling(self):
        pacer = Pacer()
        for _ in range(40):
            pacer.note(pacer.budget, 0, 1)
        assert pacer.budget == MOST_BUDGET


class TestTuning:
    @pytest.fixture
    def stored(self, monkeypatch, tmp_path):
        monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path))
        path = store_tuning(open_device("opencl", None).runtime.device, Tuning("staged", 4))
        open_device.cache_clear()
        return path

    def test_a_device_finds_what_was_stored(self, stored):
        device = open_device("opencl", None)
        assert (device.schedule, device.runtime.group_size) == ("staged", 4)

    def test_the_user_has_the_last_word(self, stored, monkeypatch):
        monkeypatch.setenv("SUNLIT_SCHEDULE", "single")
        assert open_device("opencl", None).schedule == "single"

    @pytest.mark.parametrize("text", ["", "[]", "{}", '{"schedule": "staged", "group_size": 0}'])
    def test_a_damaged_file_counts_as_none(self, stored, text):
        stored.write_text(text)
        assert open_device("opencl", None).schedule == "single"

    def test_an_unknown_schedule_is_bad_input(self, monkeypatch):
        monkeypatch.setenv("SUNLIT_SCHEDULE", "fast")
        with pytest.raises(SceneError, match="SUNLIT_SCHEDULE must be single or staged"):
            open_device("opencl", None)
