"""Thinning the media that are too dense for single precision.

Rays start a rounding error below a surface, which must be small beside a free path. A medium that
is so dense is opaque either way, and its colour and glow are ratios.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import NONE, ROUNDOFF
from sunlit.pack.bounds import Boxes, diagonals
from sunlit.pack.solids import PackedSolids

_SHORTEST_PATH = 1024 * ROUNDOFF  # Of a medium's largest coordinate.
_OPAQUE_DEPTH = 200


def thin_to_precision(
    media: NDArray[Any], extents: Boxes, solids: PackedSolids, objects: Boxes
) -> None:
    """A free path stays far shorter than a medium's thinnest solid, and than each thing in it."""
    is_even_solid = np.isfinite(extents).all(axis=(1, 2)) & (media["volume"] == NONE)
    shortest = _SHORTEST_PATH * np.abs(extents).max(axis=(1, 2))
    rates = media["scattering"].max(axis=1)
    for row in np.flatnonzero(is_even_solid & (rates > 1 / shortest)):
        lower, upper = extents[row]
        is_in_it = ((objects[:, 0] <= upper) & (objects[:, 1] >= lower)).all(axis=1)
        thickness = solids.thicknesses[solids.rows.array["medium"] == row].min()
        detail = diagonals(objects[is_in_it]).min(initial=thickness)
        free_path = min(shortest[row], detail / _OPAQUE_DEPTH)
        excess = np.maximum(1, media["scattering"][row] * free_path)
        for name in "extinction", "scattering", "emission":
            media[name][row] /= excess
