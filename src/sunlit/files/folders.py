"""Searching a folder. Readers do it through here, so that a batch sees when an answer changes."""

import functools
import os
import re
import unicodedata
from pathlib import Path

from sunlit.files.provenance import Search, note_search


class Folder:
    """A folder's entries, as they were when this was made. Broken links are never found."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._names = sorted(entry.name for entry in path.iterdir())
        except (OSError, ValueError):
            self._names = []

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        return {_folded(name): name for name in self._names} | {name: name for name in self._names}

    def find(self, name: str) -> str | None:
        """The entry of this name, or else one that differs only in case or Unicode form."""
        return next(iter(self.search(name, is_pattern=False)), None)

    def search(self, query: str, *, is_pattern: bool) -> list[str]:
        """The entries that match a regular expression whole, or the best one for a name."""
        if is_pattern:
            names = filter(re.compile(query).fullmatch, self._names)
        else:
            best = self._spellings.get(query) or self._spellings.get(_folded(query))
            names = filter(None, [best])
        found = [name for name in names if os.path.exists(self._path / name)]  # noqa: PTH110
        note_search(Search(self._path, query, is_pattern), found)
        return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
