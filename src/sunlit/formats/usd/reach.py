"""Finding the layers and the images that a stage names, on disk and within packages."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sunlit.errors import SceneError
from sunlit.files.sources import UnreadableFileError, blaming, excerpt, quote, reading
from sunlit.formats.assets import (
    IMAGE_SUFFIXES,
    AssetResolver,
    Place,
    folder_above,
    is_private,
    is_usable_image,
    not_found,
)
from sunlit.formats.limits import Inflater
from sunlit.images.udim import find_tiles
from sunlit.scene.textures import EncodedImage

LAYER_SUFFIXES = ".usd", ".usda", ".usdc", ".usdz"
MAX_FILE_BYTES = 64 << 30

_PACKAGE = ".usdz"
_LEVELS_BELOW_ASSETS = 4
_MAX_NESTING = 8
_WITHIN_PACKAGE = re.compile(r"(.+?\.usdz)\[(.+)\]", re.IGNORECASE)
_UDIM = re.compile(r"<udim>|%\(udim\)d", re.IGNORECASE)
_HINT = "if it is in the stage's project, give that folder as --project-root or project_root="


class Source(NamedTuple):
    """A file, and the way to one of its members through packages within packages."""

    path: Path
    members: tuple[str, ...] = ()

    def __str__(self) -> str:
        inner = "".join(f"[{excerpt(each)}" for each in self.members)
        return f"{self.path}{inner}{']' * len(self.members)}"

    @property
    def name(self) -> str:
        return posixpath.basename(self.members[-1]) if self.members else self.path.name

    def member(self, name: str) -> "Source":
        return Source(self.path, (*self.members, name))


class Reach:
    """What one stage may read. docs/usd.md has the rules."""

    def __init__(self, stage: Path, project_root: Path | None) -> None:
        folder = stage.parent.resolve()
        self._stage = stage
        self._given = [project_root.resolve()] if project_root else []
        self._roots = [*self._given, *_holder_of_assets(folder)]
        self._widest = [folder_above(folder), *self._roots]
        self._for_layers = AssetResolver(stage, *self._roots)
        self._for_images: dict[Path, AssetResolver] = {}
        self._packages: dict[Source, zipfile.ZipFile] = {}
        self._names: dict[Source, dict[str, str]] = {}
        self._contents: dict[Source, EncodedImage] = {}
        self._inflater = Inflater()

    def layer(self, reference: str, anchor: Source, place: Place) -> Source | None:
        """The layer that the one at `anchor` names. It may be a package."""
        if nested := _WITHIN_PACKAGE.fullmatch(reference):
            package = self.layer(nested[1], anchor, place)
            return package and self.layer(nested[2], package.member(""), place)
        if anchor.members:
            found = self._member(reference, anchor)
        else:
            folders = self._folder_of(anchor), *self._given
            file = self._for_layers.find_for_scene(reference, LAYER_SUFFIXES, place, *folders)
            found = Source(file) if file else None
        return found if found and _has_suffix(found.name, LAYER_SUFFIXES) else None

    def image(self, reference: str, anchor: Source, place: Place) -> dict[int | None, object]:
        """A texture's source under `None`, or those of a package's UDIM tiles by their numbers."""
        if nested := _WITHIN_PACKAGE.fullmatch(reference):
            if package := self.layer(nested[1], anchor, place):
                return self.image(nested[2], package.member(""), place)
        elif anchor.members:
            if images := self._packed_images(reference, anchor):
                is_usable = all(is_usable_image(each, place) for each in images.values())
                return {**images} if is_usable else {}
        elif files := self._image_files(reference, self._folder_of(anchor)):
            return {None: files[0]} if is_usable_image(files[-1], place) else {}
        place.warn(f"the texture {self.refusal(reference, anchor)}")
        return {}

    def refusal(self, reference: str, anchor: Source) -> str:
        """The end of a message on what was not found."""
        if anchor.members:
            return f"{quote(reference)} is not in the package, and is left out"
        return f"{not_found(reference)}, and is left out; {_HINT}"

    def root_layer(self, source: Source) -> Source:
        """That of a package is its first file."""
        while _has_suffix(source.name, [_PACKAGE]):
            names = [name for name in self._package(source).namelist() if not name.endswith("/")]
            if not names or not _has_suffix(names[0], LAYER_SUFFIXES):
                raise SceneError(f"{source}: the package does not start with a USD layer")
            source = source.member(names[0])
        return source

    def contents(self, source: Source, count: int = -1) -> bytes:
        """All of a member. Of a file, `count` bytes."""
        if not source.members:
            with reading(source.path, MAX_FILE_BYTES) as file:
                return file.read(count)
        package = self._package(Source(source.path, source.members[:-1]))
        entry = package.getinfo(source.members[-1])
        with blaming(source):
            self._inflater.count(entry.compress_size, entry.file_size)
        try:
            return package.read(entry)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise _damaged(source, error) from None

    def _package(self, source: Source) -> zipfile.ZipFile:
        if len(source.members) > _MAX_NESTING:
            raise SceneError(f"{source.path}: packages are nested past the limit of {_MAX_NESTING}")
        if source not in self._packages:
            data = self.contents(source, 0)
            try:
                file = io.BytesIO(data) if source.members else source.path
                self._packages[source] = zipfile.ZipFile(file)
            except (zipfile.BadZipFile, OSError, RuntimeError, ValueError) as error:
                raise _damaged(source, error) from None
        return self._packages[source]

    def _member(self, reference: str, anchor: Source) -> Source | None:
        """From the layer's folder or the package's top, and then by ever shorter ends."""
        package = Source(anchor.path, anchor.members[:-1])
        if package not in self._names:
            listed = self._package(package).namelist()
            loose = {_normal(name).casefold(): name for name in listed}
            self._names[package] = loose | {name: name for name in listed}
        names = self._names[package]
        parts = reference.replace("\\", "/").split("/")
        for start in range(len(parts)):
            for folder in posixpath.dirname(anchor.members[-1]), "":
                path = _normal(posixpath.join(folder, *parts[start:]))
                if name := names.get(path) or names.get(path.casefold()):
                    return package.member(name)
        return None

    def _packed_images(self, reference: str, anchor: Source) -> dict[int | None, EncodedImage]:
        names: dict[int | None, str] = {None: reference}
        if _UDIM.search(reference):
            names = {tile: _UDIM.sub(str(1001 + tile), reference) for tile in range(100)}
        images = {}
        for tile, name in names.items():
            if member := self._member(name, anchor):
                if member not in self._contents:
                    self._contents[member] = EncodedImage(self.contents(member), member.name)
                images[tile] = self._contents[member]
        return images

    def _image_files(self, reference: str, folder: Path) -> list[Path]:
        """The image's file, or the name of a UDIM set and then its tiles."""
        if folder not in self._for_images:
            above = folder_above(folder)
            own = above if any(map(above.is_relative_to, self._widest)) else folder
            self._for_images[folder] = AssetResolver(self._stage, own, *self._given)
        assets = self._for_images[folder]
        starts = folder, *self._given
        *parents, name = re.split(r"[/\\]", reference)
        if not _UDIM.search(name):
            file = assets.find(reference, IMAGE_SUFFIXES, *starts)
            return [file] if file else []
        if (found := assets.find_folder("/".join(parents), *starts)) is None:
            return []
        try:
            tiles = [*(find_tiles(found / name) or {}).values()]
        except UnreadableFileError:
            return []
        is_allowed = all(assets.may_read(each, IMAGE_SUFFIXES) for each in tiles)
        return [found / name, *tiles] if is_allowed else []

    def _folder_of(self, layer: Source) -> Path:
        """A link to a layer may lie in a linked folder that is out of reach."""
        folder = layer.path.parent.resolve()
        ways = (folder.relative_to(each) for each in self._widest if folder.is_relative_to(each))
        is_open = any(not any(part.startswith(".") for part in way.parts) for way in ways)
        return folder if is_open else self._stage.parent.resolve()


def _holder_of_assets(folder: Path) -> list[Path]:
    """Projects keep their models under `assets`, and what those share beside it."""
    for each in [folder, *folder.parents][: _LEVELS_BELOW_ASSETS + 1]:
        if each.name.lower() == "assets":
            return [] if is_private(each.parent) else [each.parent]
    return []


def _has_suffix(name: str, suffixes: Collection[str]) -> bool:
    return posixpath.splitext(name)[1].lower() in suffixes


def _normal(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _damaged(source: Source, error: Exception) -> SceneError:
    return SceneError(f"{source}: the package is damaged ({excerpt(str(error))})")
