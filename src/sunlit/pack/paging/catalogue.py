"""Where a scene's pages are on disk, and reading them from there."""

import bisect
import logging
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Buffer, uint
from sunlit.errors import SceneError
from sunlit.files import provenance
from sunlit.images import texels, tiled_copies
from sunlit.images.tiles import CACHE_BYTES, TileCache, TiledImage
from sunlit.kernels.lights.records import Environment
from sunlit.kernels.textures.pages import PAGE_BITS, QUAD_BITS

PAGE_BYTES = 1 << PAGE_BITS
QUADS_OF_A_PAGE = 1 << PAGE_BITS - QUAD_BITS

_LEAST_FRAMES = 8
_MOST_FRAMES = (2**31 - 1) // QUADS_OF_A_PAGE
_BYTES_OF_A_FRAME = PAGE_BYTES + 256  # With the pager's records of it.
_BYTES_OF_AN_ENTRY = 4
_SHARE_OF_THE_CACHE = 1 / 8
_SHARE_OF_CHECKING = 0.01  # Of the time.
# To read so many pages again, within so many seconds, is to do little else.
_THRASHING_READS = 50_000
_THRASHING_SECONDS = 20.0

_log = logging.getLogger(__name__)


class Original(NamedTuple):
    """A file that the scene names, as it was when the scene was packed."""

    path: Path
    signature: tuple[int, ...]

    def check(self) -> None:
        if (found := provenance.signature(self.path)) == self.signature:
            return
        what = "has changed" if found else "has vanished"
        raise SceneError(
            f"{self.path}: the image {what} since the scene was loaded. It is paged, so it must "
            "stay as it is, where every machine that renders can read it"
        )


class PagedLevel(NamedTuple):
    """`image` is the `original` itself, or a tiled copy. An image in memory has no original."""

    first_page: int
    image: TiledImage
    level: int
    original: Original | None
    name: str


@dataclass(frozen=True)
class PagedImages:
    """Plain data, for any process that sees the same files. A pager may take `room` bytes."""

    levels: tuple[PagedLevel, ...]
    table_size: int
    room: int

    def beside(self, resident: Buffer[uint], environment: Environment) -> Self:
        """With the room that is left by what cannot be paged."""
        buffers = resident, *(x for x in vars(environment).values() if isinstance(x, Buffer))
        taken = sum(each.array.nbytes for each in buffers)
        left = replace(self, room=self.room - taken)
        if left.frames < min(_LEAST_FRAMES, self.table_size - 1):
            least = taken + least_room(self.table_size * PAGE_BYTES)
            raise SceneError(
                f"beside the environment and its tables, paging needs {least / 2**20 + 0.005:,.2f} "
                f"MiB, past the budget of {self.room / 2**20:,.4g} MiB. Raise --texture-memory"
            )
        return left

    @property
    def cache_bytes(self) -> int:
        return min(CACHE_BYTES, int(_SHARE_OF_THE_CACHE * self.room))

    @property
    def frames(self) -> int:
        """How many pages a pool may hold."""
        room = self.room - self.cache_bytes - _BYTES_OF_AN_ENTRY * self.table_size
        return min(room // _BYTES_OF_A_FRAME, self.table_size - 1, _MOST_FRAMES)


def least_room(paged_bytes: int) -> int:
    """For a pager of so many bytes of texels: a quarter of a MiB, and its table."""
    return (1 << 18) + 2 * _BYTES_OF_AN_ENTRY * (paged_bytes // PAGE_BYTES)


class _ThrashingWatch:
    """Says once that the pool is too small. Threads may lose a count, which does no harm."""

    def __init__(self, table_size: int) -> None:
        self._is_read = np.zeros(table_size, np.bool_)
        self._rereads = 0
        self._since = time.monotonic()
        self._has_warned = False

    def note(self, page: int) -> None:
        self._rereads += bool(self._is_read[page])
        self._is_read[page] = True
        if (now := time.monotonic()) > self._since + _THRASHING_SECONDS:
            self._rereads = 0
            self._since = now
        elif self._rereads >= _THRASHING_READS and not self._has_warned:
            self._has_warned = True
            _log.warning("The same textures keep being read from disk. Raise --texture-memory")


class PageReader:
    """Any thread may use it."""

    def __init__(self, images: PagedImages) -> None:
        self._levels = images.levels
        self._first_pages = [each.first_page for each in images.levels]
        self._cache = TileCache(images.cache_bytes)
        self._files = [*{each.image.path: each for each in images.levels}.values()]
        self._next_check = 0.0
        self._watch = _ThrashingWatch(images.table_size)

    def read(self, page: int) -> NDArray[np.uint32]:
        """As rows of four words."""
        self._watch.note(page)
        found = self._levels[bisect.bisect(self._first_pages, page) - 1]
        try:
            pixels = found.image.page(self._cache, found.level, page - found.first_page)
        except SceneError:
            _check(found)
            raise
        if found.original:  # Afterwards, so that no texel of a changed file is ever used.
            found.original.check()
        across, down = found.image.page_size
        height, width, channels = pixels.shape
        if (width, height) != (across, down):
            whole = np.zeros((down, across, channels), pixels.dtype)
            whole[:height, :width] = pixels
            pixels = whole
        words = np.empty(PAGE_BYTES // 4, np.uint32)
        texels.expand_into(words.view(pixels.dtype), pixels)
        return words.reshape(QUADS_OF_A_PAGE, -1)

    def check_files(self) -> None:
        """Now and then, so that a change is an error whichever pages happen to be in memory."""
        start = time.monotonic()
        if start >= self._next_check:
            spent = time.thread_time()
            for each in self._files:
                _check(each)
            self._next_check = start + (time.thread_time() - spent) / _SHARE_OF_CHECKING


def _check(level: PagedLevel) -> None:
    if level.original:
        level.original.check()
    is_copy = not level.original or level.original.path != level.image.path
    if is_copy and not tiled_copies.claim(level.image.path):
        raise SceneError(
            f"{level.name}: its tiled copy has vanished from {level.image.path.parent}. It must "
            "stay there during a render, where every machine that renders can read it"
        )
