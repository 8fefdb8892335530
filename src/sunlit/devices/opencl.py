"""Rendering on an OpenCL device, with the project's own BVH."""

import functools
import threading
from typing import Any

import pyopencl as cl

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.devices.base import Fire, Trace, new_work
from sunlit.devices.opencl_runtime import Runtime, describe, flatten, is_gpu
from sunlit.kernels.geometry.tracers import NO_EMBREE, Tracer
from sunlit.kernels.learning.records import Cache
from sunlit.kernels.photons.records import Aim, PhotonMap, Volley
from sunlit.kernels.photons.tracing import trace_photons
from sunlit.kernels.schedules import trace_by_pixel
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment, Work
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
        self.build = functools.cache(self.runtime.build)
        self.lock = threading.Lock()  # A kernel's arguments are state that threads share.

    def load(self, scene: PackedScene) -> "_OpenClScene":
        return _OpenClScene(self, scene)


class _OpenClScene:
    def __init__(self, device: OpenClDevice, scene: PackedScene) -> None:
        self._device = device
        self._runtime = device.runtime
        bvh, flag = pack_bvh(scene, _MAX_LISTED, with_triangles=True)
        self._flags = frozenset([flag])
        self._arguments = self._runtime.upload(scene.world, Tracer(NO_EMBREE, bvh))

    def look(self, view: View, flags: frozenset[Flag], photons: PhotonMap, cache: Cache) -> Trace:
        kernel = self._device.build(trace_by_pixel, self._flags | flags)
        trace = functools.partial(self._trace, kernel, self._runtime.upload(view, photons, cache))
        trace(new_work(types.zeros(Assignment, 0).array))  # Some drivers compile at first launch.
        return trace

    def aim(self, view: View, flags: frozenset[Flag], aim: Aim) -> Fire:
        kernel = self._device.build(trace_photons, self._flags | flags)
        arguments = self._runtime.upload(view, aim)

        def fire(volley: Volley) -> None:
            self._run(kernel, arguments, volley, [volley.photons, volley.trials])

        fire(types.emptied(Volley, seed=0, bits=0, first=0, from_camera=False))
        return fire

    def _trace(self, kernel: cl.Kernel, view: list[Any], work: Work) -> None:
        log = work.log
        self._run(kernel, view, work, [work.tallies, log.visits, log.count, log.ends])

    def _run(
        self, kernel: cl.Kernel, arguments: list[Any], job: object, outputs: list[Buffer[Any]]
    ) -> None:
        """With an iteration for each row of the first of the `outputs`, which are the `job`'s."""
        uploaded = self._runtime.upload(job)
        copies = [
            (host.array, device)
            for host, device in zip(flatten(job), uploaded, strict=True)
            if isinstance(host, Buffer) and any(host.array is each.array for each in outputs)
        ]
        queue = self._runtime.queue
        with self._runtime.reporting("render"):
            with self._device.lock:
                everything = self._arguments + arguments + uploaded
                self._runtime.launch(kernel, everything, max(1, len(outputs[0])))
                events = [cl.enqueue_copy(queue, *each, is_blocking=False) for each in copies]
                events.append(cl.enqueue_marker(queue))
                queue.flush()
            cl.wait_for_events(events)
