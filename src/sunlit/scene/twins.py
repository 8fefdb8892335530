"""Finding what a new scene has in common with the last, even if it was loaded anew.

Later stages tell by identity what has not changed. So each thing that is equal to its counterpart
in the last scene is replaced by that twin.
"""

import collections
import dataclasses
import functools
import operator
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from sunlit.scene.memo import same, same_arrays
from sunlit.scene.moulds import mould_of
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, Shape, Sphere

_PLACE = "to_world", "motion"
_PLACE_OF_A_SPHERE = "center", "radius", "motion"
_SMALL_ARRAY = 16  # Such as a matrix, which nothing knows by its identity.


class Twins:
    """Follows one series of scenes."""

    def __init__(self) -> None:
        # The caller goes on editing its own scene, whose parts need not be compared again.
        self._known: dict[int, tuple[weakref.ref[Any], Any]] = {}
        self._moved: set[int] = set()

    def adopt(self, scene: Scene, last: Scene | None, before: "Twins | None" = None) -> Scene:
        """A scene that is equal to `scene`, and made of the parts of `last` where it can be.

        What the twins `before` these have just found to have only moved is not looked at again.
        """
        self._moved = {*before._moved} if before else set()
        if last is None:
            return scene
        self._known = {key: pair for key, pair in self._known.items() if pair[0]() is not None}
        search = _Search(self._known)
        objects = search.objects(scene.objects, last.objects, self._moved)
        others = [each for each in _field_names(scene) if each != "objects"]
        fields = {name: search.twin(getattr(scene, name), getattr(last, name)) for name in others}
        checked = tuple.__new__(type(scene.objects), objects)  # type: ignore[type-var]
        adopted: Scene = _with_fields(scene, fields | {"objects": checked})
        return adopted


def are_equal(thing: Any, other: Any) -> bool:
    """By content, for any parts of scenes."""
    return thing is other or _Search({}).twin(thing, other) is other


class _Search:
    """No two things get the same twin, so that a scene shares what it shared, and no more."""

    def __init__(self, known: dict[int, tuple[weakref.ref[Any], Any]]) -> None:
        self._known = known
        self._seen: dict[int, Any] = {}
        self._taken: set[int] = set()

    def objects(
        self, objects: Sequence[Shape], last: Sequence[Shape], moved: set[int]
    ) -> tuple[Shape, ...]:
        """An object's counterpart has its kind and its name, and if possible its size.

        The identities of those that have only moved are added to `moved`.
        """
        twins = [self._earlier_twin(each) for each in objects] if self._known else [*objects]
        last_ids = set(map(id, last))
        changed = [index for index, each in enumerate(twins) if id(each) not in last_ids]
        kept = set(map(id, twins))
        if len(objects) == len(last):  # As in an animation, where thousands may have moved.
            for index in changed:
                if id(each := objects[index]) in moved or _has_only_moved(each, last[index]):
                    moved.add(id(each))
                    kept.add(id(last[index]))
            changed = [index for index in changed if id(objects[index]) not in moved]
        if not changed:
            return tuple(twins)
        left = [each for each in last if id(each) not in kept]
        for label in _sized_label, _label:
            waiting = collections.defaultdict[Hashable, list[Shape]](list)
            for each in reversed(left):
                waiting[label(each)].append(each)
            unmatched = []
            for index in changed:
                if counterparts := waiting.get(label(objects[index])):
                    twins[index] = self.twin(objects[index], counterparts.pop())
                else:
                    unmatched.append(index)
            changed = unmatched
            left = [each for group in waiting.values() for each in reversed(group)]
        for index in changed:  # It may still share its parts with others.
            twins[index] = self.twin(objects[index], None)
        return tuple(twins)

    def twin(self, thing: Any, counterpart: Any) -> Any:
        if thing is counterpart:
            return thing
        if isinstance(thing, tuple):
            return self._twins_in(thing, counterpart if isinstance(counterpart, tuple) else ())
        if not (isinstance(thing, np.ndarray) or _field_names(thing)):
            return counterpart if _are_equal(thing, counterpart) else thing
        if isinstance(thing, np.ndarray) and thing.size <= _SMALL_ARRAY and thing.dtype == float:
            is_same = isinstance(counterpart, np.ndarray) and same_arrays(thing, counterpart)
            return counterpart if is_same else thing
        if (twin := self._earlier_twin(thing)) is not thing:
            return twin
        if id(thing) not in self._seen:
            twin = self._seen[id(thing)] = self._compare(thing, counterpart)
            self._taken.add(id(twin))
            if twin is not thing:
                self._known[id(thing)] = weakref.ref(thing), twin
        return self._seen[id(thing)]

    def _earlier_twin(self, thing: Any) -> Any:
        pair = self._known.get(id(thing))
        return pair[1] if pair and pair[0]() is thing else thing

    def _twins_in(self, things: tuple[Any, ...], counterparts: tuple[Any, ...]) -> tuple[Any, ...]:
        if _is_plain(things):
            return counterparts if same(things, counterparts) else things
        ids = set(map(id, counterparts))
        padded = (*counterparts, *[None] * len(things))
        pairs = zip(things, padded, strict=False)
        twins = [each if id(each) in ids else self.twin(each, other) for each, other in pairs]
        for whole in counterparts, things:
            if type(whole) is type(things) and [*map(id, twins)] == [*map(id, whole)]:
                return whole
        return tuple.__new__(type(things), twins)

    def _compare(self, thing: Any, counterpart: Any) -> Any:
        is_free = type(thing) is type(counterpart) and id(counterpart) not in self._taken
        if isinstance(thing, np.ndarray):
            return counterpart if is_free and same_arrays(thing, counterpart) else thing
        fields = {}
        is_equal = is_free
        for name in _field_names(thing):
            own = getattr(thing, name)
            other = getattr(counterpart, name, None)
            if own is not other:
                twin = self.twin(own, other)
                is_equal &= twin is other
                if twin is not own and not _is_plain(own):
                    fields[name] = twin
        return counterpart if is_equal else _with_fields(thing, fields)


