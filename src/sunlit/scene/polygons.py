"""Cutting polygons into triangles."""

import itertools
import reprlib
from typing import Any, TypeAlias

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks

Indices: TypeAlias = NDArray[np.int32]
Points: TypeAlias = NDArray[np.float64]

MAX_CORNERS = 65_536

_BATCH = 32_768
# Corners along a straight edge round to slivers that face either way.
_NEGLIGIBLE_AREA = 1e-7

_indices = checks.numbers_of(np.int32, None, limit=2**31 - 1)


def listed_polygons(field: str, faces: Any) -> tuple[Indices, Indices] | None:
    """The corners and the sizes of a user's rows of indices, or `None` if all are triangles."""
    try:
        table = np.asarray(faces)
    except ValueError:
        table = None
    if table is not None and table.dtype != object:
        if table.ndim != 2 or table.shape[1] <= 3:
            return None
        sizes = np.full(len(table), table.shape[1])
        corners: Any = table.ravel()
    else:
        try:
            sizes = np.fromiter(map(len, faces), np.intp)
        except TypeError:
            raise FieldError(field, "rows of indices", reprlib.repr(faces)) from None
        corners = [*itertools.chain.from_iterable(faces)]
    if (is_wrong := (sizes < 3) | (sizes > MAX_CORNERS)).any():
        raise FieldError(field, f"polygons of 3 to {MAX_CORNERS:,} corners", sizes[is_wrong][0])
    return _indices(field, corners).astype(np.int32), sizes.astype(np.int32)


def face_ids(sizes: Indices) -> Indices:
    """For each triangle that `triangulate` gives, the number of its polygon."""
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes - 2)


def triangulate(positions: Points, corners: Indices, sizes: Indices) -> Indices:
    """Triangles, as (n, 3) places in `corners`, wound as their polygons are.

    `corners` indexes `positions`, and lists the polygons one after another. Polygon i has
    `sizes[i]` corners and yields the next `sizes[i] - 2` triangles, some perhaps with no area.
    """
    if not len(sizes):
        return np.zeros((0, 3), np.int32)
    starts = _starts(sizes)
    batches = (slice(first, first + _BATCH) for first in range(0, len(sizes), _BATCH))
    return np.concatenate(
        [_triangulate_batch(positions, corners, starts[batch], sizes[batch]) for batch in batches]
    )


def fans(sizes: Indices) -> Indices:
    """The same, but each from its first corner, even where that covers a notch."""
    counts = sizes - 2
    starts = _starts(sizes)
    hub = np.repeat(starts, counts)
    rim = np.repeat(starts - _starts(counts), counts) + np.arange(len(hub), dtype=np.int32)
    return np.column_stack([hub, rim + 1, rim + 2])


def strips(sizes: Indices) -> Indices:
    """The same for strips, in which each corner makes a triangle with the two before it."""
    hub, second, last = fans(sizes).T
    is_odd = (last - hub) % 2
    return np.column_stack([second - 1 + is_odd, second - is_odd, last])


def _triangulate_batch(
    positions: Points, corners: Indices, starts: Indices, sizes: Indices
) -> Indices:
    """Fan each polygon, then redo the fans that fold over a notch."""
    triangles: Indices = fans(sizes) + starts[0]
    if (sizes == 3).all():
        return triangles

    counts = sizes - 2
    rows = _starts(counts)
    a, b, c = positions[corners[triangles.T]]
    areas = np.cross(b - a, c - a)
    normals = np.add.reduceat(areas, rows)
    facing = np.vecdot(areas, np.repeat(normals, counts, axis=0))
    folded = np.minimum.reduceat(facing, rows) < -_NEGLIGIBLE_AREA * np.vecdot(normals, normals)

    quads = folded & (sizes == 4)  # These need only the other diagonal.
    triangles[rows[quads]] = starts[quads, None] + (1, 2, 3)
    triangles[rows[quads] + 1] = starts[quads, None] + (1, 3, 0)

    for polygon in np.flatnonzero(folded & (sizes > 4)):
        start = starts[polygon]
        size = sizes[polygon]
        row = rows[polygon]
        outline = positions[corners[start : start + size]]
        triangles[row : row + size - 2] = start + _clip_ears(outline, normals[polygon])
    return triangles


def _clip_ears(outline: Points, normal: Points) -> Indices:
    """Triangulate one concave polygon, seen along the axis nearest to its normal."""
    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray((outline - outline[0])[:, [(axis + 1) % 3, (axis + 2) % 3]])
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears.T]
    if np.cross(b - a, c - a).sum(axis=0) @ normal < 0:  # Earcut has a winding of its own.
        ears = ears[:, ::-1]
    triangles = np.zeros((len(outline) - 2, 3), np.int32)  # It also leaves out idle corners.
    triangles[: len(ears)] = ears
    return triangles


def _starts(sizes: Indices) -> Indices:
    return np.cumsum(sizes, dtype=np.int32) - sizes
