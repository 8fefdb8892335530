"""Rendering on the CPU's vector units, with Embree wherever it can be had."""

import functools
import os
import queue
from typing import Any

from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.llvm.tables import Table
from sunlit.compiler.native import NativeKernel, compile_native, host
from sunlit.devices.base import Trace
from sunlit.devices.embree import EmbreeDevice, EmbreeScene, has_embree
from sunlit.kernels.geometry.tracers import EMBREE, NO_EMBREE, Tracer
from sunlit.kernels.schedules import Batch, QueuedPath, Ticket, trace_in_batches
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.world import PackedScene

_BATCH_SIZE = 2048
_MAX_LISTED = 48  # Up to this many primitives, testing them all beats any tree.


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class CpuDevice:
    min_pixels = 1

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

    def load(self, scene: PackedScene) -> "_CpuScene":
        return _CpuScene(self, scene)


class _CpuScene:
    def __init__(self, device: CpuDevice, scene: PackedScene) -> None:
        self._lanes = device.lanes
        self._flags = scene.flags
        embree = NO_EMBREE
        if device.embree and (
            scene.prototypes or len(scene.world.geometry.triangles) > _MAX_LISTED
        ):
            self._embree_scene = EmbreeScene(device.embree, scene, device.lanes)
            self._flags = scene.flags | {EMBREE}
            embree = self._embree_scene.calls
        bvh, flag = pack_bvh(scene, _MAX_LISTED, with_triangles=embree is NO_EMBREE)
        if len(bvh.leaves) + len(bvh.faces):
            self._flags |= {flag}
        self._tables = Table(scene.world), Table(Tracer(embree, bvh))
        self._kernels: dict[frozenset[Flag], NativeKernel] = {}
        self._idle_batches: queue.SimpleQueue[Table] = queue.SimpleQueue()

    def look(self, view: View, flags: frozenset[Flag]) -> Trace:
        if flags not in self._kernels:
            self._kernels[flags] = compile_native(
                trace_in_batches, self._flags | flags, lanes=self._lanes
            )
        return functools.partial(self._trace, self._kernels[flags], Table(view))

    def _trace(self, kernel: NativeKernel, view: Table, assignments: NDArray[Any]) -> NDArray[Any]:
        try:
            batch = self._idle_batches.get_nowait()
        except queue.Empty:
            batch = Table(_new_batch())
        work = Work(Buffer(assignments), types.zeros(Tally, len(assignments)))
        kernel(*self._tables, view, work, batch)
        self._idle_batches.put(batch)
        return work.tallies.array


def _new_batch() -> Batch:
    return Batch(
        types.zeros(Ticket, _BATCH_SIZE),
        types.zeros(QueuedPath, _BATCH_SIZE),
        types.zeros(Tally, _BATCH_SIZE),
        types.zeros(int, 16),  # A cache line of its own.
    )
