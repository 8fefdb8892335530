"""Finding OpenCL devices, and building and launching kernels on them."""

import functools
import mmap
import os
import typing
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyopencl as cl

from sunlit.compiler import cache, opencl, types
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.language import Buffer, Flag
from sunlit.devices.base import DeviceError
from sunlit.scene.memo import same

NO_PLATFORM = (
    "no OpenCL platform was found. A GPU's platform comes with its driver; "
    'for one that runs on the CPU, pip install "pyopencl[pocl]"'
)

_GPU_GROUP_SIZE = 64
_CPU_GROUP_SIZE = 8
# PoCL builds a second version of a kernel for launches past 65,535 work-items.
_MAX_CPU_ITEMS = 1 << 15

_first_process = functools.cache(os.getpid)  # The one in which the drivers were started.


def find_devices() -> list[cl.Device]:
    """All devices of all platforms: GPUs first, and of those the separate cards first."""
    _first_process()
    found: list[cl.Device] = []
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return found
    for platform in platforms:
        try:
            found += platform.get_devices()
        except cl.Error:  # A driver whose card is gone.
            continue
    return sorted(found, key=lambda device: (not is_gpu(device), device.host_unified_memory))


def is_gpu(device: cl.Device) -> bool:
    return bool(device.type & cl.device_type.GPU)


def describe(device: cl.Device) -> str:
    return f"{device.name.strip()} ({device.platform.name.strip()})"


def seconds_of(launch: cl.Event) -> float:
    """By the driver's clock, for a launch that has ended."""
    return float(launch.profile.end - launch.profile.start) * 1e-9


def source_of(entry: Callable[..., None], flags: Collection[Flag]) -> str:
    def print_source() -> bytes:
        return opencl.print_program(translate_entry(entry, flags)).encode()

    return cache.cached(["opencl", fingerprint(entry, flags)], print_source).decode()


class Program:
    """An entry point that has been built. `room` is what it needs for a row of `Bookmarks`."""

    def __init__(self, built: cl.Program, entry: Callable[..., None], source: str) -> None:
        self.room = opencl.room_needed(source)
        self._taken = opencl.arguments_taken(source)
        self._built = built
        *tables, _returns = typing.get_type_hints(entry).values()
        dtypes = [x for each in tables for x in opencl.argument_dtypes(types.resolve(each))]
        self._dtypes = [dtypes[place] for place in self._taken.direct]
        self._dtypes += [None] if self._taken.packed else []
        self._kernels: dict[cl.CommandQueue, cl.Kernel] = {}
        self._packs: dict[cl.CommandQueue, cl.Buffer] = {}
        self._copies: dict[cl.CommandQueue, cl.Event] = {}  # Dropping one would wait for it.

    def kernel_for(self, queue: cl.CommandQueue, arguments: list[Any]) -> cl.Kernel:
        """A kernel keeps its arguments, so queues do not share one."""
        if queue not in self._kernels:
            kernel = cl.Kernel(self._built, opencl.ENTRY_SYMBOL)
            # Unless told, pyopencl tries each type in turn, which takes a millisecond a launch.
            kernel.set_scalar_arg_dtypes(self._dtypes)
            self._kernels[queue] = kernel
        taken = [arguments[place] for place in self._taken.direct]
        if self._taken.packed:
            taken.append(self._pack(queue, [arguments[place] for place in self._taken.packed]))
        self._kernels[queue].set_args(*taken)
        return self._kernels[queue]

    def _pack(self, queue: cl.CommandQueue, values: list[Any]) -> cl.Buffer:
        """The copy waits its turn in the queue, so earlier launches still find their own values."""
        data = b"".join(each.tobytes() for each in values)
        if queue not in self._packs:
            self._packs[queue] = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY, len(data))
        self._copies[queue] = cl.enqueue_copy(queue, self._packs[queue], data, is_blocking=False)
        return self._packs[queue]


