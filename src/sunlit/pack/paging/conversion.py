"""Numbering the pages of a scene's images, and making tiled copies of those that need one."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sunlit.compiler.workers import usable_cores
from sunlit.files.sources import blaming
from sunlit.images import tiled_copies
from sunlit.images.header import ImageHeader
from sunlit.images.tiles import TiledImage
from sunlit.kernels.textures.records import Image
from sunlit.pack.image_files import ImageFile, Reading, dtype_of
from sunlit.pack.paging.catalogue import Original, PagedImages, PagedLevel

_BYTES_AT_ONCE = 512 << 20  # For all conversions together. One alone takes what it needs.
_BYTES_WORTH_A_NOTICE = 64 << 20

_log = logging.getLogger(__name__)


class _Copy(NamedTuple):
    reading: Reading
    levels: int
    path: Path


def page_files(
    files: list[ImageFile], room: int
) -> tuple[PagedImages, dict[ImageFile, dict[Reading, list[Image]]]]:
    """Their catalogue, and the levels of each reading as the kernels know them."""
    catalogue: list[PagedLevel] = []
    first_pages: dict[object, int] = {}
    placed: dict[ImageFile, dict[Reading, list[Image]]] = {file: {} for file in files}
    copies: dict[ImageFile, list[_Copy]] = {}
    pages = 1
    for file in files:
        original = Original(file.source, file.signature) if isinstance(file.source, Path) else None
        for reading, levels in file.readings().items():
            if file.has_own_levels:
                image = file.tiled(reading)
            else:
                image = _tiled_copy(file, reading, levels)
                copies.setdefault(file, []).append(_Copy(reading, len(levels), image.path))
            placed[file][reading] = []
            for number, level in enumerate(levels):
                key = file, file.texels_key(reading, number)
                if key not in first_pages:
                    first_pages[key] = pages
                    stored = number + file.dropped if file.has_own_levels else number
                    catalogue.append(PagedLevel(pages, image, stored, original, file.name))
                    pages += image.page_count(stored)
                placed[file][reading].append(replace(level, start=~first_pages[key]))
    _make_missing(copies, {each.image.path for each in catalogue})
    return PagedImages(tuple(catalogue), pages, room), placed


def _tiled_copy(file: ImageFile, reading: Reading, levels: list[Image]) -> TiledImage:
    """It holds the very texels that the file would have in memory."""
    texels = reading.space, reading.colors.name, file.is_light, file.dropped, len(levels)
    top = levels[0]
    header = ImageHeader(top.width, top.height, file.header.channels, dtype_of(top))
    return TiledImage(tiled_copies.path_for((_identity(file), texels)), header)


def _identity(file: ImageFile) -> object:
    source = file.source
    if isinstance(source, Path):
        return str(source.resolve()), file.signature
    if not file.digest:
        data = np.ascontiguousarray(source).data if isinstance(source, np.ndarray) else source.data
        file.digest = hashlib.sha256(data).hexdigest()
    return file.digest, file.header


def _make_missing(copies: dict[ImageFile, list[_Copy]], wanted: set[Path]) -> None:
    missing = {
        file: own
        for file, each in copies.items()
        if (own := [x for x in each if x.path in wanted and not tiled_copies.claim(x.path)])
    }
    if not missing:
        return
    size = 4 * sum(file.words() for file in missing)
    tiled_copies.make_room(size, wanted)
    if size > _BYTES_WORTH_A_NOTICE:  # A warning, since Python shows those with no set-up.
        images = f"{len(missing):,} image{'s' * (len(missing) > 1)}"
        _log.warning("Making tiled copies of %s, once, in %s", images, tiled_copies.folder())
    at_once = _BYTES_AT_ONCE // max(map(_working_bytes, missing))
    with ThreadPoolExecutor(max(1, min(at_once, usable_cores()))) as pool:
        [*pool.map(_convert, missing, missing.values())]


def _working_bytes(file: ImageFile) -> int:
    """Roughly. Changing colours takes several arrays of floats."""
    header = file.header
    is_plain = all(each.is_raw for each in file.uses) and not header.is_premultiplied
    depth = 2 * header.dtype.itemsize if is_plain else 20
    return header.width * header.height * header.channels * depth


def _convert(file: ImageFile, copies: list[_Copy]) -> None:
    with blaming(file.origin):
        # Reading tells the file whether it is opaque, which a later load would not know.
        stored = replace(file).read()
        for copy in copies:
            tiled_copies.write(copy.path, file.pyramid(stored, copy.reading, copy.levels))
