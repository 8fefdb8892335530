"""Reading and writing pictures, through OpenImageIO."""

import errno
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.files import replacing
from sunlit.formats.color import decode_srgb, encode_srgb
from sunlit.formats.destinations import check_destination
from sunlit.formats.sources import UnreadableFileError, excerpt, reading
from sunlit.scene.camera import MAX_IMAGE_SIDE, MAX_PIXELS
from sunlit.scene.errors import SceneError

MAX_FILE_BYTES = 16 << 30

_FLOAT_TYPES = (OpenImageIO.HALF, OpenImageIO.FLOAT, OpenImageIO.DOUBLE)
_BAND_PIXELS = 1 << 20


@dataclass(frozen=True)
class _Format:
    """How to write one kind of file. Every complete file of the kind ends in `trailer`."""

    linear: bool = False
    trailer: bytes = b""
    options: dict[str, str] = field(default_factory=dict)


_JPEG = _Format(
    trailer=b"\xff\xd9", options={"compression": "jpeg:95", "jpeg:subsampling": "4:4:4"}
)
_FORMATS = {
    ".exr": _Format(linear=True, options={"compression": "zip", "DateTime": ""}),
    ".png": _Format(trailer=b"IEND\xaeB`\x82"),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".ppm": _Format(),
}


def check_writable(path: Path) -> None:
    """Raise `SceneError` if `write_image` is bound to fail, without changing any file."""
    _format_of(path)
    check_destination(path)


def write_image(path: Path, rgb: NDArray[np.float32]) -> None:
    """Save linear (height, width, 3) pixels: as they are in EXR, otherwise as 8-bit sRGB.

    A failure raises `OSError`, and leaves any old file as it was.
    """
    kind = _format_of(path)
    pixels = np.ascontiguousarray(rgb if kind.linear else _to_srgb_bytes(rgb))
    height, width, channels = pixels.shape
    spec = OpenImageIO.ImageSpec(width, height, channels, "float" if kind.linear else "uint8")
    spec.set_colorspace("lin_rec709_scene" if kind.linear else "srgb_rec709_scene")
    for option, value in kind.options.items():
        spec.attribute(option, value)

    # On a full disk, OpenImageIO's JPEG writer exits the process and the others may report
    # success. So the room is tried out beforehand, and the result is checked afterwards.
    with replacing(path) as draft:
        draft.write_bytes(bytes(pixels.nbytes + pixels.nbytes // 8 + 16 * height + 4096))
        _encode(draft, spec, pixels)
        if not _is_complete(draft, kind):
            raise OSError(errno.EIO, "the picture was only partly written; is the disk full?")


def read_image(path: Path) -> NDArray[np.float32]:
    """Linear (height, width, 3) pixels. Integer formats are taken as sRGB; alpha is dropped."""
    with reading(path, MAX_FILE_BYTES):  # For the system's own words on a file that won't open.
        config = OpenImageIO.ImageSpec()
        config.attribute("oiio:UnassociatedAlpha", 1)
        image = OpenImageIO.ImageInput.open(str(path), config)
    if image is None:
        raise _damaged(path, OpenImageIO.geterror())
    try:
        _check_size(path, image.spec())
        return _decode(path, image)
    finally:
        image.close()


def _format_of(path: Path) -> _Format:
    if path.suffix.lower() not in _FORMATS:
        raise SceneError(f"cannot write {path}: the name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def _to_srgb_bytes(rgb: NDArray[np.float32]) -> NDArray[np.uint8]:
    levels: NDArray[np.uint8] = np.rint(255 * encode_srgb(rgb)).astype(np.uint8)
    return levels


def _encode(path: Path, spec: OpenImageIO.ImageSpec, pixels: NDArray[np.generic]) -> None:
    output = OpenImageIO.ImageOutput.create(str(path))
    if output is None:
        raise OSError(errno.EIO, OpenImageIO.geterror())
    written = output.open(str(path), spec) and output.write_image(pixels)
    if not (output.close() and written):
        raise OSError(errno.EIO, output.geterror())


def _is_complete(path: Path, kind: _Format) -> bool:
    if kind.trailer:
        return path.read_bytes().endswith(kind.trailer)
    try:
        read_image(path)
    except SceneError:
        return False
    return True


def _check_size(path: Path, spec: OpenImageIO.ImageSpec) -> None:
    if spec.deep or spec.depth > 1:
        raise UnreadableFileError(path, "deep and volume images are not supported")
    if max(spec.width, spec.height) > MAX_IMAGE_SIDE or spec.width * spec.height > MAX_PIXELS:
        limits = f"{MAX_IMAGE_SIDE:,} on a side and {MAX_PIXELS:,} in all"
        reason = f"the image has {spec.width}x{spec.height} pixels; the limits are {limits}"
        raise UnreadableFileError(path, reason)


def _decode(path: Path, image: OpenImageIO.ImageInput) -> NDArray[np.float32]:
    """Read in bands, so that memory follows the data that is there, not the header's claim."""
    spec = image.spec()
    channels = 3 if spec.nchannels >= 3 else 1
    tile_height = max(spec.tile_height, 1)
    rows = max(_BAND_PIXELS // (spec.width * tile_height), 1) * tile_height
    bands = []
    for top in range(spec.y, spec.y + spec.height, rows):
        bottom = min(top + rows, spec.y + spec.height)
        if spec.tile_width:
            region = (spec.x, spec.x + spec.width, top, bottom, spec.z, spec.z + 1)
            band = image.read_tiles(0, 0, *region, 0, channels, "float")
        else:
            band = image.read_scanlines(0, 0, top, bottom, spec.z, 0, channels, "float")
        if band is None or image.has_error:
            raise _damaged(path, image.geterror())
        band = band.reshape(bottom - top, spec.width, channels)
        linear = band if spec.format.basetype in _FLOAT_TYPES else decode_srgb(band)
        bands.append(np.broadcast_to(linear, (bottom - top, spec.width, 3)))
    return np.ascontiguousarray(np.concatenate(bands))


def _damaged(path: Path, message: str) -> UnreadableFileError:
    detail = excerpt(message.strip().partition("\n")[0])
    return UnreadableFileError(path, f"not an image, or a damaged one ({detail})")
