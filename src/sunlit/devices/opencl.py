"""Rendering on an OpenCL device, with the project's own BVH."""

import functools
import threading
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.devices.base import Trace
from sunlit.devices.opencl_runtime import Runtime, describe, is_gpu
from sunlit.kernels.geometry.tracers import NO_EMBREE, Tracer
from sunlit.kernels.schedules import trace_by_pixel
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment, Tally, Work
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.world import PackedScene

_MAX_LISTED = 12
_ITEMS_PER_GPU_UNIT = 512
_ITEMS_PER_CPU_CORE = 32


class OpenClDevice:
    threads = 2  # One launch runs while the next is prepared.

    def __init__(self, device: cl.Device) -> None:
        self.name = f"opencl: {describe(device)}"
        items = _ITEMS_PER_GPU_UNIT if is_gpu(device) else _ITEMS_PER_CPU_CORE
        self.min_pixels: int = items * device.max_compute_units
        self.runtime = Runtime(device)
        self.build = functools.cache(functools.partial(self.runtime.build, trace_by_pixel))
        self.lock = threading.Lock()  # A kernel's arguments are state that threads share.

    def load(self, scene: PackedScene) -> "_OpenClScene":
        return _OpenClScene(self, scene)


class _OpenClScene:
    def __init__(self, device: OpenClDevice, scene: PackedScene) -> None:
        self._device = device
        self._runtime = device.runtime
        bvh, flag = pack_bvh(scene, _MAX_LISTED, with_triangles=True)
        self._flags = scene.flags | {flag}
        self._arguments = self._runtime.upload(scene.world, Tracer(NO_EMBREE, bvh))

    def look(self, view: View, flags: frozenset[Flag]) -> Trace:
        kernel = self._device.build(self._flags | flags)
        trace = functools.partial(self._trace, kernel, self._runtime.upload(view))
        trace(np.zeros(1, types.dtype_of(Assignment)))  # Some drivers compile at the first launch.
        return trace

    def _trace(self, kernel: cl.Kernel, view: list[Any], assignments: NDArray[Any]) -> NDArray[Any]:
        tallies = types.zeros(Tally, len(assignments))
        work = self._runtime.upload(Work(Buffer(assignments), tallies))
        with self._runtime.reporting("render"):
            with self._device.lock:
                self._runtime.launch(kernel, self._arguments + view + work, len(assignments))
                copied = cl.enqueue_copy(
                    self._runtime.queue, tallies.array, work[2], is_blocking=False
                )
                self._runtime.queue.flush()
            copied.wait()
        return tallies.array
