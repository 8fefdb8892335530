"""Moving a mesh's vertices by a texture."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack.images import TextureBudget
from sunlit.pack.meshes import area_normals
from sunlit.pack.textures import DATA, TexturePacker
from sunlit.scene import checks, transforms
from sunlit.scene.inputs import texture_or
from sunlit.scene.refinement import refined
from sunlit.scene.shapes import Mesh
from sunlit.scene.textures import NumberInput
from sunlit.scene.vectors import unit_or_zero

_BLOCK = 1 << 18

_mesh = checks.instance_of(Mesh, "a Mesh")
_height = texture_or(checks.number(-checks.MAX_COORDINATE, checks.MAX_COORDINATE))
_edge_length = checks.number(1 / checks.MAX_COORDINATE, math.inf)


def displaced(mesh: Mesh, height: NumberInput, edge_length: float = math.inf) -> Mesh:
    """A copy whose vertices have moved along their normals by `height`, in the scene's units.

    Triangles are first cut until their edges are shorter than `edge_length`. Vertices that lie
    together but differ in normal or height move apart, and open the surface there.
    """
    placed = only_translated(with_normals(_mesh("mesh", mesh)))
    heights = Heights(_height("height", height), placed.to_world[:3, 3])
    return heights.applied_to(refined(placed, _edge_length("edge_length", edge_length)))


class Heights:
    """A texture that is ready to displace any meshes whose `to_world` only moves to `origin`."""

    def __init__(self, height: NumberInput, origin: NDArray[np.float64]) -> None:
        self._packer = TexturePacker(origin)
        self._start = self._packer.add(height, DATA)
        self._textures, _ = self._packer.finish(TextureBudget())

    def applied_to(self, mesh: Mesh) -> Mesh:
        normals = np.asarray(mesh.normals)
        moved = mesh.positions.copy()
        for start in range(0, len(moved), _BLOCK):
            block = slice(start, start + _BLOCK)
            values = self._packer.evaluate(self._textures, self._start, _points(mesh, block))
            moved[block] += values[:, :1] * normals[block]
        smooth = _smooth_normals(moved, mesh.triangles)
        # The front is the side of a mesh's normals, however it is wound.
        smooth[np.vecdot(_smooth_normals(mesh.positions, mesh.triangles), normals) < 0] *= -1
        return replace(mesh, positions=moved, normals=smooth)


def with_normals(mesh: Mesh) -> Mesh:
    """Smooth ones, if it has none."""
    if mesh.normals is not None:
        return mesh
    return replace(mesh, normals=_smooth_normals(mesh.positions, mesh.triangles))


def only_translated(mesh: Mesh) -> Mesh:
    """With the rest of its transform in its vertices. A quadric becomes a plain mesh."""
    linear = mesh.to_world[:3, :3]
    sign = -1 if transforms.mirrors(linear[None])[0] else 1
    turn = sign * transforms.cofactors(linear[None])[0]
    own = {each.name: getattr(mesh, each.name) for each in fields(Mesh)}
    own["positions"] = mesh.positions @ linear.T
    own["normals"] = unit_or_zero(own["normals"] @ turn.T)
    own["to_world"] = transforms.translate(mesh.to_world[:3, 3])
    own["tangents"] = None
    return Mesh(**own)


def _smooth_normals(positions: NDArray[np.float64], triangles: NDArray[np.int32]) -> NDArray[Any]:
    """Each face has one vote."""
    sums = np.zeros((3, len(positions)))
    for start in range(0, len(triangles), _BLOCK):
        corners = triangles[start : start + _BLOCK]
        faces = unit_or_zero(area_normals(positions[corners]))
        for total, votes in zip(sums, faces.T, strict=True):
            np.add.at(total, corners.ravel(), np.repeat(votes, 3))
    return unit_or_zero(sums.T)


def _points(mesh: Mesh, rows: slice) -> NDArray[Any]:
    points = np.zeros(len(mesh.positions[rows]), types.dtype_of(TexturePoint))
    points["position"] = mesh.positions[rows]
    points["normal"] = np.asarray(mesh.normals)[rows]
    points["color"] = 1 if mesh.colors is None else mesh.colors[rows]
    points["first"]["uv"] = 0 if mesh.uvs is None else mesh.uvs[rows]
    second = mesh.second_uvs
    points["second"]["uv"] = points["first"]["uv"] if second is None else second[rows]
    return points
