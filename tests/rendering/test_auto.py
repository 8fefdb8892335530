"""The device "auto", with GPUs that are honest, slow, wrong, hanging, crashing and lost.

No test is timed. Where a GPU is to get its chance, the render is held up until that has been
vetted, which also makes the CPU look slow.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import sunlit
from sunlit import SceneWarning, translate
from sunlit.cli import devices as devices_module
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.executors import choice
from sunlit.rendering.executors.auto import child, executor, race, verdicts, vetting
from sunlit.rendering.executors.auto.verdicts import Verdicts
from sunlit.rendering.executors.base import Outlook, Term, Traced
from sunlit.rendering.executors.inline import InlineExecutor
from sunlit.rendering.executors.turns import run_term
from support import fake_gpus, paging
from support.commands import sunlit as command
from support.fake_gpus import Fake, FakeDevice, FakeDrivers, brighten, crash, hang, refuse
from support.scenes import assert_same_light, picture, still_life
from support.schooling import hurry

SCENE = still_life(integrator="path_mis", spp=512)


class Machine:
    """Fake drivers, and the verdicts that one run after another leaves on them."""

    def __init__(self, folder, monkeypatch):
        self.verdicts = Verdicts(folder / "verdicts")
        self.vetter = None
        self._diary = folder / "diary"
        self._monkeypatch = monkeypatch

    def run_with(self, *fakes, drivers=None):
        """As a new process would."""
        self.close()
        self._diary.write_text("")
        self.vetter = vetting.Vetter(drivers or FakeDrivers(fakes, self._diary), self.verdicts)
        self._monkeypatch.setattr(vetting, "vetter", lambda: self.vetter)

    def render(self, renderer=None, **settings):
        renderer = renderer or sunlit.Renderer(SCENE, threads=1)
        return renderer.render(**{"progress": self.hold_up} | settings)

    def hold_up(self, _=None):
        while self.vetter.is_busy:
            time.sleep(0.01)

    def steps(self):
        return [line.partition(" ")[2] for line in self._diary.read_text().splitlines()]

    def processes(self):
        return {int(line.split()[0]) for line in self._diary.read_text().splitlines()}

    def verdict(self, number=0):
        fake = self.vetter.drivers.fakes[number]
        return self.verdicts.of(FakeDrivers((replace(fake, fault=None),)).cards()[0])

    def close(self):
        if self.vetter:
            self.vetter.close()
            self.hold_up()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.delenv("SUNLIT_DEVICE", raising=False)
    monkeypatch.setattr("sunlit.rendering.executors.auto.child._niceness", lambda _: 0)
    machine = Machine(tmp_path, monkeypatch)
    yield machine
    machine.close()


@pytest.fixture
def eager(machine, monkeypatch):
    """Any render is long enough, in many tasks, and a GPU may fall far behind."""
    for name in "SECONDS_FOR_A_STRANGER", "_LEAST_PATHS", "_LEAST_FIRST_TERM":
        monkeypatch.setattr(vetting, name, 0)
    monkeypatch.setattr(vetting, "_BYTES_A_SECOND", np.inf)
    monkeypatch.setattr(vetting, "SHARE", 1)
    monkeypatch.setattr(executor, "_LEAST_SECONDS", 1e-9)
    monkeypatch.setattr(race, "_LEAST_MEASURED", 0)
    monkeypatch.setattr(race, "HEAD_START", 1e9)
    monkeypatch.setattr(race, "_MOST_LEAD", 100)
    monkeypatch.setattr("sunlit.rendering.executors.local.TASK_SECONDS", 0.002)
    return machine


@pytest.fixture(scope="module")
def expected():
    return picture(SCENE)


def assert_right(result, expected):
    """Fakes trace the CPU's very samples, so one that is lost or counted twice would show."""
    assert result.stats.spp == SCENE.spp
    assert result.stats.paths == SCENE.spp * expected[..., 0].size
    np.testing.assert_allclose(result.rgb, expected, rtol=1e-5, atol=1e-7)


def devices_of(result):
    return [each.removeprefix("opencl: ").split(":")[0] for each in result.stats.device.split("; ")]


def assert_ended(processes):
    """The test's own time-out is the limit."""
    for number in processes:
        while psutil.pid_exists(number):
            try:
                if psutil.Process(number).status() == psutil.STATUS_ZOMBIE:
                    break
            except psutil.NoSuchProcess:
                break
            time.sleep(0.01)


