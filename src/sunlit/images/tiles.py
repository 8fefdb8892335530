"""Reading parts of tiled files, through OpenImageIO's cache."""

import functools
import os
import threading
import warnings
import weakref
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.errors import SceneWarning
from sunlit.files.sources import UnreadableFileError, excerpt
from sunlit.images import library, texels
from sunlit.images.alpha import unpremultiply
from sunlit.images.header import ImageHeader, Window, level_sizes
from sunlit.images.reading import read_level
from sunlit.kernels.textures.pages import page_size
from sunlit.scene.textures import ColorSpace

CACHE_BYTES = 48 << 20
"""All that a `TileCache` has a use for."""

_LEAST_TILE_BYTES = 10 << 20  # The library takes a lower limit for this one.
_BYTES_OF_AN_OPEN_FILE = 256 << 10
_BYTES_FOR_AN_AVERAGED_IMAGE = 512 << 10  # It takes a fraction of that.
_MARGIN = 2  # How far around a page its repairs and its bleeding look.


class TileCache:
    """Its tiles and its open files take about `size` bytes. Any thread may use it."""

    def __init__(self, size: int = CACHE_BYTES) -> None:
        self._tile_bytes = size // 3
        self._is_tiny = self._tile_bytes < _LEAST_TILE_BYTES
        self._turns = threading.Lock() if self._is_tiny else nullcontext()
        self._names: dict[Path, str] = {}
        self._links = ExitStack()
        weakref.finalize(self, self._links.close)
        self._open_files = max(1, (size - self._tile_bytes) // _BYTES_OF_AN_OPEN_FILE)
        self._caches: dict[int, OpenImageIO.ImageCache] = {}
        self._bytes_read = 0
        remembering = functools.lru_cache(max(1, size // _BYTES_FOR_AN_AVERAGED_IMAGE))
        self.averaged_levels = remembering(TiledImage.averaged_levels)

    def read(self, path: Path, header: ImageHeader, level: int, window: Window) -> NDArray[Any]:
        """As (height, width, channels), with the values as they are stored."""
        x, y, width, height = window
        region = OpenImageIO.ROI(x, x + width, y, y + height, 0, 1, 0, header.channels)
        with self._turns, library.in_use:
            if path not in self._names:
                self._names[path] = self._links.enter_context(library.utf8_name(path))
            kind = library.type_of(header.dtype)
            pixels = self._cache.get_pixels(self._names[path], 0, level, region, kind)
            if pixels is None or self._cache.has_error:
                detail = excerpt(self._cache.geterror().strip().partition("\n")[0])
                raise UnreadableFileError(path, f"a tile cannot be read ({detail})")
            found = np.reshape(pixels, (height, width, header.channels))
            if self._is_tiny:
                self._keep_within_size(found.nbytes)
        return found

    @property
    def _cache(self) -> OpenImageIO.ImageCache:
        """A forked process needs its own, or it would move its parent's places in open files."""
        if (process := os.getpid()) not in self._caches:
            cache = OpenImageIO.ImageCache(False)
            cache.attribute("max_memory_MB", self._tile_bytes / 2**20)
            cache.attribute("max_open_files", self._open_files)
            cache.attribute("unassociatedalpha", 1)  # That is, multiply nothing.
            cache.attribute("deduplicate", 0)  # An edited file may still state its old hash.
            self._caches.setdefault(process, cache)
        return self._caches[process]

    def _keep_within_size(self, more: int) -> None:
        self._bytes_read += more
        if self._bytes_read > self._tile_bytes:
            self._cache.invalidate_all(True)
            self._bytes_read = 0


@dataclass(frozen=True)
class TiledImage:
    """A tiled file, and how its pixels become the kernels' texels.

    Each page is prepared by itself, so a level has the same texels whether it is read whole or not.
    """

    path: Path
    header: ImageHeader
    space: ColorSpace = "linear"  # To convert from.
    is_light: bool = False
    is_straightened: bool = False
    is_bled: bool = False
    is_srgb: bool = False
    stored_levels: int = 32  # Any others are averaged from the last of these, in linear light.

    @property
    def dtype(self) -> np.dtype[Any]:
        is_raw = self.space == "linear"
        return self.header.dtype if is_raw else texels.converted_type(self.header.dtype)

    @property
    def page_size(self) -> tuple[int, int]:
        return page_size_of(self.header.channels, self.dtype)

    def size(self, level: int) -> tuple[int, int]:
        return max(1, self.header.width >> level), max(1, self.header.height >> level)

    def page_count(self, level: int) -> int:
        width, height = self.size(level)
        across, down = self.page_size
        return -(-width // across) * -(-height // down)

    def page(self, cache: TileCache, level: int, number: int) -> NDArray[Any]:
        """Pages count along rows, and those at the edges are cut short."""
        window = self._window(level, number)
        if level >= self.stored_levels:
            return self.level(cache, level)[_within(window, Window(0, 0, *self.size(level)))]
        pixels = cache.read(self.path, self.header, level, window)
        if not self.is_bled and texels.is_sound(pixels, negatives=self.is_light):
            return self._prepared(pixels)
        around = _widened(window, *self.size(level))
        pixels = cache.read(self.path, self.header, level, around)
        pixels, count = texels.repair(pixels, negatives=self.is_light)
        if count:  # The text is the same for all pages, so Python shows it once.
            kinds = texels.flaws(is_light=self.is_light)
            warnings.warn(f"{self.path}: repaired its {kinds} texels", SceneWarning, 1)
        return self._prepared(pixels)[_within(window, around)]

    def level(self, cache: TileCache, level: int) -> NDArray[Any]:
        if level >= self.stored_levels:
            return cache.averaged_levels(self)[level - self.stored_levels]
        whole = Window(0, 0, *self.size(level))
        if self.space == "linear" and not self.is_bled:  # Then no texel depends on its page.
            pixels = read_level(self.path, self.header, level)
            if texels.is_sound(pixels, negatives=self.is_light):
                return self._prepared(pixels)
        pixels = np.empty((whole.height, whole.width, self.header.channels), self.dtype)
        for number in range(self.page_count(level)):
            pixels[_within(self._window(level, number), whole)] = self.page(cache, level, number)
        return pixels

    def averaged_levels(self) -> list[NDArray[Any]]:
        """Those past the `stored_levels`."""
        levels = [self.level(TileCache(), self.stored_levels - 1)]
        for _ in level_sizes(self.header.width, self.header.height)[self.stored_levels :]:
            levels.append(texels.halve(levels[-1], is_srgb=self.is_srgb))
        return levels[1:]

    def _window(self, level: int, number: int) -> Window:
        width, height = self.size(level)
        across, down = self.page_size
        row, column = divmod(number, -(-width // across))
        x = column * across
        y = row * down
        return Window(x, y, min(across, width - x), min(down, height - y))

    def _prepared(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if self.is_straightened:
            pixels = unpremultiply(pixels, bleed=self.is_bled)
        return texels.in_working_space(pixels, self.space)


def page_size_of(channels: int, dtype: np.dtype[Any]) -> tuple[int, int]:
    """For pixels that are yet to be expanded to RGBA."""
    return page_size(dtype.itemsize * (1 if channels == 1 else 4))


def _widened(window: Window, width: int, height: int) -> Window:
    x = max(0, window.x - _MARGIN)
    y = max(0, window.y - _MARGIN)
    right = min(width, window.x + window.width + _MARGIN)
    bottom = min(height, window.y + window.height + _MARGIN)
    return Window(x, y, right - x, bottom - y)


def _within(inner: Window, outer: Window) -> tuple[slice, slice]:
    top = inner.y - outer.y
    left = inner.x - outer.x
    return slice(top, top + inner.height), slice(left, left + inner.width)
