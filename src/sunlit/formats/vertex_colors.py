"""Colours as model files store them on vertices and faces."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.color import decode_srgb

_SCALES = 1, 255, 65535
_OVERSHOOT = 2
_FAR_OFF = 16  # Halfway to the next scale, by ratio.
_CONSTANT_HARMONIC = 0.5 / math.sqrt(math.pi)


def linear_colors(
    stored: NDArray[Any], is_used: NDArray[np.bool_] | None = None
) -> NDArray[np.float32]:
    """Linear colours from sRGB ones that run to 1, 255 or 65,535. Outliers are clamped."""
    values = np.nan_to_num(stored, posinf=0)
    scales = _SCALES if stored.dtype.kind == "f" else _SCALES[1:]
    full = _scale_of(values if is_used is None else values.compress(is_used, axis=0), scales)
    return decode_srgb(np.clip(values / full, 0, 1))


def _scale_of(colors: NDArray[Any], scales: tuple[int, ...]) -> int:
    """The smallest that fits the bulk of the colours. Black fits any, and junk none."""
    peaks = functools.reduce(np.maximum, np.atleast_2d(colors).T)
    peaks = peaks[(peaks > 0) & (peaks < _OVERSHOOT * scales[-1])]
    if not len(peaks):
        return scales[0]
    median, high = np.quantile(peaks, [0.5, 0.99], method="lower")
    return next(each for each in scales if median < _OVERSHOOT * each and high < _FAR_OFF * each)


def splat_colors(f_dc: NDArray[Any]) -> NDArray[np.float32]:
    """A Gaussian splat's mean colour, from its first spherical harmonic (Kerbl et al. 2023)."""
    return decode_srgb(np.clip(0.5 + _CONSTANT_HARMONIC * np.nan_to_num(f_dc), 0, 1))
