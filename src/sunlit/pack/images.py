"""The texels of all images, each at its own bit depth, within a memory budget.

Those that fit lie in one buffer. If not all do, most are left to `paging`.
"""

import functools
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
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
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header
from sunlit.kernels.textures.records import Image
from sunlit.pack.image_files import Convention, ImageFile, Reading, Source, dtype_of, words_of
from sunlit.pack.paging.catalogue import PagedImages, least_room
from sunlit.pack.paging.conversion import page_files
from sunlit.scene import checks

_MEBIBYTE = 2**18  # In words, as all sizes are here.
_SPARE_WORDS = 4  # A grey texel is read as widely as any other.
_MOST_RESIDENT = 8000 * _MEBIBYTE  # Kernels count words in 32 bits.
# Past this, filtering is `BROAD` by default. The room has no say, since that changes the picture.
_VAST = 4096 * _MEBIBYTE
# Beside paged images, small ones stay whole in this share of the budget.
_SMALL = _MEBIBYTE // 2
_SHARE_OF_THE_SMALL = 1 / 16
_TABLES_OF_A_TEXEL = 1.1  # For sampling an environment.

FILTERINGS = "auto", "fine", "broad"


@dataclass(frozen=True)
class TextureBudget:
    """How much memory textures may take. If they need more, they are paged from disk.

    With `shrink`, the largest are halved until all fit instead. "broad" `filtering` reads far fewer
    pages than "fine", and is a little softer. "auto" is broad only past 4,096 MiB of images.
    """

    mebibytes: float = 4096
    shrink: bool = False
    filtering: str = "auto"

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            mebibytes=checks.number(0.001, 2**20),
            shrink=checks.boolean,
            filtering=checks.one_of(FILTERINGS),
        )


ImageKey: TypeAlias = tuple[ImageFile, Reading]


class _Loaded(NamedTuple):
    """The `levels` of a file's readings start from the first of its `words`."""

    file: ImageFile
    words: range
    levels: dict[Reading, list[Image]]


class ImageStore:
    """Collects the images that a scene needs, and then loads each file once.

    What the store of the last update has loaded is not read again, unless its file has changed.
    """

    def __init__(self, earlier: "ImageStore | None" = None) -> None:
        self.is_broad = False
        self.paged: PagedImages | None = None
        self._files: dict[object, ImageFile] = {}
        self._earlier_files: dict[object, ImageFile] = earlier._files if earlier else {}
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

    def keep_resident(self, source: Source) -> None:
        """For an image that the host reads from the buffer too."""
        self._file(source, "").may_page = False

    def request(self, source: Source, reading: Reading, *, mips: bool, is_light: bool) -> ImageKey:
        file = self._file(source, "")
        file.uses[reading] = file.uses.get(reading, False) or mips
        file.is_light |= is_light
        return file, reading

    def load(
        self, budget: TextureBudget, filterable: Iterable[ImageKey]
    ) -> tuple[Buffer[Image], Buffer[uint], dict[ImageKey, int]]:
        """The table of levels, the resident texels, and each image's first row in the table.

        The `filterable` images get levels if the store turns out to be `is_broad`.
        """
        self._earlier_files = {}
        limit = int(budget.mebibytes * _MEBIBYTE)
        sizes = self._sizes()
        self.is_broad = _is_broad(sizes, budget)
        if self.is_broad:
            for file in sizes:
                file.is_among_vast = True
            for file, reading in filterable:
                file.uses[reading] = True
            sizes = self._sizes()
        if budget.shrink and sum(sizes.values()) > limit:
            _shrink(sizes, limit)
        levels: dict[ImageFile, dict[Reading, list[Image]]] = {}
        if sum(sizes.values()) > min(limit, _MOST_RESIDENT):
            paged = _to_page(sizes, limit)
            _check_room(sizes, paged, limit)
            self.paged, levels = page_files(paged, 4 * limit)
        levels |= self._load_resident({k: v for k, v in self._files.items() if v not in levels})
        rows: list[Image] = []
        first_rows: dict[ImageKey, int] = {}
        for file in self._files.values():
            for served, own in levels[file].items():
                uses = (each for each in file.uses if file.served_by(each) == served)
                first_rows |= {(file, each): len(rows) for each in uses}
                rows += own
        return types.buffer_of(Image, rows), Buffer[uint](self._memory), first_rows

    def _sizes(self) -> dict[ImageFile, int]:
        return {file: file.words() for file in self._files.values()}

    def _load_resident(
        self, files: dict[object, ImageFile]
    ) -> dict[ImageFile, dict[Reading, list[Image]]]:
        kept = {key: self._kept(key, file) for key, file in files.items()}
        is_as_before = len(self._memory) and [*kept] == [*self._loaded] and all(kept.values())
        memory = self._memory
        if not is_as_before:
            memory = np.zeros(sum(map(ImageFile.words, files.values())) + _SPARE_WORDS, np.uint32)
        loaded: dict[object, _Loaded] = {}
        placed = {}
        used = 0
        for key, file in files.items():
            if (found := kept[key]) is None:
                with blaming(file.origin):
                    found = _load(file, memory[used:])
            elif not is_as_before:
                words = self._memory[found.words.start : found.words.stop]
                memory[used : used + len(words)] = words
            file.is_opaque = found.file.is_opaque
            placed[file] = {
                reading: [replace(each, start=used + each.start) for each in levels]
                for reading, levels in found.levels.items()
            }
            loaded[key] = found._replace(file=file, words=range(used, used + len(found.words)))
            used += len(found.words)
        self._loaded = loaded
        if not is_as_before:  # Files that turned out to be opaque may have left some room.
            self._memory = memory[: used + _SPARE_WORDS]
        return placed

    def _kept(self, key: object, file: ImageFile) -> _Loaded | None:
        found = self._loaded.get(key)
        return found if found and found.file.version == file.version else None

    def _file(self, source: Source, origin: str) -> ImageFile:
        key = self._resolved(source) if isinstance(source, Path) else source_key(source)
        if key not in self._files:
            signature = provenance.signature(source) if isinstance(source, Path) else ()
            earlier = self._earlier_files.get(key)
            if earlier and earlier.signature != signature:
                earlier = None
            if isinstance(source, np.ndarray):
                header = ImageHeader(source.shape[1], len(source), source.shape[2], source.dtype)
            elif earlier:
                header = earlier.header
            else:
                with blaming(origin):
                    header = read_header(source)
            digest = earlier.digest if earlier else ""
            self._files[key] = ImageFile(source, header, origin, signature, digest)
        return self._files[key]


