"""What a file of poses gives."""

import hashlib
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sunlit.errors import SceneWarning
from sunlit.files.sources import reading
from sunlit.scene.camera import Camera

_MAX_BYTES = 1 << 30


class Setting(NamedTuple):
    """Which space poses are in. With no `up`, the axes are the scene's own."""

    is_normalized: bool
    up: str | None = None


@dataclass(frozen=True, repr=False)
class Poses:
    """Only Sunlit's own files tell their `setting`."""

    cameras: tuple[Camera, ...]
    setting: Setting | None = None

    def __repr__(self) -> str:
        """It differs for poses that differ at all."""
        digest = hashlib.sha256()
        for each in self.cameras:
            digest.update(each.to_world.tobytes() + each.intrinsics().tobytes())
            digest.update(repr((each.width, each.height, each.ortho_width)).encode())
        return f"Poses({digest.hexdigest()}, {self.setting})"


def read_bytes(path: Path) -> bytes:
    with reading(path, _MAX_BYTES) as file:
        return file.read()


def warn_of_distortion(path: Path) -> None:
    cause = "the lens's distortion is left out, so the cameras are plain pinholes"
    warnings.warn(f"{path}: {cause}", SceneWarning, 2)
