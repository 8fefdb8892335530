"""MTL's texture statements: options, and then a file name that may have spaces."""

import functools
import math
import re
from pathlib import Path

from sunlit.files.sources import blaming
from sunlit.formats.assets import IMAGE_SUFFIXES, AssetResolver
from sunlit.formats.image_kinds import BUMP_HEIGHT, has_transparency, is_normal_map
from sunlit.formats.obj.mtl import Definition, Statement, as_number
from sunlit.formats.text.names import through_file_name
from sunlit.scene.textures import Channel, ImageTexture, Ramp, Texture, UvTransform

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-([ost]|mm|bm|boost|texres)((?:\s+{_NUMBER}){{1,3}})\s+"
    r"|-(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+)\s+",
    re.IGNORECASE,
)
_CHANNELS = {"r": "r", "g": "g", "b": "b", "m": "a"}
_FEWEST_REPEATS = 1e-6


class TextureMaps:
    """Reads the textures of the MTL file in `folder`. One that is absent or unusable is `None`."""

    def __init__(self, assets: AssetResolver, folder: Path) -> None:
        self._assets = assets
        self._folder = folder
        self._is_normal_map = functools.cache(is_normal_map)

    def color(self, material: Definition, keyword: str) -> Texture | None:
        found = self._find(material, keyword)
        return found.texture("auto") if found else None

    def number(self, material: Definition, keyword: str) -> Texture | None:
        if (found := self._find(material, keyword)) is None:
            return None
        is_matte = keyword == "map_d" and has_transparency(found.file)
        return found.channel("a" if is_matte else "r")

    def normals(self, material: Definition) -> tuple[Texture | None, float]:
        """The normal map and its strength. Exporters put these under the keywords for heights."""
        for keyword in "norm", "map_kn", "map_bump", "bump":
            found = self._find(material, keyword)
            if found and ("bump" not in keyword or self._is_normal_map(found.file)):
                return found.texture("linear"), found.strength()
        return None, 1

    def heights(self, material: Definition) -> tuple[Texture | None, float]:
        """The height map, and the height of its white in UVs."""
        for keyword in "map_bump", "bump":
            found = self._find(material, keyword)
            if found and not self._is_normal_map(found.file):
                repeats = math.sqrt(abs(math.prod(found.pair("s", 1)))) or 1
                height = BUMP_HEIGHT * found.strength() / max(repeats, _FEWEST_REPEATS)
                return found.channel("r"), height
        return None, 1

    def _find(self, material: Definition, keyword: str) -> "_Map | None":
        if keyword not in material:
            return None
        statement = material.statements[keyword]
        options, name = _split_options(through_file_name(statement.text, IMAGE_SUFFIXES))
        file = self._assets.image(name, statement.location, self._folder)
        return _Map(file, options, statement) if file else None


class _Map:
    def __init__(self, file: Path, options: dict[str, list[str]], statement: Statement) -> None:
        self.file = file
        self.options = options
        self.location = statement.location

    def pair(self, option: str, default: float) -> tuple[float, float]:
        """An option's first two numbers."""
        given = [as_number(word) or 0 for word in self.options.get(option, [])]
        first, second, *_ = *given, default, default
        return first, second

    def strength(self) -> float:
        return min(max(self.pair("bm", 1)[0], -1e3), 1e3)

    def channel(self, default: str) -> Texture:
        chosen = _CHANNELS.get("".join(self.options.get("imfchan", [])))
        return Channel(self.texture("linear"), chosen or default)

    def texture(self, colorspace: str) -> Texture:
        wrap = "clamp" if self.options.get("clamp") == ["on"] else "repeat"
        texture: Texture = ImageTexture(self.file, colorspace, wrap, origin=str(self.location))
        scale = self.pair("s", 1)
        offset = self.pair("o", 0)
        base, gain = self.pair("mm", 1) if "mm" in self.options else (0, 1)
        with blaming(self.location):
            if (scale, offset) != ((1, 1), (0, 0)):
                texture = UvTransform(texture, scale, offset=offset)
            return texture if (base, gain) == (0, 1) else Ramp(texture, base, base + gain)


def _split_options(text: str) -> tuple[dict[str, list[str]], str]:
    options = {}
    start = 0
    while match := _OPTION.match(text, start):
        name, values = (group.lower() for group in match.groups() if group)
        options[name] = values.split()
        start = match.end()
    name, *late_strength = re.split(rf"\s-bm\s+({_NUMBER})$", text[start:])  # Some put it last.
    if late_strength:
        options["bm"] = late_strength[:1]
    return options, name.strip(' \t\r"')
