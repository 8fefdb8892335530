"""Finding the files that a scene names, along its search path."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from sunlit.formats.assets import AssetResolver, not_found
from sunlit.formats.xml.values import Written

MAX_FOLDERS = 100


@dataclass(frozen=True)
class SearchPath:
    """Folders to try in turn, before the scene's own."""

    assets: AssetResolver
    scene_folder: Path
    folders: tuple[Path, ...] = ()

    def find(self, name: Written[str], suffixes: Collection[str]) -> Path:
        found = self.assets.find(self._relative(name.value), suffixes, *self.folders)
        if found is None:
            raise name.location.error(f"the file {not_found(name.value)}")
        return found

    def with_named(self, name: Written[str]) -> "SearchPath":
        """With the folder of a `<path>` first."""
        found = self.assets.find_folder(self._relative(name.value), *self.folders)
        if found is None:
            name.location.warn(f"the folder {not_found(name.value)}; it is not searched")
            return self
        if len(self.folders) >= MAX_FOLDERS:
            raise name.location.error(f"<path> passes the limit of {MAX_FOLDERS} folders")
        return replace(self, folders=tuple(dict.fromkeys([found, *self.folders])))

    def _relative(self, name: str) -> str:
        """An absolute name counts if it leads to a place within reach."""
        is_local = Path(name).is_absolute() and Path(name).anchor == self.scene_folder.anchor
        return os.path.relpath(name, self.scene_folder) if is_local else name
