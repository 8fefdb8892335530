"""What an image file's header says about its picture: where it lies, and in which channels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenImageIO

from sunlit.files.sources import UnreadableFileError
from sunlit.scene.camera import MAX_IMAGE_SIDE, MAX_PIXELS

_KEPT_TYPES = {
    OpenImageIO.UINT8: np.uint8,
    OpenImageIO.UINT16: np.uint16,
    OpenImageIO.HALF: np.float16,
}
_XYZ = 1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3
_TARGA_PREMULTIPLIED = 4
_MAIN_LAYERS = "combined", "beauty", "rgba", "rgb", "color"
_SHORT_NAMES = {"red": "r", "green": "g", "blue": "b", "alpha": "a"}


@dataclass(frozen=True)
class ImageHeader:
    """The picture in a file. Its size is that of the display window.

    `channels` is 1 for grey, 2 for grey with alpha, 3 for RGB and 4 for RGBA. `is_premultiplied`
    tells that there is an alpha, and that the colours are stored times it. `is_windowed` tells that
    the stored pixels do not cover exactly the picture, and `is_layered` that its channels are not
    simply the file's first ones. `has_unmarked_alpha` tells that only its name makes the fourth
    channel an alpha, as OpenImageIO before 3.2.4 has it for any GIF. `chromaticities` are the x and
    y of its three channels and of its white, if an OpenEXR file states them or holds XYZ.
    `has_levels` tells that it is in tiles, with every MIP level, as a `.tx` file is.
    """

    width: int
    height: int
    channels: int
    dtype: np.dtype[Any]
    software: str = ""
    is_premultiplied: bool = False
    is_windowed: bool = False
    is_layered: bool = False
    has_unmarked_alpha: bool = False
    chromaticities: tuple[float, ...] | None = None
    has_levels: bool = False


class Window(NamedTuple):
    """A rectangle of pixels."""

    x: int
    y: int
    width: int
    height: int


def check_size(path: Path, width: int, height: int) -> None:
    if min(width, height) < 1:
        raise UnreadableFileError(path, "the image is empty")
    if max(width, height) > MAX_IMAGE_SIDE or width * height > MAX_PIXELS:
        limits = f"{MAX_IMAGE_SIDE:,} on a side and {MAX_PIXELS:,} in all"
        reason = f"the image has {width}x{height} pixels; the limits are {limits}"
        raise UnreadableFileError(path, reason)


def header_of(image: OpenImageIO.ImageInput) -> ImageHeader:
    spec = image.spec()
    window = display_window(image)
    channels = picture_channels(image)
    header = ImageHeader(
        window.width,
        window.height,
        len(channels),
        np.dtype(_KEPT_TYPES.get(spec.format.basetype, np.float32)),
        spec.get_string_attribute("Software"),
        is_premultiplied=len(channels) in (2, 4) and _premultiplies(image),
        is_windowed=window != data_window(image),
        is_layered=channels != [*range(min(spec.nchannels, max(len(channels), 3)))],
        has_unmarked_alpha=len(channels) == 4
        and (spec.alpha_channel != channels[3] or image.format_name() == "gif"),
        chromaticities=_chromaticities(image, channels),
    )
    is_plain = not (header.is_windowed or header.is_layered or header.has_unmarked_alpha)
    return replace(header, has_levels=is_plain and _has_levels(image))


def level_sizes(width: int, height: int) -> list[tuple[int, int]]:
    """Of each MIP level, down to one texel."""
    levels = range(max(width, height).bit_length())
    return [(max(1, width >> level), max(1, height >> level)) for level in levels]


def data_window(image: OpenImageIO.ImageInput) -> Window:
    """Where the stored pixels lie."""
    spec = image.spec()
    return Window(spec.x, spec.y, spec.width, spec.height)


def display_window(image: OpenImageIO.ImageInput) -> Window:
    """Where the picture lies. Other offsets only place a picture on a printed page."""
    spec = image.spec()
    full = Window(spec.full_x, spec.full_y, spec.full_width, spec.full_height)
    is_resized = (full.width, full.height) != (spec.width, spec.height)
    if image.format_name() == "openexr" or (image.format_name() == "tiff" and is_resized):
        return full
    return data_window(image)


def picture_channels(image: OpenImageIO.ImageInput) -> list[int | None]:
    """The stored channels that give grey or RGB, and then any alpha. `None` stands for zeros."""
    spec = image.spec()
    if image.format_name() == "openexr":
        return _exr_channels(spec.channelnames)
    colors: list[int | None] = [*range(min(spec.nchannels, 3))]
    return (
        colors + [index for index, name in enumerate(spec.channelnames[3:], 3) if name == "A"][:1]
    )


def _exr_channels(names: tuple[str, ...]) -> list[int | None]:
    """EXR's channels have names, such as `R` or `ViewLayer.Combined.R`, and no order."""
    layers: dict[str, dict[str, int]] = {}
    for index, name in enumerate(names):
        layer, _, own = name.lower().rpartition(".")
        layers.setdefault(layer, {})[_SHORT_NAMES.get(own, own)] = index

    def rank(layer: str) -> tuple[bool, ...]:
        is_main = layer.rpartition(".")[2] in _MAIN_LAYERS
        is_picture = bool(layers[layer].keys() & set("rgby"))
        return is_picture and not layer, is_main, layers[layer].keys() >= set("rgb")

    channels = dict(layers[max(layers, key=rank)])
    if len(channels) == 1 and "a" in channels:  # A mask.
        return [channels["a"]]
    alpha = channels.pop("a", layers.get("", {}).get("a"))
    colors: list[int | None]
    if len(channels.keys() & set("rgb")) > 1:
        colors = [channels.get(name) for name in "rgb"]
    elif len(others := [*channels.values()]) == 1 or channels.keys() == {"y", "z"}:
        colors = [others[0]]
    else:
        colors = [*others, None][:3]
    return colors if alpha is None else [*colors, alpha]


def _chromaticities(
    image: OpenImageIO.ImageInput, channels: list[int | None]
) -> tuple[float, ...] | None:
    spec = image.spec()
    if image.format_name() != "openexr" or len(channels) < 3:
        return None
    names = [spec.channelnames[each] for each in channels[:3] if each is not None]
    stated = _XYZ if names == ["X", "Y", "Z"] else spec.getattribute("chromaticities")
    return stated if isinstance(stated, tuple) and len(stated) == len(_XYZ) else None


def _has_levels(image: OpenImageIO.ImageInput) -> bool:
    spec = image.spec()
    if not spec.tile_width or image.format_name() not in ("tiff", "openexr"):
        return False
    sizes = level_sizes(spec.width, spec.height)
    levels = [image.spec_dimensions(0, level) for level in range(len(sizes))]
    image.geterror()  # A level that is missing is no fault.
    image.seek_subimage(0, 0)
    found = [(each.width, each.height) for each in levels if each.x == each.y == 0]
    return len(sizes) > 1 and found == sizes


def _premultiplies(image: OpenImageIO.ImageInput) -> bool:
    spec = image.spec()
    match image.format_name():
        case "openexr":
            return True
        case "tiff":
            return spec.alpha_channel >= 0 and not spec.get_int_attribute("tiff:UnassociatedAlpha")
        case "targa":
            return spec.get_int_attribute("targa:alpha_type") == _TARGA_PREMULTIPLIED
    return False
