"""One image of a scene: the ways in which it is read, and the levels of texels that each gives."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.images import texels
from sunlit.images.alpha import is_opaque, unpremultiply
from sunlit.images.header import ImageHeader, level_sizes
from sunlit.images.reading import read_pixels
from sunlit.images.tiles import TileCache, TiledImage
from sunlit.kernels.textures.records import Image, Storage
from sunlit.scene.textures import ColorSpace, EncodedImage

Source: TypeAlias = Path | EncodedImage | NDArray[Any]

_STORAGE = {"u1": Storage.BYTE, "u2": Storage.SHORT, "f2": Storage.HALF, "f4": Storage.FLOAT}
# Coarser levels than this are cheap to average again as they are paged.
_LEAST_OWN_SIDE = 256


class Convention(enum.Enum):
    """A way in which a file's picture is not simply its stored pixels."""

    PREMULTIPLIED = enum.auto()
    WINDOW = enum.auto()
    LAYERS = enum.auto()
    UNMARKED_ALPHA = enum.auto()  # As in a transparent GIF.
    OWN_LEVELS = enum.auto()


class Colors(enum.Enum):
    """What one use wants of the colours in a file with premultiplied alpha."""

    STORED = enum.auto()
    STRAIGHT = enum.auto()
    BLED = enum.auto()  # Straight, and spread into the clear texels, for a use that masks those.
    ANY = enum.auto()  # Only alpha is read.


class Reading(NamedTuple):
    space: ColorSpace
    colors: Colors

    @property
    def is_raw(self) -> bool:
        """Whether the texels stay in the file's colour space. Kernels decode sRGB."""
        return self.space in ("linear", "srgb")


@dataclass(frozen=True, eq=False)
class _Held:
    """Equal to another that holds the very same thing."""

    thing: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Held) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)


