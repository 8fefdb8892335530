"""Values that vary over a surface. Wherever a texture goes, a number or a colour goes too."""

import os
from dataclasses import MISSING, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks
from sunlit.scene.arrays import HoldsArrays
from sunlit.scene.checks import Color
from sunlit.scene.inputs import Texture as Texture
from sunlit.scene.inputs import choice_input, color_input, optional_texture, setting, texture_or

MAX_CELLS = 1 << 23  # A float holds their numbers, and a half more.
MAX_STOPS = 256
WRAPS = ("repeat", "clamp", "mirror", "black")


ColorInput: TypeAlias = Color | Texture
NumberInput: TypeAlias = float | Texture
ColorSpace: TypeAlias = str | tuple[tuple[float, ...], ...]


_operand = texture_or(checks.color(checks.MAX_RADIANCE, low=-checks.MAX_RADIANCE))
_affine_form = checks.array(np.float64, 4, limit=checks.MAX_COORDINATE)
_color_matrix = checks.numbers_of(np.float64, 3, 3, limit=1e3)
_finite = checks.number(-checks.MAX_COORDINATE, checks.MAX_COORDINATE)


@dataclass(frozen=True, eq=False)
class EncodedImage:
    """An image file held in memory. `name` is for messages; its extension hints at the format."""

    tag = "EncodedImage"

    data: bytes = field(repr=False)
    name: str


ImageSource: TypeAlias = str | os.PathLike[str] | EncodedImage | NDArray[Any]


def operand_input(default: Any = MISSING, *, is_data: bool = False) -> Any:
    return color_input(default, -checks.MAX_RADIANCE, checks.MAX_RADIANCE, is_data=is_data)


def _image_source(name: str, value: Any) -> ImageSource:
    if isinstance(value, EncodedImage):
        return value
    if isinstance(value, str | os.PathLike):
        return Path(value).absolute()
    pixels = np.asarray(value)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    is_integer = pixels.dtype in (np.uint8, np.uint16)
    if not (is_integer or pixels.dtype.kind in "fb") or pixels.ndim != 3 or not pixels.size:
        requirement = "a file name, or pixels of uint8, uint16 or floats"
        raise FieldError(name, requirement, f"an array of {pixels.dtype} {pixels.shape}")
    if pixels.shape[2] > 4:
        raise FieldError(name, "pixels of at most four channels", f"shape {pixels.shape}")
    kept = pixels.dtype if is_integer or pixels.dtype == np.float16 else np.float32
    return checks.frozen(pixels, kept)


def _color_space(name: str, value: Any) -> ColorSpace:
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple | np.ndarray):
        raise FieldError(name, "the name of a colour space, or a 3x3 matrix", value)
    return tuple(map(tuple, _color_matrix(name, value).tolist()))


def _stops(name: str, value: Any) -> tuple[tuple[float, ColorInput], ...]:
    try:
        pairs = [(position, color) for position, color in value]
    except (TypeError, ValueError):
        raise FieldError(name, "(position, colour) pairs", value) from None
    if len(pairs) > MAX_STOPS:
        raise FieldError(name, f"at most {MAX_STOPS} pairs", len(pairs))
    stops = [(_finite(name, position), _operand(name, color)) for position, color in pairs]
    return tuple(sorted(stops, key=lambda stop: stop[0]))


@dataclass(frozen=True, eq=False)
class ImageTexture(Texture, HoldsArrays):
    """A picture on the UVs, with (0, 0) at its bottom left.

    `source` is a file in any format that OpenImageIO reads, with `<UDIM>` in its name for a set of
    tiles; or an array of (height, width) or (height, width, channels), top row first.

    `colorspace` is "srgb", "linear", a power such as "gamma 2.2", the 3x3 matrix from its linear
    colours to Rec.709, or a name from OpenColorIO, such as "ACEScg". With "auto", whole-number
    pixels are sRGB where they give a colour, and all else is linear. `wrap` is "repeat", "clamp",
    "mirror" or "black" (and clear), or a pair of these for u and v. `origin` starts any error
    message. Without `unpremultiply`, colours that a file stores times its alpha are left so.
    """

    tag = "ImageTexture"

    source: ImageSource = setting(_image_source)
    colorspace: ColorSpace = setting(_color_space, "auto")
    wrap: str | tuple[str, str] = setting(checks.pair(checks.one_of(WRAPS)), "repeat")
    nearest: bool = setting(checks.boolean, False)
    uv_set: int = setting(checks.integer(0, 1), 0)
    origin: str = field(default="", repr=False)
    unpremultiply: bool = setting(checks.boolean, True)


