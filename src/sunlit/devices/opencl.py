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
from sunlit.devices.opencl_runtime import Runtime, describe, flatten, is_gpu
from sunlit.devices.opencl_streams import Stream, Streams
from sunlit.kernels.geometry.tracers import NO_EMBREE, Tracer
from sunlit.kernels.learning.records import Brief, Cache, Log, PathNote, Visit
from sunlit.kernels.photons.records import Aim, Photon, PhotonMap, Trial, Volley
from sunlit.kernels.photons.tracing import trace_photons
from sunlit.kernels.schedules import (
    RELAY,
    Relay,
    Ticket,
    add_up_results,
    deal_tickets,
    trace_in_lanes,
)
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment, Tally, Work
from sunlit.pack.refitting import PlantedBvh, plant_bvh
from sunlit.pack.world import PackedScene

_MAX_LISTED = 12
_LANES_PER_GPU_UNIT = 512
_LANES_PER_CPU_CORE = 32
_MOST_PATHS = 1 << 22  # Of a launch. Their results fit the least buffer that OpenCL promises.
_GPU_STREAMS = 6
_CPU_STREAMS = 2  # One launch runs while the next is prepared.


class OpenClDevice:
    def __init__(self, device: cl.Device) -> None:
        self.name = f"opencl: {describe(device)}"
        self.threads = _GPU_STREAMS if is_gpu(device) else _CPU_STREAMS
        lanes = _LANES_PER_GPU_UNIT if is_gpu(device) else _LANES_PER_CPU_CORE
        self.lanes: int = lanes * device.max_compute_units
        # A processor's lanes take turns on its cores, so none idles while another's path is long.
        self.has_relay = is_gpu(device)
        self.runtime = Runtime(device)
        self.streams = Streams(self.runtime)
        self.build = functools.cache(self.runtime.build)
        self._launched: set[tuple[Kernel, frozenset[Flag]]] = set()

    @contextmanager
    def first_launch(self, entry: Kernel, flags: frozenset[Flag]) -> Iterator[cl.Kernel]:
        """Some drivers compile only when a kernel is launched, so that is part of the wait."""
        with ExitStack() as stack:
            if (entry, flags) not in self._launched:
                self._launched.add((entry, flags))
                stack.enter_context(notices.announcing(notices.meet(entry, flags), "OpenCL"))
            yield self.build(entry, flags)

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
        world = replace(scene.world, textures=replace(scene.world.textures, faults=cell))
        self._on_host: list[Any] = flatten(world, Tracer(NO_EMBREE, self._tree.bvh))
        known = [*zip(earlier._on_host, earlier._arguments, strict=True)] if earlier else []
        self._arguments: list[Any] = self._runtime.upload_changes(self._on_host, known)
        self.faults = FaultCell(scene.flags, cell.read, cell.write)
        self._no_relay = self._runtime.upload(types.emptied(Relay, lanes=0))

    def foresee(self, looking: frozenset[Flag], aiming: frozenset[Flag]) -> None:
        """Drivers build one program at a time."""

    def look(self, view: View, flags: frozenset[Flag], photons: PhotonMap, cache: Cache) -> Trace:
        schedule = {RELAY} if self._device.has_relay else set()
        arguments = self._arguments + self._runtime.upload(view, photons, cache)
        with self._device.first_launch(trace_in_lanes, self._flags | flags | schedule) as kernel:
            trace = functools.partial(self._trace, kernel, arguments)
            trace(new_work(types.zeros(Assignment, 0).array))
        return self.faults.watched(trace)

    def aim(self, view: View, flags: frozenset[Flag], aim: Aim) -> Fire:
        arguments = self._arguments + self._runtime.upload(view, aim)
        with self._device.first_launch(trace_photons, self._flags | flags) as kernel:
            fire = functools.partial(self._fire, kernel, arguments)
            fire(types.emptied(Volley, seed=0, bits=0, first=0, from_camera=False))
        return self.faults.watched(fire)

    def _fire(self, kernel: cl.Kernel, arguments: list[Any], volley: Volley) -> None:
        with self._device.streams.borrow() as stream:
            photons = stream.reserve("photons", Photon, len(volley.photons))
            trials = stream.reserve("trials", Trial, len(volley.trials))
            there = replace(volley, photons=photons, trials=trials)
            stream.launch(kernel, arguments, [there], len(photons)).wait()
            stream.fetch(photons, volley.photons.array)
            stream.fetch(trials, volley.trials.array)

    def _trace(self, kernel: cl.Kernel, arguments: list[Any], work: Work) -> None:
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
                if self._device.has_relay:
                    self._launch_relay(stream, kernel, arguments, there, samples[rows]).wait()
                else:
                    stream.launch(kernel, arguments + self._no_relay, [there], len(tallies)).wait()
                stream.fetch(tallies, work.tallies.array[rows])
            stream.fetch(count, log.count.array)
            stream.fetch(visits, log.visits.array[: log.count.array.sum()])
            stream.fetch(ends, log.ends.array)

    def _launch_relay(
        self, stream: Stream, kernel: cl.Kernel, arguments: list[Any], work: Work,
        samples: NDArray[np.int32],
    ) -> cl.Event:  # fmt: skip
        paths = int(samples.sum())
        firsts = np.cumsum(samples, dtype=np.int32) - samples
        relay = Relay(
            lanes=min(paths, self._device.lanes),
            firsts=stream.send("firsts", int, Buffer(firsts)),
            tickets=stream.reserve("tickets", Ticket, paths),
            taken=stream.send("taken", int, types.counter()),
            results=stream.reserve("results", Tally, paths),
        )
        deal = self._device.build(deal_tickets, frozenset())
        add_up = self._device.build(add_up_results, frozenset())
        stream.launch(deal, [], [relay, work], len(samples))
        stream.launch(kernel, arguments, [relay, work], relay.lanes)
        return stream.launch(add_up, [], [relay, work], len(samples))


def _runs(samples: NDArray[np.int32], most: int) -> Iterator[slice]:
    """Even runs of rows with about `most` samples or fewer. With no rows there is one, empty."""
    count = max(1, -(-int(samples.sum()) // most))
    edges = [0, len(samples)]
    if count > 1:
        ends = np.cumsum(samples)
        cuts = np.searchsorted(ends, np.arange(count) * ends[-1] // count)
        edges = np.union1d(edges, cuts).tolist()
    return map(slice, edges, edges[1:])
