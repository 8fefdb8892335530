"""Rendering on the CPU's vector units, with Embree wherever it can be had."""

import functools
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeAlias, TypeVar

from sunlit.compiler import types
from sunlit.compiler.language import Columns, Flag, Kernel
from sunlit.compiler.llvm.tables import Table
from sunlit.compiler.native import NativeKernel, compile_native, host
from sunlit.compiler.workers import usable_cores
from sunlit.devices.base import Fire, Trace
from sunlit.devices.embree import EmbreeDevice, has_embree
from sunlit.devices.embree_scene import EmbreeScene
from sunlit.devices.faults import FaultCell
from sunlit.kernels.departures import GATES, Departures, Pass
from sunlit.kernels.geometry.records import CURVES
from sunlit.kernels.geometry.tracers import EMBREE, NO_EMBREE, Tracer
from sunlit.kernels.learning.records import MOST_FORKS, Cache
from sunlit.kernels.photons.records import Aim, PhotonMap
from sunlit.kernels.photons.tracing import trace_photons
from sunlit.kernels.queues import Queue, Seat
from sunlit.kernels.schedules.batches import Batch, trace_in_batches
from sunlit.kernels.schedules.samples import Ticket
from sunlit.kernels.textures.pages import WAITS
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.pack.paging.waiting import WaitingPager
from sunlit.pack.refitting import PlantedBvh, plant_bvh
from sunlit.pack.world import PackedScene

T = TypeVar("T")

_BATCH_SIZE = 1 << 15
_QUEUE_SIZE = 2048
_MAX_LISTED = 48  # Up to this many primitives, testing them all beats any tree.

_Kernels: TypeAlias = dict[tuple[Kernel, frozenset[Flag]], NativeKernel]


class CpuDevice:
    lanes = 1

    def __init__(self, threads: int | None, *, use_embree: bool) -> None:
        self.threads = threads or usable_cores()
        self.embree = EmbreeDevice(self.threads) if use_embree and has_embree() else None
        self.lanes = min(host().lanes, self.embree.widest_packet() if self.embree else 16)
        parts = (
            host().cpu,
            f"{self.threads} thread{'s' * (self.threads > 1)}",
            f"{self.lanes} lanes",
        )
        self.name = f"cpu: {', '.join(parts)}, {'Embree' if self.embree else 'own BVH'}"

    def load(self, scene: PackedScene, earlier: "_CpuScene | None" = None) -> "_CpuScene":
        return _CpuScene(self, scene, earlier)


class _CpuScene:
    def __init__(self, device: CpuDevice, scene: PackedScene, earlier: "_CpuScene | None") -> None:
        self._lanes = device.lanes
        self._flags = frozenset[Flag]()
        self._embree: EmbreeScene | None = None
        is_large = scene.prototypes or len(scene.world.geometry.triangles) > _MAX_LISTED
        if device.embree and (is_large or CURVES in scene.flags):
            before = earlier._embree if earlier else None
            self._embree = EmbreeScene(device.embree, scene, device.lanes, before)
            self._flags |= {EMBREE}
        self._own: PlantedBvh = plant_bvh(
            earlier._own if earlier else None, scene, _MAX_LISTED, with_triangles=not self._embree
        )
        bvh = self._own.bvh
        if len(bvh.leaves) + len(bvh.faces) + len(bvh.segments):
            self._flags |= {self._own.flag}
        cell = types.counter()
        textures = replace(scene.world.textures, faults=cell)
        self._pager: WaitingPager | None = None
        if images := scene.paged_images:
            last = earlier._pager if earlier else None
            kept = last if last and last.images == images else None
            self._pager = kept or WaitingPager(images, self._lanes)
            textures = replace(textures, pages=self._pager.pages)
            self._flags |= {WAITS}
        world = replace(scene.world, textures=textures)
        tracer = Tracer(self._embree.calls if self._embree else NO_EMBREE, bvh)
        self._tables = Table(world), Table(tracer)
        self.faults = FaultCell(scene.flags, cell.array.item, cell.array.fill)
        self._kernels: _Kernels = earlier._kernels if earlier else {}
        self._idle_batches: queue.SimpleQueue[Table] = (
            earlier._idle_batches if earlier else queue.SimpleQueue()
        )

    def foresee(self, looking: frozenset[Flag], aiming: frozenset[Flag]) -> None:
        if (trace_photons, aiming | self._flags) not in self._kernels:
            with ThreadPoolExecutor(1) as beside:
                photons = beside.submit(self._kernel, trace_photons, aiming)
                self._kernel(trace_in_batches, looking)
                photons.result()

    def look(self, view: View, flags: frozenset[Flag], photons: PhotonMap, cache: Cache) -> Trace:
        kernel = self._kernel(trace_in_batches, flags)
        tables = Table(view), Table(photons), Table(cache)
        return self._watched(functools.partial(self._trace, kernel, tables))

    def aim(self, view: View, flags: frozenset[Flag], aim: Aim) -> Fire:
        kernel = self._kernel(trace_photons, flags)
        fire = functools.partial(kernel, *self._tables, Table(view), Table(aim))
        return self._watched(fire)

    def _watched(self, launch: Callable[[T], None]) -> Callable[[T], None]:
        if self._pager:
            launch = functools.partial(self._pager.serve, launch)
        return self.faults.watched(launch)

    def _kernel(self, entry: Kernel, flags: frozenset[Flag]) -> NativeKernel:
        flags |= self._flags
        if (entry, flags) not in self._kernels:
            self._kernels[entry, flags] = compile_native(entry, flags, lanes=self._lanes)
        return self._kernels[entry, flags]

    def _trace(self, kernel: NativeKernel, tables: tuple[Table, ...], work: Work) -> None:
        try:
            batch = self._idle_batches.get_nowait()
        except queue.Empty:
            batch = Table(_new_batch())
        kernel(*self._tables, *tables, work, batch)
        self._idle_batches.put(batch)


def _new_batch() -> Batch:
    departures = Departures(
        _new_queue(_QUEUE_SIZE),
        types.zeros(Pass, _QUEUE_SIZE),
        types.zeros(int, _QUEUE_SIZE),
        types.zeros(int, GATES),
    )
    return Batch(
        tickets=types.zeros(Ticket, _BATCH_SIZE),
        queue=_new_queue(_QUEUE_SIZE),
        seats=types.zeros(Seat, _QUEUE_SIZE),
        departures=departures,
        forks=_new_queue(_QUEUE_SIZE * MOST_FORKS),
        lockers=types.zeros(int, _QUEUE_SIZE),
        free=types.counter(),
        results=types.zeros(Tally, _BATCH_SIZE),
        survivors=types.counter(),
    )


def _new_queue(size: int) -> Queue:
    return Queue(*(Columns(types.zeros(each, size).array) for each in types.elements_of(Queue)))
