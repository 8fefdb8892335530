"""The operations that give a texture its coordinates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.textures.coordinates import (
    coordinates_at,
    equal_area,
    perspective,
    polar,
    transformed,
)
from sunlit.kernels.textures.records import Coordinates
from sunlit.pack.texture_code import Node, number_slot
from sunlit.scene import patterns
from sunlit.scene.transforms import identity, translate


def surface_coordinates(which: Coordinates) -> Node:
    return Node(coordinates_at, (number_slot(which),))


def lower_coordinates(
    texture: patterns.Coordinates, uvs: Node, uv_matrix: NDArray[Any], origin: NDArray[np.float64]
) -> Node:
    """`uv_matrix` is still to act on the `uvs`. The kernels' positions are relative to `origin`."""
    first = identity()
    if texture.kind == "uv":
        source = uvs
        first[:3] = np.insert(uv_matrix, 2, 0, axis=1) * [[1], [1], [0]]
    elif texture.kind == "normal":
        source = surface_coordinates(Coordinates.NORMAL)
    else:
        source = surface_coordinates(Coordinates.POSITION)
        first = translate(origin)
    rows = (texture.transform @ first)[:3].tolist()
    point = Node(transformed, (source, *map(tuple, rows)))
    match texture.kind:
        case "spherical" | "cylindrical":
            return Node(polar, (point, number_slot(texture.kind == "spherical")))
        case "perspective":
            return Node(perspective, (point,))
        case "equal_area":
            return Node(equal_area, (point,))
    return point