def test_an_honest_gpu_takes_over_and_serves_passes_and_updates(eager, expected, tmp_path):
    eager.run_with(Fake())
    renderer = sunlit.Renderer(SCENE, threads=1)
    result = eager.render(renderer, checkpoint="kept.ckpt")
    assert_right(result, expected)
    assert devices_of(result) == ["cpu", "Fake"]
    assert (read_checkpoint(tmp_path / "kept.ckpt").film.counts == SCENE.spp).all()
    assert eager.verdict().has_agreed
    assert devices_of(eager.render(renderer)) == ["Fake"]

    floor, ball, *lamps = SCENE.objects
    moved = replace(SCENE, objects=[floor, replace(ball, to_world=translate((-1, 1, 0))), *lamps])
    renderer.update(moved)
    result = eager.render(renderer)
    assert_right(result, picture(moved))
    assert "Fake" in devices_of(result)
    assert [eager.steps().count(f"Fake {each}") for each in ("loading", "updating")] == [1, 1]

    assert "Fake" in devices_of(eager.render(time_limit=1e9, progress=_until_on_gpu(eager)))
    assert len(eager.processes()) == 1


@sunlit.texture
def steps(at: sunlit.Point, color: sunlit.Vec3) -> sunlit.Vec3:
    """Its loop can fail, so the end of each turn halts it."""
    count = 0.0
    while count < 8.0 * at.uv.x:
        count += 1.0
    return color * (count / 8.0)


def test_each_kernel_is_vetted_in_a_scene_with_shaders_pages_and_photons(eager, monkeypatch):
    hurry(monkeypatch)
    image = paging.mipmapped(Path("noise.tx").absolute(), paging.noise(512, 512, 3))
    scene = still_life(sunlit.Glass())
    floor = replace(
        scene.objects[0], material=sunlit.Diffuse(steps(color=sunlit.ImageTexture(image)))
    )
    lights = [sunlit.PointLight((0, 4, 0), 20)]
    scene = replace(scene, objects=[floor, *scene.objects[1:]], lights=lights)
    settings = {"spp": 256}
    renderer = sunlit.Renderer(scene, threads=1, textures=paging.TINY)
    assert renderer._packed.paged_images
    eager.run_with(Fake(fault=refuse, at="learning"))
    result = eager.render(renderer, **settings)
    assert devices_of(result) == ["cpu", "Fake"]
    assert "Fake learning" in eager.steps()
    assert len(eager.verdict().rests) == 1
    alone = sunlit.render(scene, device="cpu", **settings)
    np.testing.assert_allclose(result.rgb, alone.rgb, rtol=1e-4, atol=1e-6)


def _until_on_gpu(machine):
    def progress(now):
        machine.hold_up()
        return "opencl: Fake" in now.devices

    return progress


def test_a_small_picture_starts_no_child(machine, monkeypatch):
    machine.run_with(Fake())
    monkeypatch.setattr(vetting, "Child", None)
    result = machine.render(spp=16)
    assert devices_of(result) == ["cpu"]
    assert not machine.vetter.has_no_gpu
    assert machine.steps() == []


def test_a_machine_with_no_gpu_is_asked_once_and_keeps_every_bit(eager, expected):
    eager.run_with()
    for _ in range(3):
        np.testing.assert_array_equal(eager.render().rgb, expected)
    assert eager.steps() == ["listing"]
    assert_ended(eager.processes())


def test_a_wrong_gpu_gives_no_sample_and_the_next_one_is_tried(eager, expected, caplog):
    wrong = Fake("Bright", spoil=brighten)
    eager.run_with(wrong, Fake("Sound"))
    result = eager.render()
    assert_right(result, expected)
    assert devices_of(result) == ["cpu", "Sound"]
    assert "Bright is not used, since it differs from the CPU: its red is too high" in caplog.text

    eager.run_with(wrong)
    np.testing.assert_array_equal(eager.render().rgb, expected)
    assert {*eager.steps()} == {"listing"}
    assert_ended(eager.processes())
    assert eager.verdicts.of(FakeDrivers((replace(wrong, driver="2"),)).cards()[0]).wrong == ""


@pytest.mark.parametrize(
    ("fault", "at"), [(crash, "listing"), (crash, "building"), (refuse, "loading")]
)
def test_a_driver_that_fails_early_is_given_a_rest(eager, expected, caplog, fault, at):
    eager.run_with(Fake(fault=fault, at=at))
    np.testing.assert_array_equal(eager.render().rgb, expected)
    assert ("crashed" if fault is crash else "CL_OUT_OF_RESOURCES") in caplog.text
    if at == "listing":
        eager.run_with(Fake())
        eager.render()
        assert eager.steps() == []
    else:  # A scene that does not fit says nothing of other scenes.
        assert bool(eager.verdict().objection()) == (fault is crash)
        assert len(eager.verdict().rests) == 1


