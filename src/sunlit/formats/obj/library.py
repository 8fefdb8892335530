"""Finding an OBJ file's MTL files, and the materials in them."""

import functools
from collections.abc import Mapping
from pathlib import Path

from sunlit.files.sources import Location, quote
from sunlit.formats.assets import NOT_FOUND, AssetResolver
from sunlit.formats.obj.materials import convert
from sunlit.formats.obj.mtl import Definition, read_mtl
from sunlit.formats.obj.texture_maps import TextureMaps
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Material

_PLACEHOLDERS = {"(null)", "None", "default"}  # What exporters write for no material.


class Library:
    """The materials of the `mtllib` statements. Only those that are used are converted."""

    def __init__(self, model: Path, statements: Mapping[str, Location]) -> None:
        self._assets = AssetResolver(model)
        self._definitions: dict[str, tuple[Definition, TextureMaps]] = {}
        self._reported = set(_PLACEHOLDERS)
        self._is_complete = True
        self.surface = functools.cache(self._surface)
        files = [file for text, where in statements.items() for file in self._find(text, where)]
        for file in dict.fromkeys(files):
            maps = TextureMaps(self._assets, file.parent)
            self._definitions |= {each.name: (each, maps) for each in read_mtl(file)}

    def __contains__(self, name: str) -> bool:
        return name in self._definitions

    def report_missing(self, name: str, where: Location) -> None:
        """Warn of an undefined material once, unless a missing file already explains it."""
        if self._is_complete and name not in self._reported:
            self._reported.add(name)
            where.warn(f"no MTL file defines the material {quote(name)}; it is drawn plain")

    def _surface(self, name: str, is_painted: bool) -> tuple[Material, AreaLight | None]:
        return convert(*self._definitions[name], is_painted)

    def _find(self, text: str, where: Location) -> list[Path]:
        """The statement names one file, perhaps with spaces, or several."""
        is_list = all(word.lower().endswith(".mtl") for word in text.split())
        files = []
        for name in text.split() if is_list else [text.strip('"')]:
            if file := self._assets.find(name, [".mtl"]):
                files.append(file)
            else:
                self._is_complete = False
                where.warn(f"{quote(name)} {NOT_FOUND}; its materials are drawn plain")
        return files
