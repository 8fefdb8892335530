"""Paging for the CPU, where a kernel that lacks a page calls back and waits for it.

Kernels read the table and the pool with no lock. So a page leaves in two steps: it is struck from
the table, and its frame is reused once every thread has since been outside its kernel (RCU:
McKenney and Slingwine 1998). In between, a miss brings it back without a read, so the pages that
are in use stay although no kernel marks them (Turner and Levy 1981).
"""

import ctypes
import math
import threading
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Address, Buffer
from sunlit.compiler.native import host
from sunlit.kernels.textures.pages import ABSENT
from sunlit.kernels.textures.records import Pages, Quad, Textures
from sunlit.pack.paging.catalogue import QUADS_OF_A_PAGE, PagedImages, PageReader

T = TypeVar("T")

_SHARE_STRUCK = 1 / 8
_HOST_ROOM = 64 << 20
_PacketFunction = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)


class Pool:
    """Frames of pages, which threads share. A thread's kernel runs between `enter` and `leave`."""

    def __init__(self, table_size: int, frames: int) -> None:
        self.table = np.zeros(table_size, np.int32)
        self.words = np.zeros((frames, QUADS_OF_A_PAGE, 4), np.uint32)  # No memory until touched.
        holds_all = frames >= table_size - 1
        self._most_listed = frames if holds_all else frames - math.ceil(_SHARE_STRUCK * frames)
        self._lock = threading.Lock()
        self._frames: dict[int, int] = {}  # By page.
        self._listed = deque[int]()
        self._struck = OrderedDict[int, int]()  # Each page has the count of strikes after its own.
        self._strikes = 0
        self._entries: dict[int, int] = {}  # Each thread in a kernel has the count as it went in.

    def enter(self) -> None:
        with self._lock:
            self._entries[threading.get_ident()] = self._strikes

    def leave(self) -> None:
        with self._lock:
            self._entries.pop(threading.get_ident(), None)

    def find(self, page: int) -> NDArray[np.uint32] | None:
        """A copy of its words, if the pool has them. Kernels then find them too."""
        with self._lock:
            if page not in self._frames:
                return None
            if self._struck.pop(page, None) is not None:
                self._list(page)
            return np.array(self.words[self._frames[page]])

    def keep(self, page: int, words: NDArray[np.uint32]) -> None:
        """Unless no frame is safe to reuse just now. No thread ever waits for another's kernel."""
        with self._lock:
            if page in self._frames or (frame := self._vacate()) is None:
                return
            self.words[frame] = words
            self._frames[page] = frame
        with self._lock:  # Taking it anew makes other processors see the words before the entry.
            self._list(page)

    def _list(self, page: int) -> None:
        self.table[page] = self._frames[page] + 1
        self._listed.append(page)
        if len(self._listed) > self._most_listed:
            oldest = self._listed.popleft()
            self.table[oldest] = ABSENT
            self._strikes += 1
            self._struck[oldest] = self._strikes

    def _vacate(self) -> int | None:
        if len(self._frames) < len(self.words):
            return len(self._frames)
        if not self._struck:
            return None
        page, strike = next(iter(self._struck.items()))
        if any(entry < strike for entry in self._entries.values()):
            return None
        del self._struck[page]
        return self._frames.pop(page)


class _Fetcher:
    """What kernels call. It cannot raise into them, so it keeps each thread's first failure."""

    def __init__(self, pool: Pool, reader: PageReader, lanes: int) -> None:
        self.failures: dict[int, BaseException] = {}
        self.reads = 0
        self._pool = pool
        self._reader = reader
        self._mask = ctypes.c_int32 * lanes
        self._packet = ctypes.c_uint32 * lanes * 4

    def __call__(self, mask: int, _context: int, packet: int, _options: int) -> None:
        try:
            self._pool.leave()
            if threading.get_ident() not in self.failures:
                is_active = np.asarray(self._mask.from_address(mask)) != 0
                self._answer(is_active, np.asarray(self._packet.from_address(packet)))
        except BaseException as error:
            self.failures[threading.get_ident()] = error
        finally:
            self._pool.enter()

    def _answer(self, is_active: NDArray[np.bool_], packet: NDArray[np.uint32]) -> None:
        """The lanes get their words from here, so even a pool that is full lets them go on."""
        pages, places = packet[:2].copy()
        for page in set(pages[is_active].tolist()):
            if (words := self._pool.find(page)) is None:
                words = self._reader.read(page)
                self.reads += 1
                self._pool.keep(page, words)
            is_own = is_active & (pages == page)
            packet[:, is_own] = words[places[is_own]].T


class WaitingPager:
    """Kernels with the flag `WAITS` and so many `lanes` take its `pages`, within `serve`."""

    def __init__(self, images: PagedImages, lanes: int) -> None:
        self.images = images
        self._reader = PageReader(images)
        self._pool = Pool(images.table_size, images.frames)
        self._fetcher = _Fetcher(self._pool, self._reader, lanes)
        self._callback = _PacketFunction(self._fetcher)
        quads = self._pool.words.reshape(-1).view(types.dtype_of(Quad))
        address = Address(ctypes.cast(self._callback, ctypes.c_void_p).value or 0)
        self.pages = Pages(Buffer(self._pool.table), Buffer(quads), address)

    @property
    def reads(self) -> int:
        """How many pages it has read from disk."""
        return self._fetcher.reads

    def serve(self, launch: Callable[[T], None], work: T) -> None:
        """It raises in place of giving results that lack a page."""
        if threading.current_thread() is threading.main_thread():
            # Ctrl-C would be raised on the way into the fetcher, where ctypes drops it.
            with ThreadPoolExecutor(1) as beside:
                return beside.submit(self.serve, launch, work).result()
        self._reader.check_files()
        self._pool.enter()
        try:
            launch(work)
        finally:
            self._pool.leave()
            failure = self._fetcher.failures.pop(threading.get_ident(), None)
        if failure:
            raise failure
        return None


def call_on_host(
    launch: Callable[[Textures], None], textures: Textures, images: PagedImages | None
) -> None:
    """For a kernel that reads a few texels before any device has a pool."""
    if images is None:
        launch(textures)
        return
    least = images.table_size * np.dtype(np.int32).itemsize + _HOST_ROOM
    pager = WaitingPager(replace(images, room=min(images.room, least)), host().lanes)
    pager.serve(launch, replace(textures, pages=pager.pages))
