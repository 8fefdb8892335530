"""Noting what a render asks of the CPU, and asking a little of it again of another device.

Both devices then get the same photons and the same lesson, so they can be compared path by path.
That takes a few paths where two pictures would take thousands, and builds no kernel twice.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from sunlit.compiler import types
from sunlit.devices import cpu
from sunlit.devices.base import new_work
from sunlit.devices.opencl import OpenClDevice
from sunlit.devices.opencl_runtime import find_devices
from sunlit.kernels.learning.records import LEARNING, Log, PathNote, Visit
from sunlit.kernels.photons.records import Photon, Trial
from sunlit.kernels.transport.view import PROBE
from sunlit.kernels.work import Assignment

_SAMPLES = 2  # Of each pixel, so that a lane goes from one path to another.
_VISITS_OF_A_PATH = 16
_MOST_ASTRAY = 0.01  # Rounding sends the odd path another way.


@dataclass
class Recording:
    """The last call of each kind, which is the one with the most flags."""

    packed: object = None
    loaded: object = None
    looks: dict = field(default_factory=dict)  # By whether they are for a pass.
    aim: tuple = ()
    volley: object = None


@contextmanager
def recording():
    record = Recording()
    load, look, aim = cpu.CpuDevice.load, cpu._CpuScene.look, cpu._CpuScene.aim

    def noted_load(device, packed, *others):
        record.packed = packed
        record.loaded = load(device, packed, *others)
        return record.loaded

    def noted_look(loaded, view, flags, photons, cache):
        record.looks[PROBE in flags] = view, flags, photons, cache
        return look(loaded, view, flags, photons, cache)

    def noted_aim(loaded, *arguments):
        fire = aim(loaded, *arguments)

        def noted_fire(volley):
            record.aim, record.volley = arguments, volley
            fire(volley)

        return noted_fire

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(cpu.CpuDevice, "load", noted_load)
        monkeypatch.setattr(cpu._CpuScene, "look", noted_look)
        monkeypatch.setattr(cpu._CpuScene, "aim", noted_aim)
        yield record


def retrace(record, loaded, paths):
    """For each kernel that was noted, rows of numbers from about this many paths."""
    found = {}
    for is_pass, look in record.looks.items():
        found["a pass" if is_pass else "camera paths"] = _trace(loaded, look, paths)
    if record.volley:
        found["photons"] = _fire(loaded, record.aim, record.volley, paths)
    return found


def assert_alike(record, schedule, paths):
    """On the first OpenCL device, run as a GPU would be."""
    device = OpenClDevice(find_devices()[0])
    device.has_relay = True
    device.schedule = schedule
    device.lanes = min(64, paths // 3)  # So that each takes several paths.
    device.runtime.group_size = 16
    expected = retrace(record, record.loaded, paths)
    for kind, rows in retrace(record, device.load(record.packed), paths).items():
        is_close = np.isclose(rows, expected[kind], rtol=0.01, atol=1e-4).all(axis=1)
        astray = np.count_nonzero(~is_close)
        sums = rows[:, :3].sum(), expected[kind][:, :3].sum()
        print(f"{kind}: {astray} of {len(rows)} differ; sums {sums[0]:.6g} and {sums[1]:.6g}")
        assert astray <= 1 + _MOST_ASTRAY * len(rows), kind
        assert rows.any(), kind


def _trace(loaded, look, paths):
    view, flags, *_ = look
    pixels = view.camera.width * view.camera.height
    assignments = types.zeros(Assignment, paths // _SAMPLES).array
    assignments["pixel"] = np.resize(np.random.default_rng(0).permutation(pixels), len(assignments))
    assignments["first_sample"] = _SAMPLES * (np.arange(len(assignments)) // pixels)
    assignments["samples"] = _SAMPLES
    work = new_work(assignments)
    if LEARNING in flags:
        work.briefs.array["worth"] = 30  # So that paths split.
        work.briefs.array["first_path"] = _SAMPLES * np.arange(len(assignments))
        visits = types.zeros(Visit, _VISITS_OF_A_PATH * paths)
        work = replace(work, log=Log(visits, types.counter(), types.zeros(PathNote, paths)))
    loaded.look(*look)(work)
    tallies = work.tallies.array
    columns = [tallies[name] for name in tallies.dtype.names]
    if LEARNING in flags:
        columns.append(work.log.ends.array["radiance"].reshape(-1, _SAMPLES))
    return np.column_stack(columns)


def _fire(loaded, aim, volley, paths):
    photons = types.zeros(Photon, paths)
    trials = types.zeros(Trial, paths)
    loaded.aim(*aim)(
        replace(volley, bits=paths.bit_length(), first=0, photons=photons, trials=trials)
    )
    has_landed = photons.array["strength"][:, None] > 0
    return np.column_stack([photons.array["flux"], photons.array["position"]]) * has_landed
