"""The operations that give a texture its coordinates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.textures.coordinates import (
    coordinates_at,
    equal_area,
    own_normal,
    own_position,
    perspective,
    polar,
    transformed,
)
from sunlit.kernels.textures.records import Coordinates
from sunlit.pack.texture_code import Node, number_slot
from sunlit.scene import patterns
from sunlit.scene.transforms import Matrix, identity, translate


def surface_coordinates(which: Coordinates) -> Node:
    return Node(coordinates_at, (number_slot(which),))


def lower_coordinates(
    texture: patterns.Coordinates, uvs: Node, uv_matrix: NDArray[Any], origin: NDArray[np.float64]
) -> Node:
    """`uv_matrix` is still to act on the `uvs`. The kernels' positions are relative to `origin`."""
    matrix = texture.transform
    if texture.kind == "uv":
        source = uvs
        first = identity()
        first[:3] = np.insert(uv_matrix, 2, 0, axis=1) * [[1], [1], [0]]
        matrix = matrix @ first
    elif texture.kind == "normal":
        source = surface_coordinates(Coordinates.NORMAL)
    elif texture.kind in patterns.OWN_KINDS:
        source = Node(own_position if texture.kind == "object" else own_normal, ())
    else:
        source = surface_coordinates(Coordinates.POSITION)
        matrix = from_kernel_positions(texture, origin)
    rows = matrix[:3].tolist()
    point = Node(transformed, (source, *map(tuple, rows)))
    match texture.kind:
        case "spherical" | "cylindrical":
            return Node(polar, (point, number_slot(texture.kind == "spherical")))
        case "perspective":
            return Node(perspective, (point,))
        case "equal_area":
            return Node(equal_area, (point,))
    return point


def from_kernel_positions(texture: patterns.Coordinates, origin: NDArray[np.float64]) -> Matrix:
    matrix = texture.transform @ translate(origin)
    if texture.kind == "position":
        period = np.asarray(texture.period)
        matrix[:3, 3] -= period * np.rint(matrix[:3, 3] / np.where(period > 0, period, 1))
    return matrix