def source_key(source: object) -> object:
    """Equal for all that name one image."""
    return source.resolve() if isinstance(source, Path) else id(source)


def _is_broad(sizes: dict[ImageFile, int], budget: TextureBudget) -> bool:
    """Nothing is paged if images may shrink, and an environment is never filtered."""
    filtered = sum(size for file, size in sizes.items() if file.may_page)
    if budget.filtering == "auto":
        return filtered > _VAST and not budget.shrink
    return budget.filtering == "broad" and filtered > 0


def _shrink(sizes: dict[ImageFile, int], limit: int) -> None:
    """As far as they may be. The `sizes` follow."""
    largest = _largest(sizes)
    while sum(sizes.values()) > limit and (halvable := [*filter(ImageFile.is_halvable, sizes)]):
        file = max(halvable, key=sizes.__getitem__)
        file.dropped += 1
        sizes[file] = file.words()
    if count := sum(file.dropped > 0 for file in sizes):
        message = f"{count} textures were shrunk to fit; the largest: {largest}"
        warnings.warn(message, SceneWarning, 2)


def _to_page(sizes: dict[ImageFile, int], limit: int) -> list[ImageFile]:
    room = _SHARE_OF_THE_SMALL * min(limit, _MOST_RESIDENT)
    paged = {file for file in sizes if file.may_page}
    for file in sorted((each for each in sizes if each.may_page), key=sizes.__getitem__):
        room -= sizes[file]
        if room >= 0 and sizes[file] <= _SMALL:
            paged.remove(file)
    return [file for file in sizes if file in paged]


def _check_room(sizes: dict[ImageFile, int], paged: list[ImageFile], limit: int) -> None:
    """Before any file is converted."""
    wanted = sum(sizes.values())
    paged_words = sum(map(sizes.__getitem__, paged))
    sky = sum((x.header.width + 1) * (x.header.height + 1) for x in sizes if not x.may_page)
    tables = math.ceil(_TABLES_OF_A_TEXEL * sky)
    least = wanted - paged_words + tables + least_room(4 * paged_words) // 4
    if wanted - paged_words > _MOST_RESIDENT:
        raise SceneError(f"an environment may take 8,000 MiB. The largest: {_largest(sizes)}")
    if least > limit:
        raise SceneError(
            f"textures need {wanted / _MEBIBYTE:,.1f} MiB, or {least / _MEBIBYTE + 0.005:,.2f} if "
            f"all but the environment are paged, past the budget of {limit / _MEBIBYTE:,.4g} MiB. "
            f"The largest: {_largest(sizes)}. Raise --texture-memory, or drop their top levels "
            "with --shrink-textures (in Python, TextureBudget)"
        )


def _largest(sizes: dict[ImageFile, int]) -> str:
    files = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
    return ", ".join(f"{file.name} ({sizes[file] / _MEBIBYTE:,.1f} MiB)" for file in files)


def _load(file: ImageFile, memory: NDArray[np.uint32]) -> _Loaded:
    """Into the start of `memory`."""
    stored = file.read()
    starts: dict[object, int] = {}
    placed: dict[Reading, list[Image]] = {}
    used = 0
    for reading, levels in file.readings().items():
        keys = [file.texels_key(reading, number) for number in range(len(levels))]
        if keys[-1] not in starts:
            pyramid = file.pyramid(stored, reading, len(levels))
            for key, level, pixels in zip(keys, levels, pyramid, strict=True):
                if key not in starts:
                    starts[key] = used
                    used += words_of(level)
                    texels.expand_into(memory[starts[key] : used].view(dtype_of(level)), pixels)
        pairs = zip(keys, levels, strict=True)
        placed[reading] = [replace(level, start=starts[key]) for key, level in pairs]
    return _Loaded(file, range(used), placed)
