"""The arrays that scene objects hold: read-only, out of the caller's reach, and shared.

Whatever holds the same array is packed once, so an array must keep its identity through `replace`
and pickling. Only those that were stored here are trusted: a caller's read-only array may have a
writable view.
"""

import weakref
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SMALL = 1024  # Elements. Looking for an earlier copy would cost more than it saves.


class _Record(weakref.ref[NDArray[Any]]):
    """What is known of a stored array, for as long as it lives."""

    __slots__ = "ball", "extremes", "key", "mean", "source"

    key: int
    ball: tuple[float, ...] | None
    extremes: tuple[Any, Any] | None
    mean: NDArray[Any] | None
    source: Callable[[], object] | None  # A weak reference to the memory that it was copied from.


_records: dict[int, _Record] = {}
_copies = weakref.WeakValueDictionary[Hashable, NDArray[Any]]()


class HoldsArrays:
    """A base for scene objects whose arrays are to stay shared after pickling or a deep copy."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            if isinstance(value, np.ndarray) and not is_stored(value):
                _adopt(value)
        vars(self).update(state)


def is_stored(array: NDArray[Any]) -> bool:
    return id(array) in _records and not array.flags.writeable


def frozen(given: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """`given` itself if it is stored already, and otherwise a stored copy."""
    if given.dtype == dtype:
        return given if is_stored(given) else store(np.array(given, order="C"), given)
    with np.errstate(over="ignore"):
        return store(given.astype(dtype, order="C"), given)


def store(copy: NDArray[Any], given: NDArray[Any]) -> NDArray[Any]:
    """Take over a new array that was made from `given`, unless an earlier one is just the same."""
    if copy.size < _SMALL:
        _adopt(copy)
        return copy
    owner = given.base if isinstance(given.base, np.ndarray) else given
    key = given.ctypes.data, given.strides, given.dtype, copy.shape, copy.dtype
    earlier = _copies.get(key)
    if earlier is not None and _came_from(earlier, owner) and _same_bits(earlier, copy):
        return earlier
    _adopt(copy).source = weakref.ref(owner)
    _copies[key] = copy
    return copy


def extremes(array: NDArray[Any]) -> tuple[Any, Any]:
    """The least and the greatest element. Thousands of instances share one scan of their arrays."""
    if not is_stored(array):
        return array.min(), array.max()
    record = _records[id(array)]
    record.extremes = record.extremes or (array.min(), array.max())
    return record.extremes


def mean_row(array: NDArray[Any]) -> NDArray[Any]:
    """Found once for a stored array, however often a scene is updated."""
    if not is_stored(array):
        return np.asarray(array.mean(axis=0))
    record = _records[id(array)]
    if record.mean is None:
        record.mean = np.asarray(array.mean(axis=0))
    return record.mean


def ball_around(points: NDArray[Any]) -> tuple[float, ...]:
    """A centre and a radius, which are likewise found once."""
    record = _records[id(points)] if is_stored(points) else None
    if record is not None and record.ball:
        return record.ball
    centre = mean_row(points)
    offsets = points - centre
    ball = *centre.tolist(), float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).max()))
    if record is not None:
        record.ball = ball
    return ball


def _adopt(array: NDArray[Any]) -> _Record:
    array.setflags(write=False)
    record = _records[id(array)] = _Record(array, _forget)
    record.key = id(array)
    record.ball = record.extremes = record.mean = None
    record.source = None
    return record


def _forget(record: Any, records: dict[int, _Record] = _records) -> None:
    records.pop(record.key, None)  # The module's names may be gone when Python exits.


def _came_from(copy: NDArray[Any], owner: NDArray[Any]) -> bool:
    """An address alone may have been used again, and sharing must not depend on such luck."""
    source = _records[id(copy)].source if is_stored(copy) else None
    return source is not None and source() is owner


def _same_bits(first: NDArray[Any], second: NDArray[Any]) -> bool:
    word = f"u{first.itemsize}"
    return np.array_equal(first.view(word), second.view(word))
