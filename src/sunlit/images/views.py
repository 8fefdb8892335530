"""From linear light to the values of an 8-bit picture."""

import math

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.images import library
from sunlit.scene.color import encode_srgb

_ACES_WHITE = 16.0  # Its curve has all but levelled off here.
_ALL_BUT_BLACK = 1.5 / 255


def to_display(rgb: NDArray[np.float32], view: str, exposure: float) -> NDArray[np.float32]:
    """Values from 0 to 1."""
    exposed = np.fmin(np.fmax(rgb, 0), 1e18) * np.float32(2**exposure)
    if view == "srgb":
        return encode_srgb(exposed)
    if view == "aces":
        with library.in_use:
            shown = OpenImageIO.ImageBufAlgo.ociodisplay(
                OpenImageIO.ImageBuf(np.ascontiguousarray(np.minimum(exposed, 1e4))),
                "sRGB - Display",
                "ACES 2.0 - SDR 100 nits (Rec.709)",
                "lin_rec709_scene",
                colorconfig="ocio://default",
            )
            if shown.has_error:
                raise OSError(0, shown.geterror())
            exposed = np.asarray(shown.get_pixels(), np.float32)
    return np.asarray(np.clip(exposed, 0, 1), np.float32)


def better_exposure(rgb: NDArray[np.float32], view: str, exposure: float) -> int | None:
    """If most of the picture clips, the exposure at which only a tenth of it would."""
    step = 1 + math.isqrt(rgb.size // 300_000)
    peaks = np.fmax(rgb[::step, ::step].max(axis=2), 0) / (_ACES_WHITE if view == "aces" else 1)
    # A plain white background sits exactly at the limit, and has lost nothing.
    if np.median(peaks) * 2**exposure <= 1.01:
        return None
    return -math.ceil(math.log2(min(np.percentile(peaks, 90), 1e18)))


def brighter_exposure(rgb: NDArray[np.float32], view: str, exposure: float) -> int | None:
    """If the picture holds light but shows none, the exposure at which most of it would show."""
    peak = rgb.max(initial=0)
    if not peak > 0 or to_display(np.full((1, 1, 3), peak), view, exposure).max() > _ALL_BUT_BLACK:
        return None
    return -math.ceil(math.log2(np.percentile(rgb[rgb > 0], 90)))
