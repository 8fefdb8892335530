"""The point that a packed scene's coordinates count from, since floats are densest near zero."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.shapes import nearest_points
from sunlit.scene.extents import centres_and_radii
from sunlit.scene.memo import Memo
from sunlit.scene.shapes import Curves, Mesh, Polyhedron, Shape, Sphere

MOST_REPACKED = 20_000
"""A scene of up to about this many triangles is as quick to pack whole as in part."""

_SAMPLES = 1000
_WORK_OF_AN_OBJECT = 100  # In triangles.
_MOST_DISTANCE = 16  # Times the scene's size. An origin that far off costs four bits.
_NO_POINTS = np.zeros((0, 3))


def is_slow_to_pack(objects: Iterable[Shape]) -> bool:
    totals = itertools.accumulate(map(_work, objects))
    return any(each > MOST_REPACKED for each in totals)


def choose_origin(
    objects: Sequence[Shape], eye: NDArray[np.float64], kept: NDArray[np.float64] | None, memo: Memo
) -> tuple[NDArray[np.float64], bool]:
    """The median point of the objects, which a vast floor or a stray part cannot drag away.

    A new origin moves every vertex. So one that is `kept` stays, for as long as it is near. The
    second result tells that it is the one which a fresh load would choose.
    """
    step = 1 + sum(len(getattr(each, "positions", ())) for each in objects) // _SAMPLES
    balls = [each for each in objects if not isinstance(each, Mesh | Curves | Polyhedron)]
    others = [each for each in objects if isinstance(each, Mesh | Curves)]
    parts = memo.each(_nearest_points, balls, step, eye) + memo.each(_own_points, others, step)
    points = np.concatenate([_NO_POINTS, *parts])
    origin: NDArray[np.float64] = np.median(points, axis=0) if len(points) else eye
    if kept is None or not len(points) or np.array_equal(kept, origin):
        return origin, True
    size = np.median(np.abs(points - origin).max(axis=1))
    return (kept, False) if np.abs(kept - origin).max() <= _MOST_DISTANCE * size else (origin, True)


def _work(shape: Shape) -> int:
    if isinstance(shape, Sphere | Polyhedron):
        return _WORK_OF_AN_OBJECT
    rows = shape.triangles if isinstance(shape, Mesh) else _points(shape)
    return _WORK_OF_AN_OBJECT + len(rows)


def _points(shape: Any) -> NDArray[np.float64]:
    return np.asarray(shape.points if isinstance(shape, Curves) else shape.positions)


def _own_points(shapes: Sequence[Mesh | Curves], step: int) -> list[NDArray[np.float64]]:
    found = []
    for each in shapes:
        stride = max(step, len(each.points) // _SAMPLES) if isinstance(each, Curves) else step
        found.append(_points(each)[::stride] @ each.to_world[:3, :3].T + each.to_world[:3, 3])
    return found


def _nearest_points(
    shapes: Sequence[Any], step: int, eye: NDArray[np.float64]
) -> list[NDArray[np.float64]]:
    balls = map(centres_and_radii, shapes)
    return [nearest_points(centres[::step], radii[::step], eye)[0] for centres, radii in balls]
