"""Reading pictures, through OpenImageIO."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.files.sources import UnreadableFileError, excerpt, reading
from sunlit.scene.camera import MAX_IMAGE_SIDE, MAX_PIXELS
from sunlit.scene.color import decode_srgb
from sunlit.scene.textures import EncodedImage

MAX_FILE_BYTES = 16 << 30

_BAND_PIXELS = 1 << 20
_KEPT_TYPES = {
    OpenImageIO.UINT8: np.uint8,
    OpenImageIO.UINT16: np.uint16,
    OpenImageIO.HALF: np.float16,
}


@dataclass(frozen=True)
class ImageHeader:
    """`channels` is 1 for grey, 2 for grey with alpha, 3 for RGB and 4 for RGBA."""

    width: int
    height: int
    channels: int
    dtype: np.dtype[Any]
    software: str = ""


def read_header(source: Path | EncodedImage) -> ImageHeader:
    """Check that an image can be opened and is within the limits, without decoding it."""
    with _opened(source) as (_, image):
        return _header_of(image.spec())


def read_pixels(source: Path | EncodedImage) -> NDArray[Any]:
    """(height, width, channels) as they are stored, with straight alpha where the file has it."""
    with _opened(source) as (name, image):
        spec = image.spec()
        header = _header_of(image.spec())
        shape = (-1, spec.width, header.channels)
        tile_height = max(spec.tile_height, 1)
        rows = max(_BAND_PIXELS // (spec.width * tile_height), 1) * tile_height
        kind = spec.format if spec.format.basetype in _KEPT_TYPES else "float"
        # Reading in bands makes memory follow the data that is there, not the header's claim.
        bands = []
        for top in range(spec.y, spec.y + spec.height, rows):
            bottom = min(top + rows, spec.y + spec.height)
            if spec.tile_width:
                region = (spec.x, spec.x + spec.width, top, bottom, spec.z, spec.z + 1)
                band = image.read_tiles(0, 0, *region, 0, header.channels, kind)
            else:
                band = image.read_scanlines(0, 0, top, bottom, spec.z, 0, header.channels, kind)
            if band is None or image.has_error:
                raise _damaged(name, image.geterror())
            bands.append(band.reshape(shape))
    return np.concatenate(bands)


def read_image(path: Path) -> NDArray[np.float32]:
    """Linear (height, width, 3) pixels. Integer formats are taken as sRGB; alpha is dropped."""
    pixels = read_pixels(path)
    rgb = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]]
    if rgb.dtype.kind == "u":
        return decode_srgb(rgb / np.float32(np.iinfo(rgb.dtype).max))
    return np.ascontiguousarray(rgb, np.float32)


@contextmanager
def _opened(source: Path | EncodedImage) -> Iterator[tuple[Path, OpenImageIO.ImageInput]]:
    with ExitStack() as stack:
        if isinstance(source, EncodedImage):  # OpenImageIO's Python interface reads only files.
            name = Path(source.name)
            suffix = name.suffix if name.suffix[1:].isalnum() and len(name.suffix) < 8 else ".png"
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / f"image{suffix}"
            path.write_bytes(source.data)
        else:
            name = path = source
        with reading(path, MAX_FILE_BYTES):  # For the system's own words on a file that won't open.
            config = OpenImageIO.ImageSpec()
            config.attribute("oiio:UnassociatedAlpha", 1)
            image = OpenImageIO.ImageInput.open(str(path), config)
        if image is None:
            raise _damaged(name, OpenImageIO.geterror().replace(str(path), name.name))
        stack.callback(image.close)
        _check_size(name, image.spec())
        yield name, image


def _header_of(spec: OpenImageIO.ImageSpec) -> ImageHeader:
    channels = min(spec.nchannels, 4)
    if channels == 4 and spec.alpha_channel != 3:  # Some other layer, such as depth.
        channels = 3
    dtype = np.dtype(_KEPT_TYPES.get(spec.format.basetype, np.float32))
    return ImageHeader(
        spec.width, spec.height, channels, dtype, spec.get_string_attribute("Software")
    )


def _check_size(path: Path, spec: OpenImageIO.ImageSpec) -> None:
    if spec.deep or spec.depth > 1:
        raise UnreadableFileError(path, "deep and volume images are not supported")
    if min(spec.width, spec.height, spec.nchannels) < 1:
        raise UnreadableFileError(path, "the image is empty")
    if max(spec.width, spec.height) > MAX_IMAGE_SIDE or spec.width * spec.height > MAX_PIXELS:
        limits = f"{MAX_IMAGE_SIDE:,} on a side and {MAX_PIXELS:,} in all"
        reason = f"the image has {spec.width}x{spec.height} pixels; the limits are {limits}"
        raise UnreadableFileError(path, reason)


def _damaged(path: Path, message: str) -> UnreadableFileError:
    detail = excerpt(message.strip().partition("\n")[0])
    return UnreadableFileError(path, f"not an image, or a damaged one ({detail})")
