"""Preparing an image's pixels, which are (height, width, 1 to 4 channels)."""

import functools
import re
import warnings
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneWarning
from sunlit.images import library
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.color import decode_srgb, encode_srgb
from sunlit.scene.textures import ColorSpace

_BAND_PIXELS = 1 << 18
_SAME_PRIMARIES = 2e-3
_WORKING_SPACE = "lin_rec709_scene"
_GAMMA = re.compile(r"gamma (\d{1,2}(?:\.\d+)?)")


def is_sound(pixels: NDArray[Any], *, negatives: bool) -> bool:
    """Whether `repair` would leave them as they are."""
    if pixels.dtype.kind != "f":
        return True
    low = 0.0 if negatives else -MAX_RADIANCE
    return low <= float(pixels.min()) and float(pixels.max()) <= MAX_RADIANCE


def repair(pixels: NDArray[Any], *, negatives: bool) -> tuple[NDArray[Any], int]:
    """Fill in texels that are not finite from their neighbours, and count those changed."""
    if is_sound(pixels, negatives=negatives):
        return pixels, 0
    low = 0.0 if negatives else -MAX_RADIANCE
    wide = pixels.astype(np.float32)
    count = np.count_nonzero(~((wide >= low) & (wide <= MAX_RADIANCE)).all(axis=2))
    with library.in_use:
        # It fills from texels that it has just filled, so threads would race.
        filled = OpenImageIO.ImageBufAlgo.fixNonFinite(
            OpenImageIO.ImageBuf(wide), OpenImageIO.NONFINITE_BOX3, nthreads=1
        )
        values = np.nan_to_num(np.asarray(filled.get_pixels())).reshape(pixels.shape)
    return np.clip(values, low, MAX_RADIANCE).astype(pixels.dtype), int(count)


def repaired(pixels: NDArray[Any], name: str, *, is_light: bool) -> NDArray[Any]:
    """After `repair`, with a warning if it changed any."""
    pixels, count = repair(pixels, negatives=is_light)
    if count:
        kinds = flaws(is_light=is_light)
        warnings.warn(f"{name}: repaired {count:,} {kinds} texels", SceneWarning, 2)
    return pixels


def flaws(*, is_light: bool) -> str:
    return "NaN, infinite or negative" if is_light else "NaN or infinite"


def space_meant(colorspace: ColorSpace, dtype: np.dtype[Any], *, is_color: bool) -> ColorSpace:
    """An `ImageTexture`'s colour space, as `in_working_space` takes it."""
    if not isinstance(colorspace, str):
        return colorspace
    usual = "srgb" if dtype.kind == "u" and is_color else "linear"
    known = {"auto": usual, "raw": "linear", "linear": "linear", "srgb": "srgb"}
    return known.get(colorspace.lower(), colorspace)


def space_of(to_rec709: NDArray[np.float64]) -> ColorSpace:
    """The colour space whose linear colours this matrix takes to Rec.709."""
    if np.allclose(to_rec709, np.eye(3), atol=_SAME_PRIMARIES):
        return "linear"
    return tuple(map(tuple, to_rec709.round(6).tolist()))  # Later digits differ between machines.


def converted_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """What holds an image once it has been converted from a named colour space."""
    return np.dtype(np.float16 if dtype in (np.uint8, np.float16) else np.float32)


def in_working_space(pixels: NDArray[Any], colorspace: ColorSpace) -> NDArray[Any]:
    """Linear and sRGB images stay as they are, since kernels decode sRGB."""
    if colorspace in ("linear", "srgb"):
        return pixels
    values = _to_floats(pixels)
    colors = _color_channels(pixels)
    if not isinstance(colorspace, str):
        rgb = values[..., :colors] * np.ones(3, np.float32)
        linear = np.maximum(rgb @ np.array(colorspace, np.float32).T, 0)
    elif gamma := _GAMMA.fullmatch(colorspace):
        with np.errstate(over="ignore"):
            linear = np.maximum(values, 0) ** float(gamma[1])
    else:
        linear = _converted(values[..., :colors], colorspace)
    dtype = converted_type(pixels.dtype)
    values[..., :colors] = linear[..., :colors]
    result: NDArray[Any] = np.clip(values, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    return result


def halve(pixels: NDArray[Any], *, is_srgb: bool) -> NDArray[Any]:
    """The next MIP level, averaged in linear light."""
    rows, columns = (_taps(size) for size in pixels.shape[:2])
    result = np.empty((rows.shape[1], columns.shape[1], pixels.shape[2]), pixels.dtype)
    step = 1 + _BAND_PIXELS // columns.shape[1]
    colors = _color_channels(pixels)
    for top in range(0, len(result), step):
        upper, lower = (to_linear(pixels[taps[top : top + step]], is_srgb=is_srgb) for taps in rows)
        both = upper + lower
        mean = 0.25 * (both.take(columns[0], axis=1) + both.take(columns[1], axis=1))
        if is_srgb:
            mean[..., :colors] = encode_srgb(mean[..., :colors])
        is_integer = pixels.dtype.kind == "u"
        result[top : top + step] = (
            np.rint(mean * np.iinfo(pixels.dtype).max) if is_integer else mean
        )
    return result


def to_linear(pixels: NDArray[Any], *, is_srgb: bool) -> NDArray[np.float32]:
    colors = _color_channels(pixels)
    if is_srgb and pixels.dtype.kind == "u":
        values = _srgb_table(pixels.dtype).take(pixels)
        values[..., colors:] = _to_floats(pixels[..., colors:])
        return values
    values = _to_floats(pixels)
    if is_srgb:
        values[..., :colors] = decode_srgb(values[..., :colors])
    return values


def expand_into(memory: NDArray[Any], pixels: NDArray[Any]) -> None:
    """Write grey pixels as they are, and all others as RGBA."""
    height, width, channels = pixels.shape
    if channels in (1, 4):
        memory[: pixels.size] = pixels.ravel()
        return
    rgba = memory.reshape(height, width, 4)
    opaque = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    rgba[..., :3] = pixels[..., : _color_channels(pixels)]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else opaque


def _converted(colors: NDArray[np.float32], colorspace: str) -> NDArray[Any]:
    rgb = np.ascontiguousarray(np.broadcast_to(colors, (*colors.shape[:2], 3)))
    with library.in_use:
        converted = OpenImageIO.ImageBufAlgo.colorconvert(
            OpenImageIO.ImageBuf(rgb), colorspace, _WORKING_SPACE
        )
        linear = converted.get_pixels()
    if converted.has_error and converted.geterror():
        names = OpenImageIO.ColorConfig().getColorSpaceNames()
        known = ", ".join(["srgb", "linear", "gamma 2.2", *names])
        raise FieldError("colorspace", f"one of {known}", repr(colorspace))
    return np.asarray(linear)


def _color_channels(pixels: NDArray[Any]) -> int:
    return 3 if pixels.shape[2] >= 3 else 1


def _to_floats(pixels: NDArray[Any]) -> NDArray[np.float32]:
    full = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return np.asarray(np.divide(pixels, full, dtype=np.float32))


@functools.cache
def _srgb_table(dtype: np.dtype[Any]) -> NDArray[np.float32]:
    return decode_srgb(np.linspace(0, 1, np.iinfo(dtype).max + 1))


def _taps(size: int) -> NDArray[np.intp]:
    """For each texel of the next level, the two under its quarter points."""
    half = max(1, size // 2)
    return np.array((np.arange(half) + np.array([[0.25], [0.75]])) * (size / half), np.intp)
