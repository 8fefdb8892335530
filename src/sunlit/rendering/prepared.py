"""A scene with all its files read and its buffers built."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.files.provenance import Provenance, tracking
from sunlit.files.sources import UnreadableFileError
from sunlit.images.udim import find_tiles
from sunlit.pack.images import TextureBudget
from sunlit.pack.world import pack_scene
from sunlit.rendering.checkpoints.identity import Subject, identify_subject
from sunlit.rendering.darkness import Darkness
from sunlit.scene import checks
from sunlit.scene.framing import Outline
from sunlit.scene.scene import Scene
from sunlit.scene.staging import stage


class PreparedScene:
    """Image files are hashed as they are packed, for they may be edited before any render."""

    def __init__(self, scene: Scene, budget: TextureBudget) -> None:
        self.scene: Scene = checks.instance_of(Scene, "a Scene")("scene", scene)
        self.budget: TextureBudget = checks.instance_of(TextureBudget, "a TextureBudget")(
            "textures", budget
        )
        with tracking() as provenance:
            self.staged = stage(scene, lambda: self.outline)
            # Before and after, so that a UDIM tile which comes or goes meanwhile is noticed.
            paths = _image_paths(self.staged)
            self.image_digests = {path: _digest(path, provenance) for path in paths}
            self.packed = pack_scene(self.staged, budget)
            self.changed_images = provenance.changed_files() + [
                path for path in paths if _digest(path, provenance) != self.image_digests[path]
            ]
        self.darkness = Darkness(self.staged, self.packed)
        self.object_names = [each.name for each in self.staged.objects]

    @functools.cached_property
    def outline(self) -> Outline:
        return Outline(self.scene.objects)

    @functools.cached_property
    def subject(self) -> Subject:
        return identify_subject(self)

    def make_portable(self) -> None:
        """Drop the description that the buffers were built from, to travel light."""
        self.outline = self.outline
        if not self.changed_images:
            self.subject = self.subject
        self.scene = self.staged = replace(self.scene, objects=(), environment=None)


def _image_paths(scene: Scene) -> list[Path]:
    seen = set[int]()
    waiting: list[Any] = [scene]
    paths = []
    while waiting:
        if id(holder := waiting.pop()) not in seen:
            seen.add(id(holder))
            names = getattr(holder, "__dataclass_fields__", ())
            for value in [getattr(holder, name, None) for name in names] if names else holder:
                if isinstance(value, Path):
                    paths.append(value)
                elif isinstance(value, tuple) or hasattr(value, "__dataclass_fields__"):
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
