"""Meshes as vertices and triangles in world space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.errors import SceneError
from sunlit.kernels.geometry.records import Vertex, VertexExtra
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import Matrix

_BLOCK = 1 << 16  # Triangles at a time, which bounds the temporary arrays.


@dataclass(frozen=True)
class PackedMesh:
    """All of its triangles have an area, and are counter-clockwise from the front."""

    vertices: NDArray[Any]
    triangles: NDArray[np.int32]
    extras: NDArray[Any] | None
    tangents: NDArray[np.float32] | None

    def corners(self) -> NDArray[np.float32]:
        corners: NDArray[np.float32] = self.vertices["position"][self.triangles]
        return corners


def pack_mesh(mesh: Mesh, to_world: Matrix) -> PackedMesh:
    linear = to_world[:3, :3]
    positions = mesh.positions @ linear.T + to_world[:3, 3]
    if np.abs(positions).max(initial=0) > 2 * MAX_COORDINATE:
        raise SceneError(f"the transform of mesh {mesh.name!r} takes it past ±{MAX_COORDINATE:g}")
    vertices = np.zeros(len(positions), dtype_of(Vertex))
    vertices["position"] = positions
    mirrored = np.linalg.det(linear) < 0
    if mesh.normals is not None:
        # The cofactors turn normals as the inverse transpose does, and exist for flattening too.
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        with np.errstate(invalid="ignore"):
            vertices["normal"] = unit_or_zero(mesh.normals @ cofactors.T * (-1 if mirrored else 1))
    if mesh.uvs is not None:
        vertices["uv"] = mesh.uvs
    triangles = mesh.triangles[:, [0, 2, 1]] if mirrored else mesh.triangles
    blocks = np.split(triangles, range(_BLOCK, len(triangles), _BLOCK))
    extras = tangents = None
    if mesh.colors is not None or mesh.second_uvs is not None:
        extras = np.zeros(len(positions), dtype_of(VertexExtra))
        extras["color"] = 1 if mesh.colors is None else mesh.colors
        extras["second_uv"] = vertices["uv"] if mesh.second_uvs is None else mesh.second_uvs
    if mesh.tangents is not None:
        tangents = np.nan_to_num(mesh.tangents) * np.float32(-1 if mirrored else 1)
        with np.errstate(invalid="ignore"):
            tangents[:, :3] = unit_or_zero(mesh.tangents[:, :3] @ linear.T)
    tidied = np.concatenate([_tidy(vertices, block) for block in blocks])
    return PackedMesh(vertices, tidied, extras, tangents)


def row_hashes(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """64 bits that are equal for rows that are equal as 32-bit floats."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes ^= (column.astype(np.float32) + np.float32(0)).view(np.uint32)  # -0 becomes 0.
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def unit_or_zero(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Each row scaled to length 1, or zero if it has no direction."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    usable = np.isfinite(lengths) & (lengths > 0)
    unit: NDArray[np.float64] = np.divide(vectors, lengths, np.zeros(vectors.shape), where=usable)
    return unit


def area_normals(corners: NDArray[Any]) -> NDArray[np.float64]:
    """For (n, 3, 3) corners, the vectors that `kernels.geometry.triangles.area_normal` gives."""
    edges = (corners[:, 1:] - corners[:, :1]).astype(np.float64)
    return np.cross(edges[:, 0], edges[:, 1])


def _tidy(vertices: NDArray[Any], triangles: NDArray[np.int32]) -> NDArray[np.int32]:
    """Drop faces with no area, and wind the others to agree with their normals."""
    corners = vertices[triangles]
    facing = area_normals(corners["position"])
    normals = corners["normal"]
    is_smooth = np.all(np.any(normals, axis=2), axis=1)
    backward = is_smooth & (np.vecdot(facing, normals.sum(axis=1)) < 0)
    wound: NDArray[np.int32] = np.where(backward[:, None], triangles[:, [0, 2, 1]], triangles)
    return wound.compress(facing.any(axis=1), axis=0)
