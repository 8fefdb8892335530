"""Noticing that a series of updates is an animation of many parts.

Those would be packed again each time. As instances, they are packed once more and then only placed.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sunlit.pack import carrying, touching
from sunlit.pack.instances import matrices_of
from sunlit.pack.optics import optics_of
from sunlit.scene.shapes import Mesh, Shape

LEAST_RESTLESS = 100_000
"""Triangles. Fewer are packed again in about the time of a frame."""

_MOST_PATHS = 2  # For each triangle.


class Unrest(NamedTuple):
    """`is_astir` tells that much has just moved. If it does twice in a row, it is `movable`."""

    objects: Mapping[int, Shape]
    is_astir: bool
    movable: frozenset[int]


def follow_unrest(earlier: Unrest | None, objects: Mapping[int, Shape], paths: float) -> Unrest:
    """`paths` are those of the last render. Instances are slower, so many are worth the packing."""
    if earlier is None:
        return Unrest(objects, False, frozenset())
    kept: dict[int, int] = {}  # Their triangles.
    moved = {}
    for index, new in objects.items():
        old = earlier.objects.get(index)
        if isinstance(new, Mesh) and isinstance(old, Mesh) and new.positions is old.positions:
            if index in earlier.movable:
                is_as_before = new.material is old.material and new.interior is old.interior
                if is_as_before or not may_fill_solids(new):
                    kept[index] = len(new.triangles)
            elif new is not old and new.to_world.tobytes() != old.to_world.tobytes():
                moved[index] = old, new
    triangles = _repacked_triangles([*moved.values()])
    is_astir = triangles >= LEAST_RESTLESS and paths < _MOST_PATHS * triangles
    if paths >= _MOST_PATHS * sum(kept.values()):
        kept.clear()
    if is_astir and earlier.is_astir:
        joining = (index for index, (_, new) in moved.items() if not may_fill_solids(new))
        return Unrest(objects, True, frozenset([*kept, *joining]))
    return Unrest(objects, is_astir, frozenset(kept))


def may_fill_solids(mesh: Mesh) -> bool:
    """Then it may close only together with others, which instances cannot."""
    return bool(mesh.interior) or optics_of(mesh.material).fills_solids


def _repacked_triangles(moves: list[tuple[Mesh, Mesh]]) -> int:
    """Large meshes are carried instead, if they go in only a few ways."""
    sizes = np.array([len(new.triangles) for _, new in moves], int)
    is_small = sizes < carrying.LEAST_CARRIED
    large = [moves[row] for row in np.flatnonzero(~is_small).tolist()]
    if len(large) > touching.MOST_BODIES:
        before, after = map(matrices_of, zip(*large, strict=True))
        steps = (after @ np.linalg.pinv(before)).round(6) + 0
        if len(np.unique(steps, axis=0)) > touching.MOST_BODIES:
            return int(sizes.sum())
    return int(sizes[is_small].sum())
