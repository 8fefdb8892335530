"""Gathering a file's curves, of which there may be millions, into one part for each surface."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.pbrt.curves import Strand, Strands, form_of, read_strands
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.parts import Gatherer, Group, Part, Surface
from sunlit.formats.tracks import Track
from sunlit.scene.curves import MAX_POINTS
from sunlit.scene.transforms import identity

_BATCH = 8192
_IN_PLACE = identity()


@dataclass(eq=False)
class _Lock:
    """Strands of one form. Those that stand still have their transforms applied to them."""

    group: Group
    surface: Surface
    track: Track
    location: Location
    waiting: list[Strand] = field(default_factory=list)
    read: list[Strands] = field(default_factory=list)


class Comb:
    def __init__(self, gatherer: Gatherer) -> None:
        self._gatherer = gatherer
        self._locks: dict[Hashable, _Lock] = {}
        self._points = 0
        self._has_ribbons = False

    def add(self, group: Group, surface: Surface, shape: Definition, to_world: Track) -> None:
        is_still = to_world.ndim == 2
        track = _IN_PLACE if is_still else to_world
        key = group, surface, id(track), form_of(shape)
        if (lock := self._locks.get(key)) is None:
            lock = self._locks[key] = _Lock(group, surface, track, shape.location)
        lock.waiting.append(Strand(shape, to_world if is_still else _IN_PLACE))
        if len(lock.waiting) >= _BATCH:
            self._read(lock)

    def finish(self) -> None:
        for lock in self._locks.values():
            if lock.waiting:
                self._read(lock)
            if lock.read:
                part = Part(Strands.joined(lock.read), lock.track, lock.surface, lock.location)
                self._gatherer.append(lock.group, part)
        self._locks = {}

    def _read(self, lock: _Lock) -> None:
        batch = lock.waiting
        lock.waiting = []
        try:
            lock.read.append(self._strands(lock, batch))
        except SceneError as error:
            lock.group.refuse(self._first_fault(lock, batch) or error)
            return
        self._points += len(lock.read[-1].points)
        if self._points > MAX_POINTS:
            raise batch[-1].shape.location.error(f"curves pass the limit of {MAX_POINTS:,} points")

    def _strands(self, lock: _Lock, batch: list[Strand]) -> Strands:
        first = batch[0].shape
        with first.reading() as parameters:
            strands = read_strands(batch, parameters)
            if parameters.text("type", "") == "ribbon" and not self._has_ribbons:
                self._has_ribbons = True
                first.location.warn("ribbons are drawn as round curves")
            lock.surface = self._gatherer.overridden(lock.surface, first, parameters)
        return strands

    def _first_fault(self, lock: _Lock, batch: list[Strand]) -> SceneError | None:
        """An error in a batch names the line of its first strand, so each is tried alone."""
        try:
            for strand in batch:
                self._strands(lock, [strand])
        except SceneError as error:
            return error
        return None
