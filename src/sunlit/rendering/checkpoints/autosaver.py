"""Saving a long render as it goes."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from sunlit.files.atomic import remove_drafts
from sunlit.rendering.checkpoints.file import Checkpoint

_log = logging.getLogger(__name__)


class Autosaver:
    """Writes a checkpoint and calls `refresh`, every so often. A failure never ends the render."""

    def __init__(
        self,
        path: Path | None,
        state: Callable[[], Checkpoint],
        seconds: float,
        refresh: Callable[[], None],
    ) -> None:
        self._path = path
        self._state = state
        self._seconds = seconds
        self._refresh = refresh
        self._due = time.monotonic() + seconds
        self.is_behind = False
        """Whether the last attempt to write the checkpoint failed."""
        if path:
            remove_drafts(path)

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.save()
            self._refresh()
            self._due = time.monotonic() + self._seconds

    def save(self) -> None:
        if self._path is None:
            return
        try:
            self._state().write(self._path)
            self.is_behind = False
        except OSError as error:
            if not self.is_behind:
                kept = (
                    "the last good checkpoint is kept"
                    if self._path.exists()
                    else "there is none yet"
                )
                _log.error(
                    "error: cannot write the checkpoint %s: %s; %s",
                    self._path,
                    error.strerror,
                    kept,
                )
            self.is_behind = True
