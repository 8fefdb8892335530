"""Rendering on the CPU's vector units, with Embree."""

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
from sunlit.devices.embree import Embree, EmbreeScene
from sunlit.kernels.buffers import Tally, View, Work
from sunlit.kernels.schedules import Batch, QueuedPath, Ticket, trace_in_batches
from sunlit.pack.world import PackedScene

_BATCH_SIZE = 2048


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class CpuDevice:
    def __init__(self, threads: int | None) -> None:
        self.threads = threads or usable_cores()
        self._embree = Embree(self.threads)
        self._lanes = min(host().lanes, self._embree.widest_packet())
        threads_text = f"{self.threads} thread{'s' * (self.threads > 1)}"
        self.name = f"cpu: {host().cpu}, {threads_text}, {self._lanes} lanes, Embree"

    def compile(self, flags: frozenset[Flag]) -> None:
        self._kernel(flags)

    def load(self, scene: PackedScene) -> "_CpuScene":
        tree = EmbreeScene(self._embree, scene.world.geometry, self._lanes)
        return _CpuScene(self._kernel(scene.flags), scene, tree)

    def _kernel(self, flags: frozenset[Flag]) -> NativeKernel:
        return compile_native(trace_in_batches, flags, lanes=self._lanes)


class _CpuScene:
    def __init__(self, kernel: NativeKernel, scene: PackedScene, tree: EmbreeScene) -> None:
        self._kernel, self._tree = kernel, tree
        self._tables = Table(scene.world), Table(tree.tracer)
        self._idle_batches: queue.SimpleQueue[Table] = queue.SimpleQueue()

    def look(self, view: View) -> Trace:
        return functools.partial(self._trace, Table(view))

    def _trace(self, view: Table, assignments: NDArray[Any]) -> NDArray[Any]:
        try:
            batch = self._idle_batches.get_nowait()
        except queue.Empty:
            batch = Table(_new_batch())
        work = Work(Buffer(assignments), types.zeros(Tally, len(assignments)))
        self._kernel(*self._tables, view, work, batch)
        self._idle_batches.put(batch)
        return work.tallies.array


def _new_batch() -> Batch:
    return Batch(
        types.zeros(Ticket, _BATCH_SIZE),
        types.zeros(QueuedPath, _BATCH_SIZE),
        types.zeros(Tally, _BATCH_SIZE),
        types.zeros(int, 16),  # A cache line of its own.
    )
