"""Choosing devices, and what their failures look like."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import sunlit
from sunlit import DeviceError, SceneError
from sunlit.compiler import opencl
from sunlit.devices import cpu, open_device, opencl_runtime
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.queues import Basics, Bath, Chain
from sunlit.kernels.transport.paths import Path
from sunlit.rendering.sweeps import TaskSizer
from support.commands import sunlit as command
from support.scenes import assert_same_light, picture, still_life


@pytest.fixture(autouse=True)
def fresh_devices():
    open_device.cache_clear()
    yield
    open_device.cache_clear()


@pytest.mark.parametrize("other", ["opencl", "cpu:bvh"])
def test_devices_agree(other):
    assert_same_light(picture(still_life(), other), picture(still_life(), "cpu"))


def test_lanes_streams_and_launches_do_not_change_a_bit(monkeypatch):
    usual = picture(still_life(), "opencl", spp=40)
    device = open_device("opencl", None)
    device.lanes = 13
    device.has_relay = True
    device.threads = 5
    monkeypatch.setattr("sunlit.devices.opencl._MOST_PATHS", 650)
    np.testing.assert_array_equal(picture(still_life(), "opencl", spp=40), usual)


def test_tasks_fill_a_device_though_one_long_path_holds_up_each():
    sizer = TaskSizer(lambda: 0.05, 32, 1, min_paths=8000)
    for task in sizer.tasks(np.zeros(8000, np.int32), 64):
        paths = task["samples"].sum()
        assert paths > 7900 or task["pixel"][-1] == 7999
        sizer.note(paths, seconds=1)


def test_the_cpu_renders_where_embree_cannot_be_had(monkeypatch):
    monkeypatch.setattr(cpu, "has_embree", lambda: False)
    result = sunlit.render(still_life(), device="cpu")
    assert "own BVH" in result.stats.device
    assert_same_light(result.rgb, picture(still_life(), "opencl"))


def test_the_list_of_devices():
    names = [line.split()[0] for line in command("devices").stdout.splitlines()]
    assert names[:2] == ["cpu", "opencl:0"]


def test_no_platform_is_explained(monkeypatch):
    monkeypatch.setattr(opencl_runtime, "find_devices", list)
    with pytest.raises(DeviceError, match="no OpenCL platform"):
        sunlit.render(still_life(), device="opencl")
    assert sunlit.Renderer(still_life()).device.startswith("cpu")


def test_a_device_that_is_not_there_is_bad_input():
    with pytest.raises(SceneError, match="sunlit devices"):
        sunlit.render(still_life(), device="opencl:99")


@pytest.fixture
def broken_kernel(monkeypatch, tmp_path):
    monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path))
    monkeypatch.setattr(opencl, "print_program", lambda _: "__kernel void entry() { mistake; }")


def test_a_build_log_reaches_the_user(broken_kernel):
    with pytest.raises(DeviceError, match=r"(?s)could not build.*mistake"):
        sunlit.render(still_life(), device="opencl")


def test_auto_says_so_and_uses_the_cpu_when_the_gpu_fails(broken_kernel, monkeypatch, caplog):
    monkeypatch.setenv("SUNLIT_DEVICE", "opencl")
    assert sunlit.render(still_life(), spp=1).stats.device.startswith("cpu")
    assert "Using the CPU instead" in caplog.text


def test_a_scene_too_big_for_the_device_is_explained(monkeypatch):
    start = opencl_runtime.Runtime.__init__

    def start_small(self, device):
        start(self, device)
        names = {"name": device.name, "platform": device.platform}
        self.device = SimpleNamespace(**names, max_mem_alloc_size=1000, global_mem_size=4000)

    monkeypatch.setattr(opencl_runtime.Runtime, "__init__", start_small)
    with pytest.raises(DeviceError, match="the scene is too big for"):
        sunlit.render(still_life(), device="opencl")


def test_processes_can_fill_one_cache_at_the_same_time(tmp_path):
    script = (
        "import sunlit as s; print(s.render(s.Scene(s.Sphere()), width=8, device='cpu').rgb.sum())"
    )
    options = {"env": os.environ | {"SUNLIT_CACHE": str(tmp_path)}, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    outputs = {racer.communicate()[0] for racer in racers}
    assert [racer.returncode for racer in racers] == [0, 0]
    assert len(outputs) == 1


def test_the_cpu_s_queue_keeps_all_of_a_live_path():
    kept = {*Basics.__annotations__, *Chain.__annotations__, *Bath.__annotations__}
    kept |= {"ray", "inside", "turn", "lineage", "walk", "is_in_view"}
    assert Ray.__annotations__.keys() - kept == {"time"}  # The hit has that.
    assert Path.__annotations__.keys() - kept == {"is_alive", "page", "slot", "is_owed"}
