"""A pbrt file as a scene."""

from pathlib import Path

from sunlit.errors import SceneError
from sunlit.scene.scene import Scene


def read_pbrt(path: Path) -> Scene:
    raise SceneError(f"{path}: pbrt's statements are not read yet")
