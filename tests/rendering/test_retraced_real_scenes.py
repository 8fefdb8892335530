"""OpenCL traces each path of the real scenes as the CPU does, which is held to their references."""

import functools

import pytest

import sunlit
from benchmarks import scenes
from sunlit.devices.opencl_tuning import SCHEDULES
from support.retracing import assert_alike, recording


@functools.lru_cache(1)
def recorded(name):
    with recording() as record:
        sunlit.render(scenes.load(name), device="cpu:bvh", width=96, spp=1, progress=False)
    return record


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("name", scenes.REAL)
def test_opencl_follows_the_cpu(data, name, schedule):
    assert_alike(recorded(name), schedule, 8192)
