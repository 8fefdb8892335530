"""Reading a model through one of the native libraries of the extra "models"."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from sunlit.extras import require_extra
from sunlit.files.sources import blaming
from sunlit.formats.isolation import isolated
from sunlit.scene.scene import Scene


def read_in_child(path: Path, kind: str, module: str, read: Callable[[Path, Path], Scene]) -> Scene:
    """`read(path, folder)`. The folder is for the library's copy, and goes even after a crash."""
    with blaming(path):
        require_extra("models", f"reading {kind}", module)
    with tempfile.TemporaryDirectory() as folder:
        return isolated(path, read, path, Path(folder))
