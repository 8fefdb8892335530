"""The table that takes a point of the world into its object's own space."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.textures.records import Space, Textures
from sunlit.scene.shapes import Polyhedron, Shape, Sphere
from sunlit.scene.transforms import Matrix, identity, scale, translate


def with_spaces(
    textures: Textures, objects: Mapping[int, Shape], origin: NDArray[np.float64]
) -> Textures:
    """Each object's key is its row in the table of objects."""
    matrices = np.tile(identity(), (max(objects, default=-1) + 2, 1, 1))
    for index, shape in objects.items():
        matrices[index + 1] = _to_world(shape)
    return replace(textures, spaces=pack_spaces(matrices, origin))


def pack_spaces(to_world: NDArray[np.float64], origin: NDArray[np.float64]) -> Buffer[Space]:
    """What a transform flattens is 0 in its space."""
    inverses = np.linalg.pinv(to_world[:, :3, :3])
    rows = np.zeros(len(to_world), types.dtype_of(Space))
    rows["origin"] = to_world[:, :3, 3] - origin
    for column, axis in enumerate("xyz"):
        rows["axes"][axis] = to_world[:, :3, column]
        rows["inverse"][axis] = inverses[..., column]
    return Buffer(rows)


def _to_world(shape: Shape) -> Matrix:
    if isinstance(shape, Sphere):
        return translate(shape.center) @ scale(shape.radius)
    return identity() if isinstance(shape, Polyhedron) else shape.to_world
