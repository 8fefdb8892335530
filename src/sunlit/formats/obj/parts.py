"""Which object, material and smoothing group each of an OBJ file's triangles belongs to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.models import MAX_OBJECTS
from sunlit.formats.polygons import Indices
from sunlit.formats.text.words import Statements

_KEYWORDS = [b"o", b"g", b"s", b"usemtl", b"mtllib"]


class Parts:
    """Follows the statements that hold for all the faces after them."""

    def __init__(self) -> None:
        self.libraries: dict[str, Location] = {}
        self.first_uses: dict[str, Location] = {}
        self._state = {"o": "", "g": "", "s": "0", "usemtl": ""}
        self._parts: dict[tuple[str, str], int] = {}
        self._groups = {"0": 0, "off": 0, "": 0}
        self._runs: list[tuple[int, int, int]] = []  # Triangles, their part, their group.

    def add(self, statements: Statements, keywords: NDArray[np.bytes_]) -> None:
        is_change = np.isin(keywords, _KEYWORDS)
        triangles = np.where(keywords == b"f", statements.counts - 2, 0)
        first_run, *runs = np.bincount(np.cumsum(is_change), triangles, 1).astype(int).tolist()
        changes = statements[is_change].whole()
        block = statements.words.block
        self._add_run(first_run)
        for index, (keyword, text) in enumerate(statements[is_change]):
            self._state[keyword] = " ".join(text.split())
            if keyword == "o":
                self._state["g"] = ""
            elif keyword == "mtllib" and text not in self.libraries:
                self.libraries[text] = changes.locate(index)
            elif keyword == "usemtl" and self._state[keyword] not in self.first_uses:
                self.first_uses[self._state[keyword]] = changes.locate(index)
            self._add_run(runs[index])
        if len(self._parts) > MAX_OBJECTS:
            raise block.start.error(f"the file passes the limit of {MAX_OBJECTS:,} objects")

    def smoothing_groups(self) -> Indices:
        """Each triangle's group, or 0 for none."""
        lengths, _, groups = np.array(self._runs, np.int32).T
        return np.repeat(groups, lengths)

    def split(self) -> Iterator[tuple[tuple[str, str], NDArray[Any]]]:
        """Each part's name and material, and its triangles."""
        lengths, parts, _ = np.array(self._runs, np.int32).T
        labels = np.repeat(parts, lengths)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        return zip(self._parts, members, strict=True)

    def _add_run(self, length: int) -> None:
        if length:
            state = self._state
            names = dict.fromkeys([state["o"], "" if state["g"] == "default" else state["g"]])
            key = "/".join(filter(None, names)), state["usemtl"]
            part = self._parts.setdefault(key, len(self._parts))
            group = self._groups.setdefault(state["s"].lower(), len(self._groups))
            self._runs.append((length, part, group))
