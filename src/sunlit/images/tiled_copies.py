"""The folder of tiled copies, from which images that have no tiles of their own are paged."""

import hashlib
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import OpenImageIO
from numpy.typing import NDArray

from sunlit.compiler import cache
from sunlit.errors import SceneError
from sunlit.files.atomic import replacing
from sunlit.images import library
from sunlit.images.tiles import page_size_of

MOST_BYTES = 32 << 30
"""Of the folder, unless the copies that are in use take more."""

_EDITION = 1  # Raise it whenever a source would give other texels.
_IDLE_SECONDS = 3600  # A render touches its copies far more often than this.


def folder() -> Path:
    return cache.directory().absolute() / "textures"


def path_for(key: object) -> Path:
    """The key's `repr` must tell all that the texels depend on."""
    digest = hashlib.sha256(ascii((_EDITION, OpenImageIO.VERSION, key)).encode())
    return folder() / f"{digest.hexdigest()}.tx"


def claim(path: Path) -> bool:
    """Whether a copy is there. It then counts as in use for a while."""
    with suppress(OSError):
        os.utime(path)
    return path.is_file()


def write(path: Path, levels: Iterable[NDArray[Any]]) -> None:
    """Processes that write one copy at once write the same, and either may win."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as draft, library.in_use, library.utf8_name(draft) as name:
            _write_levels(name, levels)
    except OSError as error:
        if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113
            return  # Windows keeps the winner's copy while that is open.
        reason = error.strerror or str(error).partition("\n")[0]  # It has a line for each tile.
        raise SceneError(
            f"cannot write a tiled copy in {path.parent}: {reason}. "
            "Make room there, or name another folder in SUNLIT_CACHE"
        ) from None


def make_room(size: int, wanted: Collection[Path]) -> None:
    """For `size` more bytes, by deleting what has been idle for longest."""
    found = []
    for path in folder().glob("*"):
        with suppress(OSError):  # Another process may be deleting too.
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    excess = size + sum(each for _, each, _ in found) - MOST_BYTES
    for used, own_size, path in sorted(found):
        is_abandoned_draft = path.name.startswith(".")
        is_idle = used < time.time() - _IDLE_SECONDS and path not in wanted
        if is_idle and (excess > 0 or is_abandoned_draft):
            with suppress(OSError):
                path.unlink()
                excess -= own_size


def _write_levels(name: str, levels: Iterable[NDArray[Any]]) -> None:
    output = OpenImageIO.ImageOutput.create("tiff")
    assert output
    try:
        for level, pixels in enumerate(levels):
            mode = "AppendSubimage" if level else "Create"
            if not (output.open(name, _spec(pixels), mode) and output.write_image(pixels)):
                raise OSError(output.geterror())
    finally:
        is_closed = output.close()
    if not is_closed:
        raise OSError(output.geterror())


def _spec(pixels: NDArray[Any]) -> OpenImageIO.ImageSpec:
    """A tile is a page. It is not compressed, since it may be read many times over."""
    height, width, channels = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, channels, library.type_of(pixels.dtype))
    spec.tile_width, spec.tile_height = page_size_of(channels, pixels.dtype)
    spec.attribute("textureformat", "Plain Texture")  # Its images are MIP levels.
    spec.attribute("compression", "none")
    spec.attribute("oiio:UnassociatedAlpha", 1)
    spec.attribute("tiff:half", 1)
    spec.attribute("tiff:bigtiff", 1)
    return spec
