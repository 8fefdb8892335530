"""Finding an OBJ file's MTL files, and the materials in them."""

import functools
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import Location, quote
from sunlit.formats.assets import AssetResolver, not_found
from sunlit.formats.obj.material_names import MaterialNames
from sunlit.formats.obj.materials import convert
from sunlit.formats.obj.mtl import Definition, read_mtl
from sunlit.formats.obj.texture_maps import TextureMaps
from sunlit.formats.text.names import printable, single_spaced, through_file_name, without_comment

_PLACEHOLDERS = {"", "(null)", "None", "default"}  # What exporters write for no material.
_BETWEEN_FILES = re.compile(r'(?:(?<=\.mtl)|(?<=\.mtl"))[\0- ]+', re.IGNORECASE)


class Library:
    """The materials of the `mtllib` statements. Only those that are used are converted."""

    def __init__(
        self, model: Path, libraries: Mapping[str, Location], uses: Mapping[str, Location]
    ) -> None:
        self._assets = AssetResolver(model)
        self._uses = uses
        self._definitions: dict[str, tuple[Definition, TextureMaps]] = {}
        self._reported = set(_PLACEHOLDERS)
        self._is_complete = True
        self.surface = functools.cache(self._surface)
        files = [file for text, where in libraries.items() for file in self._find(text, where)]
        for file in dict.fromkeys(files):
            maps = TextureMaps(self._assets, file.parent)
            self._definitions |= {each.name: (each, maps) for each in self._read(file)}
        self._names = MaterialNames(self._definitions)

    def resolve(self, used: str) -> str:
        """One name for all the ways in which `usemtl` statements spell a material."""
        if (defined := self._names.find(used)) is not None:
            return defined
        name = single_spaced(without_comment(used))
        if self._is_complete and name not in self._reported:  # Else a missing file explains it.
            self._reported.add(name)
            cause = f"no MTL file defines the material {quote(printable(name))}; it is drawn plain"
            self._uses[used].warn(cause)
        return name

    def definition(self, used: str) -> tuple[Definition, TextureMaps] | None:
        """For a reader that gives the statements a meaning of its own."""
        return self._definitions.get(self.resolve(used))

    def _surface(self, name: str, is_painted: bool) -> dict[str, Any]:
        """A mesh's `material` and `light`, if the resolved name is defined."""
        if name not in self._definitions:
            return {}
        definition, maps = self._definitions[name]
        material, light = convert(definition, maps, printable(self._names.name(name)), is_painted)
        return {"material": material, "light": light}

    def _read(self, file: Path) -> list[Definition]:
        try:
            return read_mtl(file)
        except SceneError as error:
            self._is_complete = False
            warnings.warn(f"{error}; its materials are drawn plain", SceneWarning, 2)
            return []

    def _find(self, text: str, where: Location) -> list[Path]:
        """The statement names one file or several, each perhaps with spaces."""
        names = _BETWEEN_FILES.split(through_file_name(text, [".mtl"]))
        files = []
        for name in filter(None, (each.strip('"') for each in names)):
            if file := self._assets.find(name, [".mtl"]):
                files.append(file)
            else:
                self._is_complete = False
                where.warn(f"{not_found(name)}; its materials are drawn plain")
        return files
