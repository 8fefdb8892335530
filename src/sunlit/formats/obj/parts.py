"""Which object, material and smoothing group each of an OBJ file's elements belongs to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.limits import MAX_OBJECTS
from sunlit.formats.text.names import single_spaced, without_comment
from sunlit.formats.text.words import Statements
from sunlit.scene.polygons import Indices

_KEYWORDS = [b"o", b"g", b"s", b"usemtl", b"mtllib"]


class Part(NamedTuple):
    name: str
    material: str


class Runs:
    """Stretches of triangles, or of points, that share their part and their smoothing group."""

    def __init__(self) -> None:
        self.parts: dict[Part, int] = {}
        self._runs: list[tuple[int, int, int]] = []

    def add(self, length: int, part: Part, group: int) -> None:
        self._runs.append((length, self.parts.setdefault(part, len(self.parts)), group))

    def smoothing_groups(self) -> Indices:
        """Each element's group, or 0 for none."""
        lengths, _, groups = np.array(self._runs, np.int32).T
        return np.repeat(groups, lengths)

    def labels(self, resolve: Callable[[str], str]) -> tuple[list[Part], Indices]:
        """The parts, once their materials are resolved, and the number of each element's part."""
        merged: dict[Part, int] = {}
        resolved = (Part(name, resolve(material)) for name, material in self.parts)
        numbers = np.array([merged.setdefault(part, len(merged)) for part in resolved], np.int32)
        lengths, parts, _ = np.array(self._runs, np.int32).T
        return [*merged], np.repeat(numbers[parts], lengths)


class Parts:
    """Follows the statements that hold for all the faces and points after them."""

    def __init__(self) -> None:
        self.libraries: dict[str, Location] = {}
        self.first_uses: dict[str, Location] = {}
        self.triangles = Runs()
        self.points = Runs()
        self._state = {"o": "", "g": "", "s": "0", "usemtl": ""}
        self._groups = {"0": 0, "off": 0, "": 0}

    def add(self, statements: Statements, keywords: NDArray[np.bytes_]) -> None:
        is_change = np.isin(keywords, _KEYWORDS)
        run = np.cumsum(is_change)
        triangles = np.where(keywords == b"f", np.maximum(statements.counts - 2, 0), 0)
        points = np.where(keywords == b"p", statements.counts, 0)
        sums = (np.bincount(run, each, 1).astype(int).tolist() for each in (triangles, points))
        first, *later = zip(*sums, strict=True)
        self._add_run(*first)
        block = statements.words.block
        for (keyword, text, line), lengths in zip(statements[is_change], later, strict=True):
            if keyword == "mtllib":
                self.libraries.setdefault(text, Location(block.start.path, line))
            elif keyword == "usemtl":
                self.first_uses.setdefault(text, Location(block.start.path, line))
            elif keyword == "o":
                self._state["g"] = ""
            self._state[keyword] = text
            if any(lengths):
                self._add_run(*lengths)
        if max(len(self.triangles.parts), len(self.points.parts)) > MAX_OBJECTS:
            raise block.start.error(f"the file passes the limit of {MAX_OBJECTS:,} objects")

    def _add_run(self, triangles: int, points: int) -> None:
        state = self._state
        outer, inner = (single_spaced(without_comment(state[keyword])) for keyword in "og")
        names = dict.fromkeys([outer, "" if inner == "default" else inner])
        part = Part("/".join(filter(None, names)), state["usemtl"])
        if triangles:
            group = self._groups.setdefault(state["s"].lower(), len(self._groups))
            self.triangles.add(triangles, part, group)
        if points:
            self.points.add(points, part, 0)
