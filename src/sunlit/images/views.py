"""From linear light to the values of an 8-bit picture."""

import math

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

from sunlit.images import library
from sunlit.images.pages import Page
from sunlit.images.tone_curves import agx, neutral
from sunlit.scene.color import decode_srgb, encode_srgb

_CURVES = {"agx": agx, "neutral": neutral}
_WHITES = {"aces": 16.0, "agx": 16.0, "neutral": 16.0}  # Where a curve has all but levelled off.
_ALL_BUT_BLACK = 1.5 / 255


def to_bytes(
    rgb: NDArray[np.float32], alpha: NDArray[np.float32] | None, view: str, exposure: float,
    page: Page | None = None,
) -> NDArray[np.uint8]:  # fmt: skip
    """RGB or, from colours that are premultiplied by an `alpha`, RGBA with straight alpha."""
    if alpha is None:
        shown = to_display(rgb, view, exposure, page)
    else:
        straight, coverage = _straightened(rgb, alpha, exposure)
        shown = np.dstack([to_display(straight, view, exposure), coverage])
    return np.ascontiguousarray(np.rint(255 * np.clip(shown, 0, 1)), np.uint8)


def to_display(
    rgb: NDArray[np.float32], view: str, exposure: float, page: Page | None = None
) -> NDArray[np.float32]:
    """Values from 0 to 1. What a `page` has added to the picture keeps its colour."""
    if page:
        return _on_page(rgb - page.light(), view, exposure, page)
    exposed = np.fmin(np.fmax(rgb, 0), 1e18) * np.float32(2**exposure)
    if view == "srgb":
        return encode_srgb(exposed)
    if view in _CURVES:
        return encode_srgb(_CURVES[view](np.minimum(exposed, 1e9)))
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


def _on_page(
    rgb: NDArray[np.float32], view: str, exposure: float, page: Page
) -> NDArray[np.float32]:
    if view not in _WHITES:
        return to_display(rgb * np.float32(2**exposure) + page.light(), view, 0)
    straight, coverage = _straightened(rgb, page.cover, exposure)
    subject = decode_srgb(to_display(straight, view, exposure))
    return encode_srgb(subject * coverage[..., None] + page.light())


def _straightened(
    rgb: NDArray[np.float32], alpha: NDArray[np.float32], exposure: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    # Light on a nearly clear pixel, such as a caustic or a glint, needs alpha to show.
    glow = rgb.max(axis=2).clip(0, 1e18) * 2**exposure
    coverage = np.fmax(alpha, glow / (1 + glow))
    divisor = np.where(coverage > 0, coverage, 1)[..., None]
    return np.divide(rgb, divisor, dtype=np.float32), coverage


def better_exposure(rgb: NDArray[np.float32], view: str, exposure: float) -> int | None:
    """If most of the picture clips, the exposure at which only a tenth of it would."""
    step = 1 + math.isqrt(rgb.size // 300_000)
    peaks = np.fmax(rgb[::step, ::step].max(axis=2), 0) / _WHITES.get(view, 1)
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
