"""The pool of pages on an OpenCL device."""

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from sunlit.compiler.language import Address
from sunlit.compiler.opencl import Resident
from sunlit.devices.opencl_runtime import Runtime
from sunlit.devices.replays import ReplayingPager
from sunlit.kernels.textures.records import Pages
from sunlit.pack.paging.catalogue import PAGE_BYTES, QUADS_OF_A_PAGE, PagedImages

_SHARE_OF_THE_DEVICE = 0.5


class OpenClPool:
    """It is smaller than the budget allows if the device is. Kernels take its `pages`."""

    def __init__(self, runtime: Runtime, images: PagedImages) -> None:
        device = runtime.device
        room = min(device.max_mem_alloc_size, int(_SHARE_OF_THE_DEVICE * device.global_mem_size))
        self.frames: int = min(images.frames, room // PAGE_BYTES)
        self._runtime = runtime
        table = np.zeros(images.table_size, np.int32)
        with runtime.reporting("hold the scene"):
            self._queue = cl.CommandQueue(runtime.context)
            self._table = cl.Buffer(runtime.context, cl.mem_flags.READ_WRITE, table.nbytes)
            size = self.frames * PAGE_BYTES
            self._pool = cl.Buffer(runtime.context, cl.mem_flags.READ_ONLY, size)
        self.write_table(table)
        pool = Resident(self._pool, self.frames * QUADS_OF_A_PAGE)
        self.pages = Pages(Resident(self._table, len(table)), pool, Address(0))

    def read_table(self, start: NDArray[np.int32]) -> None:
        with self._runtime.reporting("render"):
            cl.enqueue_copy(self._queue, start, self._table)

    def write_table(self, table: NDArray[np.int32]) -> None:
        with self._runtime.reporting("render"):
            cl.enqueue_copy(self._queue, self._table, table)
            self._queue.finish()  # Kernels run on other queues.

    def write_frame(self, frame: int, words: NDArray[np.uint32]) -> None:
        with self._runtime.reporting("render"):
            cl.enqueue_copy(self._queue, self._pool, words, dst_offset=frame * PAGE_BYTES)


def pager_for(
    runtime: Runtime, images: PagedImages | None, earlier: ReplayingPager | None
) -> ReplayingPager | None:
    """An update that leaves the images as they were keeps their pages."""
    if images is None:
        return None
    if earlier and earlier.images == images:
        return earlier
    return ReplayingPager(images, OpenClPool(runtime, images))
