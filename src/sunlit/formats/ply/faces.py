"""The triangles of a PLY file's polygons or strips."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.ply.tables import Table
from sunlit.formats.text.words import Offsets
from sunlit.scene.polygons import MAX_CORNERS, Indices, Points, triangulate
from sunlit.scene.shapes import MAX_TRIANGLES

_RESTART = -1


class Triangles(NamedTuple):
    """For each triangle: its vertices, the row that it comes from, and any UVs of its own."""

    vertices: Indices
    rows: Offsets
    uvs: NDArray[Any] | None


def read_triangles(table: Table, positions: Points) -> Triangles:
    element = table.element
    found = table.lists("vertex_indices", "vertex_index")
    if found is None:
        raise element.location.error('this element needs a list named "vertex_indices"')
    values, sizes = found
    is_strip = element.name == "tristrips"
    if not is_strip and _are_sound_triangles(values, sizes, len(positions)):
        uvs = _corner_uvs(table, sizes)
        vertices = values.astype(np.int32, copy=False).reshape(-1, 3)
        return Triangles(
            vertices, np.arange(len(sizes)), None if uvs is None else uvs.reshape(-1, 3, 2)
        )
    rows = np.repeat(np.arange(len(sizes)), sizes)
    is_valid = (values >= (_RESTART if is_strip else 0)) & (values < len(positions))
    is_drawn = np.repeat(sizes >= 3, sizes)
    if (wrong := is_drawn & (~is_valid | (values != np.floor(values)))).any():
        cause = f"is out of range: there are {len(positions):,} vertices"
        raise element.error(rows[wrong.argmax()], f"index {values[wrong.argmax()]:.10g} {cause}")
    if np.maximum(sizes - 2, 0).sum() > MAX_TRIANGLES:
        raise element.location.error(f"the faces pass the limit of {MAX_TRIANGLES:,} triangles")
    corners = values.astype(np.int32)
    places = _strips(corners, rows) if is_strip else _polygons(table, positions, corners, sizes)
    uvs = _corner_uvs(table, sizes)
    return Triangles(corners[places], rows[places[:, 0]], None if uvs is None else uvs[places])


def _are_sound_triangles(values: NDArray[Any], sizes: Offsets, vertex_count: int) -> bool:
    """Most files hold nothing else, and then need no look at single faces."""
    if values.dtype.kind == "f" or (sizes != 3).any():
        return False
    return bool(values.min() >= 0 and values.max() < vertex_count)


def _polygons(table: Table, positions: Points, corners: Indices, sizes: Offsets) -> Offsets:
    """Triangles as places in `corners`. A face of one or two corners has none."""
    if sizes.max() > MAX_CORNERS:
        cause = f"it passes the limit of {MAX_CORNERS:,} corners"
        raise table.element.error(int(sizes.argmax()), cause)
    kept = np.flatnonzero(np.repeat(sizes >= 3, sizes))
    if not len(kept):
        return np.zeros((0, 3), np.intp)
    return kept[triangulate(positions, corners[kept], sizes[sizes >= 3].astype(np.int32))]


def _strips(corners: Indices, rows: Offsets) -> Offsets:
    places = np.arange(len(corners))
    is_restart = corners == _RESTART
    follows_end = (np.diff(rows, prepend=-1) != 0) | np.roll(is_restart, 1)
    along = places - np.maximum.accumulate(np.where(follows_end, places, 0))
    last = places[(along >= 2) & ~is_restart]
    is_odd = along[last] % 2
    return np.column_stack([last - 2 + is_odd, last - 1 - is_odd, last])


def _corner_uvs(table: Table, sizes: Offsets) -> NDArray[Any] | None:
    """MeshLab's `texcoord`: two numbers for each corner, or none on a face with no texture."""
    if (found := table.lists("texcoord")) is None:
        return None
    values, lengths = found
    fits = lengths == 2 * sizes
    if (wrong := ~fits & (lengths != 0) & (sizes >= 3)).any():
        cause = "texcoord is ignored where it does not have two numbers for each corner"
        table.element.location.warn(f"{cause}, first in row {wrong.argmax():,}")
    uvs = np.zeros((sizes.sum(), 2))
    uvs[np.repeat(fits, sizes)] = values[np.repeat(fits, lengths)].reshape(-1, 2)
    return uvs
