"""Putting thousands of shapes in new places, with one check for all."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.scene.changes import places_of
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.moulds import placed
from sunlit.scene.moving import moved
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Shape, moves, sides_of
from sunlit.scene.transforms import Matrix

Placed = TypeVar("Placed", bound=Mesh | Curves | PointCloud)


def at_places(
    shapes: Sequence[Placed], matrices: NDArray[np.float64], is_chosen: NDArray[np.bool_]
) -> list[Placed]:
    """The chosen ones get their row of the affine `matrices` as `to_world`, and no motion."""
    chosen = np.flatnonzero(is_chosen)
    places = matrices[chosen]
    places.setflags(write=False)
    is_sound = (np.abs(places) <= MAX_COORDINATE).all(axis=(1, 2))
    if not is_sound.all():
        name = shapes[chosen[is_sound.argmin()]].name
        raise SceneError(f"the transform of {name!r} must be finite and within ±{MAX_COORDINATE:g}")
    copies = [*shapes]
    for index, matrix in zip(chosen.tolist(), places, strict=True):
        copies[index] = placed(copies[index], matrix, None)
    return copies


def all_moved(shapes: Sequence[Shape], matrix: Matrix) -> list[Shape]:
    """As `moved` for each."""
    is_plain = [isinstance(s, Mesh) and not (moves(s) or any(sides_of(s))) for s in shapes]
    pairs = zip(shapes, is_plain, strict=True)
    others: list[Any] = [each if plain else moved(each, matrix) for each, plain in pairs]
    places = matrix @ places_of(shapes)
    return at_places(others, places, np.array(is_plain, bool))
