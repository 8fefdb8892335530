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

SHORTEST_PATH = 1024 * ROUNDOFF  # Of a medium's largest coordinate.
_OPAQUE_DEPTH = 200
_LEEWAY = 4  # A thing in a medium keeps it no denser than this, over what its own place allows.


def thin_to_precision(
    media: NDArray[Any], extents: Boxes, solids: PackedSolids, objects: Boxes
) -> None:
    """A free path stays far shorter than a medium's thinnest solid, and than each thing in it."""
    is_even_solid = np.isfinite(extents).all(axis=(1, 2)) & (media["volume"] == NONE)
    shortest = _shortest_paths(extents)
    things = np.maximum(diagonals(objects) / _OPAQUE_DEPTH, _shortest_paths(objects) / _LEEWAY)
    rates = media["scattering"].max(axis=1)
    for row in np.flatnonzero(is_even_solid & (rates > 1 / shortest)):
        lower, upper = extents[row]
        is_in_it = ((objects[:, 0] <= upper) & (objects[:, 1] >= lower)).all(axis=1)
        thickness = solids.thicknesses[solids.rows.array["medium"] == row].min()
        free_path = things[is_in_it].min(initial=min(shortest[row], thickness / _OPAQUE_DEPTH))
        excess = np.maximum(1, media["scattering"][row] * free_path)
        for name in "extinction", "scattering", "emission":
            media[name][row] /= excess


def _shortest_paths(boxes: Boxes) -> NDArray[np.float64]:
    return np.asarray(SHORTEST_PATH * np.abs(boxes).max(axis=(1, 2)))
