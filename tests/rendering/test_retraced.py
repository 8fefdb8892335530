"""OpenCL traces each path of every kind of scene as the CPU does, in both schedules."""

import functools

import pytest

from sunlit.devices.opencl_tuning import SCHEDULES
from support import menagerie
from support.drivers import IS_SIMULATED
from support.retracing import assert_alike, recording

PATHS = 96 if IS_SIMULATED else 4096


@functools.lru_cache(1)
def recorded(name):
    with recording() as record:
        menagerie.render(name, "cpu", progress=False)
    return record


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("name", menagerie.EXHIBITS)
def test_opencl_follows_the_cpu(name, schedule):
    assert_alike(recorded(name), schedule, PATHS)
