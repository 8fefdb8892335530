"""Where a primitive's vertices and triangles come from: accessors, or Draco's compressed form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.accessors import Accessors, check_indices, normalized, shaped
from sunlit.formats.gltf.entries import Entry

POINTS = 0
LINES = 1
LOOP = 2
TRIANGLES = 4
STRIP = 5
FAN = 6


class PlainSource:
    def __init__(self, primitive: Entry, accessors: Accessors) -> None:
        self.attributes = primitive.child("attributes")
        self._primitive = primitive
        self._accessors = accessors

    def attribute(self, name: str, widths: list[int], count: int | None = None) -> NDArray[Any]:
        return self._accessors.read(self.attributes, name, widths, count)

    def indices(self, vertex_count: int) -> NDArray[Any]:
        primitive = self._primitive
        if "indices" not in primitive:
            return np.arange(vertex_count)
        indices = self._accessors.read(primitive, "indices", [1])[:, 0]
        check_indices(indices, vertex_count, primitive, "vertices")
        return indices

    def strands(self, vertex_count: int) -> NDArray[Any]:
        """A row of vertices for each point or line."""
        indices = self.indices(vertex_count)
        mode = self._primitive.integer("mode")
        if mode == POINTS:
            return np.unique(indices)[:, None]
        if mode == LINES or len(indices) < 2:
            return indices[: len(indices) // 2 * 2].reshape(-1, 2)
        return (np.append(indices, indices[0]) if mode == LOOP else indices)[None]

    def triangles(self, vertex_count: int) -> NDArray[Any]:
        indices = self.indices(vertex_count)
        mode = self._primitive.integer("mode", TRIANGLES)
        if mode == TRIANGLES or len(indices) < 3:
            return indices[: len(indices) // 3 * 3].reshape(-1, 3)
        triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
        if mode == FAN:
            triangles[:, 0] = indices[0]
        else:
            triangles[1::2] = triangles[1::2, [0, 2, 1]]
        return triangles


class DracoSource(PlainSource):
    def __init__(self, primitive: Entry, accessors: Accessors) -> None:
        import DracoPy

        super().__init__(primitive, accessors)
        self._draco = primitive.extension("KHR_draco_mesh_compression")
        content = bytes(accessors.storage.view(self._draco))
        try:
            mesh = DracoPy.decode(content)
            self._faces: NDArray[Any] = np.reshape(getattr(mesh, "faces", ()), (-1, 3)).astype(int)
            self._decoded = {each["unique_id"]: each["data"] for each in mesh.attributes}
        except Exception as error:  # Its failures have no common base.
            raise self._draco.error(f"the compressed mesh cannot be decoded ({error})") from None

    def attribute(self, name: str, widths: list[int], count: int | None = None) -> NDArray[Any]:
        ids = self._draco.child("attributes")
        if name not in ids:
            return super().attribute(name, widths, count)
        if (rows := self._decoded.get(ids.integer(name))) is None:
            raise ids.error(f"the compressed mesh has no attribute {ids.integer(name)}, for {name}")
        rows = normalized(rows, self.attributes.target(name, "accessors"))
        return shaped(rows, ids, name, widths, count)

    def indices(self, vertex_count: int) -> NDArray[Any]:
        """Draco stores only triangles and points, so any other indices lie beside it."""
        if "bufferView" in self._primitive.optional_target("indices", "accessors"):
            return super().indices(vertex_count)
        return self.triangles(vertex_count).ravel() if len(self._faces) else np.arange(vertex_count)

    def triangles(self, vertex_count: int) -> NDArray[Any]:
        check_indices(self._faces, vertex_count, self._draco, "vertices")
        return self._faces


def source_of(primitive: Entry, accessors: Accessors) -> PlainSource:
    kind = DracoSource if primitive.extension("KHR_draco_mesh_compression") else PlainSource
    return kind(primitive, accessors)
