"""Writing pictures, through OpenImageIO."""

import errno
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.atomic import replacing
from sunlit.files.destinations import check_destination
from sunlit.images import library
from sunlit.images.pages import Page
from sunlit.images.reading import read_header, read_pixels
from sunlit.images.views import to_bytes


@dataclass(frozen=True)
class _Format:
    """How to write one kind of file. Every complete file of the kind ends in `trailer`."""

    has_alpha: bool = False
    trailer: bytes = b""
    options: dict[str, str | int] = field(default_factory=dict)


_SOFTWARE = "Sunlit"
_EXR = _Format(True, options={"compression": "zip", "DateTime": ""})
_JPEG = _Format(False, b"\xff\xd9", {"compression": "jpeg:95", "jpeg:subsampling": "4:4:4"})
# Noise has no repeats to search for. Paeth's filter and runs pack it as well, three times as fast.
_PNG_OPTIONS: dict[str, str | int] = {"compression": "rle", "png:filter": 128}
_PNG = _Format(True, b"IEND\xaeB`\x82", {"oiio:UnassociatedAlpha": 1} | _PNG_OPTIONS)
_FORMATS = {".exr": _EXR, ".png": _PNG, ".jpg": _JPEG, ".jpeg": _JPEG, ".ppm": _Format()}


def check_writable(path: Path) -> None:
    """Raise `SceneError` if `write_image` is bound to fail, without changing any file."""
    _format_of(path)
    check_destination(path)


def is_linear(path: Path) -> bool:
    """Whether the file holds linear floats, and has room for further channels."""
    return _format_of(path) is _EXR


def is_ours(path: Path) -> bool:
    """Whether `write_image` made this PNG, JPEG or EXR file."""
    try:
        return read_header(path).software == _SOFTWARE
    except SceneError:
        return False


def write_image(
    path: Path,
    rgb: NDArray[np.float32],
    alpha: NDArray[np.float32] | None = None,
    *,
    view: str = "srgb",
    exposure: float = 0.0,
    page: Page | None = None,
    channels: Mapping[str, NDArray[Any]] = {},
    metadata: Mapping[str, str] = {},
) -> None:
    """Save linear (height, width, 3) pixels, which are premultiplied by any `alpha`.

    EXR takes them as they are, with `channels` and `metadata`. The other formats take them in 8
    bits through `view` and `exposure`, which spare any `page`. A failure raises `OSError`, and
    leaves any old file as it was.
    """
    kind = _format_of(path)
    alphas = {"A": alpha} if alpha is not None and kind.has_alpha else {}
    if kind is _EXR:
        names = [*"RGB", *alphas, *channels]
        pixels: NDArray[Any] = np.dstack([rgb, *alphas.values(), *channels.values()])
        pixels = np.ascontiguousarray(pixels, np.float32)
    else:
        names = [*"RGB", *alphas]
        pixels = to_bytes(rgb, alphas.get("A"), view, exposure, page)
    height, width, _ = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, len(names), "float" if kind is _EXR else "uint8")
    spec.channelnames = tuple(names)
    spec.alpha_channel = 3 if alphas else -1
    spec.attribute("Software", _SOFTWARE)
    spec.set_colorspace("lin_rec709_scene" if kind is _EXR else "srgb_rec709_scene")
    for option, value in (kind.options | dict(metadata if kind is _EXR else {})).items():
        spec.attribute(option, value)
    _store(path, spec, pixels)


def write_integers(path: Path, values: NDArray[np.unsignedinteger[Any]]) -> None:
    """Save 8 or 16 bits of data as they are, in a PNG file with one channel or three."""
    pixels = np.ascontiguousarray(np.atleast_3d(values))
    height, width, channels = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, channels, pixels.dtype.name)
    spec.attribute("Software", _SOFTWARE)
    spec.set_colorspace("data")  # Or it gets sRGB's gamma, which some readers apply.
    _store(path, spec, pixels)


def _store(path: Path, spec: OpenImageIO.ImageSpec, pixels: NDArray[Any]) -> None:
    # On a full disk, OpenImageIO's JPEG writer exits the process and the others may report
    # success. So the room is tried out beforehand, and the result is checked afterwards.
    with replacing(path) as draft:
        draft.write_bytes(bytes(pixels.nbytes + pixels.nbytes // 8 + 16 * spec.height + 4096))
        _encode(draft, spec, pixels)
        if not _is_complete(draft, _format_of(path)):
            raise OSError(errno.EIO, "the picture was only partly written; is the disk full?")


def _format_of(path: Path) -> _Format:
    if path.suffix.lower() not in _FORMATS:
        raise SceneError(f"cannot write {path}: the name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def _encode(path: Path, spec: OpenImageIO.ImageSpec, pixels: NDArray[np.generic]) -> None:
    with library.in_use, library.utf8_name(path) as name:
        output = OpenImageIO.ImageOutput.create(name)
        if output is None:
            raise OSError(errno.EIO, OpenImageIO.geterror())
        written = output.open(name, spec) and output.write_image(pixels)
        if not (output.close() and written):
            raise OSError(errno.EIO, output.geterror())


def _is_complete(path: Path, kind: _Format) -> bool:
    if kind.trailer:
        return path.read_bytes().endswith(kind.trailer)
    try:
        read_pixels(path)
    except SceneError:
        return False
    return True
