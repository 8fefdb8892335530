"""pbrt's `imagemap`, read as pbrt reads each kind of file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.pbrt.image_files import ImageFile, read_image_file, stated_space
from sunlit.formats.pbrt.mappings import on_surface
from sunlit.formats.pbrt.parameters import Parameters, Purpose
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.texture_arithmetic import MEAN, luminance, multiply
from sunlit.images.alpha import is_opaque
from sunlit.images.reading import read_pixels
from sunlit.scene.textures import Channel, ColorSpace, ImageTexture, Ramp, Texture, UvTransform
from sunlit.scene.transforms import Matrix

_FILTERS = "point", "bilinear", "trilinear", "ewa", "EWA"
_GAMMA = re.compile(r"gamma\s+(\d{1,2}(?:\.\d*)?|\.\d+)")
_WRAPS = "repeat", "black", "clamp", "octahedralsphere"


def read_image_map(parameters: Parameters, to_world: Matrix, purpose: Purpose) -> Any:
    if (file := read_image_file(parameters, "filename")) is None:
        raise parameters.location.error('an imagemap needs a "string filename"')
    parameters.ignore("maxanisotropy")
    read = _read_v3 if parameters.version < 4 else _read_v4
    texels = read(parameters, file, purpose.is_float)
    gain = parameters.number("scale", 1.0) * purpose.gain
    scaled = multiply(gain, on_surface(parameters, to_world, texels))
    if parameters.version < 4:
        return scaled
    if parameters.boolean("invert", False):
        return Ramp(scaled, 1, 0)
    may_pass_one = gain > 1 or file.header.dtype.kind == "f"
    return Ramp(scaled) if purpose.is_albedo and may_pass_one else scaled


def read_encoding(parameters: Parameters, default: str) -> str:
    """As the colour space of an `ImageTexture`."""
    word = parameters.text("encoding", default).strip()
    if gamma := _GAMMA.fullmatch(word):
        return f"gamma {float(gamma[1]):f}"
    if word not in ("sRGB", "linear"):
        cause = f'must be sRGB, linear or like "gamma 2.2", not {named(word)}'
        raise parameters.error("encoding", cause)
    return word.lower()


def _read_v3(parameters: Parameters, file: ImageFile, is_float: bool) -> Texture:
    parameters.ignore("trilinear")
    is_srgb = parameters.boolean("gamma", file.header.dtype.kind == "u")
    image = _wrapped(parameters, replace(file.image, colorspace="srgb" if is_srgb else "linear"))
    return luminance(image) if is_float and file.header.channels > 2 else image


def _read_v4(parameters: Parameters, file: ImageFile, is_float: bool) -> Texture:
    """A number is the alpha if that hides anything, and otherwise the mean of the colours."""
    filter = parameters.choice("filter", _FILTERS, "bilinear")
    space = _color_space(parameters, file, is_float)
    image = replace(file.image, colorspace=space, nearest=filter == "point")
    if not is_float or file.header.channels <= 2:
        return _wrapped(parameters, image)
    if not filter.endswith("linear"):  # Its other filters read only the first channel.
        return Channel(_wrapped(parameters, image), "r")
    if file.header.channels == 4 and _suffix(image) in (".png", ".exr"):  # It drops other alphas.
        pixels = _pixels(image)
        if not is_opaque(pixels):  # It decodes alpha as it does colours.
            return _wrapped(parameters, replace(image, source=pixels[..., 3]))
    mean: Texture = luminance(_wrapped(parameters, image), MEAN)
    return mean


def _wrapped(parameters: Parameters, image: ImageTexture) -> Texture:
    wrap = parameters.choice("wrap", _WRAPS, "repeat")
    if wrap != "octahedralsphere":
        return replace(image, wrap=wrap)
    # Across each edge of an octahedral map lies the same map, upside down.
    upright = _pixels(image)
    turned = upright[::-1, ::-1]
    tiles = np.vstack([np.hstack([turned, upright]), np.hstack([upright, turned])])
    return UvTransform(replace(image, source=tiles), 0.5)


def _color_space(parameters: Parameters, file: ImageFile, is_float: bool) -> ColorSpace:
    """pbrt heeds `encoding` only for a PNG. Other whole-number pixels are sRGB."""
    encoding = read_encoding(parameters, "sRGB")
    if file.header.dtype.kind != "u":
        return (None if is_float else stated_space(file, is_light=False)) or "linear"
    if encoding != "srgb" and _suffix(file.image) != ".png":
        name = named(parameters.text("filename", ""))
        parameters.where("encoding").warn(
            f"as in pbrt, the encoding holds only for PNG files; {name} is read as sRGB"
        )
        return "srgb"
    return encoding


def _suffix(image: ImageTexture) -> str:
    return image.source.suffix.lower() if isinstance(image.source, Path) else ""


def _pixels(image: ImageTexture) -> NDArray[Any]:
    source: Any = image.source
    with blaming(image.origin):
        return read_pixels(source)
