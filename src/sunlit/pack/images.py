"""The texels of all images in one buffer, each at its own bit depth, within a memory budget."""

import enum
import functools
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, uint
from sunlit.errors import SceneError, SceneWarning
from sunlit.files import provenance
from sunlit.files.sources import blaming
from sunlit.images import texels
from sunlit.images.alpha import is_opaque, unpremultiply
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header, read_pixels
from sunlit.kernels.textures.records import Image, Storage
from sunlit.scene import checks
from sunlit.scene.textures import ColorSpace, EncodedImage

Source: TypeAlias = Path | EncodedImage | NDArray[Any]

_STORAGE = {"u1": Storage.BYTE, "u2": Storage.SHORT, "f2": Storage.HALF, "f4": Storage.FLOAT}
_SPARE_WORDS = 4  # A grey texel is read as widely as any other.


class Convention(enum.Enum):
    """A way in which a file's picture is not simply its stored pixels."""

    PREMULTIPLIED = enum.auto()
    WINDOW = enum.auto()
    LAYERS = enum.auto()
    UNMARKED_ALPHA = enum.auto()  # As in a transparent GIF.


class Colors(enum.Enum):
    """What one use wants of the colours in a file with premultiplied alpha."""

    STORED = enum.auto()
    STRAIGHT = enum.auto()
    BLED = enum.auto()  # Straight, and spread into the clear texels, for a use that masks those.
    ANY = enum.auto()  # Only alpha is read.


class Reading(NamedTuple):
    space: ColorSpace
    colors: Colors


@dataclass(frozen=True)
class TextureBudget:
    """How much memory textures may take. With `shrink`, the largest are halved until all fit."""

    mebibytes: float = 4096
    shrink: bool = False

    def __post_init__(self) -> None:
        checks.check_fields(self, mebibytes=checks.number(0.001, 8000), shrink=checks.boolean)


@dataclass(frozen=True, eq=False)
class _Held:
    """Equal to another that holds the very same thing."""

    thing: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Held) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)


@dataclass(eq=False)
class _File:
    """One source, and the ways that it is read, each with whether it needs MIP levels."""

    source: Source
    header: ImageHeader
    origin: str
    signature: tuple[int, ...]  # Of a file on disk, when its header was read.
    uses: dict[Reading, bool] = field(default_factory=dict)
    is_light: bool = False
    is_opaque: bool = False  # Known once it is read.
    may_shrink: bool = True
    dropped: int = 0

    @property
    def name(self) -> str:
        if isinstance(self.source, np.ndarray):
            return f"the image of {self.origin}" if self.origin else "an array"
        return self.source.name if isinstance(self.source, EncodedImage) else str(self.source)

    @property
    def version(self) -> object:
        """Equal for files of two updates whose texels are the same."""
        source = self.source if isinstance(self.source, Path) else _Held(self.source)
        return source, self.signature, [*self.uses.items()], self.is_light, self.dropped

    def served_by(self, reading: Reading) -> Reading:
        """The reading whose texels do for this one, so that equal texels are kept once."""
        colors = reading.colors
        if self.is_opaque or not self.header.is_premultiplied:
            colors = Colors.STORED
        elif colors is Colors.ANY:
            wanted = (each.colors for each in self.uses if each.colors is not Colors.ANY)
            colors = next(wanted, Colors.STORED)
        return Reading(reading.space, colors)

    def levels(self) -> Iterator[tuple[Reading, int, ImageHeader, bool]]:
        """Each reading and level, its layout, and whether it needs memory of its own."""
        width = self.header.width
        height = self.header.height
        with_mips = {self.served_by(each) for each, has_mips in self.uses.items() if has_mips}
        kept_raw: set[Colors] = set()
        for reading in dict.fromkeys(map(self.served_by, self.uses)):
            is_raw = reading.space in ("linear", "srgb")
            is_shared = is_raw and reading.colors in kept_raw
            channels = 1 if self.header.channels == 1 else 4
            dtype = self.header.dtype if is_raw else texels.converted_type(self.header.dtype)
            end = max(width, height).bit_length() if reading in with_mips else self.dropped + 1
            for level in range(self.dropped, end):
                layout = ImageHeader(
                    max(1, width >> level), max(1, height >> level), channels, dtype
                )
                yield reading, level, layout, not (is_shared and level == 0)
            if is_raw:
                kept_raw.add(reading.colors)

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

    def is_halvable(self) -> bool:
        return self.may_shrink and max(self.header.width, self.header.height) >> self.dropped > 1

    def words(self) -> int:
        return sum(_words(layout) for _, _, layout, is_own in self.levels() if is_own)