def form_of(thing: Any) -> tuple[Any, ...]:
    """All the fields of a shape or a camera but those that say where it is."""
    return _form_getter(thing.__class__)(thing)


@functools.lru_cache(maxsize=256)
def _form_getter(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    place = _PLACE_OF_A_SPHERE if issubclass(kind, Sphere) else _PLACE
    return operator.attrgetter(*(name for name in _names_in(kind) if name not in place))


def _has_only_moved(shape: Shape, last: Shape) -> bool:
    """Then it already shares all that it can."""
    if not (type(shape) is Mesh and type(last) is Mesh):
        return False
    if shape.to_world.tobytes() == last.to_world.tobytes():
        return False
    return mould_of(shape) is mould_of(last) or all(
        map(operator.is_, form_of(shape), form_of(last))
    )


def _label(shape: Any) -> Hashable:
    return shape.__class__, shape.name


def _sized_label(shape: Any) -> Hashable:
    return shape.__class__, shape.name, len(getattr(shape, "triangles", ()))


def _are_equal(thing: Any, other: Any) -> bool:
    return type(thing) is type(other) and (thing == other) is True


def _is_plain(value: Any) -> bool:
    """Whether only its value counts, so that a copy of what holds it would gain nothing."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    if isinstance(value, np.ndarray):
        return bool(value.size <= _SMALL_ARRAY and value.dtype == float)
    return not _field_names(value)


def _field_names(thing: Any) -> tuple[str, ...]:
    return _names_in(thing.__class__)


@functools.lru_cache(maxsize=256)
def _names_in(kind: Any) -> tuple[str, ...]:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return tuple(each.name for each in fields)


def _with_fields(thing: Any, fields: dict[str, Any]) -> Any:
    """The new values are equal to the old, so they need no checks."""
    if not fields:
        return thing
    kind = type(thing)
    copy = object.__new__(kind)
    for name, value in (vars(thing) | fields).items():
        if not isinstance(getattr(kind, name, None), functools.cached_property):
            vars(copy)[name] = value
    return copy
