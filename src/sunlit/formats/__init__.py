"""Files to scenes and images, and back."""

import os
from collections.abc import Callable
from pathlib import Path

from sunlit.formats.cltracer import read_cltracer
from sunlit.formats.xml import read_xml
from sunlit.scene.errors import SceneError
from sunlit.scene.scene import Scene

_READERS: dict[str, Callable[[Path], Scene]] = {".xml": read_xml, ".in": read_cltracer}


def load(path: str | os.PathLike[str]) -> Scene:
    """Read a scene file, in the format that its extension names."""
    file = Path(path)
    read = _READERS.get(file.suffix.lower())
    if read is not None:
        return read(file)
    cause = "is a folder" if os.path.isdir(file) else "unknown scene format"  # noqa: PTH112
    raise SceneError(f"{file}: {cause}; expected a file ending in {', '.join(_READERS)}")
