"""Finding faces that lie on each other back to back, as exporters write two-sided sheets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import NONE
from sunlit.pack.meshes import area_normals, row_hashes, unit_or_zero

_BLOCK = 1 << 17
# No face of a real model is at right angles to this, so it tells each normal from its opposite.
_ASKEW = np.array([0.5772157, 0.6931472, 0.4342945])
_NORMAL_STEPS = 1000.3


def find_twins(positions: NDArray[np.float32], triangles: NDArray[Any]) -> NDArray[np.int32]:
    """For each triangle, one that is folded flat against it about a shared edge; empty if none is.

    Edges are compared, not whole faces, since the two sides of a quad may be cut differently.
    """
    vertex_keys = row_hashes(positions)
    keys = np.empty((len(triangles), 3), np.uint64)
    for start in range(0, len(triangles), _BLOCK):
        block = triangles[start : start + _BLOCK]
        normals = unit_or_zero(area_normals(positions[block]))
        is_reversed = (normals @ _ASKEW < 0)[:, None]
        planes = row_hashes(np.rint(np.where(is_reversed, -normals, normals) * _NORMAL_STEPS))
        # Faces that lie on each other run along the edge in opposite directions. Neighbours that
        # merely differ in winding run the same way.
        step = vertex_keys[block] - vertex_keys[np.roll(block, 1, axis=1)]
        edges = np.where(is_reversed, -step, step) + planes[:, None]
        keys[start : start + _BLOCK] = edges << np.uint64(1) | is_reversed
    ordered = np.sort(keys, axis=None)
    paired = ordered[:-1][ordered[:-1] ^ ordered[1:] == 1]
    if not len(paired):
        return np.zeros(0, np.int32)
    places = np.flatnonzero(np.isin(keys >> np.uint64(1), paired >> np.uint64(1)))
    places = places[np.argsort(keys.flat[places])]
    found = keys.flat[places]
    twins = np.full(len(triangles), NONE, np.int32)
    twins[places // 3] = places[np.searchsorted(found, found ^ np.uint64(1))] // 3
    return twins