def test_no_render_waits_for_a_build_that_hangs(eager, expected, monkeypatch):
    eager.run_with(Fake(fault=hang, at="building"))

    def until_it_hangs(_):
        while eager.vetter.is_busy and "Fake building" not in eager.steps():
            time.sleep(0.01)

    np.testing.assert_array_equal(eager.render(progress=until_it_hangs).rgb, expected)
    assert eager.vetter.is_busy


def test_a_driver_that_hangs_in_one_short_run_after_another_is_given_up(eager, caplog):
    eager.run_with(Fake(fault=hang, at="loading"))
    with eager.verdicts.amending(FakeDrivers((Fake(),)).cards()[0]) as verdict:
        verdict.silence = vetting.BUILD_SECONDS + 1
    eager.render()
    assert {*eager.steps()} == {"listing"}
    assert "has not answered in several runs" in eager.verdict().objection()
    assert not eager.verdict().objection(seconds=1e6)


@pytest.mark.parametrize("fault", [crash, refuse, hang])
def test_a_gpu_that_is_lost_midway_loses_no_sample(eager, expected, caplog, monkeypatch, fault):
    monkeypatch.setattr(vetting, "SETTLING_SECONDS", 0.5)
    eager.run_with(Fake(fault=fault, launches=8))

    def progress(now):
        eager.hold_up()
        if fault is hang and len(now.devices) > 1:
            monkeypatch.setattr(race, "_MOST_LEAD", 0.5)

    result = eager.render(progress=progress)
    assert_right(result, expected)
    assert devices_of(result) == ["cpu", "Fake"]
    assert caplog.text.count("Going on with the CPU") == 1
    assert "tried again in 10 min" in eager.verdict().objection()
    assert_ended(eager.processes())


def test_a_slow_gpu_hands_the_work_back_and_is_left_out_of_such_jobs(eager, expected, monkeypatch):
    monkeypatch.setattr(race, "HEAD_START", 0)
    monkeypatch.setattr(race, "_LEAST_LEAD", 0)
    eager.run_with(Fake(fault=fake_gpus.dawdle))
    result = eager.render()
    assert_right(result, expected)
    verdict = eager.verdict()
    ((job, rest),) = verdict.rests.items()
    assert verdict.has_agreed
    assert "slower" in verdict.objection(job, rest.longest)
    assert not verdict.objection(job, 2 * rest.longest)
    assert not verdict.objection("another job")


def test_a_gpu_keeps_the_work_only_while_it_is_ahead():
    def results(paths):
        return [Traced(np.zeros(1, [("rays", int)]), paths, [], 0)]

    def seconds_kept(speeds):
        """In a job of 20 s, at each of these times the CPU's speed for a tenth of a second."""
        contest = race.Race(20, is_friend=False)
        for tick, speed in enumerate(speeds, 1):
            contest.note(race.Pace(1, 1000, 1000), results(int(100 * speed)), 0.1)
            if not contest.is_ahead:
                assert contest.gain > -0.75
                return tick / 10
        return None

    assert seconds_kept([1.1] * 200) is None
    assert seconds_kept([0] * 4 + [3] * 100) is None
    assert seconds_kept([0] * 200) == pytest.approx(0.6, abs=0.11)
    assert seconds_kept([0.9] * 200) == pytest.approx(6, abs=0.11)
    assert seconds_kept([5] * 20 + [0] * 200) == pytest.approx(5, abs=0.11)


@pytest.mark.parametrize(
    ("job", "is_friend", "gain", "silences"),
    [(5, False, 0, [0.25]), (5, True, 0, [1]), (600, False, 0, [3, 3]), (5, True, 99, [1] * 4)],
)
def test_a_gpu_is_not_given_up_for_a_bad_moment(job, is_friend, gain, silences):
    contest = race.Race(job, is_friend, gain)
    borne = []
    while not contest.is_lost:
        contest.restart()
        ticks = 0
        while contest.is_ahead:
            contest.note(race.Pace(1, 1000, 1000), [], 0.01)
            ticks += 1
        borne.append(ticks / 100)
    assert borne == pytest.approx(silences, abs=0.02)


