"""From colours that are stored times their alpha to the colours themselves."""

from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.images import library
from sunlit.scene.checks import MAX_RADIANCE

_BAND_PIXELS = 1 << 18


def unpremultiply(pixels: NDArray[Any], *, bleed: bool = False) -> NDArray[Any]:
    """Divide by the last channel. This comes before any decoding of sRGB, as TIFF defines it.

    A clear texel has lost its colour. With `bleed` it takes that of the nearest visible ones, so
    that filtering draws no dark rim around a cut-out.
    """
    is_integer = pixels.dtype.kind == "u"
    opaque = np.iinfo(pixels.dtype).max if is_integer else 1
    limit = opaque if is_integer else min(float(np.finfo(pixels.dtype).max), MAX_RADIANCE)
    if pixels[..., -1].min() >= opaque:
        return pixels
    result = pixels.copy()
    for band in np.array_split(result, min(len(result), 1 + result.size // _BAND_PIXELS)):
        coverage = band[..., -1:] / np.float64(opaque)
        colors = band[..., :-1] / np.where((coverage > 0) & (coverage < 1), coverage, 1)
        band[..., :-1] = np.clip(np.rint(colors) if is_integer else colors, -limit, limit)
    if bleed and (is_clear := ~pixels.any(axis=2)).any():
        result[is_clear, :-1] = _filled(pixels)[is_clear, :-1]
    return result


def _filled(pixels: NDArray[Any]) -> NDArray[Any]:
    """Premultiplied pixels over ever more blurred copies of themselves (Gortler et al. 1996)."""
    with library.in_use:
        image = OpenImageIO.ImageBuf(np.ascontiguousarray(pixels))
        image.specmod().alpha_channel = pixels.shape[2] - 1
        filled = OpenImageIO.ImageBufAlgo.fillholes_pushpull(image)
        return np.asarray(filled.get_pixels(image.spec().format), pixels.dtype)
