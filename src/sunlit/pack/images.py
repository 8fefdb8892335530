"""The texels of all images in one buffer, each at its own bit depth, within a memory budget."""

import enum
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, uint
from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import blaming
from sunlit.images import texels
from sunlit.images.alpha import unpremultiply
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header, read_pixels
from sunlit.kernels.textures.records import Image, Storage
from sunlit.scene import checks
from sunlit.scene.textures import EncodedImage

Source: TypeAlias = Path | EncodedImage | NDArray[Any]

_STORAGE = {"u1": Storage.BYTE, "u2": Storage.SHORT, "f2": Storage.HALF, "f4": Storage.FLOAT}
_SPARE_WORDS = 4  # A grey texel is read as widely as any other.


class Convention(enum.Enum):
    """A way in which a file's picture is not simply its stored pixels."""

    PREMULTIPLIED = enum.auto()
    WINDOW = enum.auto()
    LAYERS = enum.auto()


@dataclass(frozen=True)
class TextureBudget:
    """How much memory textures may take. With `shrink`, the largest are halved until all fit."""

    mebibytes: float = 4096
    shrink: bool = False

    def __post_init__(self) -> None:
        checks.check_fields(self, mebibytes=checks.number(0.001, 8000), shrink=checks.boolean)


@dataclass(eq=False)
class _File:
    """One source, and the ways that it is read: by colour space, whether MIP levels are needed."""

    source: Source
    header: ImageHeader
    origin: str
    uses: dict[str, bool] = field(default_factory=dict)
    is_light: bool = False
    is_color: bool = False  # Of a surface.
    is_data: bool = False
    dropped: int = 0
    was_divided: bool = False  # By its alpha.

    @property
    def name(self) -> str:
        if isinstance(self.source, np.ndarray):
            return "an array"
        return self.source.name if isinstance(self.source, EncodedImage) else str(self.source)

    def levels(self) -> Iterator[tuple[str, int, ImageHeader, bool]]:
        """Each colour space and level, its layout, and whether it needs memory of its own."""
        width = self.header.width
        height = self.header.height
        is_shared = False
        for space, has_mips in self.uses.items():
            is_raw = space in ("linear", "srgb")
            channels = 1 if self.header.channels == 1 else 4
            dtype = self.header.dtype if is_raw else texels.converted_type(self.header.dtype)
            end = max(width, height).bit_length() if has_mips else self.dropped + 1
            for level in range(self.dropped, end):
                layout = ImageHeader(
                    max(1, width >> level), max(1, height >> level), channels, dtype
                )
                yield space, level, layout, not (is_shared and is_raw and level == 0)
            is_shared |= is_raw

    def words(self) -> int:
        return sum(_words(layout) for _, _, layout, is_own in self.levels() if is_own)


ImageKey: TypeAlias = tuple[_File, str]


