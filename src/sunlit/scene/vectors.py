"""Rows of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def unit_or_zero(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Each row scaled to length 1, or zero if it has no direction."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    usable = np.isfinite(lengths) & (lengths > 0)
    unit: NDArray[np.float64] = np.divide(vectors, lengths, np.zeros(vectors.shape), where=usable)
    return unit


def unmasked(values: Any) -> Any:
    """A masked array gets NaN in the place of what it masks."""
    return np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values
