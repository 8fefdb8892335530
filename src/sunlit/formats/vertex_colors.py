"""Colours as model files store them on vertices and faces."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.color import decode_srgb

_BYTE = 255
_WORD = 65535
_BULK = 0.99
_OVERSHOOT = 2
_FAR_OFF = 16  # Halfway to the next scale, by ratio.
_CONSTANT_HARMONIC = 0.5 / math.sqrt(math.pi)


def linear_colors(
    stored: NDArray[Any],
    is_used: NDArray[np.bool_] | None = None,
    declared: np.dtype[Any] | None = None,
) -> NDArray[np.float32]:
    """Linear colours from sRGB ones that run to 1, 255 or 65,535. Outliers are clamped.

    `declared` is their type in the file, if that is not the array's.
    """
    values = np.nan_to_num(stored, posinf=0)
    used = values if is_used is None else values.compress(is_used, axis=0)
    full = _scale_of(used, stored.dtype if declared is None else declared)
    return decode_srgb(np.clip(values / full, 0, 1))


def _scale_of(colors: NDArray[Any], declared: np.dtype[Any]) -> int:
    """The smallest that fits the bulk of the colours. Black fits any, and junk none."""
    is_float = declared.kind == "f"
    peaks = functools.reduce(np.maximum, np.atleast_2d(colors).T)
    peaks = peaks[(peaks > 0) & (peaks < _OVERSHOOT * _WORD)]
    if not len(peaks):
        return _BYTE
    # Rounding down spares the brightest colour, even among a few.
    median, high = np.quantile(peaks, [0.5, _BULK], method="lower")
    least_scale = max(median / _OVERSHOOT, high / _FAR_OFF)
    # Where all are whole numbers, a 1 may as well be a dark byte.
    if is_float and least_scale < 1 and (_fit(peaks, 1) or (colors != np.rint(colors)).any()):
        return 1
    if not is_float and declared.itemsize > 1:  # More than a byte is no overshoot in such a type.
        return _BYTE if _fit(peaks, _BYTE + 1) else _WORD
    return _BYTE if least_scale < _BYTE else _WORD


def _fit(peaks: NDArray[Any], limit: int) -> bool:
    return bool((peaks <= limit).mean() >= _BULK)


def splat_colors(f_dc: NDArray[Any]) -> NDArray[np.float32]:
    """A Gaussian splat's mean colour, from its first spherical harmonic (Kerbl et al. 2023)."""
    return decode_srgb(np.clip(0.5 + _CONSTANT_HARMONIC * np.nan_to_num(f_dc), 0, 1))
