"""The vertices of a mesh that lie together, as on both sides of a seam or of a hard edge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BITS = 20  # For each axis. Points count as one within about a millionth of the mesh's size.


class Joints:
    """`leaders` gives each vertex the first of those that lie with it."""

    def __init__(self, positions: NDArray[np.float64], *, is_exact: bool = False) -> None:
        """If `is_exact`, those that lie together have the very same coordinates."""
        lower = positions.min(axis=0)
        cells = (positions - lower) * (2**_BITS / (np.ptp(positions, axis=0).max() or 1))
        self.leaders = np.arange(len(positions))
        # A pair can straddle one of these grids along each axis, and so not all four.
        for shift in [0] if is_exact else [0, 0.25, 0.5, 0.75]:
            whole = (cells[self.leaders] + shift).astype(np.int64)
            keys = whole @ (1 << (_BITS + 1) * np.arange(3))
            _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
            self.leaders = self.leaders[firsts][groups]

    def sums(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """For each vertex, the sum of the rows of all that lie with it."""
        totals = np.array([np.bincount(self.leaders, each) for each in rows.T], np.float64)
        return totals.T[self.leaders]

    def means(self, rows: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.float64]:
        totals = self.sums(weights[:, None])
        return self.sums(rows * weights[:, None]) / np.where(totals > 0, totals, 1)
