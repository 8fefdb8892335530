"""The shading frames of Mitsuba and pbrt: along u, and across the normal whichever way v runs."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import arrays, transforms
from sunlit.scene.shapes import Mesh, unwelded
from sunlit.scene.vectors import unit_or_zero


def with_tangents(mesh: Mesh, *, is_curved: bool) -> Mesh:
    """Each face has its own, unless the mesh stands for a shape that `is_curved`."""
    mesh = mesh if is_curved else unwelded(mesh)
    assert mesh.uvs is not None
    first, second = edges(mesh.positions, mesh.triangles)
    (u1, v1), (u2, v2) = (each.T[..., None] for each in edges(mesh.uvs, mesh.triangles))
    along_u = unit_or_zero((first * v2 - second * v1) * np.sign(u1 * v2 - u2 * v1))
    sums = np.zeros((len(mesh.positions), 3))
    np.add.at(sums, mesh.triangles, along_u[:, None])
    return replace(mesh, tangents=np.column_stack([unit_or_zero(sums), np.ones(len(sums))]))


def right_handed(mesh: Mesh) -> Mesh:
    """For a mesh in its final place, since a mirror does not change the hand of these frames."""
    if mesh.tangents is None or not transforms.mirrors(mesh.to_world[None, :3, :3])[0]:
        return mesh
    tangents = mesh.tangents * np.array([1, 1, 1, -1], np.float32)
    return replace(mesh, tangents=arrays.store(tangents, mesh.tangents))


def edges(rows: NDArray[Any], triangles: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """From each triangle's first corner to the other two."""
    a, b, c = rows[triangles.T].astype(np.float64)
    return b - a, c - a