@dataclass(eq=False)
class ImageFile:
    """One source, and the ways that it is read, each with whether it needs MIP levels."""

    source: Source
    header: ImageHeader
    origin: str
    signature: tuple[int, ...]  # Of a file on disk, when its header was read.
    digest: str  # Of a source in memory, once it has been paged.
    uses: dict[Reading, bool] = field(default_factory=dict)
    is_light: bool = False
    is_opaque: bool = False  # Known once it is read.
    is_among_vast: bool = False
    may_shrink: bool = True
    may_page: bool = True
    dropped: int = 0

    @property
    def name(self) -> str:
        if isinstance(self.source, np.ndarray):
            return f"the image of {self.origin}" if self.origin else "an array"
        return self.source.name if isinstance(self.source, EncodedImage) else str(self.source)

    @property
    def has_own_levels(self) -> bool:
        """Whether they are used. `maketx` averages sRGB numbers, which darkens an image from afar.

        So such levels are made anew, unless there are too many images to read them all.
        """
        if not (self.header.has_levels and isinstance(self.source, Path)):
            return False
        coarse = (each for each, has_mips in self.uses.items() if has_mips or self.dropped)
        return self.is_among_vast or not any(map(self._is_encoded, coarse))

    @property
    def version(self) -> object:
        """Equal for files of two updates whose texels are the same."""
        source = self.source if isinstance(self.source, Path) else _Held(self.source)
        uses = [*self.uses.items()]
        return source, self.signature, uses, self.is_light, self.dropped, self.has_own_levels

    def served_by(self, reading: Reading) -> Reading:
        """The reading whose texels do for this one, so that equal texels are kept once."""
        colors = reading.colors
        if self.is_opaque or not self.header.is_premultiplied:
            colors = Colors.STORED
        elif colors is Colors.ANY:
            wanted = (each.colors for each in self.uses if each.colors is not Colors.ANY)
            colors = next(wanted, Colors.STORED)
        return Reading(reading.space, colors)

    def readings(self) -> dict[Reading, list[Image]]:
        """Those that serve its uses, each with its levels, which have no `start` yet."""
        with_mips = {self.served_by(each) for each, has_mips in self.uses.items() if has_mips}
        sizes = level_sizes(self.header.width, self.header.height)[self.dropped :]
        channels = 1 if self.header.channels == 1 else 4
        found = {}
        for reading in map(self.served_by, self.uses):
            dtype = self.header.dtype
            if not reading.is_raw:
                dtype = texels.converted_type(dtype)
            kept = sizes if reading in with_mips else sizes[:1]
            storage = _STORAGE[dtype.str[1:]]
            is_srgb = reading.space == "srgb"
            found[reading] = [
                Image(0, width, height, len(kept) - 1 - level, storage, channels, is_srgb)
                for level, (width, height) in enumerate(kept)
            ]
        return found

    def texels_key(self, reading: Reading, level: int) -> object:
        """Equal for levels that hold the same texels. They count from the first that is kept."""
        is_as_stored = self.dropped + level < self._stored_levels(reading)
        return reading.colors if reading.is_raw and is_as_stored else reading, level

    def conventions(self) -> Iterator[Convention]:
        """Those that made a difference to it."""
        if any(self.served_by(each).colors is not Colors.STORED for each in self.uses):
            yield Convention.PREMULTIPLIED
        if self.header.is_windowed:
            yield Convention.WINDOW
        if self.header.is_layered:
            yield Convention.LAYERS
        is_alpha_read = any(each.colors is Colors.ANY for each in self.uses)
        if self.header.has_unmarked_alpha and is_alpha_read and not self.is_opaque:
            yield Convention.UNMARKED_ALPHA
        if self.has_own_levels and (self.dropped or any(self.uses.values())):
            yield Convention.OWN_LEVELS

    def is_halvable(self) -> bool:
        return self.may_shrink and max(self.header.width, self.header.height) >> self.dropped > 1

    def words(self) -> int:
        sizes = {
            self.texels_key(reading, number): words_of(level)
            for reading, levels in self.readings().items()
            for number, level in enumerate(levels)
        }
        return sum(sizes.values())

    def read(self) -> NDArray[Any] | TileCache:
        """What `pyramid` takes. Some readings may turn out to be the same."""
        if self.has_own_levels:
            return TileCache()
        pixels = texels.repaired(read_pixels(self.source), self.name, is_light=self.is_light)
        if self.header.is_premultiplied or self.header.has_unmarked_alpha:
            self.is_opaque = is_opaque(pixels)
        return pixels

    def pyramid(
        self, stored: NDArray[Any] | TileCache, reading: Reading, count: int
    ) -> Iterator[NDArray[Any]]:
        """The pixels of so many levels, from the first that is kept."""
        if isinstance(stored, TileCache):
            tiled = self.tiled(reading)
            yield from (tiled.level(stored, self.dropped + level) for level in range(count))
            return
        pixels = stored
        if reading.colors is not Colors.STORED:
            pixels = unpremultiply(stored, bleed=reading.colors is Colors.BLED)
        pixels = texels.in_working_space(pixels, reading.space)
        for level in range(self.dropped + count):
            if level > 0:
                pixels = texels.halve(pixels, is_srgb=reading.space == "srgb")
            if level >= self.dropped:
                yield pixels

    def tiled(self, reading: Reading) -> TiledImage:
        """If it `has_own_levels`."""
        assert isinstance(self.source, Path)
        space = "linear" if reading.is_raw else reading.space
        is_straightened = reading.colors is not Colors.STORED
        is_bled = reading.colors is Colors.BLED
        return TiledImage(
            self.source, self.header, space, self.is_light, is_straightened, is_bled,
            is_srgb=reading.space == "srgb", stored_levels=self._stored_levels(reading),
        )  # fmt: skip

    def _stored_levels(self, reading: Reading) -> int:
        """How many are read from the source. The rest are averaged from the last of those."""
        if not self.has_own_levels:
            return 1
        side = max(self.header.width, self.header.height)
        least = _LEAST_OWN_SIDE if self._is_encoded(reading) else 1
        return max(1, (side // least).bit_length())

    def _is_encoded(self, reading: Reading) -> bool:
        """Whether the stored numbers may be out of proportion to light."""
        is_named = isinstance(reading.space, str) and not reading.is_raw
        return reading.space == "srgb" or (is_named and self.header.dtype.kind == "u")


def words_of(level: Image) -> int:
    return -(-level.width * level.height * level.channels * dtype_of(level).itemsize // 4)


def dtype_of(level: Image) -> np.dtype[Any]:
    return np.dtype([*_STORAGE][level.storage])
