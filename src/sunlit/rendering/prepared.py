"""A scene with all its files read and its buffers built."""

import functools
import warnings
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import Provenance, tracking
from sunlit.files.sources import UnreadableFileError
from sunlit.images.reading import read_header, read_pixels
from sunlit.images.udim import find_tiles
from sunlit.pack.images import TextureBudget
from sunlit.pack.world import pack_scene
from sunlit.rendering.checkpoints.identity import Subject, identify_subject
from sunlit.rendering.darkness import Darkness
from sunlit.scene import checks
from sunlit.scene.framing import Outline
from sunlit.scene.presence import WHITE, Peaks, array_peaks
from sunlit.scene.scene import Scene, framed_objects
from sunlit.scene.staging import stage
from sunlit.scene.textures import ImageSource

_PLAIN = {float, bool, str, type(None), np.ndarray}


class PreparedScene:
    """Image files are hashed as they are packed, for they may be edited before any render."""

    def __init__(self, scene: Scene, budget: TextureBudget) -> None:
        self.scene: Scene = checks.instance_of(Scene, "a Scene")("scene", scene)
        self.budget: TextureBudget = checks.instance_of(TextureBudget, "a TextureBudget")(
            "textures", budget
        )
        self._peaks: dict[object, Peaks] = {}
        with tracking() as provenance:
            self.staged = stage(scene, lambda: self.outline, self._image_peaks)
            # Before and after, so that a UDIM tile which comes or goes meanwhile is noticed.
            paths = _image_paths(self.staged)
            self.image_digests = {path: _digest(path, provenance) for path in paths}
            self.packed = pack_scene(self.staged, budget)
            self.changed_images = provenance.changed_files() + [
                path for path in paths if _digest(path, provenance) != self.image_digests[path]
            ]
        self.darkness = Darkness(self.staged, self.packed, self._image_peaks)
        self.object_names = [each.name for each in self.staged.objects]

    @functools.cached_property
    def outline(self) -> Outline:
        return Outline(framed_objects(self.scene), self._image_peaks)

    @functools.cached_property
    def subject(self) -> Subject:
        return identify_subject(self)

    def make_portable(self) -> None:
        """Drop the description that the buffers were built from, to travel light."""
        self.outline = self.outline
        if not self.changed_images:
            self.subject = self.subject
        self.scene = self.staged = replace(self.scene, objects=(), environment=None, medium=None)

    def _image_peaks(self, source: ImageSource) -> Peaks:
        key = source if isinstance(source, Path) else id(source)
        if key not in self._peaks:
            self._peaks[key] = _read_peaks(source, self.budget)
        return self._peaks[key]


def _read_peaks(source: Any, budget: TextureBudget) -> Peaks:
    """What is wrong with a file is left for the packer to tell, which knows where it is used."""
    if isinstance(source, np.ndarray):
        return array_peaks(source)
    try:
        if isinstance(source, Path) and (tiles := find_tiles(source)):
            shown = (_read_peaks(each, budget) for each in tiles.values())
            return {"rgb": any(each["rgb"] for each in shown), "a": 1}
        header = read_header(source)
        if header.width * header.height * header.dtype.itemsize > budget.mebibytes * 2**18:
            return WHITE
        with warnings.catch_warnings(action="ignore", category=SceneWarning):
            return array_peaks(read_pixels(source))
    except SceneError:
        return WHITE


def _image_paths(scene: Scene) -> list[Path]:
    seen = set[int]()
    waiting: list[Any] = [scene]
    paths = []
    while waiting:
        if id(holder := waiting.pop()) not in seen:
            seen.add(id(holder))
            names = getattr(holder, "__dataclass_fields__", ())
            values = [getattr(holder, name, None) for name in names] if names else holder
            for value in [each for each in values if type(each) not in _PLAIN]:
                if isinstance(value, Path):
                    paths.append(value)
                elif isinstance(value, tuple) or is_dataclass(value):
                    waiting.append(value)
    return [*dict.fromkeys(paths)]


def _digest(path: Path, provenance: Provenance) -> str | list[tuple[int, str | None]] | None:
    """An image that the packer has no use for need not exist."""
    try:
        tiles = find_tiles(path)
    except UnreadableFileError:
        return None
    if tiles is None:
        return provenance.note_file(path)
    return [(tile, provenance.note_file(file)) for tile, file in tiles.items()]