class ImageStore:
    """Collects the images that a scene needs, and then loads each file once."""

    def __init__(self) -> None:
        self._files: dict[object, _File] = {}

    def is_shrunk(self) -> bool:
        return any(file.dropped for file in self._files.values())

    def conventions(self) -> frozenset[Convention]:
        """Those that made a difference to some image, once all are loaded."""
        applied = {
            Convention.PREMULTIPLIED: any(file.was_divided for file in self._files.values()),
            Convention.WINDOW: any(file.header.is_windowed for file in self._files.values()),
            Convention.LAYERS: any(file.header.is_layered for file in self._files.values()),
        }
        return frozenset(filter(applied.get, applied))

    def header(self, source: Source, origin: str) -> ImageHeader:
        return self._file(source, origin).header

    def request(
        self, source: Source, colorspace: str, *, mips: bool, is_light: bool, is_color: bool
    ) -> ImageKey:
        file = self._file(source, "")
        file.uses[colorspace] = file.uses.get(colorspace, False) or mips
        file.is_light |= is_light
        file.is_color |= is_color and not is_light
        file.is_data |= not is_color
        return file, colorspace

    def load(
        self, budget: TextureBudget
    ) -> tuple[Buffer[Image], Buffer[uint], dict[ImageKey, int]]:
        """The table of levels, the texels, and each image's first row in the table."""
        memory = types.zeros(uint, self._fit(budget) + _SPARE_WORDS)
        rows: list[Image] = []
        first_rows: dict[ImageKey, int] = {}
        used = 0
        for file in self._files.values():
            with blaming(file.origin):
                levels = [*file.levels()]
                stored = _read(file)
                raw_start = 0
                for space, level, layout, is_own in levels:
                    if level == file.dropped:
                        first_rows[file, space] = len(rows)
                        pixels = texels.in_working_space(stored, space)
                    for _ in range(file.dropped if level == file.dropped else 1):
                        pixels = texels.halve(pixels, is_srgb=space == "srgb")
                    start = used if is_own else raw_start
                    if is_own:
                        raw_start = used if pixels is stored else raw_start
                        place = memory.array[used : used + _words(layout)].view(layout.dtype)
                        texels.expand_into(place, pixels)
                        used += _words(layout)
                    coarser = max(other for each, other, *_ in levels if each == space) - level
                    size = (layout.width, layout.height)
                    storage = _STORAGE[layout.dtype.str[1:]]
                    rows.append(
                        Image(start, *size, coarser, storage, layout.channels, space == "srgb")
                    )
        return types.buffer_of(Image, rows), memory, first_rows

    def _file(self, source: Source, origin: str) -> _File:
        key = source.resolve() if isinstance(source, Path) else id(source)
        if key not in self._files:
            if isinstance(source, np.ndarray):
                header = ImageHeader(source.shape[1], len(source), source.shape[2], source.dtype)
            else:
                with blaming(origin):
                    header = read_header(source)
            self._files[key] = _File(source, header, origin)
        return self._files[key]

    def _fit(self, budget: TextureBudget) -> int:
        """The words needed, once the budget is met."""
        sizes = {file: file.words() for file in self._files.values()}
        limit = budget.mebibytes * 2**18
        wanted = sum(sizes.values())
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        names = ", ".join(f"{file.name} ({sizes[file] / 2**18:,.1f} MiB)" for file in largest)
        while sum(sizes.values()) > limit:
            file = max(sizes, key=sizes.__getitem__)
            if not budget.shrink or max(file.header.width, file.header.height) >> file.dropped <= 1:
                raise SceneError(
                    f"textures need {wanted / 2**18:,.1f} MiB, past the budget of "
                    f"{budget.mebibytes:,g} MiB. The largest: {names}. Raise --texture-memory, or "
                    "drop their top levels with --shrink-textures (in Python, TextureBudget)"
                )
            file.dropped += 1
            sizes[file] = file.words()
        if wanted > limit:
            count = sum(file.dropped > 0 for file in sizes)
            warnings.warn(
                f"{count} textures were shrunk to fit; the largest: {names}", SceneWarning, 2
            )
        return sum(sizes.values())


def _words(layout: ImageHeader) -> int:
    return -(-layout.width * layout.height * layout.channels * layout.dtype.itemsize // 4)


def _read(file: _File) -> NDArray[Any]:
    pixels = file.source if isinstance(file.source, np.ndarray) else read_pixels(file.source)
    pixels, repaired = texels.repair(pixels, negatives=file.is_light)
    if repaired:
        kinds = "NaN, infinite or negative" if file.is_light else "NaN or infinite"
        warnings.warn(f"{file.name}: repaired {repaired:,} {kinds} texels", SceneWarning, 2)
    # A light with no mask gives just what is stored, and data may have anything in its alpha.
    if file.header.is_premultiplied and (file.is_color or (file.is_light and file.is_data)):
        straight = unpremultiply(pixels, bleed=file.is_data)
        file.was_divided = straight is not pixels
        return straight
    return pixels
