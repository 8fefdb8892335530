"""Queues that run side by side, so that one's copies and its last long paths hold up no other."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.opencl import COLUMN_ROWS, Resident
from sunlit.devices.opencl_runtime import Program, Runtime

T = TypeVar("T")

_LEAST_BYTES = 1 << 12


class Stream:
    """A queue with named scratch buffers. They are kept, since freeing one stalls a whole GPU."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        timed = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(runtime.context, properties=timed)
        self._launches: list[cl.Event] = []
        self._scratch: dict[str, cl.Buffer] = {}
        self._copies: dict[str, cl.Event] = {}  # Dropping one would wait for it.

    def reserve(self, name: str, element: type, length: int) -> Resident:
        """Room for a kernel to fill. It takes the place of the last of its name."""
        rows = length + -length % COLUMN_ROWS
        size = max(_LEAST_BYTES, rows * types.dtype_of(element).itemsize)
        if name not in self._scratch or self._scratch[name].size < size:
            ample = min(1 << (size - 1).bit_length(), self._runtime.device.max_mem_alloc_size)
            access = cl.mem_flags.READ_WRITE
            self._scratch[name] = cl.Buffer(self._runtime.context, access, max(size, ample))
        return Resident(self._scratch[name], length)

    def reserve_all(self, name: str, table: type[T], lengths: Sequence[int]) -> T:
        """A table of nothing but buffers."""
        rows = enumerate(zip(types.elements_of(table), lengths, strict=True))
        return table(*(self.reserve(f"{name} {place}", *row) for place, row in rows))

    def counter(self, name: str, start: int) -> Resident:
        return self.send(name, int, Buffer(np.full(1, start, np.int32)))

    def send(self, name: str, element: type, buffer: Buffer[Any]) -> Resident:
        there = self.reserve(name, element, len(buffer))
        if len(buffer):
            data = buffer.array.view(np.uint8)
            self._copies[name] = cl.enqueue_copy(self._queue, there.memory, data, is_blocking=False)
        return there

    def fetch(self, there: Resident, array: NDArray[Any]) -> None:
        """Fill the `array` from the start of a buffer, once all that is queued has run."""
        if len(array):
            self.finish()  # Some drivers hold up other threads while a copy waits.
            cl.enqueue_copy(self._queue, array.view(np.uint8), there.memory)

    def read(self, counter: Buffer[int]) -> int:
        """Once all that is queued has run."""
        assert isinstance(counter, Resident)
        number = np.zeros(1, np.int32)
        self.fetch(counter, number)
        return int(number[0])

    def launch(self, program: Program, arguments: list[Any], iterations: int) -> cl.Event:
        return self.bind(program, arguments, iterations)()

    def bind(
        self, program: Program, arguments: list[Any], iterations: int
    ) -> Callable[[], cl.Event]:
        """As for `Runtime.bind`."""
        launch = self._runtime.bind(self._queue, program, arguments, iterations)

        def noted() -> cl.Event:
            self._launches.append(launch())
            return self._launches[-1]

        return noted

    def finish(self) -> None:
        """Wait for all that is queued. A launch that failed may say so only in its status."""
        self._queue.finish()
        if self._launches:
            cl.wait_for_events(self._launches)
            self._launches.clear()


class Streams:
    """As many as have been wanted at once."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._idle = deque[Stream]()

    @contextmanager
    def borrow(self) -> Iterator[Stream]:
        """One that fails is not lent again, as its queue may still be running."""
        with self._runtime.reporting("render"):
            try:
                stream = self._idle.pop()
            except IndexError:
                stream = Stream(self._runtime)
            try:
                yield stream
            except CancelledError:
                self._take_back(stream)
                raise
            self._take_back(stream)

    def _take_back(self, stream: Stream) -> None:
        stream.finish()
        self._idle.append(stream)