def test_one_race_spans_an_animation_and_a_winner_is_remembered(eager, monkeypatch):
    """The later frames are too short to repay a copy by themselves."""
    monkeypatch.setattr(race, "_LEAST_LEAD_OF_A_FRIEND", -np.inf)
    eager.run_with(Fake())
    renderer = sunlit.Renderer(SCENE, threads=1)
    eager.render(renderer)
    residence = renderer._executor._residence
    residence.seconds = 1000
    monkeypatch.setattr(vetting, "_BYTES_A_SECOND", residence.size / 999)
    renderer.update(replace(SCENE, seed=1))
    assert "Fake" in devices_of(eager.render(renderer))
    assert len(eager.vetter._races) == 1
    assert eager.verdict().has_won


def test_a_gpu_that_begins_to_drop_samples_gives_none_of_those_tasks(eager, expected):
    eager.run_with(Fake(spoil=fake_gpus.lose_paths))
    result = eager.render()
    assert "Fake rendering" in eager.steps()
    assert_right(result, expected)


def test_no_kernel_is_built_for_a_short_first_term_alone(eager, monkeypatch):
    hurry(monkeypatch)
    monkeypatch.setattr(vetting, "_LEAST_FIRST_TERM", 1)
    lessons = []
    eager.run_with()
    monkeypatch.setattr(eager.vetter, "_vet", lambda bid, *_: lessons.append(bid().term.lesson))
    eager.render(sunlit.Renderer(replace(SCENE, integrator="auto"), threads=1), spp=256)
    assert min(each.number for each in lessons) == 1


def test_a_child_keeps_its_priority_for_as_long_as_the_job_can_afford(machine):
    machine.run_with(Fake())
    card = machine.vetter.drivers.cards()[0]

    def allowances(**known):
        with machine.verdicts.amending(card) as verdict:
            vars(verdict).update(known)
        return [machine.vetter._allowance(left, 4) for left in (5, 60, 600)]

    assert allowances() == pytest.approx([0.75, 9, 90])
    assert allowances(silence=55) == pytest.approx([0.75, 180, 180])
    assert allowances(silence=400) == pytest.approx([0.75, 9, 90])
    assert allowances(has_won=True) == [180] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only there has each thread its own niceness")
def test_all_threads_of_a_child_then_make_way(eager, monkeypatch):
    monkeypatch.setattr(vetting, "HASTE", 0)
    monkeypatch.setattr(child, "_niceness", lambda _: 1)
    eager.run_with(Fake(fault=refuse, at="loading"))
    eager.render()
    (process,) = map(psutil.Process, eager.processes())
    found = {os.getpriority(os.PRIO_PROCESS, process.pid)}
    for thread in process.threads():
        with contextlib.suppress(ProcessLookupError):
            found.add(os.getpriority(os.PRIO_PROCESS, thread.id))
    assert found == {min(os.nice(0) + 1, 19)}


def test_rests_grow_and_end_and_are_forgiven(monkeypatch, tmp_path):
    now = 0
    monkeypatch.setattr(verdicts.time, "time", lambda: now)
    card = FakeDrivers((Fake(),)).cards()[0]
    lengths = []
    for wait in 0, 601, 2401, 1e6:
        now += wait
        with Verdicts(tmp_path).amending(card) as verdict:
            assert not verdict.objection()
            verdict.rest(verdicts.EVERY_JOB, "it crashed")
        lengths.append(Verdicts(tmp_path).of(card).rests[verdicts.EVERY_JOB].until - now)
    assert lengths == [600, 2400, 9600, 600]
    (file,) = tmp_path.iterdir()
    file.write_text('{"rests": [')
    assert not Verdicts(tmp_path).of(card).objection()
    file.write_text('{"rests": {}, "silence": "long"}')
    assert Verdicts(tmp_path).of(card) == verdicts.Verdict()
    unwritable = Verdicts(file / "folder")
    with unwritable.amending(card) as verdict:
        verdict.wrong = "its red is too low"
    assert unwritable.of(card).objection()


def test_a_scene_that_would_not_fit_twice_is_not_copied(eager, monkeypatch):
    eager.run_with(Fake())
    scarce = psutil.virtual_memory()._replace(available=1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: scarce)
    assert devices_of(eager.render()) == ["cpu"]
    assert {*eager.steps()} == {"listing"}


