"""Noticing that files were saved.

Asking for their status sees a save through a rename, a link or a network drive alike, and it can
tell of a save that came while the scene was still being read.
"""

import asyncio
import time
from collections.abc import Iterable
from pathlib import Path

from sunlit.files.provenance import Provenance, signature

_POLL_SECONDS = 0.15
_IDLE_SHARE = 30  # With very many files, it waits this many times as long as it looks.


class Watch:
    def __init__(self) -> None:
        self._files: dict[Path, tuple[int, ...]] = {}
        self._folders: dict[Path, tuple[int, ...]] = {}
        self._is_behind = False

    def begin(self) -> None:
        """Call this before the files are read."""
        self._files = _signatures(self._files)
        self._folders = {}

    def note(self, files: Iterable[Path]) -> None:
        """Call this as soon as they are read, for a save may come while the scene is loaded."""
        self._files = _signatures(files) | self._files

    def keep(self, files: Iterable[Path], provenance: Provenance) -> None:
        """Watch just the files of a reading that has succeeded."""
        paths = {*files, *provenance.files}
        self._files = {path: self._files.get(path) or signature(path) for path in paths}
        self._is_behind = bool(provenance.changed_files())

    def add(self, files: Iterable[Path], provenance: Provenance) -> None:
        """Watch those of a failed one too, and their folders: it may miss a file yet to come."""
        self.keep([*self._files, *files], provenance)
        searched = {each.folder for each in provenance.searches}
        self._folders = _signatures(searched | {each.parent for each in self._files})

    async def saved(self) -> None:
        """Wait until something has changed, and has then been left alone for a moment."""
        last = None
        pause = _POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            known = self._files | self._folders
            start = time.perf_counter()
            now = await asyncio.to_thread(_signatures, known)
            pause = min(max(_POLL_SECONDS, _IDLE_SHARE * (time.perf_counter() - start)), 1)
            if now == last and (now != known or self._is_behind):
                return
            last = now


def _signatures(paths: Iterable[Path]) -> dict[Path, tuple[int, ...]]:
    return {path: signature(path) for path in paths}
