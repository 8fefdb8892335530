"""Finding the things of a scene again in a new reading of it.

A name that only one thing has is enough. Things with no name, or with the same one, are told apart
by their values, since their order shifts as soon as one is added or removed.
"""

import dataclasses
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sunlit.viewer.catalogue import Catalogue
from sunlit.viewer.edits import Target

_TELLING_NUMBERS = 16  # Of an array: all of a matrix, and the first vertices of a mesh.
_LABELS = "name", "origin"  # They may hold the number of a line.


class Counterparts:
    def __init__(self, old: Catalogue, new: Catalogue) -> None:
        self._old = old
        self._new = new
        self._pairs: dict[Target, dict[int, int]] = {}

    def index(self, index: int) -> int | None:
        """The new index of an object or a light."""
        first = self._old.identities[index]._replace(rank=0)
        if first not in self._pairs:
            self._pairs[first] = self._pair(first)
        return self._pairs[first].get(index)

    def target(self, target: Target) -> Target | None:
        """`None` if it is gone, and another has taken its place. Otherwise it may yet return."""
        thing = self._old.find(target)
        if thing is None or target.role == "material":
            return target
        found = [each for index in self._holders(target) for each in self._within(index, target)]
        if found:
            values = _values(thing)
            return next((x for x in found if _values(self._new.find(x)) == values), found[0])
        return target if self._new.find(target) is None else None

    def _holders(self, target: Target) -> list[int]:
        """The new indices of the things that had it."""
        old = self._old
        indices = (index for index in range(len(old.things)) if target in old.targets(index))
        return [each for each in map(self.index, indices) if each is not None]

    def _within(self, index: int, like: Target) -> list[Target]:
        roles = ("surface", "material") if like.role == "surface" else (like.role,)
        return [each for each in self._new.targets(index) if each.role in roles]

    def _pair(self, first: Target) -> dict[int, int]:
        olds = self._old.namesakes(first)
        news = self._new.namesakes(first)
        if len(olds) == len(news) == 1:
            return {olds[0]: news[0]}
        pairs = _paired(
            [_Likeness.of(self._old.things[index]) for index in olds],
            [_Likeness.of(self._new.things[index]) for index in news],
        )
        return {olds[old]: news[new] for old, new in pairs.items()}


class _Likeness(NamedTuple):
    """What two readings of one thing may have in common, with the most telling first."""

    everything: Hashable
    form: Hashable
    finish: Hashable
    kind: Hashable

    @classmethod
    def of(cls, thing: Any) -> "_Likeness":
        kind = type(thing).__name__
        form = _values(thing)
        parts = [getattr(thing, name, None) for name in ("material", "light")]
        finish = tuple(_values(each) for each in parts if each) or kind
        return cls((form, finish), form, finish, kind)


def _paired(olds: Sequence[_Likeness], news: Sequence[_Likeness]) -> dict[int, int]:
    """By their places. Those that are equally alike keep their order."""
    pairs: dict[int, int] = {}
    for aspect in range(len(_Likeness._fields)):
        free = defaultdict[Hashable, deque[int]](deque)
        for place in sorted({*range(len(news))} - {*pairs.values()}):
            free[news[place][aspect]].append(place)
        for place, old in enumerate(olds):
            if place not in pairs and free[old[aspect]]:
                pairs[place] = free[old[aspect]].popleft()
    return pairs


def _values(thing: Any) -> Hashable:
    """Those of its own fields. A saved shader has a new class, so that goes by its name."""
    names = (each.name for each in dataclasses.fields(thing) if each.name not in _LABELS)
    return type(thing).__name__, *(_summary(getattr(thing, name)) for name in names)


def _summary(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.flat[:_TELLING_NUMBERS].tobytes()
    if isinstance(value, tuple):
        return tuple(map(_summary, value))
    return value if isinstance(value, float | int | str) else None
