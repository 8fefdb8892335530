"""A scene's textures and materials, each made once, when it is first needed."""

import codecs
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sunlit.files.sources import Location
from sunlit.formats.pbrt.colors import Colors
from sunlit.formats.pbrt.definitions import Definition, Names, Reference
from sunlit.formats.pbrt.materials import read_material
from sunlit.formats.pbrt.parameters import Parameters, Purpose
from sunlit.formats.pbrt.scanner import Parameter, named
from sunlit.formats.pbrt.sources import Sources
from sunlit.formats.pbrt.textures import read_texture
from sunlit.formats.ptex.sheets import Sheet
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.checks import Channels
from sunlit.scene.inputs import MAX_NESTING
from sunlit.scene.materials import Material
from sunlit.scene.textures import ColorInput


class Library:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.names = Names()
        self.version = 4
        self.known: dict[Hashable, Any] = {}  # What has been worked out from images.
        self._made: dict[tuple[Definition, Purpose | None], Any] = {}
        self._making: list[Definition] = []

    def scope(self, color_space: str) -> "LibraryScope":
        """What names mean now."""
        return LibraryScope(self, color_space, self.names.now)

    def material(self, source: Definition | Reference) -> Material | None:
        """None for a surface that only bounds media."""
        found = source if isinstance(source, Definition) else self.find("material", *source, 0)
        made: Material | None = self.make(found, lambda its: read_material(found, its))
        return made

    def find(self, what: str, name: str, where: Location, when: int) -> Definition:
        definition = self.names.find(what, name, when)
        if definition is None:
            raise where.error(f"no {what} is named {named(name)}")
        return definition

    def make(
        self, definition: Definition, read: Callable[[Parameters], Any],
        purpose: Purpose | None = None,
    ) -> Any:  # fmt: skip
        key = definition, purpose
        if key not in self._made:
            if definition in self._making:
                raise definition.location.error(f"{named(definition.name)} is made from itself")
            if len(self._making) >= MAX_NESTING:
                cause = f"textures and materials are nested past the limit of {MAX_NESTING}"
                raise definition.location.error(cause)
            self._making.append(definition)
            try:
                with definition.reading() as parameters:
                    self._made[key] = read(parameters)
            finally:
                self._making.pop()
        return self._made[key]


@dataclass(frozen=True, slots=True)
class LibraryScope:
    """The library as one statement sees it."""

    library: Library
    color_space: str
    when: int

    @property
    def version(self) -> int:
        return self.library.version

    def file(self, reference: str, suffixes: Collection[str], where: Location) -> Path:
        return self.library.sources.find(reference, suffixes, where)

    def ptex(self, path: Path, where: Location) -> Sheet:
        return self.library.sources.ptex(path, where)

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self.library.known:
            self.library.known[key] = make()
        return self.library.known[key]

    def texture(self, name: str, where: Location, purpose: Purpose) -> ColorInput | None:
        """None if pbrt-v3 would carry on without it."""
        what = "float texture" if purpose.is_float else "spectrum texture"
        if self.version < 4 and not self.library.names.find(what, name, self.when):
            where.warn(f"no {what} is named {named(name)}; as in pbrt, the default is used")
            return None
        found = self.library.find(what, name, where, self.when)
        own = purpose if found.kind == "imagemap" else purpose._replace(gain=1.0)
        made = self.library.make(
            found, lambda its: read_texture(found.kind, its, own, found.to_world), own
        )
        scaled: ColorInput = made if own == purpose else multiply(made, purpose.gain)
        return scaled

    def material(self, name: str, where: Location) -> Material | None:
        return self.library.material(self.library.find("material", name, where, self.when))

    def reflectance(self, parameter: Parameter) -> Channels:
        return self._colors().read(parameter, is_light=False)

    def emission(self, parameter: Parameter | None) -> Channels:
        colors = self._colors()
        return colors.read(parameter, is_light=True) if parameter else colors.white()

    def _colors(self) -> Colors:
        return Colors(self.version, self.color_space, self._read_spectrum)

    def _read_spectrum(self, reference: str, where: Location) -> tuple[Path, bytes]:
        path = self.file(reference, (".spd",), where)
        return path, self.library.sources.contents(path, where).removeprefix(codecs.BOM_UTF8)
