"""What the user has changed, kept apart from the scene so that it outlasts a reload."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from sunlit.errors import SceneError

FieldPath: TypeAlias = tuple[str | int, ...]
"""Names of fields and places in tuples, each within the one before: a texture's input, say."""

Changes: TypeAlias = Mapping[FieldPath, Any]
Role: TypeAlias = Literal[
    "object", "material", "surface", "glow", "light", "environment", "surroundings", "camera",
    "settings", "display",
]  # fmt: skip


class Target(NamedTuple):
    """A thing with controls, as it can be found again in another reading of the scene.

    `rank` counts those before it with the same name. A "surface" and a "glow" are an object's
    material and its area light, and go by the object's name.
    """

    role: Role
    name: str = ""
    rank: int = 0


class Edit(NamedTuple):
    original: Any
    value: Any


@dataclass(frozen=True)
class Edits:
    """An edit holds while the scene has the value that it replaced. So the later change wins."""

    entries: Mapping[Target, Mapping[FieldPath, Edit]] = field(default_factory=dict)

    def changes(self, target: Target, thing: Any) -> dict[FieldPath, Any]:
        """Those for a target, which now is `thing`."""
        edits = self.entries.get(target, {}).items()
        return {path: each.value for path, each in edits if value_at(thing, path) == each.original}

    def having(self, target: Target, thing: Any, path: FieldPath, value: Any) -> Self:
        original = value_at(thing, path)
        if value == original:
            return self.without(target, path)
        edits = {**self.entries.get(target, {}), path: Edit(original, value)}
        return replace(self, entries={**self.entries, target: edits})

    def without(self, target: Target, *paths: FieldPath) -> Self:
        edits = {
            key: each for key, each in self.entries.get(target, {}).items() if key not in paths
        }
        entries = {**self.entries, target: edits}
        return replace(self, entries={key: each for key, each in entries.items() if each})

    def carried(self, counterpart: Callable[[Target], Target | None]) -> Self:
        """Over to other targets. One that is carried takes the place of one that stays."""
        moves = {old: new for old in self.entries if (new := counterpart(old))}
        order = sorted(moves, key=lambda old: moves[old] != old)
        return replace(self, entries={moves[old]: self.entries[old] for old in order})

    def surviving(self, find: Callable[[Target], Any]) -> Self:
        """Less those that the scene has overruled. One whose target is gone may yet return."""
        edits = self
        for target, entries in self.entries.items():
            if (thing := find(target)) is not None:
                edits = edits.without(target, *entries.keys() - self.changes(target, thing).keys())
        return edits


def value_at(thing: Any, path: FieldPath) -> Any:
    """As a value that can be compared, or `MISSING`."""
    for step in path:
        thing = _part(thing, step)
    return tuple(thing.tolist()) if isinstance(thing, np.ndarray) else thing


def by_field(changes: Changes) -> dict[Any, Changes]:
    """The changes within each field or item. One that is itself replaced has the empty path."""
    fields: dict[Any, dict[FieldPath, Any]] = {}
    for (name, *rest), value in changes.items():
        fields.setdefault(name, {})[tuple(rest)] = value
    return dict(fields)


def changed(thing: Any, changes: Changes) -> Any:
    if () in changes:
        return changes[()]
    parts = {step: changed(_part(thing, step), each) for step, each in by_field(changes).items()}
    if isinstance(thing, tuple):
        return tuple(parts.get(place, each) for place, each in enumerate(thing))
    return replace(thing, **parts) if parts else thing


def fitting(thing: Any, changes: Changes) -> Changes:
    """No changes, if a reload has given the thing other values that rule these out."""
    try:
        changed(thing, changes)
    except SceneError:
        return {}
    return changes


def _part(thing: Any, step: str | int) -> Any:
    if isinstance(step, str):
        return getattr(thing, step, dataclasses.MISSING)
    return thing[step] if isinstance(thing, tuple) and step < len(thing) else dataclasses.MISSING
