"""From colours that are stored times their alpha to the colours themselves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.checks import MAX_RADIANCE

_BAND_PIXELS = 1 << 18


def is_opaque(pixels: NDArray[Any]) -> bool:
    """Whether the last channel hides nothing."""
    opaque = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return bool(pixels[..., -1].min() >= opaque)


def unpremultiply(pixels: NDArray[Any], *, bleed: bool = False) -> NDArray[Any]:
    """Divide by the last channel. This comes before any decoding of sRGB, as TIFF defines it.

    A clear texel has lost its colour. With `bleed` it takes that of the nearest visible ones, so
    that filtering draws no dark rim around a cut-out.
    """
    is_integer = pixels.dtype.kind == "u"
    opaque = np.iinfo(pixels.dtype).max if is_integer else 1
    limit = opaque if is_integer else min(float(np.finfo(pixels.dtype).max), MAX_RADIANCE)
    if is_opaque(pixels):
        return pixels
    result = pixels.copy()
    for band in np.array_split(result, min(len(result), 1 + result.size // _BAND_PIXELS)):
        coverage = band[..., -1:] / np.float64(opaque)
        colors = band[..., :-1] / np.where((coverage > 0) & (coverage < 1), coverage, 1)
        band[..., :-1] = np.clip(np.rint(colors) if is_integer else colors, -limit, limit)
    if bleed and (is_clear := ~np.asarray(pixels.any(axis=2))).any():
        around = _colors_around(pixels) * opaque
        around = np.clip(np.rint(around) if is_integer else around, -limit, limit)
        _fill(result[..., :-1], around.astype(pixels.dtype), is_clear)
    return result


def _colors_around(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """At half the size, the straight colour nearest to each texel (Gortler et al. 1996)."""
    coarse = _blur_rows(_blur_rows(pixels).swapaxes(0, 1)).swapaxes(0, 1)
    is_clear = coarse[..., -1] <= 0
    with np.errstate(over="ignore"):
        colors = coarse[..., :-1] / np.where(is_clear, 1, coarse[..., -1])[..., None]
    if is_clear.any() and not is_clear.all():
        _fill(colors, _colors_around(coarse), is_clear)
    return np.asarray(colors, np.float32)


def _blur_rows(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """Sums of four rows for each two. They overlap, so a row's neighbours are in its sum."""
    sums = pixels[::2].astype(np.float32)
    odd = pixels[1::2]
    sums[: len(odd)] += odd
    sums[1:] += odd[: len(sums) - 1]
    sums[:-1] += pixels[2::2]
    return sums


def _fill(fine: NDArray[Any], coarse: NDArray[Any], where: NDArray[Any]) -> None:
    for row, column in np.ndindex(2, 2):
        quarter = fine[row::2, column::2]
        height, width, _ = quarter.shape
        np.copyto(quarter, coarse[:height, :width], where=where[row::2, column::2, None])
