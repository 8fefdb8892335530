"""The normals that Mitsuba works out for a mesh."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import groups
from sunlit.scene.normals import smooth_fans, smooth_normals
from sunlit.scene.shapes import Mesh, unwelded


def equal_vertices(mesh: Mesh) -> NDArray[np.intp]:
    """A number for each vertex, which is shared where positions and UVs are the same."""
    uvs = [] if mesh.uvs is None else [mesh.uvs]
    return groups.distinct_rows(np.hstack([mesh.positions, *uvs]))[1]


def creased(mesh: Mesh, degrees: float) -> Mesh:
    """With normals that are smooth across the edges that bend by less than this."""
    places = groups.distinct_rows(mesh.positions)[1][mesh.triangles]
    owners = smooth_fans(mesh.positions, mesh.triangles, places, degrees)
    apart = unwelded(mesh)
    return replace(apart, normals=smooth_normals(apart.positions, apart.triangles, owners))
