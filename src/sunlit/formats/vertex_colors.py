"""Colours as model files store them on vertices and faces."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.color import decode_srgb

_FULL_SHORT = 65535
_CONSTANT_HARMONIC = 0.5 / math.sqrt(math.pi)


def linear_colors(
    stored: NDArray[Any], is_used: NDArray[np.bool_] | None = None
) -> NDArray[np.float32]:
    """Linear colours from sRGB ones that run to 1, 255 or 65,535. Junk has no say in which."""
    values = np.nan_to_num(stored, posinf=0)
    judged = values if is_used is None else values[is_used]
    peak = judged.max(initial=0, where=judged <= _FULL_SHORT)
    is_fraction = stored.dtype.kind == "f" and peak < 2
    full = 1 if is_fraction else 255 if peak < 256 else _FULL_SHORT
    return decode_srgb(np.clip(values / full, 0, 1))


def splat_colors(f_dc: NDArray[Any]) -> NDArray[np.float32]:
    """A Gaussian splat's mean colour, from its first spherical harmonic (Kerbl et al. 2023)."""
    return decode_srgb(np.clip(0.5 + _CONSTANT_HARMONIC * np.nan_to_num(f_dc), 0, 1))
