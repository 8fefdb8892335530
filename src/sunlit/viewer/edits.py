"""What the user has changed, kept apart from the scene so that it outlasts a reload."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from sunlit.errors import SceneError

FieldPath: TypeAlias = tuple[str, ...]
"""Names of fields, each within the one before: a material's texture's input, for example."""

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

    def surviving(self, find: Callable[[Target], Any]) -> Self:
        """Less those that the scene has overruled. One whose target is gone may yet return."""
        edits = self
        for target, entries in self.entries.items():
            if (thing := find(target)) is not None:
                edits = edits.without(target, *entries.keys() - self.changes(target, thing).keys())
        return edits


def value_at(thing: Any, path: FieldPath) -> Any:
    """As a value that can be compared, or `MISSING`."""
    for name in path:
        thing = getattr(thing, name, dataclasses.MISSING)
    return tuple(thing.tolist()) if isinstance(thing, np.ndarray) else thing


def by_field(changes: Changes) -> dict[str, Changes]:
    """The changes within each field. One that is itself replaced has the empty path."""
    fields: dict[str, dict[FieldPath, Any]] = {}
    for (name, *rest), value in changes.items():
        fields.setdefault(name, {})[tuple(rest)] = value
    return dict(fields)


def changed(thing: Any, changes: Changes) -> Any:
    if () in changes:
        return changes[()]
    fields = {name: changed(getattr(thing, name), each) for name, each in by_field(changes).items()}
    return replace(thing, **fields) if fields else thing


def fitting(thing: Any, changes: Changes) -> Changes:
    """No changes, if a reload has given the thing other values that rule these out."""
    try:
        changed(thing, changes)
    except SceneError:
        return {}
    return changes
