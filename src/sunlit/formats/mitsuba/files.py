"""Finding the files that a scene names, along its search path."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from sunlit.formats.assets import AssetResolver, not_found
from sunlit.formats.xml.values import Written

MAX_FOLDERS = 100


@dataclass(frozen=True, eq=False)
class SearchPath:
    """Folders to try in turn: those of `<path>`, the scene's, and that of the file at hand."""

    assets: AssetResolver
    folders: tuple[Path, ...]

    def find(self, name: Written[str], suffixes: Collection[str]) -> Path:
        found = self.assets.find_for_scene(name.value, suffixes, name.location, *self._starts(name))
        if found is None:
            raise name.location.error(f"the file {not_found(name.value)}")
        return found

    def with_named(self, name: Written[str]) -> "SearchPath":
        """With the folder of a `<path>` first."""
        found = self.assets.find_folder(name.value, *self._starts(name))
        if found is None:
            name.location.warn(f"the folder {not_found(name.value)}; it is not searched")
            return self
        if len(self.folders) >= MAX_FOLDERS:
            raise name.location.error(f"<path> passes the limit of {MAX_FOLDERS} folders")
        return replace(self, folders=tuple(dict.fromkeys([found, *self.folders])))

    def _starts(self, name: Written[str]) -> tuple[Path, ...]:
        return *self.folders, self._real_folder(name.location.path)

    @functools.cached_property
    def _real_folder(self) -> Callable[[Path], Path]:
        return functools.cache(lambda file: file.parent.resolve())
