"""The memory layout of resources: an 8-byte slot for each pointer, length and word."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types

SLOT_BYTES = 8


def slot_offset(table: types.Resources, field: str) -> int:
    """Where a field starts, in bytes."""
    position = list(table.fields).index(field)
    return SLOT_BYTES * sum(map(_slots, list(table.fields.values())[:position]))


def _slots(type_: types.Type) -> int:
    if isinstance(type_, types.Resources):
        return sum(map(_slots, type_.fields.values()))
    return 2 if isinstance(type_, types.BufferOf) else len(types.words(type_))


class Table:
    """An instance of a `@resources` class, laid out for native code. Keeps its arrays alive."""

    def __init__(self, instance: Any) -> None:
        self.kind = instance.__class__
        self._arrays: list[NDArray[Any]] = []
        self._slots = np.fromiter(self._fill(instance, types.resolve(self.kind)), np.uint64)
        self.address: int = self._slots.ctypes.data

    def _fill(self, value: Any, type_: types.Type) -> Iterator[int]:
        if isinstance(type_, types.Resources):
            for name, field in type_.fields.items():
                yield from self._fill(getattr(value, name), field)
        elif isinstance(type_, types.BufferOf):
            self._arrays.append(types.checked_array(value, type_))
            yield from (self._arrays[-1].ctypes.data, len(value))
        elif type_ == types.ADDRESS:
            yield value
        else:
            yield from types.encode(value, type_).tolist()
