"""A scene with all its files read and its buffers built."""

import functools
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sunlit.collector import collector_paused
from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import Provenance, file_digest, signature, tracking
from sunlit.files.sources import UnreadableFileError
from sunlit.images.reading import read_header, read_pixels, read_thumbnail
from sunlit.images.udim import find_tiles
from sunlit.kernels.recipes import Recipe, recipe_for
from sunlit.pack.images import TextureBudget
from sunlit.pack.looks import IMAGE_STAGE
from sunlit.pack.world import Habits, PackedScene, pack_scene
from sunlit.rendering.checkpoints.identity import Subject, identify_subject
from sunlit.rendering.continuity import Continuity
from sunlit.rendering.darkness import Darkness
from sunlit.scene import checks
from sunlit.scene.animation import Animation
from sunlit.scene.framing import Outline, outline_of
from sunlit.scene.memo import Memo
from sunlit.scene.presence import WHITE, Peaks, array_peaks
from sunlit.scene.scene import Scene, framed_objects
from sunlit.scene.staging import stage
from sunlit.scene.textures import ImageSource
from sunlit.scene.twins import Twins

_LARGEST_SEARCHED = 1 << 30  # In bytes of one channel. No budget may change what is found.
_PLAIN = {float, bool, str, type(None), np.ndarray}

_Tiles: TypeAlias = Path | dict[int, Path] | None
"""The files of an image: its own, those of a UDIM set by tile, or none if that has no tile."""


class _History(NamedTuple):
    """What an update needs of the load before it, beyond the scene and its buffers."""

    memo: Memo
    described: Scene  # The scene, and what it was staged to, as their twins made them.
    twins: tuple[Twins, Twins]
    peaks: "_PeakCache"
    recipes: dict[type, Recipe]


class PreparedScene:
    """Image files are hashed as they are packed, for they may be edited before any render.

    It shares what it can with the `earlier` one, which stays as it is. If it is to be `exact`, that
    is only its images. A frame of an animation has a `continuity`, which later ones inherit.
    `paths` are those of the last render.
    """

    @collector_paused()
    def __init__(
        self, scene: Scene, budget: TextureBudget, earlier: "PreparedScene | None" = None, *,
        exact: bool = False, continuity: Continuity | None = None, paths: float = 0,
    ) -> None:  # fmt: skip
        self.scene: Scene = checks.instance_of(Scene, "a Scene")("scene", scene)
        self.budget: TextureBudget = checks.instance_of(TextureBudget, "a TextureBudget")(
            "textures", budget
        )
        self._continuity: Continuity | None = earlier._continuity if earlier else continuity
        past = earlier._history if earlier else None
        twins = past.twins if past else (Twins(), Twins())
        self._described = twins[0].adopt(scene, past.described if past else None)
        self._memo = Memo(past.memo if past else None)
        self._peaks = _PeakCache(past.peaks if past else None)
        images, recipes = _contents(self._described, self._memo)
        habits = Habits()
        if past and (
            exact or any(past.recipes.get(k, each) != each for k, each in recipes.items())
        ):
            self._memo = past.memo.with_only(IMAGE_STAGE)
        elif earlier and past:
            habits = Habits(earlier.packed.origin, earlier.packed.flags, paths=paths)
        if self._continuity and self._continuity.is_steady:
            habits = Habits(self._continuity.origin, habits.flags, self._continuity.movable)
        with tracking() as provenance:
            if earlier:
                provenance.trust(earlier._provenance)
            # Before and after, so that a UDIM tile which comes or goes meanwhile is noticed.
            self.images = {path: _tiles_of(path) for path in images}
            for file in _files_of(self.images):
                provenance.note_file(file)
            self._files = [*map(_signatures, images)]
            staged = stage(self._described, lambda: self.outline, self._peaks.of, self._memo)
            self.staged: Scene = twins[1].adopt(
                staged, earlier.staged if earlier and past else None, twins[0]
            )
            self.packed: PackedScene = pack_scene(
                self.staged, budget, self._memo, self._files, habits
            )
            self._changed = provenance.changed_files() + [
                path for path in images if _tiles_of(path) != self.images[path]
            ]
        self._provenance: Provenance = provenance
        self.darkness = Darkness(self.staged, self.packed, self._peaks.of)
        self.object_names = [each.name for each in self.staged.objects]
        self._history: _History | None = _History(
            self._memo, self._described, twins, self._peaks, recipes
        )

    @functools.cached_property
    def outline(self) -> Outline:
        if self._continuity:
            return self._continuity.outline
        objects = framed_objects(self._described)
        return outline_of(objects, self._peaks.of, self._files, self._memo, self.scene.up)

    @functools.cached_property
    def subject(self) -> Subject:
        return identify_subject(self)

    def image_digests(self) -> dict[Path, object]:
        return _digests_of(self.images, self._provenance.digest_of)

    def changed_images(self) -> list[Path]:
        """Those for which nobody can say which bytes were read."""
        return self._changed or [*filter(self._provenance.is_lost, _files_of(self.images))]

    def afresh(self) -> "PreparedScene":
        """The same scene as a fresh load makes it, but with the images that it has read."""
        return PreparedScene(self.scene, self.budget, self, exact=True)

    def forget(self) -> None:
        """Drop what only an update would need."""
        self._history = None
        self._memo = Memo()
        self.packed.stored.forget()

    def make_portable(self) -> None:
        """Drop the description that the buffers were built from, to travel light."""
        self.outline = self.outline
        if not self.changed_images():
            self.subject = self.subject
        self.forget()
        self._peaks = _PeakCache(None)
        light = replace(self.scene, objects=(), environment=None, medium=None)
        self.scene = self.staged = self._described = light


