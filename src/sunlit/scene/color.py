"""The sRGB transfer curve (IEC 61966-2-1), and colours that are written as text."""

import functools
import re

import numpy as np
from numpy.typing import ArrayLike, NDArray

_TABLEAU = "blue", "orange", "green", "red", "purple", "brown", "pink", "gray", "olive", "cyan"
_MATPLOTLIB = {
    name: place for place, hue in enumerate(_TABLEAU) for name in (f"tab:{hue}", f"c{place}")
}
_HEX = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{8})")
_NAME = re.compile(r"[a-z][a-z ]{0,30}")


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


@functools.lru_cache(maxsize=1024)
def parse_color(text: str) -> tuple[float, ...] | None:
    """Linear RGBA from a hex code, a name of CSS, or one of Matplotlib's cycle; else `None`."""
    word = text.strip().lower()
    if word.startswith("#") and len(word) <= len("#rgba"):
        word = "#" + "".join(digit * 2 for digit in word[1:])
    if not (word in _MATPLOTLIB or _HEX.fullmatch(word) or _NAME.fullmatch(word)):
        return None
    import cmap  # Slow to import.

    if word in _MATPLOTLIB:
        found = cmap.Colormap("tab10")(_MATPLOTLIB[word])
    elif re.fullmatch("[a-f]{2,}", word):  # The library would take "bad" for a hex code.
        return None
    else:
        try:
            found = cmap.Color(word)
        except ValueError:
            return None
    *encoded, alpha = found.rgba
    return *decode_srgb(encoded).tolist(), alpha
