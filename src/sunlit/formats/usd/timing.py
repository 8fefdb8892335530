"""Values that are computed from a stage at a time, and again only when what they read has changed.

So each part of the reader is one function of time, and what stays is the very same object.
"""

import operator
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Moment:
    """A time code, and a record of what was read at it that may differ at another."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.watched: list[tuple[Callable[[float], Any], Any, Callable[[Any, Any], Any]]] = []

    def watch(self, read: Callable[[float], T], may_vary: bool = True) -> T:
        value = read(self.time)
        if may_vary:
            self.watched.append((read, value, operator.eq))
        return value

    def get(self, attribute: Any) -> Any:
        """A USD attribute's value, or `None`."""
        if not attribute:
            return None
        return self.watch(attribute.Get, attribute.ValueMightBeTimeVarying())

    def of(self, timed: "Timed[T]") -> T:
        value = timed.at(self.time)
        if timed.varies:
            self.watched.append((timed.at, value, operator.is_))
        return value

    def holds_at(self, time: float) -> bool:
        return all(are_same(read(time), value) for read, value, are_same in self.watched)


class Timed(Generic[T]):
    """`compute(moment, *arguments)`. `varies` is known once it has been asked for."""

    def __init__(self, compute: Callable[..., T], *arguments: Any) -> None:
        self.varies = False
        self._recipe: tuple[Any, ...] = compute, *arguments
        self._moment: Moment | None = None

    def at(self, time: float) -> T:
        last = self._moment
        if last and (time == last.time or last.holds_at(time)):
            last.time = time
            return self._value
        moment = Moment(time)
        compute, *arguments = self._recipe
        self._value: T = compute(moment, *arguments)
        self._moment = moment
        self.varies = bool(moment.watched)
        if not self.varies:
            self._recipe = ()  # That frees whatever only it needed.
        return self._value