@dataclass(frozen=True, eq=False)
class Projected(Texture):
    """An image in space, read at s·(x, y, z, 1) across and t·(x, y, z, 1) down, from 0 to 1."""

    tag = "Projected"

    image: ImageTexture = setting(checks.instance_of(ImageTexture, "an ImageTexture"))
    s: checks.Triple = setting(_affine_form)
    t: checks.Triple = setting(_affine_form)


@dataclass(frozen=True, eq=False)
class Atlas(Texture, HoldsArrays):
    """A picture for each face of a mesh, whose number is the whole part of its second u.

    Each row of `cells` is the left, the top, the width and the height of one in `image`, and there
    must be a texel to spare around it. A face's UVs are clamped, and its v runs down the rows.
    """

    tag = "Atlas"

    image: ImageTexture = setting(checks.instance_of(ImageTexture, "an ImageTexture"))
    cells: NDArray[np.int32] = setting(checks.array(np.int32, None, 4))


@dataclass(frozen=True, eq=False)
class Checker(Texture):
    """Cubes of `size` that fill space. The one whose lowest corner is the origin is `first`.

    With `coordinates`, such as `Coordinates("uv")`, they fill the space of that texture's values.
    """

    tag = "Checker"

    first: ColorInput = operand_input(0.2)
    second: ColorInput = operand_input(0.8)
    size: float = setting(checks.number(1 / checks.MAX_COORDINATE, checks.MAX_COORDINATE), 1.0)
    coordinates: Texture | None = setting(optional_texture, None)


@dataclass(frozen=True, eq=False)
class VertexColor(Texture):
    """The `colors` of a mesh or of a point cloud; white if it has none."""

    tag = "VertexColor"


@dataclass(frozen=True, eq=False)
class Mix(Texture):
    """`first` where the red channel of `mask` is 0, and `second` where it is 1."""

    tag = "Mix"

    first: ColorInput = operand_input(0.0)
    second: ColorInput = operand_input(1.0)
    mask: ColorInput = operand_input(0.5, is_data=True)


@dataclass(frozen=True, eq=False)
class Multiply(Texture):
    """The product, channel by channel."""

    tag = "Multiply"

    first: ColorInput = operand_input()
    second: ColorInput = operand_input()


@dataclass(frozen=True, eq=False)
class Add(Texture):
    """The sum, channel by channel, with the alpha of `first`."""

    tag = "Add"

    first: ColorInput = operand_input()
    second: ColorInput = operand_input()


@dataclass(frozen=True, eq=False)
class Power(Texture):
    """Each colour channel of `base`, or 0 if that is more, raised to that of `exponent`."""

    tag = "Power"

    base: ColorInput = operand_input()
    exponent: ColorInput = operand_input(is_data=True)


@dataclass(frozen=True, eq=False)
class Absolute(Texture):
    """Each channel of `source` without its sign."""

    tag = "Absolute"

    source: ColorInput = operand_input()


@dataclass(frozen=True, eq=False)
class Ramp(Texture):
    """Maps each channel of `source`, kept within 0 and 1, to the range from `low` to `high`.

    With `stops`, the red channel picks a colour between (position, colour) pairs instead. Two stops
    at one position make a step.
    """

    tag = "Ramp"

    source: ColorInput = operand_input()
    low: ColorInput = operand_input(0.0)
    high: ColorInput = operand_input(1.0)
    stops: tuple[tuple[float, ColorInput], ...] = setting(_stops, ())


@dataclass(frozen=True, eq=False)
class Channel(Texture):
    """One of the channels "r", "g", "b" and "a" of `source`, as grey."""

    tag = "Channel"

    source: ColorInput = operand_input(is_data=True)
    channel: str = choice_input("r", "g", "b", "a")


@dataclass(frozen=True, eq=False)
class UvTransform(Texture):
    """Reads `source` at UVs that are scaled, turned counter-clockwise in degrees, and moved."""

    tag = "UvTransform"

    source: ColorInput = operand_input()
    scale: float | tuple[float, float] = setting(checks.pair(_finite), 1.0)
    rotation: float = setting(_finite, 0.0)
    offset: tuple[float, float] = setting(checks.pair(_finite), (0.0, 0.0))
