"""Finding the files that a model names, without letting it read the rest of the machine."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Protocol

from sunlit.files.folders import Folder
from sunlit.files.sources import UnreadableFileError, quote
from sunlit.formats.text.names import printable
from sunlit.images.reading import read_header
from sunlit.scene.textures import EncodedImage

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".gif", ".dds", ".psd"),
    *(".tif", ".tiff", ".tx", ".exr", ".hdr", ".ppm", ".pgm", ".ktx2"),
)
_MAX_DEPTH = 32
# In Shift JIS, Big5 and GBK, a character may end in the byte of a backslash.
_SEPARATORS = r"[/\\]", r"/|(?<![^\0-\x7f])\\"

NOT_FOUND = "is missing, or outside the folders that a model may read"


class Place(Protocol):
    """Somewhere in a model's file."""

    def warn(self, cause: str) -> None: ...


class AssetResolver:
    """The files within a model's reach.

    These are all those under its own folder, and those of the expected kind under the folder above,
    unless that is the home or the root folder, or under any of the `further` real paths. Links
    count as where they lead.
    """

    def __init__(self, model: Path, *further: Path) -> None:
        self._folder = model.parent.resolve()
        # Caches of data sets keep a model and its files as links into one store.
        self._own_folders = self._folder, model.resolve().parent
        self._project = folder_above(self._folder)
        self._projects = self._project, *further
        self._listings: dict[Path, Folder] = {}
        self._images: dict[tuple[str, Path | None], Path | None] = {}

    def find(self, reference: str, suffixes: Collection[str], *folders: Path | None) -> Path | None:
        """The file meant from `folders` or the model's, whatever its letter case and slashes."""
        matches = self._matches(reference, folders)
        return next((each for each in matches if self.may_read(each, suffixes)), None)

    def find_for_scene(
        self, reference: str, suffixes: Collection[str], place: Place, *folders: Path
    ) -> Path | None:
        """Also from the folder above. A file that has only the end of its path gets a warning."""
        starts = *folders, self._folder, self._project
        found = self.find(reference, suffixes, *starts)
        if found and not self._is_as_written(found, reference, starts):
            shown = printable(os.path.relpath(found, self._folder))
            place.warn(f"the file {not_found(reference)}; {quote(shown)} is read in its place")
        return found

    def find_folder(self, reference: str, *folders: Path | None) -> Path | None:
        """A folder to search from. What may be read in it is still up to `find`."""
        return next(filter(os.path.isdir, self._matches(reference, folders)), None)

    def image(self, reference: str, place: Place, folder: Path | None = None) -> Path | None:
        """A texture's file. One that cannot be used gets one warning."""
        if (reference, folder) not in self._images:
            found = self.find(reference, IMAGE_SUFFIXES, folder)
            if found is None:
                place.warn(f"the texture {not_found(reference)}; it is left out")
            self._images[reference, folder] = (
                found if found and is_usable_image(found, place) else None
            )
        return self._images[reference, folder]

    def _matches(self, reference: str, folders: Iterable[Path | None]) -> Iterator[Path]:
        starts = dict.fromkeys([*filter(None, folders), self._folder])
        for parts, start in itertools.product(_readings(reference), starts):
            if found := self._follow(start, parts):
                yield found

    def _is_as_written(self, found: Path, reference: str, starts: Collection[Path]) -> bool:
        if any(start / reference == found for start in starts):
            return True
        ways = itertools.product(starts, _splittings(reference))
        return any(self._follow(start, parts) == found for start, parts in ways)

    def _follow(self, path: Path, parts: list[str]) -> Path | None:
        """Only names that a folder lists are joined, so no part can be a drive or a device."""
        for part in parts:
            if part == "..":
                path = path.parent
                if not any(map(path.is_relative_to, self._projects)):
                    return None
            elif name := self._listing(path).find(part):
                path /= name
            else:
                return None
        return path

    def _listing(self, folder: Path) -> Folder:
        if folder not in self._listings:
            self._listings[folder] = Folder(folder)
        return self._listings[folder]

    def may_read(self, path: Path, suffixes: Collection[str]) -> bool:
        """Whether it is a file within reach."""
        file = Path(os.path.realpath(path))
        reach = [*self._own_folders, *self._projects * (file.suffix.lower() in suffixes)]
        return os.path.isfile(file) and any(  # noqa: PTH113
            not any(part.startswith(".") for part in file.relative_to(folder).parts)
            for folder in reach
            if file.is_relative_to(folder)
        )


def is_private(folder: Path) -> bool:
    """Whether it is the home or the root folder."""
    return folder in (folder.parent, Path(os.path.realpath(os.path.expanduser("~"))))  # noqa: PTH111


def folder_above(folder: Path) -> Path:
    """Or the folder itself, if that one is private."""
    return folder if is_private(folder.parent) else folder.parent


def not_found(reference: str) -> str:
    """The start of a message on a file that `find` did not give."""
    hint = " (the name is not UTF-8)" if re.search("[\udc80-\udcff]", reference) else ""
    return f"{quote(printable(reference))}{hint} {NOT_FOUND}"


def is_usable_image(image: Path | EncodedImage, place: Place) -> bool:
    """Whether an image opens. If not, a warning says why."""
    try:
        read_header(image)
    except UnreadableFileError as error:
        place.warn(f"the texture {quote(printable(error.path.name))} is left out: {error.reason}")
        return False
    return True


def _readings(reference: str) -> Iterator[list[str]]:
    """The path and ever shorter ends of it, which are all taken as relative."""
    for parts in _splittings(reference):
        for start in range(len(parts) or 1):
            yield parts[start:]
        yield ["textures", *parts[-1:]]


def _splittings(reference: str) -> Iterator[list[str]]:
    for split in dict.fromkeys(tuple(re.split(each, reference)) for each in _SEPARATORS):
        yield [part for part in split if part not in ("", ".")][-_MAX_DEPTH:]