class Runtime:
    """One device's context."""

    def __init__(self, device: cl.Device) -> None:
        self.device = device
        self.group_size = _GPU_GROUP_SIZE if is_gpu(device) else _CPU_GROUP_SIZE
        with self.reporting("start"):
            self.context = cl.Context([device])

    @contextmanager
    def reporting(self, action: str) -> Iterator[None]:
        """Restate the driver's errors, whose text includes any build log."""
        if os.getpid() != _first_process():  # A driver would wait for threads that it has lost.
            raise DeviceError(
                "OpenCL does not work in a fork of a process that has used it; "
                'start workers with multiprocessing.get_context("spawn")'
            )
        try:
            yield
        except cl.Error as error:
            raise DeviceError(f"{describe(self.device)} could not {action}: {error}") from None

    def build(self, entry: Callable[..., None], flags: Collection[Flag]) -> Program:
        """The source is cached here, and the binary by the driver or by pyopencl."""
        source = source_of(entry, flags)
        options = ["-w", "-cl-denorms-are-zero"]
        if self.device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        if self.device.platform.name == "rusticl":
            options.append("-DINLINE=static")  # What Clang inlines for it stays in memory.
            if not self.device.single_fp_config & cl.device_fp_config.FMA:
                options.append("-DMEND_FMA")
        with self.reporting("build the kernels"), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            built = cl.Program(self.context, source).build(options)
        return Program(built, entry, source)

    def upload(self, *resources: Any) -> list[Any]:
        """The kernel arguments for some resources, with their buffers copied to the device."""
        return self.upload_changes(flatten(*resources), [])

    def upload_changes(self, arguments: list[Any], known: list[tuple[Any, Any]]) -> list[Any]:
        """For flattened resources. `known` pairs earlier ones with what was uploaded for them."""
        self._check_room([each.array.nbytes for each in arguments if isinstance(each, Buffer)])
        arguments = [*arguments]
        for place, (before, there) in enumerate(known):
            if isinstance(before, Buffer) and same(before, arguments[place]):
                arguments[place] = there
        access = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        with self.reporting("hold the scene"):
            return [
                cl.Buffer(self.context, access, hostbuf=each.array.view(np.uint8))
                if isinstance(each, Buffer)
                else each
                for each in arguments
            ]

    def cell(self) -> "Cell":
        with self.reporting("hold the scene"):
            return Cell(self)

    def launch(
        self, queue: cl.CommandQueue, program: Program, arguments: list[Any], iterations: int
    ) -> cl.Event:
        """Queue a kernel whose parallel loop has this many iterations."""
        return self.bind(queue, program, arguments, iterations)()

    def bind(
        self, queue: cl.CommandQueue, program: Program, arguments: list[Any], iterations: int
    ) -> Callable[[], cl.Event]:
        """A launch that may be repeated, until the program gets other arguments for this queue."""
        kernel = program.kernel_for(queue, arguments)
        if not is_gpu(self.device):
            iterations = min(iterations, _MAX_CPU_ITEMS)
        limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self.device)
        size = min(self.group_size, limit)
        items = max(size, iterations + -iterations % size)
        return functools.partial(cl.enqueue_nd_range_kernel, queue, kernel, (items,), (size,))

    def _check_room(self, sizes: list[int]) -> None:
        limits = {
            "in one buffer": (max(sizes, default=0), self.device.max_mem_alloc_size),
            "in all": (sum(sizes), self.device.global_mem_size),
        }
        for scope, (needed, room) in limits.items():
            if needed > room:
                raise DeviceError(
                    f"the scene is too big for {describe(self.device)}: it needs "
                    f"{needed >> 20:,} MiB {scope}, and the limit is {room >> 20:,} MiB"
                )


class Cell(opencl.Resident):
    """One number that the host may read and write while kernels run.

    A processor's kernels see a write at once, as they share this memory. A GPU's see it by their
    next launch.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._queue = cl.CommandQueue(runtime.context)
        self._page = np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE), np.int32)
        access = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        super().__init__(cl.Buffer(runtime.context, access, hostbuf=self._page), 1)

    def read(self) -> int:
        number = np.zeros(1, np.int32)
        with self._runtime.reporting("render"):
            cl.enqueue_copy(self._queue, number, self.memory)
        return int(number[0])

    def write(self, number: int) -> None:
        self._page[0] = number
        with self._runtime.reporting("render"):
            cl.enqueue_copy(self._queue, self.memory, np.full(1, number, np.int32))


def flatten(*resources: Any) -> list[Any]:
    return [x for each in resources for x in opencl.arguments(each, types.resolve(each.__class__))]
