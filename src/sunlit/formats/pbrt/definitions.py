"""Statements that are kept to be read later, and the names that they go by.

A definition is read only when a shape needs it. So it may come after its use, and one that
nothing uses cannot spoil the scene.
"""

import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from sunlit.files.sources import Location
from sunlit.formats.pbrt.parameters import Parameters, Scope
from sunlit.formats.pbrt.scanner import Parameter, named
from sunlit.scene.transforms import Matrix, identity


@dataclass(frozen=True, eq=False, slots=True)
class Definition:
    """`kind` is such as "diffuse" or "imagemap", and `name` is the one that the file gives it."""

    kind: str
    parameters: dict[str, Parameter]
    location: Location
    scope: Scope
    inherited: dict[str, Parameter] | None = None
    to_world: Matrix = field(default_factory=identity)
    name: str = ""

    @contextmanager
    def reading(self) -> Iterator[Parameters]:
        parameters = Parameters(self.parameters, self.location, self.scope, self.inherited)
        with parameters.blamed():
            yield parameters
        parameters.report_unused()


class Reference(NamedTuple):
    """The name of a material or a medium, which may be defined only later."""

    name: str
    location: Location


class Names:
    """Each name's definitions through time, since pbrt-v3 lets a block redefine one for a while.

    A name is a pair, such as ("float texture", "bumps").
    """

    def __init__(self) -> None:
        self.now = 0
        self._history: dict[tuple[str, str], list[tuple[int, Definition]]] = {}
        self._shadowed: list[tuple[tuple[str, str], Definition]] = []

    def define(self, what: str, definition: Definition) -> None:
        key = what, definition.name
        if earlier := self.find(*key, self.now):
            if definition.scope.version > 3:
                cause = f"the {what} {named(definition.name)} is already defined"
                raise definition.location.error(f"{cause}, at {earlier.location}")
            self._shadowed.append((key, earlier))
        self._record(key, definition)

    def find(self, what: str, name: str, when: int) -> Definition | None:
        """The one that held at that time, or else the first."""
        history = self._history.get((what, name))
        if history is None:
            return None
        return history[max(bisect.bisect(history, when, key=lambda each: each[0]) - 1, 0)][1]

    def mark(self) -> int:
        return len(self._shadowed)

    def restore(self, mark: int) -> None:
        """Bring back what has been redefined since the `mark`."""
        while len(self._shadowed) > mark:
            self._record(*self._shadowed.pop())

    def _record(self, key: tuple[str, str], definition: Definition) -> None:
        self.now += 1
        self._history.setdefault(key, []).append((self.now, definition))
