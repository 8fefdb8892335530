"""Boxes as (n, 2, 3) arrays of lower and upper corners, and those of a packed geometry."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.pack.chunks import mesh_boxes
from sunlit.pack.curves import segment_boxes
from sunlit.pack.faces import corners_of
from sunlit.pack.instances import instance_bounds
from sunlit.pack.meshes import BLOCK
from sunlit.pack.stored import StoredMeshes
from sunlit.scene.checks import MAX_COORDINATE

Boxes: TypeAlias = NDArray[np.float64]

_MARGIN = 2.0**-18  # Of the largest coordinate: some dozens of a 32-bit float's steps.


def boxes_around(corners: NDArray[Any]) -> Boxes:
    """Of (n, 3, 3) corners."""
    a, b, c = corners.swapaxes(0, 1)
    lower = np.minimum(np.minimum(a, b), c)
    upper = np.maximum(np.maximum(a, b), c)
    return np.stack([lower, upper], axis=1, dtype=np.float64)


def joined_boxes(boxes: Boxes, groups: NDArray[Any], count: int) -> Boxes:
    """The box around each group's. That of a group with none is empty, and overlaps nothing."""
    joined = np.empty((2, 3, count))
    joined[0] = np.inf
    joined[1] = -np.inf
    for axis in range(3):
        np.minimum.at(joined[0, axis], groups, boxes[:, 0, axis])
        np.maximum.at(joined[1, axis], groups, boxes[:, 1, axis])
    return joined.transpose(2, 0, 1)


def lie_within(inner: Boxes, outer: Boxes) -> NDArray[np.bool_]:
    return np.asarray(((inner[:, 0] >= outer[:, 0]) & (inner[:, 1] <= outer[:, 1])).all(axis=1))


def diagonals(boxes: Boxes) -> NDArray[np.float64]:
    return np.asarray(np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1))


def are_unbounded(boxes: Boxes) -> NDArray[np.bool_]:
    return np.asarray(np.abs(boxes).max(axis=(1, 2)) > 4 * MAX_COORDINATE)


def with_margins(boxes: Boxes, times: float = 1) -> Boxes:
    """Grown by what rounding can move a point on them, or shrunk if `times` is negative."""
    scales = np.abs(boxes).max(axis=(1, 2))
    is_endless = are_unbounded(boxes)
    # What happens on an endless solid happens near the other things.
    scales[is_endless] = scales[~is_endless].max(initial=1)
    margins = times * _MARGIN * np.maximum(scales[:, None, None], np.abs(boxes))
    return np.asarray(boxes + margins * [[-1], [1]])


def placed_boxes(geometry: Geometry, instances: NDArray[Any], boxes: Boxes) -> Boxes:
    """Each box of a prototype's space, as the instance in the same row puts it in the world."""
    rows = instances.copy()
    rows["prototype"] = np.arange(len(rows))
    return np.stack(instance_bounds(geometry, rows, boxes[:, 0], boxes[:, 1]), axis=1)


def shape_boxes(geometry: Geometry, bounds: NDArray[Any]) -> tuple[NDArray[np.intp], Boxes]:
    """The object and the box of each sphere, and then of each polyhedron."""
    owners = [geometry.spheres.array["object"], geometry.polyhedra.array["object"]]
    boxes = np.stack([bounds["lower"], bounds["upper"]], axis=1, dtype=np.float64)
    return np.concatenate(owners, dtype=np.intp), boxes


def triangle_boxes(geometry: Geometry, rows: range) -> Iterator[tuple[NDArray[Any], Boxes]]:
    """The object and the box of each of these stored triangles, a block at a time."""
    for start in rows[::BLOCK]:
        block = np.arange(start, min(start + BLOCK, rows.stop))
        yield geometry.triangles.array["object"][block], boxes_around(corners_of(geometry, block))


def object_boxes(geometry: Geometry, stored: StoredMeshes, bounds: NDArray[Any]) -> Boxes:
    """For each row of the table of objects. `bounds` are those of the spheres and polyhedra."""
    shown = np.flatnonzero(stored.sizes)
    parts = [
        shape_boxes(geometry, bounds),
        (stored.owners[shown], mesh_boxes(geometry, stored, shown)),
    ]
    for owners, boxes in _curve_boxes(geometry):
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        lower = np.minimum.reduceat(boxes[:, 0], starts)
        upper = np.maximum.reduceat(boxes[:, 1], starts)
        parts.append((owners[starts], np.stack([lower, upper], axis=1)))
    owners, boxes = map(np.concatenate, zip(*parts, strict=True))
    joined = joined_boxes(boxes, owners, len(geometry.objects))
    instances = geometry.instances.array
    joined[instances["object"]] = placed_boxes(
        geometry, instances, joined[prototype_owners(geometry)]
    )
    return joined


def prototype_owners(geometry: Geometry) -> NDArray[np.int32]:
    """For each instance, the object that its stored primitives name: the first of its kind."""
    instances = geometry.instances.array
    firsts = np.searchsorted(instances["prototype"], instances["prototype"])
    return np.asarray(instances["object"][firsts])


def _curve_boxes(geometry: Geometry) -> Iterator[tuple[NDArray[Any], Boxes]]:
    owners = geometry.curves.segments.array["object"]
    rows = range(geometry.first_curve, geometry.first_curve + len(owners))
    for start in range(0, len(owners), BLOCK):
        corners = segment_boxes(geometry, rows[start : start + BLOCK])
        yield owners[start : start + BLOCK], np.stack(corners, axis=1, dtype=np.float64)
