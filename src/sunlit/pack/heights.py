"""Reading a texture at a mesh's vertices."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.errors import SceneError
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack.images import TextureBudget
from sunlit.pack.spaces import pack_spaces
from sunlit.pack.textures import DATA, TexturePacker
from sunlit.scene.shapes import Mesh
from sunlit.scene.textures import NumberInput
from sunlit.scene.transforms import Matrix

_BLOCK = 1 << 18


class Heights:
    """A texture that is ready to be read on any meshes whose `to_world` only moves to `origin`.

    `own_space` is the `to_world` that they had before.
    """

    def __init__(
        self, height: NumberInput, origin: NDArray[np.float64], own_space: Matrix | None = None
    ) -> None:
        self._packer = TexturePacker(origin)
        self._start = self._packer.add(height, DATA)
        self._textures, _ = self._packer.finish(TextureBudget())
        if own_space is not None:
            self._textures = replace(self._textures, spaces=pack_spaces(own_space[None], origin))

    def at_vertices(self, mesh: Mesh) -> NDArray[np.float32]:
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(mesh.positions), _BLOCK))
        values = [self._at(_points(mesh, block)) for block in blocks]
        return np.concatenate([np.zeros(0, np.float32), *values])

    def on_faces(
        self, mesh: Mesh, faces: NDArray[np.intp]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """At the three corners of some faces, and at their middles."""
        corners = _points(mesh, mesh.triangles[faces].ravel())
        numbers = corners.view(np.float32).reshape(len(faces), 3, -1)
        middles = numbers.mean(axis=1).view(corners.dtype)[:, 0]
        return self._at(corners).reshape(-1, 3), self._at(middles)

    def _at(self, points: NDArray[Any]) -> NDArray[np.float32]:
        heights = self._packer.evaluate(self._textures, self._start, points)[:, 0]
        if not np.isfinite(heights).all():
            raise SceneError("the height's texture gives values that are not finite")
        return np.array(heights)


def _points(mesh: Mesh, rows: slice | NDArray[np.int32]) -> NDArray[Any]:
    positions = mesh.positions[rows]
    points = np.zeros(len(positions), types.dtype_of(TexturePoint))
    points["position"] = positions
    points["normal"] = np.asarray(mesh.normals)[rows]
    points["color"] = 1 if mesh.colors is None else mesh.colors[rows]
    points["first"]["uv"] = 0 if mesh.uvs is None else mesh.uvs[rows]
    second = mesh.second_uvs
    points["second"]["uv"] = points["first"]["uv"] if second is None else second[rows]
    return points
