"""Messages between a parent and its child. Large arrays go into the pipe without being copied."""

import pickle
import struct
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import IO, Any, NamedTuple

_LEAST_BYTES_APART = 1 << 16
_HEADER = struct.Struct("<QQ")
_SIZE = struct.Struct("<Q")


class ChildError(Exception):
    """A call has failed. Only its text crosses over, lest the parent import a driver's module."""


class HaltedError(ChildError):
    """A call was cut short with others that were dropped, and may be made again."""


class DriverError(ChildError):
    """The driver has reported an error."""


class DriverLostError(DriverError):
    """The process has ended, or has not answered in time."""


def restated(error: BaseException) -> ChildError:
    from sunlit.devices.base import DeviceError  # Slow to import.

    if isinstance(error, CancelledError):
        return HaltedError()
    if isinstance(error, DeviceError | MemoryError):
        return DriverError(str(error) or "out of memory")
    return ChildError(f"{type(error).__name__}: {error}")


class Request(NamedTuple):
    holder: int  # The object that is called. The first request for one makes it.
    function: Callable[..., Any] | None  # With none, the object is dropped.
    arguments: tuple[Any, ...]


class Reference(NamedTuple):
    """An argument that stands for another object in the child."""

    holder: int


def encode(message: object) -> list[memoryview]:
    import cloudpickle  # It carries the recipes that a script defines.

    apart = []

    def keeps_inside(buffer: pickle.PickleBuffer) -> bool:
        is_small = buffer.raw().nbytes < _LEAST_BYTES_APART
        if not is_small:
            apart.append(buffer.raw())
        return is_small

    return [memoryview(cloudpickle.dumps(message, 5, keeps_inside)), *apart]


def decode(parts: Sequence[bytearray]) -> Any:
    return pickle.loads(parts[0], buffers=parts[1:])


def send(pipe: IO[bytes], number: int, parts: Sequence[memoryview]) -> None:
    """Pipes are unbuffered, as a buffer's lock would be held for good in a fork and at exit."""
    sizes = b"".join(_SIZE.pack(len(each)) for each in parts)
    for rest in memoryview(_HEADER.pack(number, len(parts)) + sizes), *parts:
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: IO[bytes]) -> tuple[int, list[bytearray]]:
    number, count = _HEADER.unpack(_read(pipe, _HEADER.size))
    sizes = _SIZE.iter_unpack(_read(pipe, count * _SIZE.size))
    return number, [_read(pipe, size) for (size,) in sizes]


def _read(pipe: Any, size: int) -> bytearray:
    whole = bytearray(size)
    rest = memoryview(whole)
    while rest:
        if not (count := pipe.readinto(rest)):
            raise EOFError
        rest = rest[count:]
    return whole
