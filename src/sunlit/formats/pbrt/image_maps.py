"""pbrt's `imagemap`, read as pbrt reads each kind of file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.files.sources import blaming
from sunlit.formats.pbrt.mappings import on_surface
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.texture_arithmetic import luminance, multiply
from sunlit.images.alpha import is_opaque
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header, read_pixels
from sunlit.scene.textures import Channel, ImageTexture, Ramp, Texture
from sunlit.scene.transforms import Matrix

_FILTERS = "point", "bilinear", "trilinear", "ewa", "EWA"
_GAMMA = re.compile(r"gamma\s+(\d{1,2}(?:\.\d*)?|\.\d+)")
_MEAN = 1 / 3, 1 / 3, 1 / 3


def read_image_map(parameters: Parameters, to_world: Matrix, *, is_float: bool) -> Any:
    if (path := parameters.image("filename")) is None:
        raise parameters.location.error('an imagemap needs a "string filename"')
    parameters.ignore("maxanisotropy")
    read = _read_v3 if parameters.version < 4 else _read_v4
    with blaming(parameters.where("filename")):
        header = read_header(path)
    texels = read(parameters, path, header, is_float)
    scaled = multiply(parameters.number("scale", 1.0), on_surface(parameters, to_world, texels))
    is_inverted = parameters.version >= 4 and parameters.boolean("invert", False)
    return Ramp(scaled, 1, 0) if is_inverted else scaled


def _read_v3(parameters: Parameters, path: Path, header: ImageHeader, is_float: bool) -> Texture:
    parameters.ignore("trilinear")
    is_srgb = parameters.boolean("gamma", header.dtype.kind == "u")
    image = _image(parameters, path, "srgb" if is_srgb else "linear")
    return luminance(image) if is_float and header.channels > 2 else image


def _read_v4(parameters: Parameters, path: Path, header: ImageHeader, is_float: bool) -> Texture:
    """A number is the alpha if that hides anything, and otherwise the mean of the colours."""
    filter = parameters.choice("filter", _FILTERS, "bilinear")
    image = _image(parameters, path, _encoding(parameters, path, header), nearest=filter == "point")
    if not is_float or header.channels <= 2:
        return image
    if not filter.endswith("linear"):  # Its other filters read only the first channel.
        return Channel(image, "r")
    if header.channels == 4 and path.suffix.lower() in (".png", ".exr"):  # It drops other alphas.
        with blaming(image.origin):
            pixels = read_pixels(path)
        if not is_opaque(pixels):
            return replace(image, source=pixels[..., 3])  # It decodes alpha as it does colours.
    mean: Texture = luminance(image, _MEAN)
    return mean


def _image(
    parameters: Parameters, path: Path, colorspace: str, *, nearest: bool = False
) -> ImageTexture:
    wrap = parameters.choice("wrap", ("repeat", "black", "clamp"), "repeat")
    return ImageTexture(path, colorspace, wrap, nearest, origin=str(parameters.where("filename")))


def _encoding(parameters: Parameters, path: Path, header: ImageHeader) -> str:
    """pbrt heeds it only for a PNG. Other whole-number pixels are sRGB, and floats are linear."""
    word = parameters.text("encoding", "sRGB").strip()
    if gamma := _GAMMA.fullmatch(word):
        stated = f"gamma {float(gamma[1]):f}"
    elif word in ("sRGB", "linear"):
        stated = word.lower()
    else:
        cause = f'must be sRGB, linear or like "gamma 2.2", not {named(word)}'
        raise parameters.error("encoding", cause)
    if header.dtype.kind != "u":
        return "linear"
    if stated != "srgb" and path.suffix.lower() != ".png":
        parameters.where("encoding").warn(
            f"as in pbrt, the encoding holds only for PNG files; {named(path.name)} is read as sRGB"
        )
        return "srgb"
    return stated
