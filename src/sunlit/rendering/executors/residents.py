"""What a Dask worker has loaded, kept in its memory for as long as Dask holds the key.

A worker that is short of memory pickles its values to disk. A scene would lose its trees and
kernels that way, and the next task would build them again.
"""

import functools
import threading
import uuid
import weakref
from typing import Any

_CHECK_SECONDS = 0.5

_pinned = weakref.WeakValueDictionary[str, "Resident"]()
_pinning = threading.Lock()


class Resident:
    """A value on a cluster. It goes to other workers as the arguments that it was made from."""

    def __init__(self, key: str, *arguments: Any) -> None:
        self.key = key
        self.arguments = arguments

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

        with _pinning:
            if self.key in _pinned:
                return
            _spill_keys_only()
            _pinned[self.key] = self
        worker = distributed.get_worker()
        worker.loop.add_callback(self._stay, worker)

    def _stay(self, worker: Any) -> None:
        """The pending call is what keeps this alive."""
        if self.key in worker.data:
            worker.loop.call_later(_CHECK_SECONDS, self._stay, worker)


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
