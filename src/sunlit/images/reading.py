"""Reading pictures, through OpenImageIO."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.errors import SceneWarning
from sunlit.files.sources import UnreadableFileError, excerpt, reading
from sunlit.images import jpeg, ktx2, library, texels
from sunlit.images.alpha import unpremultiply
from sunlit.images.header import (
    ImageHeader,
    Window,
    check_size,
    data_window,
    display_window,
    header_of,
    level_sizes,
    picture_channels,
)
from sunlit.scene.textures import EncodedImage

MAX_FILE_BYTES = 16 << 30

_BAND_PIXELS = 1 << 20
_THUMBNAIL_SIDE = 256


def read_header(source: Path | EncodedImage) -> ImageHeader:
    """Check that an image can be opened and is within the limits, without decoding it."""
    if _contents(source, len(ktx2.START)) == ktx2.START:
        return ktx2.read_header(_contents(source), _name(source))
    with _opened(source) as image:
        return header_of(image)


def read_pixels(source: Path | EncodedImage | NDArray[Any]) -> NDArray[Any]:
    """The picture as (height, width, channels), with its values as they are stored."""
    if isinstance(source, np.ndarray):
        return source
    start = _contents(source, len(ktx2.START))
    if start == ktx2.START:
        return ktx2.read_pixels(_contents(source), _name(source))
    if start.startswith(jpeg.START):
        return _decode_jpeg(source)
    with _opened(source) as image:
        pixels = _decode(image)
        if pixels is None or image.has_error:
            raise _damaged(source, image.geterror())
        return pixels


def read_level(path: Path, header: ImageHeader, level: int) -> NDArray[Any]:
    """The same, of one MIP level of a file that `has_levels`."""
    with _opened(path) as image:
        pixels = image.read_image(0, level, 0, header.channels, library.type_of(header.dtype))
        if pixels is None or image.has_error:
            raise _damaged(path, image.geterror())
    width, height = level_sizes(header.width, header.height)[level]
    return np.reshape(pixels, (height, width, header.channels))


def read_thumbnail(path: Path, header: ImageHeader) -> NDArray[Any]:
    """A small one of those levels."""
    sizes = level_sizes(header.width, header.height)
    return read_level(path, header, sum(max(size) > _THUMBNAIL_SIDE for size in sizes))


def read_image(path: Path) -> NDArray[np.float32]:
    """Linear (height, width, 3) pixels, as seen over black. Integer formats are taken as sRGB."""
    header = read_header(path)
    pixels = read_pixels(path)
    is_srgb = header.dtype.kind == "u"
    if header.is_premultiplied and is_srgb:
        pixels = unpremultiply(pixels)
    values = texels.to_linear(pixels, is_srgb=is_srgb)
    rgb = values[..., :3] if header.channels >= 3 else values[..., [0, 0, 0]]
    is_straight = header.channels in (2, 4) and (is_srgb or not header.is_premultiplied)
    return np.ascontiguousarray(rgb * values[..., -1:] if is_straight else rgb)


def _decode(image: OpenImageIO.ImageInput) -> NDArray[Any] | None:
    """The display window, which is zero where nothing is stored; `None` on failure."""
    header = header_of(image)
    data = data_window(image)
    display = display_window(image)
    stored = {place: each for place, each in enumerate(picture_channels(image)) if each is not None}
    first = min(stored.values())
    channels = range(first, max(stored.values()) + 1)
    # Untouched zeros take no memory, which thus follows the data and not the header's claim.
    pixels = np.zeros((header.height, header.width, header.channels), header.dtype)
    tile_height = max(image.spec().tile_height, 1)
    rows = max(_BAND_PIXELS // (data.width * tile_height), 1) * tile_height
    for top in range(data.y, data.y + data.height, rows):
        window = Window(data.x, top, data.width, min(rows, data.y + data.height - top))
        if (band := _read_band(image, window, channels, header.dtype)) is None:
            return None
        visible = band[_overlap(window, display)]
        if header.is_layered:
            for place, channel in stored.items():
                pixels[_overlap(display, window)][..., place] = visible[..., channel - first]
        else:
            pixels[_overlap(display, window)] = visible
    return pixels


def _read_band(
    image: OpenImageIO.ImageInput, window: Window, channels: range, dtype: np.dtype[Any]
) -> NDArray[Any] | None:
    spec = image.spec()
    kind = OpenImageIO.TypeFloat if dtype == np.float32 else spec.format
    rows = window.y, window.y + window.height
    if spec.tile_width:
        region = (window.x, window.x + window.width, *rows, spec.z, spec.z + 1)
        band = image.read_tiles(0, 0, *region, channels.start, channels.stop, kind)
    else:
        band = image.read_scanlines(0, 0, *rows, spec.z, channels.start, channels.stop, kind)
    return None if band is None else np.reshape(band, (window.height, window.width, -1))


def _overlap(own: Window, other: Window) -> tuple[slice, slice]:
    """The rows and columns of one window that lie in another."""
    top = other.y - own.y
    left = other.x - own.x
    rows = slice(max(top, 0), max(top + other.height, 0))
    return rows, slice(max(left, 0), max(left + other.width, 0))


def _contents(source: Path | EncodedImage, count: int | None = None) -> bytes:
    if isinstance(source, EncodedImage):
        return source.data[:count]
    with reading(source, MAX_FILE_BYTES) as file:
        return file.read(-1 if count is None else count)


def _decode_jpeg(source: Path | EncodedImage) -> NDArray[Any]:
    data = _contents(source)
    tidied = jpeg.tidy(data)
    name = _name(source)
    with _opened(source if tidied == data else EncodedImage(tidied, str(name))) as image:
        pixels = _decode(image)
        complaint = image.geterror()
    # Bytes left over after a scan are mostly padding, but damage can leave them too.
    is_doubtful = jpeg.STRAY_BYTES in complaint and jpeg.has_end(data)
    if pixels is None or (complaint and not is_doubtful):
        raise _damaged(source, complaint)
    if is_doubtful or jpeg.has_stray_bytes(tidied):
        warnings.warn(f"{name}: the image has stray bytes, and may be damaged", SceneWarning, 3)
    return pixels


@contextmanager
def _opened(source: Path | EncodedImage) -> Iterator[OpenImageIO.ImageInput]:
    name = _name(source)
    with library.in_use, ExitStack() as stack:
        path = name
        if isinstance(source, EncodedImage):  # OpenImageIO's Python interface reads only files.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            path = folder / f"image{library.safe_suffix(name)}"
            path.write_bytes(source.data)
        else:
            with reading(path, MAX_FILE_BYTES):  # Notes the input, or says why it won't open.
                pass
        opened_as = stack.enter_context(library.utf8_name(path))
        config = OpenImageIO.ImageSpec()
        config.attribute("oiio:UnassociatedAlpha", 1)  # That is, multiply nothing.
        image = OpenImageIO.ImageInput.open(opened_as, config)
        if image is None:
            raise _damaged(source, OpenImageIO.geterror().replace(opened_as, name.name))
        stack.callback(image.geterror)  # The library prints those that nobody has fetched.
        stack.callback(image.close)
        _check_layout(name, image)
        yield image


def _check_layout(path: Path, image: OpenImageIO.ImageInput) -> None:
    spec = image.spec()
    if spec.deep or spec.depth > 1:
        raise UnreadableFileError(path, "deep and volume images are not supported")
    if {"RY", "BY"} <= set(spec.channelnames):
        raise UnreadableFileError(path, "luminance and chroma are not supported; save it as RGB")
    for _, _, width, height in display_window(image), data_window(image):
        check_size(path, width if spec.nchannels else 0, height)


def _name(source: Path | EncodedImage) -> Path:
    return Path(source.name) if isinstance(source, EncodedImage) else source


def _damaged(source: Path | EncodedImage, message: str) -> UnreadableFileError:
    detail = excerpt(message.strip().partition("\n")[0]) or "it cannot be decoded"
    return UnreadableFileError(_name(source), f"not an image, or a damaged one ({detail})")
