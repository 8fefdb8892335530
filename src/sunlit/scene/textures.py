"""Values that vary over a surface. Wherever a texture goes, a number or a colour goes too."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks
from sunlit.scene.checks import Check, Color

MAX_NESTING = 64
MAX_STOPS = 256
WRAPS = ("repeat", "clamp", "mirror")


@dataclass(frozen=True, eq=False)
class Texture:
    """The base of all textures. A texture gives RGBA; an input that needs a number takes red."""

    depth: int = field(default=1, init=False, repr=False)

    def _check(self, **fields: Check) -> None:
        checks.check_fields(self, **fields)
        values = [*vars(self).values(), *(color for _, color in getattr(self, "stops", ()))]
        depth = 1 + max((value.depth for value in values if isinstance(value, Texture)), default=0)
        if depth > MAX_NESTING:
            raise SceneError(f"textures are nested past the limit of {MAX_NESTING}")
        object.__setattr__(self, "depth", depth)


ColorInput: TypeAlias = Color | Texture
NumberInput: TypeAlias = float | Texture


def texture_or(constant: Check) -> Check:
    return lambda name, value: value if isinstance(value, Texture) else constant(name, value)


_operand = texture_or(checks.color(checks.MAX_RADIANCE, low=-checks.MAX_RADIANCE))
_finite = checks.number(-checks.MAX_COORDINATE, checks.MAX_COORDINATE)


@dataclass(frozen=True, eq=False)
class EncodedImage:
    """An image file held in memory. `name` is for messages; its extension hints at the format."""

    tag = "EncodedImage"

    data: bytes = field(repr=False)
    name: str


ImageSource: TypeAlias = str | os.PathLike[str] | EncodedImage | NDArray[Any]


@dataclass(frozen=True, eq=False)
class ImageTexture(Texture):
    """A picture on the UVs, with (0, 0) at its bottom left.

    `source` is a file in any format that OpenImageIO reads, with `<UDIM>` in its name for a set of
    tiles; or an array of (height, width) or (height, width, channels), top row first.

    `colorspace` is "srgb", "linear", or a name from OpenColorIO, such as "ACEScg". With "auto",
    whole-number pixels are sRGB where they give a colour, and all else is linear. `wrap` is
    "repeat", "clamp" or "mirror", or a pair of these for u and v. `origin` starts any error
    message.
    """

    tag = "ImageTexture"

    source: ImageSource
    colorspace: str = "auto"
    wrap: str | tuple[str, str] = "repeat"
    nearest: bool = False
    uv_set: int = 0
    origin: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        self._check(
            source=_image_source,
            colorspace=checks.instance_of(str, "the name of a colour space"),
            wrap=checks.pair(checks.one_of(WRAPS)),
            nearest=checks.boolean,
            uv_set=checks.integer(0, 1),
        )


@dataclass(frozen=True, eq=False)
class Projected(Texture):
    """An image in space, read at s·(x, y, z, 1) across and t·(x, y, z, 1) down, from 0 to 1."""

    tag = "Projected"

    image: ImageTexture
    s: checks.Triple
    t: checks.Triple

    def __post_init__(self) -> None:
        form = checks.array(np.float64, 4, limit=checks.MAX_COORDINATE)
        self._check(image=checks.instance_of(ImageTexture, "an ImageTexture"), s=form, t=form)


@dataclass(frozen=True, eq=False)
class Checker(Texture):
    """Cubes of `size` that fill space. The one whose lowest corner is the origin is `first`."""

    tag = "Checker"

    first: ColorInput = 0.2
    second: ColorInput = 0.8
    size: float = 1.0

    def __post_init__(self) -> None:
        size = checks.number(1 / checks.MAX_COORDINATE, checks.MAX_COORDINATE)
        self._check(first=_operand, second=_operand, size=size)


@dataclass(frozen=True, eq=False)
class VertexColor(Texture):
    """The `colors` of a mesh or of a point cloud; white if it has none."""

    tag = "VertexColor"


@dataclass(frozen=True, eq=False)
class Mix(Texture):
    """`first` where the red channel of `mask` is 0, and `second` where it is 1."""

    tag = "Mix"

    first: ColorInput = 0.0
    second: ColorInput = 1.0
    mask: ColorInput = 0.5

    def __post_init__(self) -> None:
        self._check(first=_operand, second=_operand, mask=_operand)


@dataclass(frozen=True, eq=False)
class Multiply(Texture):
    """The product, channel by channel."""

    tag = "Multiply"

    first: ColorInput
    second: ColorInput

    def __post_init__(self) -> None:
        self._check(first=_operand, second=_operand)


@dataclass(frozen=True, eq=False)
class Ramp(Texture):
    """Maps each channel of `source`, kept within 0 and 1, to the range from `low` to `high`.

    With `stops`, the red channel picks a colour between (position, colour) pairs instead. Two stops
    at one position make a step.
    """

    tag = "Ramp"

    source: ColorInput
    low: ColorInput = 0.0
    high: ColorInput = 1.0
    stops: tuple[tuple[float, ColorInput], ...] = ()

    def __post_init__(self) -> None:
        self._check(source=_operand, low=_operand, high=_operand, stops=_stops)


@dataclass(frozen=True, eq=False)
class Channel(Texture):
    """One of the channels "r", "g", "b" and "a" of `source`, as grey."""

    tag = "Channel"

    source: Texture
    channel: str

    def __post_init__(self) -> None:
        self._check(source=_operand, channel=checks.one_of([*"rgba"]))


@dataclass(frozen=True, eq=False)
class UvTransform(Texture):
    """Reads `source` at UVs that are scaled, turned counter-clockwise in degrees, and moved."""

    tag = "UvTransform"

    source: ColorInput
    scale: float | tuple[float, float] = 1.0
    rotation: float = 0.0
    offset: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        pair = checks.pair(_finite)
        self._check(source=_operand, scale=pair, rotation=_finite, offset=pair)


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


def _stops(name: str, value: Any) -> tuple[tuple[float, ColorInput], ...]:
    try:
        pairs = [(position, color) for position, color in value]
    except (TypeError, ValueError):
        raise FieldError(name, "(position, colour) pairs", value) from None
    if len(pairs) > MAX_STOPS:
        raise FieldError(name, f"at most {MAX_STOPS} pairs", len(pairs))
    stops = [(_finite(name, position), _operand(name, color)) for position, color in pairs]
    return tuple(sorted(stops, key=lambda stop: stop[0]))
