"""Parting surfaces that were modelled exactly on one another, so that rays meet them in order.

Vertices move by a few hundred-thousandths of their mesh's size: far less than can be seen, and
more than rounding.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import ROUNDOFF
from sunlit.pack.meshes import area_normals, row_hashes, unit_or_zero

_GAP = 1e-5


def shrink(positions: NDArray[np.float32]) -> None:
    """Draw a solid in from its bounds, so that light leaving glass meets the floor under it."""
    lower = positions.min(axis=0).astype(float)
    upper = positions.max(axis=0).astype(float)
    centre = (lower + upper) / 2
    reach = (upper - lower) / 2
    gap = 2 * _GAP * reach.max() + 64 * ROUNDOFF * np.maximum(-lower, upper)
    positions[:] = centre + (positions - centre) * (1 - gap / np.maximum(reach, 10 * gap + 1e-30))


def swell(positions: NDArray[np.float32], triangles: NDArray[Any]) -> None:
    """Move a surface toward its front, so that a decal lies over its wall. No seam opens."""
    used = np.unique(triangles)
    welded = np.zeros(len(positions), np.intp)
    welded[used] = np.unique(row_hashes(positions[used]), return_inverse=True)[1]
    normals = np.repeat(unit_or_zero(area_normals(positions[triangles])), 3, axis=0)
    sums = np.column_stack([np.bincount(welded[triangles].ravel(), axis) for axis in normals.T])
    sums[np.linalg.norm(sums, axis=1) < 1e-3] = 0  # Two sides of one sheet.
    gap = (
        _GAP * np.ptp(positions[used], axis=0).max() + 64 * ROUNDOFF * np.abs(positions[used]).max()
    )
    positions[used] += gap * unit_or_zero(sums)[welded[used]]
