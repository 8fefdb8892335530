"""Triangles of a packed geometry, by their numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry


class Faces(NamedTuple):
    primitives: NDArray[np.int32]
    areas: NDArray[np.float32]

    def owners(self, geometry: Geometry) -> NDArray[np.int32]:
        return np.asarray(geometry.triangles.array["object"][self.primitives])

    def areas_by_object(self, geometry: Geometry) -> NDArray[Any]:
        return np.bincount(self.owners(geometry), self.areas, len(geometry.objects))


def corners_of(geometry: Geometry, primitives: NDArray[Any]) -> NDArray[Any]:
    """The (n, 3, 3) positions of some triangles, as they are stored."""
    triangles = geometry.triangles.array[primitives]
    vertices = np.column_stack([triangles[corner] for corner in "abc"])
    return np.asarray(geometry.vertices.array["position"][vertices])


def mesh_instances(geometry: Geometry) -> NDArray[Any]:
    """The first rows of the instances, which are those of triangles."""
    instances = geometry.instances.array
    return instances[: np.searchsorted(instances["first_primitive"], geometry.first_sphere)]
