"""The sRGB transfer curve (IEC 61966-2-1)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def encode_srgb(linear: ArrayLike) -> NDArray[np.float32]:
    """Linear light to sRGB values in 0..1. Input is clamped to 0..1, and NaN is black."""
    value = np.fmin(np.fmax(np.asarray(linear, np.float32), 0), 1)
    curved = 1 + 1.055 * (value ** (1 / 2.4) - 1)  # In this form white stays exactly 1.
    return np.where(value <= 0.0031308, 12.92 * value, curved)


def decode_srgb(encoded: ArrayLike) -> NDArray[np.float32]:
    """sRGB values in 0..1 to linear light."""
    value = np.asarray(encoded, np.float32)
    curved = (1 + (np.maximum(value, 0) - 1) / 1.055) ** 2.4
    return np.where(value <= 0.04045, value / 12.92, curved)
