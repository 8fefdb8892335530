"""The colour maps of meshes and curves. A point of a cloud has one colour, and needs none."""

from collections.abc import Mapping

import numpy as np

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.palettes import Palette, Palettes
from sunlit.scene import colormaps
from sunlit.scene.shapes import Curves, Mesh, Shape


def pack_palettes(objects: Mapping[int, Shape]) -> Palettes:
    """Each object's key is its row in the table of objects."""
    users: dict[colormaps.Palette, list[int]] = {}
    for index, shape in objects.items():
        if isinstance(shape, Mesh | Curves) and (scalars := colormaps.scalars_of(shape.colors)):
            users.setdefault(scalars.palette, []).append(index)
    if not users:
        return types.emptied(Palettes)
    by_object = types.zeros(Palette, max(objects) + 1)
    first = 0
    for palette, indices in users.items():
        by_object.array[indices] = first, len(palette.colors) - 1
        first += len(palette.colors)
    colors = np.concatenate([palette.colors for palette in users])
    return Palettes(by_object, Buffer(colors))