ImageKey: TypeAlias = tuple[_File, Reading]


class _Loaded(NamedTuple):
    """A file's `levels` start from the first of its `words`, and `firsts` are places among them."""

    file: _File
    words: range
    levels: list[Image]
    firsts: dict[Reading, int]


class ImageStore:
    """Collects the images that a scene needs, and then loads each file once.

    What the store of the last update has loaded is not read again, unless its file has changed.
    """

    def __init__(self, earlier: "ImageStore | None" = None) -> None:
        self._files: dict[object, _File] = {}
        self._resolved = functools.cache(source_key)  # That is slow, and each use would ask twice.
        self._loaded: dict[object, _Loaded] = earlier._loaded if earlier else {}
        self._memory: NDArray[np.uint32] = earlier._memory if earlier else np.zeros(0, np.uint32)

    def move_to(self, memory: NDArray[np.uint32]) -> None:
        """Once loaded. `memory` begins with a copy of the texels, which need not be kept twice."""
        self._memory = memory[: len(self._memory)]

    def versions_of(self, sources: Iterable[Any]) -> list[object]:
        """Once loaded, of the files that some sources name, and of all if one is a UDIM set."""
        keys = [*map(source_key, sources)]
        has_all = all(key in self._files for key in keys)
        return [self._files[key].version for key in (keys if has_all else self._files)]

    def is_shrunk(self) -> bool:
        return any(file.dropped for file in self._files.values())

    def conventions(self) -> frozenset[Convention]:
        """Those that made a difference to some image, once all are loaded."""
        return frozenset(each for file in self._files.values() for each in file.conventions())

    def header(self, source: Source, origin: str) -> ImageHeader:
        return self._file(source, origin).header

    def keep_whole(self, source: Source, origin: str) -> ImageHeader:
        """For an image that no budget may shrink."""
        file = self._file(source, origin)
        file.may_shrink = False
        return file.header

    def request(self, source: Source, reading: Reading, *, mips: bool, is_light: bool) -> ImageKey:
        file = self._file(source, "")
        file.uses[reading] = file.uses.get(reading, False) or mips
        file.is_light |= is_light
        return file, reading

    def load(
        self, budget: TextureBudget
    ) -> tuple[Buffer[Image], Buffer[uint], dict[ImageKey, int]]:
        """The table of levels, the texels, and each image's first row in the table."""
        size = self._fit(budget)
        kept = {key: self._kept(key, file) for key, file in self._files.items()}
        is_as_before = len(self._memory) and [*kept] == [*self._loaded] and all(kept.values())
        memory = self._memory if is_as_before else np.zeros(size + _SPARE_WORDS, np.uint32)
        loaded: dict[object, _Loaded] = {}
        rows: list[Image] = []
        first_rows: dict[ImageKey, int] = {}
        used = 0
        for key, file in self._files.items():
            if (found := kept[key]) is None:
                with blaming(file.origin):
                    found = _load(file, memory[used:])
            elif not is_as_before:
                words = self._memory[found.words.start : found.words.stop]
                memory[used : used + len(words)] = words
            file.is_opaque = found.file.is_opaque
            first_rows |= {(file, each): len(rows) + row for each, row in found.firsts.items()}
            rows += [replace(each, start=used + each.start) for each in found.levels]
            loaded[key] = found._replace(file=file, words=range(used, used + len(found.words)))
            used += len(found.words)
        self._loaded = loaded
        if not is_as_before:  # Files that turned out to be opaque may have left some room.
            self._memory = memory[: used + _SPARE_WORDS]
        return types.buffer_of(Image, rows), Buffer[uint](self._memory), first_rows

    def _kept(self, key: object, file: _File) -> _Loaded | None:
        found = self._loaded.get(key)
        return found if found and found.file.version == file.version else None

    def _file(self, source: Source, origin: str) -> _File:
        key = self._resolved(source) if isinstance(source, Path) else source_key(source)
        if key not in self._files:
            signature = provenance.signature(source) if isinstance(source, Path) else ()
            if isinstance(source, np.ndarray):
                header = ImageHeader(source.shape[1], len(source), source.shape[2], source.dtype)
            elif key in self._loaded and self._loaded[key].file.signature == signature:
                header = self._loaded[key].file.header
            else:
                with blaming(origin):
                    header = read_header(source)
            self._files[key] = _File(source, header, origin, signature)
        return self._files[key]

    def _fit(self, budget: TextureBudget) -> int:
        """The words needed, once the budget is met."""
        sizes = {file: file.words() for file in self._files.values()}
        limit = budget.mebibytes * 2**18
        wanted = sum(sizes.values())
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        names = ", ".join(f"{file.name} ({sizes[file] / 2**18:,.1f} MiB)" for file in largest)
        while sum(sizes.values()) > limit:
            halvable = filter(_File.is_halvable, sizes)
            file = max(halvable, key=sizes.__getitem__, default=None)
            if not budget.shrink or file is None:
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


