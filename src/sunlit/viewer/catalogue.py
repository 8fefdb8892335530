"""The objects and lights of a scene as the page lists them, and the targets of edits in them."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sunlit.scene.editing import Key, Kind
from sunlit.scene.inputs import nodes_of
from sunlit.scene.lights import Light
from sunlit.scene.materials import Material
from sunlit.scene.scene import Scene
from sunlit.viewer.edits import Changes, Edits, Role, Target, fitting

_LINE = re.compile(r" \(line \d+\)$")  # Readers name things by their lines, which edits shift.


class Catalogue:
    """An index counts the objects, and then the lights."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.things: list[Any] = [*scene.objects, *scene.lights]
        self.identities = [
            *_identities("object", scene.objects),
            *_identities("light", scene.lights),
        ]
        self._places = {each: index for index, each in enumerate(self.identities)}
        self.lights = [index for index, each in enumerate(self.things) if shines(each)]
        self.users = Counter(id(each.material) for each in scene.objects)
        self._things = {
            target: thing for index in range(len(self.things)) for target, thing in self._in(index)
        }

    def targets(self, index: int) -> list[Target]:
        return [target for target, _ in self._in(index)]

    def title(self, index: int) -> str:
        """Things with one name are told apart by a number."""
        thing = self.things[index]
        identity = self.identities[index]
        is_plain = thing.name != identity.name or (thing.name and self._is_alone(identity))
        return str(
            thing.name if is_plain else f"{thing.name or type(thing).__name__} {identity.rank + 1}"
        )

    def namesakes(self, identity: Target) -> list[int]:
        """The indices of all that differ from it only by their ranks."""
        ranked = (identity._replace(rank=rank) for rank in itertools.count())
        return [
            self._places[each] for each in itertools.takewhile(self._places.__contains__, ranked)
        ]

    def find(self, target: Target) -> Any:
        return self._things.get(target)

    def address(self, target: Target) -> tuple[Key, Kind]:
        """What `Scene.edit` knows it by."""
        if target.role == "surface":
            return [*self.users].index(id(self.find(target))), "material"
        if target.role == "material":
            return target.name, "material"
        kind: Kind = "light" if target.role == "light" else "object"
        identity = Target(kind, target.name, target.rank)
        index = self._places[identity]
        if self._is_alone(identity) and target.name and target.name == self.things[index].name:
            return target.name, kind
        return index - len(self.scene.objects) * (kind == "light"), kind

    def applicable(self, edits: Edits) -> Iterator[tuple[Target, Changes]]:
        """The edits of its materials and lights that hold, and that go with their other values."""
        for target in edits.entries:
            if changes := fitting(self.find(target), edits.changes(target, self.find(target))):
                yield target, changes

    def _is_alone(self, identity: Target) -> bool:
        return identity._replace(rank=1) not in self._places

    def _in(self, index: int) -> Iterator[tuple[Target, Any]]:
        thing = self.things[index]
        if index >= len(self.scene.objects):
            yield self.identities[index], thing
            return
        if light := getattr(thing, "light", None):
            yield self.identities[index]._replace(role="glow"), light
        yield self._materials[id(thing.material)], thing.material

    @functools.cached_property
    def _materials(self) -> dict[int, Target]:
        """An index of materials would shift with each new one, so objects stand for the unnamed."""
        parts = (each for each in nodes_of(self.scene.materials) if isinstance(each, Material))
        # A blend also holds copies of its halves, which at worst makes a name seem to be taken.
        names = Counter(each.name for each in parts)
        targets: dict[int, Target] = {}
        for shape, identity in zip(self.scene.objects, self.identities, strict=False):
            name = shape.material.name
            target = identity._replace(role="surface")
            if name and names[name] == 1 and not _LINE.search(name):
                target = Target("material", name)
            targets.setdefault(id(shape.material), target)
        return targets


def shines(thing: Any) -> bool:
    return isinstance(thing, Light) or getattr(thing, "light", None) is not None


def _identities(role: Role, things: Sequence[Any]) -> Iterator[Target]:
    seen = Counter[str]()
    for each in things:
        name = _LINE.sub("", each.name)
        yield Target(role, name, seen[name])
        seen[name] += 1