def test_a_worker_s_span_moves_to_the_gpu(eager, expected):
    eager.run_with(Fake())
    renderer = sunlit.Renderer(SCENE, device="cpu")
    view = sunlit.rendering.renderer.pack_view(SCENE, SCENE.camera, renderer._packed)
    worker = choice.open_executor(renderer._packed, view, "auto", 1, local=InlineExecutor)
    pixels = np.arange(100, 1100, 2)
    sums = np.zeros((len(pixels), 3))
    devices = set()

    def accept(finished, device):
        eager.hold_up()
        for task, traced in finished:
            sums[task["pixel"]] += traced.tallies["radiance"]
            devices.add(device)
        return True

    term = Term(view, None, None, False, SCENE.spp)
    run_term(worker, term, np.zeros(len(pixels), np.int32), lambda: Outlook(1e9), accept, pixels)
    assert len(devices) == 2
    np.testing.assert_allclose(sums / SCENE.spp, expected.reshape(-1, 3)[pixels], 1e-5, 1e-7)


def test_a_real_driver_stands_in_for_a_gpu(eager, expected):
    eager.run_with(drivers=fake_gpus.ProcessorsAsGpus())
    result = eager.render()
    assert len(devices_of(result)) == 2
    assert_same_light(result.rgb, expected)


def test_a_named_device_that_is_lost_leaves_the_rest_to_the_cpu(monkeypatch, expected):
    device = FakeDevice(Fake(fault=refuse, launches=3))
    opened = choice.open_device
    monkeypatch.setattr(
        choice, "open_device", lambda name, n: device if name == "opencl" else opened(name, n)
    )
    renderer = sunlit.Renderer(SCENE, device="opencl")
    with pytest.warns(SceneWarning, match="CL_OUT_OF_RESOURCES\nGoing on with the CPU"):
        result = renderer.render()
    assert_right(result, expected)
    assert devices_of(result) == ["Fake", "cpu"]
    renderer.update(replace(SCENE, seed=1))
    assert devices_of(renderer.render(spp=1)) == ["cpu"]


def test_the_list_shows_verdicts_and_forgets_them(machine):
    machine.run_with(Fake("Bright"), Fake("New"))
    with machine.verdicts.amending(machine.vetter.drivers.cards()[0]) as verdict:
        verdict.wrong = "its red is too high"
    shown = command("devices").stdout
    assert "not used by auto: it differs from the CPU: its red is too high" in shown
    assert "cpu, and then opencl:1 if" in shown
    assert "--forget" in shown
    assert command("devices", "--forget").stdout.count("not yet checked") == 2


@pytest.mark.parametrize(
    ("fakes", "words"),
    [
        ([], "pyopencl[pocl]"),
        ([Fake(fault=crash, at="listing")], "its driver crashed"),
        ([Fake(fault=hang, at="listing")], "its driver gave no answer"),
    ],
)
def test_the_list_survives_any_driver(machine, monkeypatch, fakes, words):
    if "no answer" in words:
        monkeypatch.setattr(devices_module, "PATIENCE_SECONDS", 0.1)
    machine.run_with(*fakes)
    assert words in command("devices").stdout


PROGRAM = """
import pathlib, sys, time
from support.fake_gpus import Fake, FakeDrivers, freeze
from support.scenes import still_life
from sunlit.rendering.executors.auto import child, verdicts, vetting
import sunlit

diary = pathlib.Path("diary")
fakes = FakeDrivers((Fake(fault=freeze, at="listing"),), diary.absolute())
vetter = vetting.Vetter(fakes, verdicts.Verdicts(pathlib.Path("verdicts")))
vetting.vetter = lambda: vetter
child._niceness = lambda _: 0
is_frozen = lambda _: diary.exists() and diary.read_text() != ""
sunlit.render(still_life(integrator="path_mis"), time_limit=1e6, progress=is_frozen, threads=1)
print("pyopencl" in sys.modules, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a frozen child lasts for minutes")
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_frozen_driver_neither_holds_up_its_parent_nor_outlives_it(tmp_path, is_killed):
    tests = Path(__file__).parents[1]
    path = os.pathsep.join([str(tests), str(tests.parent), *sys.path])
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    variables = os.environ | {"PYTHONPATH": path, "SUNLIT_DEVICE": ""}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], env=variables, **pipes) as parent:
        assert parent.stdout.readline() == b"False\n"
        if is_killed:
            parent.kill()
        _, complaints = parent.communicate()
    assert parent.returncode == (-signal.SIGKILL if is_killed else 0)
    assert not [word for word in (b"Traceback", b"warning", b"leaked") if word in complaints]
    assert not any(b"reason" in each.read_bytes() for each in tmp_path.glob("verdicts/*"))
    assert_ended([int((tmp_path / "diary").read_text().split()[0])])
