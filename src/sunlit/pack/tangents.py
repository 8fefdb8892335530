"""Tangents as MikkTSpace makes them (Mikkelsen 2008), which is what normal maps are baked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.meshes import PackedMesh, area_normals, row_hashes, unit_or_zero


def corner_tangents(
    mesh: PackedMesh, uv_set: int, uv_matrix: tuple[float, ...]
) -> NDArray[np.float32]:
    """A row for each corner of each triangle: the tangent, then the sign of the bitangent."""
    if mesh.tangents is not None:
        return mesh.tangents[mesh.triangles.ravel()]
    positions = mesh.corners()
    normals = mesh.vertices["normal"][mesh.triangles]
    uvs: NDArray[Any] = mesh.vertices["uv"]
    if uv_set == 1 and mesh.extras is not None:
        uvs = mesh.extras["second_uv"]
    uvs = uvs[mesh.triangles]
    is_flat = ~np.all(np.any(normals, axis=2), axis=1)
    normals[is_flat] = unit_or_zero(area_normals(positions[is_flat]))[:, None]

    edges, steps = (each[:, 1:] - each[:, :1].astype(float) for each in (positions, uvs))
    steps = steps @ np.reshape(uv_matrix, (2, 2)).T
    handedness = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
    along_u = edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:]

    def flattened(vectors: NDArray[Any]) -> NDArray[np.float64]:
        return unit_or_zero(vectors - normals * np.vecdot(vectors, normals)[..., None])

    ahead, behind = (flattened(np.roll(positions, turn, axis=1) - positions) for turn in (-1, 1))
    angles = np.arccos(np.clip(np.vecdot(ahead, behind), -1, 1))[..., None]
    votes = (flattened((along_u * handedness[:, None])[:, None]) * angles).reshape(-1, 3)

    # Corners that agree in every attribute share a tangent, unless their UVs are mirror images.
    signs = np.repeat(np.where(handedness < 0, np.float32(-1), np.float32(1)), 3)
    attributes = np.concatenate([positions, normals, uvs], axis=2).reshape(-1, 8)
    groups = np.unique(row_hashes(np.column_stack([attributes, signs])), return_inverse=True)[1]
    sums = np.column_stack([np.bincount(groups, axis) for axis in votes.T])
    return np.column_stack([unit_or_zero(sums)[groups], signs]).astype(np.float32)
