"""The forms that a shape takes before its material is known, which decides what it needs."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sunlit.scene import arrays
from sunlit.scene.shapes import Mesh

_TRIANGLE_UVS = np.array([[0, 0], [1, 0], [1, 1]], np.float32)


class Needs(NamedTuple):
    """Whether anything reads its UVs, and the most cuts that a side of a patch may get."""

    uvs: bool
    cuts: int


class Tessellation(NamedTuple):
    """Each run of `triangles_in_piece` triangles is one of pbrt's own primitives."""

    mesh: Mesh
    triangles_in_piece: int = 1


class Geometry(Hashable, Protocol):
    def tessellate(self, needs: Needs) -> Tessellation: ...


@dataclass(frozen=True, eq=False, slots=True)
class Faces:
    """Rows of `indices` into vertices."""

    positions: NDArray[np.float64]
    indices: NDArray[np.int32]
    normals: NDArray[np.float32] | None = None
    uvs: NDArray[np.float32] | None = None
    tangents: NDArray[np.float32] | None = None

    def apart(self, uvs: NDArray[np.float32]) -> "Faces":
        """With vertices of its own for each face, and these UVs on all."""
        corners = self.indices.ravel()
        return Faces(
            kept(self.positions[corners], np.float64),
            np.arange(len(corners), dtype=np.int32).reshape(self.indices.shape),
            None if self.normals is None else kept(self.normals[corners], np.float32),
            np.tile(uvs, (len(self.indices), 1)),
            None if self.tangents is None else self.tangents[corners],
        )


@dataclass(frozen=True, eq=False, slots=True)
class Triangles:
    faces: Faces

    def tessellate(self, needs: Needs) -> Tessellation:
        faces = self.faces
        if needs.uvs and faces.uvs is None:
            faces = faces.apart(_TRIANGLE_UVS)
        rows = faces.positions, faces.indices, faces.normals, faces.uvs
        return Tessellation(Mesh(*rows, tangents=faces.tangents))


def kept(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Hand over an array that nothing else holds, so that a mesh need not copy it."""
    converted = np.ascontiguousarray(array, dtype)
    return arrays.store(converted, converted)
