"""What the stages of loading a scene gave last time, so that an update can skip most of them.

A fresh load runs the same stages, with an empty memo. No stage may change its inputs or, later, its
result.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import ROLE, Buffer
from sunlit.scene.colormaps import scalars_of

T = TypeVar("T")

_BLOCK = 1 << 18  # Bytes. Arrays that differ mostly do so early.


class Memo:
    """One result for each stage. It starts as a copy of `earlier`, which a failure leaves whole."""

    def __init__(self, earlier: "Memo | None" = None) -> None:
        self._slots: dict[object, tuple[Any, Any]] = dict(earlier._slots) if earlier else {}

    def with_only(self, stage: Callable[..., Any]) -> "Memo":
        """One in which all stages run again, and that one alone may `revise` its last result."""
        memo = Memo()
        memo._slots[stage] = None, self._slots[stage][1]
        return memo

    def call(self, stage: Callable[..., T], *inputs: Any, **aids: Any) -> T:
        """`stage(*inputs, **aids)`, unless the inputs are the same as last time.

        `aids` help to find the result, but the inputs alone must decide it.
        """
        if stage not in self._slots or not same(self._slots[stage][0], inputs):
            self._slots[stage] = inputs, stage(*inputs, **aids)
        result: T = self._slots[stage][1]
        return result

    def revise(self, stage: Callable[..., T], *inputs: Any, **aids: Any) -> T:
        """As `call`, for a stage that takes its last result, or `None`, before its inputs."""
        last_inputs, last = self._slots.get(stage, (None, None))
        if not same(last_inputs, inputs):
            self._slots[stage] = inputs, stage(last, *inputs, **aids)
        result: T = self._slots[stage][1]
        return result

    def each(
        self, stage: Callable[..., Sequence[T]], things: Sequence[Any], *inputs: Any
    ) -> list[T]:
        """A result for each thing. `stage` gets a list of those that were not here last time."""
        last_inputs, last = self._slots.get(stage, (None, {}))
        known = last if same(last_inputs, inputs) else {}
        distinct = {id(each): each for each in things}
        results = {key: known[key] for key in distinct.keys() & known.keys()}
        if new := [each for key, each in distinct.items() if key not in known]:
            # A thing is kept with its result, so that no other can take its identity.
            results.update(
                zip(map(id, new), zip(new, stage(new, *inputs), strict=True), strict=True)
            )
        self._slots[stage] = inputs, results
        return [results[id(each)][1] for each in things]


def same(first: Any, second: Any) -> bool:
    """Arrays, buffers and containers count by their contents, and all else by `==`."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return same_arrays(first, second)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and (
            all(map(operator.is_, first, second)) or all(map(same, first, second))
        )
    if isinstance(first, dict):
        return [*first] == [*second] and same([*first.values()], [*second.values()])
    if isinstance(first, Buffer) or getattr(first, ROLE, "") == "resources":
        return same(vars(first), vars(second))
    return bool(first == second)


def same_arrays(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Bit for bit."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    if not same(_mapping_of(first), _mapping_of(second)):
        return False
    if first.nbytes <= _BLOCK:
        return first.tobytes() == second.tobytes()
    if first.ctypes.data == second.ctypes.data and first.strides == second.strides:
        return True
    step = max(1, _BLOCK * len(first) // first.nbytes)
    blocks = (slice(start, start + step) for start in range(0, len(first), step))
    return all(_bytes(first[rows]) == _bytes(second[rows]) for rows in blocks)


def _mapping_of(array: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    scalars = scalars_of(array)
    return (scalars.places, scalars.palette.colors) if scalars else ()


def _bytes(array: NDArray[Any]) -> bytes:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).tobytes()
