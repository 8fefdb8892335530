"""The checkpoints of frames."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sunlit.rendering.checkpoints.file import Checkpoint
from sunlit.rendering.checkpoints.identity import Identity
from sunlit.rendering.checkpoints.looks import LOOK
from sunlit.rendering.film import Film


@dataclass(frozen=True)
class Keeping:
    """Where a frame's samples go every so many `seconds`, and when it is stopped.

    A user's checkpoint stays. A scratch one is named for its frame's stamp, and is only for a frame
    that is unfinished.
    """

    path: Path
    seconds: float
    is_scratch: bool

    def of_slice(self, number: int, count: int) -> Path:
        label = f"-{number + 1}of{count}" if count > 1 else ""
        return self.path.with_stem(self.path.stem + label)


@dataclass(frozen=True)
class Scratch(Checkpoint):
    """One that is not written once it is no longer needed."""

    is_needed: Callable[[], bool] = bool

    def write(self, path: Path) -> None:
        if self.is_needed():
            super().write(path)


def named_by_path(film: Film) -> Checkpoint:
    """One whose file's name says what it is a picture of, which spares hashing the scene."""
    size = {"width": film.width, "height": film.height}
    return Checkpoint(film, Identity({1: size, 2: size}, LOOK, []), [0], "srgb")