def continuity_of(animation: Animation) -> Continuity:
    return Continuity(animation, _PeakCache(None).of)


def image_digests(scene: Scene, memo: Memo) -> dict[Path, object]:
    """Of each image file that a scene names. One is hashed again only if it has been touched."""
    paths = _contents(scene, memo)[0]
    return memo.call(_digests, paths, [*map(_signatures, paths)])


class _PeakCache:
    """Each image is read for its `Peaks` once, and again only if its file changes."""

    def __init__(self, earlier: "_PeakCache | None") -> None:
        self._of_files: dict[Path, tuple[object, Peaks]] = {**earlier._of_files} if earlier else {}
        held = earlier._of_others.items() if earlier else ()
        self._of_others: dict[int, tuple[weakref.ref[Any], Peaks]] = {
            key: pair for key, pair in held if pair[0]() is not None
        }

    def of(self, source: ImageSource) -> Peaks:
        if isinstance(source, Path):
            signatures = _signatures(source)
            if source not in self._of_files or self._of_files[source][0] != signatures:
                self._of_files[source] = signatures, _read_peaks(source)
            return self._of_files[source][1]
        if id(source) not in self._of_others or self._of_others[id(source)][0]() is not source:
            self._of_others[id(source)] = weakref.ref(source), _read_peaks(source)
        return self._of_others[id(source)][1]


def _read_peaks(source: Any) -> Peaks:
    """What is wrong with a file is left for the packer to tell, which knows where it is used."""
    if isinstance(source, np.ndarray):
        return array_peaks(source)
    try:
        if isinstance(source, Path) and (tiles := find_tiles(source)):
            shown = (_read_peaks(each) for each in tiles.values())
            return {"rgb": any(each["rgb"] for each in shown), "a": 1}
        header = read_header(source)
        if header.width * header.height * header.dtype.itemsize > _LARGEST_SEARCHED:
            return WHITE
        has_thumbnail = header.has_levels and isinstance(source, Path)
        if has_thumbnail and all(array_peaks(read_thumbnail(source, header)).values()):
            return WHITE  # A coarse level shows that there is something, but not how much at most.
        with warnings.catch_warnings(action="ignore", category=SceneWarning):
            return array_peaks(read_pixels(source))
    except SceneError:
        return WHITE


def _contents(scene: Scene, memo: Memo) -> tuple[list[Path], dict[type, Recipe]]:
    """Its image files, and the recipes of its shaders, which follow the names that those read."""
    looks = {id(each.material): each.material for each in scene.objects}
    glows = (light for each in scene.objects if (light := getattr(each, "light", None)))
    holders = [*looks.values(), *glows, *scene.lights, scene.environment]
    found = dict.fromkeys(
        item for items in memo.each(_files_and_shaders, holders) for item in items
    )
    paths = [each for each in found if isinstance(each, Path)]
    return paths, {each: recipe_for(each) for each in found if isinstance(each, type)}


def _files_and_shaders(holders: Sequence[Any]) -> list[list[Path | type]]:
    return [[*_search(each)] for each in holders]


def _search(root: Any) -> Iterator[Path | type]:
    seen = set[int]()
    waiting: list[Any] = [root] if is_dataclass(root) else []
    while waiting:
        if id(holder := waiting.pop()) not in seen:
            seen.add(id(holder))
            if hasattr(holder, "shader"):
                yield type(holder)
            names = getattr(holder, "__dataclass_fields__", ())
            values = [getattr(holder, name, None) for name in names] if names else holder
            for value in [each for each in values if type(each) not in _PLAIN]:
                if isinstance(value, Path):
                    yield value
                elif isinstance(value, tuple) or is_dataclass(value):
                    waiting.append(value)


def _signatures(path: Path) -> object:
    """They change whenever the image does, or a tile of it."""
    try:
        tiles = find_tiles(path) or {0: path}
    except UnreadableFileError:
        return None
    return path, [(tile, signature(file)) for tile, file in tiles.items()]


def _digests(paths: list[Path], _signatures: object) -> dict[Path, object]:
    return _digests_of({path: _tiles_of(path) for path in paths}, file_digest)


def _tiles_of(path: Path) -> _Tiles:
    """An image that the packer has no use for need not exist."""
    try:
        return find_tiles(path) or path
    except UnreadableFileError:
        return None


def _files_of(images: dict[Path, _Tiles]) -> Iterator[Path]:
    for tiles in filter(None, images.values()):
        yield from tiles.values() if isinstance(tiles, dict) else [tiles]


def _digests_of(
    images: dict[Path, _Tiles], digest_of: Callable[[Path], str | None]
) -> dict[Path, object]:
    def digest(tiles: _Tiles) -> object:
        if isinstance(tiles, dict):
            return [(tile, digest_of(file)) for tile, file in tiles.items()]
        return tiles and digest_of(tiles)

    return {path: digest(tiles) for path, tiles in images.items()}
