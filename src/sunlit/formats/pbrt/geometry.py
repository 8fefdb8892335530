"""The forms that a shape takes before its material is known, which decides what it needs."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sunlit.scene import arrays
from sunlit.scene.shapes import Mesh

_IN_PLACE = arrays.frozen(np.eye(4), np.float64)
_TRIANGLE_UVS = np.array([[0, 0], [1, 0], [1, 1]], np.float32)


class Needs(NamedTuple):
    """Whether anything reads its UVs, and the most cuts that a side of a patch may get."""

    uvs: bool
    cuts: int


class Tessellation(NamedTuple):
    """Each run of `triangles_in_piece` triangles is one of pbrt's own primitives.

    `face_numbers` are those that the primitives have in Ptex files.
    """

    mesh: Mesh
    triangles_in_piece: int = 1
    face_numbers: NDArray[np.int32] | None = None


class Geometry(Hashable, Protocol):
    def tessellate(self, needs: Needs) -> Tessellation: ...


@dataclass(frozen=True, eq=False, slots=True)
class Faces:
    """Rows of `indices` into vertices, and of the `numbers` of faces in Ptex files."""

    positions: NDArray[np.float64]
    indices: NDArray[np.int32]
    normals: NDArray[np.float32] | None = None
    uvs: NDArray[np.float32] | None = None
    tangents: NDArray[np.float32] | None = None
    numbers: NDArray[np.int32] | None = None

    def with_corner_uvs(self, uvs: NDArray[np.float32]) -> "Faces":
        """With these on every face. A vertex is repeated for each corner that it serves as."""
        is_used = np.zeros((len(self.positions), len(uvs)), bool)
        slots: NDArray[Any] = self.indices * len(uvs) + np.arange(len(uvs), dtype=np.int32)
        is_used.ravel()[slots] = True
        indices = kept((np.cumsum(is_used, dtype=np.int32) - 1)[slots], np.int32)
        del slots
        corner_uvs = kept(uvs[np.flatnonzero(is_used) % len(uvs)], np.float32)
        copies = is_used.sum(axis=1)

        def repeated(rows: NDArray[Any] | None) -> Any:
            return None if rows is None else kept(np.repeat(rows, copies, axis=0), rows.dtype)

        return Faces(
            repeated(self.positions),
            indices,
            repeated(self.normals),
            corner_uvs,
            repeated(self.tangents),
            self.numbers,
        )


@dataclass(frozen=True, eq=False, slots=True)
class Triangles:
    faces: Faces

    def tessellate(self, needs: Needs) -> Tessellation:
        faces = self.faces
        if needs.uvs and faces.uvs is None:
            faces = faces.with_corner_uvs(_TRIANGLE_UVS)
        rows = faces.positions, faces.indices, faces.normals, faces.uvs
        mesh = Mesh(*rows, to_world=_IN_PLACE, tangents=faces.tangents)
        return Tessellation(mesh, face_numbers=faces.numbers)


def kept(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Hand over an array that nothing else holds, so that a mesh need not copy it."""
    converted = np.ascontiguousarray(array, dtype)
    return arrays.store(converted, converted)
