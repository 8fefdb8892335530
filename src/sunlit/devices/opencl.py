"""Rendering on an OpenCL device, with the project's own BVH."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from sunlit.compiler import notices, types
from sunlit.compiler.language import Buffer, Flag, Kernel
from sunlit.devices.base import Fire, Trace, new_work
from sunlit.devices.faults import FaultCell
from sunlit.devices.opencl_pages import pager_for
from sunlit.devices.opencl_runtime import Runtime, describe, flatten, is_gpu
from sunlit.devices.opencl_schedules import PhotonSchedule, Schedule, SingleSchedule, StagedSchedule
from sunlit.devices.opencl_streams import Streams
from sunlit.devices.opencl_tuning import Tuning, tuning_for
from sunlit.devices.replays import ReplayingPager
from sunlit.kernels.geometry.tracers import NO_EMBREE, Tracer
from sunlit.kernels.learning.records import Brief, Cache, Log, PathNote, Visit
from sunlit.kernels.photons.records import Aim, Photon, PhotonMap, Trial, Volley
from sunlit.kernels.schedules.lanes import RELAY, fire_in_lanes, trace_in_lanes
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment, Tally, Work
from sunlit.pack.refitting import PlantedBvh, plant_bvh
from sunlit.pack.world import PackedScene

_MAX_LISTED = 12
_LANES_PER_GPU_UNIT = 512
_LANES_PER_CPU_CORE = 32
# Of the staged schedule. A processor needs many to pay for its launches.
_SLOTS_PER_GPU_LANE = 2
_SLOTS_PER_CPU_LANE = 16
_MOST_PATHS = 1 << 22  # At a time. Their results fit the least buffer that OpenCL promises.
_GPU_STREAMS = 6
# A lane's paths, bookmarks and notes in one stream, with every feature and the staged schedule.
_LANE_BYTES = 16 << 10
_CPU_STREAMS = 2  # One launch runs while the next is prepared.


class OpenClDevice:
    def __init__(self, device: cl.Device) -> None:
        self.name = f"opencl: {describe(device)}"
        self.threads = _GPU_STREAMS if is_gpu(device) else _CPU_STREAMS
        lanes = _LANES_PER_GPU_UNIT if is_gpu(device) else _LANES_PER_CPU_CORE
        affordable = device.global_mem_size // 2 // (self.threads * _LANE_BYTES)
        self.lanes: int = min(lanes * device.max_compute_units, affordable)
        # A processor's lanes take turns on its cores, so none idles while another's path is long.
        self.has_relay = is_gpu(device)
        self.runtime = Runtime(device)
        self.schedule, self.runtime.group_size = tuning_for(
            device, Tuning("single", self.runtime.group_size)
        )
        self.streams = Streams(self.runtime)
        self.build = functools.cache(self.runtime.build)
        self._launched: set[tuple[Kernel, frozenset[Flag], str]] = set()

    def new_schedule(self, flags: frozenset[Flag]) -> Schedule:
        if self.schedule == "staged":
            depth = _SLOTS_PER_GPU_LANE if is_gpu(self.runtime.device) else _SLOTS_PER_CPU_LANE
            return StagedSchedule(self.build, flags, self.lanes, depth * self.lanes)
        return SingleSchedule(self.build, flags | {RELAY} if self.has_relay else flags, self.lanes)

    @contextmanager
    def first_launch(self, entry: Kernel, flags: frozenset[Flag]) -> Iterator[None]:
        """Some drivers compile only when a kernel is launched, so that is part of the wait."""
        with ExitStack() as stack:
            if (entry, flags, self.schedule) not in self._launched:
                self._launched.add((entry, flags, self.schedule))
                stack.enter_context(notices.announcing(notices.meet(entry, flags), "OpenCL"))
            yield

    def load(self, scene: PackedScene, earlier: "_OpenClScene | None" = None) -> "_OpenClScene":
        return _OpenClScene(self, scene, earlier)


class _OpenClScene:
    def __init__(
        self, device: OpenClDevice, scene: PackedScene, earlier: "_OpenClScene | None"
    ) -> None:
        self._device = device
        self._runtime = device.runtime
        self._tree: PlantedBvh = plant_bvh(
            earlier._tree if earlier else None, scene, _MAX_LISTED, with_triangles=True
        )
        self._flags = frozenset([self._tree.flag])
        cell = self._runtime.cell()
        last = earlier._pager if earlier else None
        self._pager: ReplayingPager | None = pager_for(self._runtime, scene.paged_images, last)
        pages = self._pager.pages if self._pager else scene.world.textures.pages
        textures = replace(scene.world.textures, faults=cell, pages=pages)
        world = replace(scene.world, textures=textures)
        self._on_host: list[Any] = flatten(world, Tracer(NO_EMBREE, self._tree.bvh))
        known = [*zip(earlier._on_host, earlier._arguments, strict=True)] if earlier else []
        self._arguments: list[Any] = self._runtime.upload_changes(self._on_host, known)
        self.faults = FaultCell(scene.flags, cell.read, cell.write)
        # They keep what they have learned of how long this scene's launches take.
        self._schedules: dict[frozenset[Flag], Schedule] = {}
        self._photon_schedules: dict[frozenset[Flag], PhotonSchedule] = {}

    def foresee(self, looking: frozenset[Flag], aiming: frozenset[Flag]) -> None:
        """Drivers build one program at a time."""

    def look(self, view: View, flags: frozenset[Flag], photons: PhotonMap, cache: Cache) -> Trace:
        flags |= self._flags
        arguments = self._arguments + self._runtime.upload(view, photons, cache)
        if flags not in self._schedules:
            with self._device.first_launch(trace_in_lanes, flags):
                schedule = self._device.new_schedule(flags)
                self._trace(schedule, arguments, new_work(types.zeros(Assignment, 0).array))
            self._schedules[flags] = schedule
        trace = functools.partial(self._trace, self._schedules[flags], arguments)
        if self._pager:
            return self._pager.tracing(trace, self.faults)
        return self.faults.watched(trace)

    def aim(self, view: View, flags: frozenset[Flag], aim: Aim) -> Fire:
        arguments = self._arguments + self._runtime.upload(view, aim)
        flags |= self._flags
        if flags not in self._photon_schedules:
            with self._device.first_launch(fire_in_lanes, flags):
                schedule = PhotonSchedule(self._device.build, flags, self._device.lanes)
                nothing = types.emptied(Volley, seed=0, bits=0, first=0, from_camera=False)
                self._fire(schedule, arguments, nothing)
            self._photon_schedules[flags] = schedule
        fire = functools.partial(self._fire, self._photon_schedules[flags], arguments)
        if self._pager:
            return self._pager.firing(fire, self.faults)
        return self.faults.watched(fire)

    def _fire(self, schedule: PhotonSchedule, arguments: list[Any], volley: Volley) -> None:
        with self._device.streams.borrow() as stream:
            photons = stream.reserve("photons", Photon, len(volley.photons))
            trials = stream.reserve("trials", Trial, len(volley.trials))
            schedule.fire(stream, arguments, replace(volley, photons=photons, trials=trials))
            stream.fetch(photons, volley.photons.array)
            stream.fetch(trials, volley.trials.array)

    def _trace(self, schedule: Schedule, arguments: list[Any], work: Work) -> None:
        log = work.log
        samples = work.assignments.array["samples"]
        with self._device.streams.borrow() as stream:
            visits = stream.reserve("visits", Visit, len(log.visits))
            count = stream.send("count", int, log.count)
            ends = stream.reserve("ends", PathNote, len(log.ends))
            for rows in _runs(samples, _MOST_PATHS):
                assignments = Buffer[Assignment](work.assignments.array[rows])
                tallies = stream.reserve("tallies", Tally, len(assignments))
                there = Work(
                    stream.send("assignments", Assignment, assignments),
                    tallies,
                    stream.send("briefs", Brief, Buffer(work.briefs.array[rows])),
                    Log(visits, count, ends),
                )
                schedule.trace(stream, arguments, there, samples[rows])
                stream.fetch(tallies, work.tallies.array[rows])
            stream.fetch(count, log.count.array)
            stream.fetch(visits, log.visits.array[: log.count.array.sum()])
            stream.fetch(ends, log.ends.array)


def _runs(samples: NDArray[np.int32], most: int) -> Iterator[slice]:
    """Even runs of rows with about `most` samples or fewer. With no rows there is one, empty."""
    count = max(1, -(-int(samples.sum()) // most))
    edges = [0, len(samples)]
    if count > 1:
        ends = np.cumsum(samples)
        cuts = np.searchsorted(ends, np.arange(count) * ends[-1] // count)
        edges = np.union1d(edges, cuts).tolist()
    return map(slice, edges, edges[1:])
