"""A batch's child processes."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from sunlit.jobs.batch import isolation
from sunlit.jobs.batch.isolation import Children
from support import mishaps
from support.commands import EXAMPLE, start
from support.platforms import needs_posix


@pytest.fixture
def children():
    children = Children()
    yield children
    children.stop()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@needs_posix
def test_a_child_is_kept_until_it_ends_and_is_then_replaced(children):
    first = children.call(mishaps.pid, None).value
    assert children.call(mishaps.refuse, None).error == "no room"
    assert children.call(mishaps.pid, None).value == first
    assert children.call(mishaps.leave, None).error == "the process ended: exit status 3"
    assert children.call(mishaps.crash, None).error.startswith("the process ended: Killed")
    os.kill(children.call(mishaps.pid, None).value, signal.SIGKILL)
    time.sleep(0.5)
    assert children.call(mishaps.pid, None).status == "done"


def test_time_limits_leave_out_starting_and_compiling(children, monkeypatch):
    assert children.call(mishaps.compile_slowly, 0.5).status == "done"
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.5)
    assert children.call(mishaps.toil, 1).error == "not finished after 1 s"


def test_a_drivers_compile_is_left_out_though_progress_is_reported(children):
    assert children.call(partial(mishaps.wait_for_a_driver, 1), 0.4).status == "done"


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (mishaps.hang_in_a_driver, "no progress for 0.3 s"),
        (partial(mishaps.wait_for_a_driver, 600), "not finished after 0.5 s"),
    ],
)
def test_a_driver_that_hangs_is_not_waited_for_without_end(children, monkeypatch, work, error):
    children.call(mishaps.pid, None)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.3)
    assert children.call(work, 0.5).error == error


def test_a_child_that_hangs_is_ended(children, monkeypatch):
    child = psutil.Process(children.call(mishaps.pid, None).value)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.2)
    assert children.call(mishaps.hang_in_native_code, None).error == "no progress for 0.2 s"
    until(lambda: has_ended(child))  # Windows lists it a little longer.


def test_no_child_outlives_a_killed_parent(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    program = "from sunlit.jobs.batch.isolation import Children; from support.mishaps import hang\n"
    with subprocess.Popen(
        [sys.executable, "-c", program + "Children().call(hang, None)"]
    ) as parent:
        until(Path("hanging").exists)
        family = psutil.Process(parent.pid).children()
        parent.kill()
    until(lambda: all(map(has_ended, family)))


@needs_posix
@pytest.mark.parametrize("delay", [0.1, 1.5])
def test_ctrl_c_ends_a_batch_and_its_children_quietly(delay):
    arguments = ["batch", EXAMPLE, "-o", "out", "--spp", 10**6, "--device", "cpu"]
    with start(*arguments, start_new_session=True) as batch:
        until(lambda: len(psutil.Process(batch.pid).children()) > 1)
        time.sleep(delay)
        family = psutil.Process(batch.pid).children()
        os.killpg(batch.pid, signal.SIGINT)
        messages = batch.stderr.read()
    assert batch.returncode == 130
    assert messages.startswith("nothing done, of 1")
    assert messages.count("\n") == 1
    until(lambda: all(map(has_ended, family)))