def source_key(source: object) -> object:
    """Equal for all that name one image."""
    return source.resolve() if isinstance(source, Path) else id(source)


def _words(layout: ImageHeader) -> int:
    return -(-layout.width * layout.height * layout.channels * layout.dtype.itemsize // 4)


def _load(file: _File, memory: NDArray[np.uint32]) -> _Loaded:
    """Into the start of `memory`."""
    stored = _read(file)
    levels = [*file.levels()]
    rows: list[Image] = []
    firsts: dict[Reading, int] = {}
    raw_starts: dict[Colors, int] = {}
    used = 0
    for reading, level, layout, is_own in levels:
        is_srgb = reading.space == "srgb"
        if level == file.dropped:
            firsts |= {each: len(rows) for each in file.uses if file.served_by(each) == reading}
            raw = _with_colors(stored, reading.colors)
            pixels = texels.in_working_space(raw, reading.space)
        for _ in range(file.dropped if level == file.dropped else 1):
            pixels = texels.halve(pixels, is_srgb=is_srgb)
        start = used if is_own else raw_starts[reading.colors]
        if pixels is raw:
            raw_starts[reading.colors] = start
        if is_own:
            texels.expand_into(memory[used : used + _words(layout)].view(layout.dtype), pixels)
            used += _words(layout)
        coarser = max(other for each, other, *_ in levels if each == reading) - level
        size = (layout.width, layout.height)
        storage = _STORAGE[layout.dtype.str[1:]]
        rows.append(Image(start, *size, coarser, storage, layout.channels, is_srgb))
    return _Loaded(file, range(used), rows, firsts)


def _read(file: _File) -> NDArray[Any]:
    pixels = texels.repaired(read_pixels(file.source), file.name, is_light=file.is_light)
    if file.header.is_premultiplied or file.header.has_unmarked_alpha:
        file.is_opaque = is_opaque(pixels)
    return pixels


def _with_colors(stored: NDArray[Any], colors: Colors) -> NDArray[Any]:
    return stored if colors is Colors.STORED else unpremultiply(stored, bleed=colors is Colors.BLED)
