"""What a Dask worker has loaded, kept in its memory for as long as Dask holds the key.

A worker that is short of memory pickles its values to disk. A scene would lose its trees and
kernels that way, and the next task would build them again. Shorter still, the worker pauses until
memory is freed, which would be never.
"""

import functools
import math
import threading
import time
import uuid
import weakref
from typing import Any

IDLE_SECONDS = 5.0
"""After this, a value gives way to a newer one where memory is short."""

_CHECK_SECONDS = 0.5

_pinned = weakref.WeakValueDictionary[str, "Resident"]()
_pinning = threading.Lock()


class Resident:
    """A value on a cluster. It goes to other workers as the arguments that it was made from."""

    def __init__(self, key: str, *arguments: Any) -> None:
        self.key = key
        self.arguments = arguments
        self._last_used = 0.0
        self._lifted_threshold: float | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.key, *self.arguments)

    @classmethod
    def submit(cls, client: Any, *arguments: Any) -> Any:
        """The future of one that a worker makes."""
        key = f"{cls.__name__}-{uuid.uuid4().hex}"
        return client.submit(cls, key, *arguments, key=key)

    def pin(self) -> None:
        """Within a task. From now on, a spill writes only the key."""
        import distributed

        self._last_used = time.monotonic()
        with _pinning:
            if self.key in _pinned:
                return
            _spill_keys_only()
            _pinned[self.key] = self
        worker = distributed.get_worker()
        worker.loop.add_callback(self._stay, worker)

    def unload(self) -> None:
        """Free what can be made again from the arguments."""

    def _stay(self, worker: Any) -> None:
        """The pending call is what keeps this alive."""
        manager = worker.memory_manager
        if self.key not in worker.data:
            if self._lifted_threshold is not None:
                manager.memory_pause_fraction = self._lifted_threshold
            return
        worker.loop.call_later(_CHECK_SECONDS, self._stay, worker)
        if self._is_superseded(worker):
            if _is_short_of_memory(worker):
                self.unload()
        elif _is_paused_in_vain(worker):
            self._lifted_threshold = manager.memory_pause_fraction
            manager.memory_pause_fraction = math.inf

    def _is_superseded(self, worker: Any) -> bool:
        with _pinning:
            latest = max(each._last_used for each in _pinned.values())
        tasks = worker.state.tasks[self.key].dependents
        is_needed = any(each.state in ("ready", "executing") for each in tasks)
        return not is_needed and latest - self._last_used > IDLE_SECONDS


def _is_short_of_memory(worker: Any) -> bool:
    manager = worker.memory_manager
    threshold = (manager.memory_limit or 0) * manager.memory_spill_fraction
    return bool(0 < threshold < worker.monitor.get_process_memory())


def _is_paused_in_vain(worker: Any) -> bool:
    """It has no task whose end would free memory."""
    is_paused = worker.status.name == "paused" and not worker.state.executing_count
    return is_paused and 0 < worker.memory_manager.memory_pause_fraction < math.inf


@functools.cache
def _spill_keys_only() -> None:
    from distributed.protocol.serialize import dask_deserialize, dask_serialize

    def spill(resident: Resident, context: Any = None) -> tuple[dict[str, str], list[bytes]]:
        if context or _pinned.get(resident.key) is not resident:  # A transfer has a context.
            raise NotImplementedError  # Dask then pickles it.
        return {"key": resident.key}, []

    def restore(header: dict[str, str], _: list[bytes]) -> Resident:
        return _pinned[header["key"]]

    dask_serialize.register(Resident, spill)  # type: ignore[no-untyped-call]
    dask_deserialize.register(Resident, restore)  # type: ignore[no-untyped-call]
