"""In glTF the winding decides a triangle's front, and in a `Mesh` its normals do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.geometry import Geometry

_BLOCK = 1 << 15  # Triangles at a time: enough to spread NumPy's cost for a call, and no more.


def turn_opposed_normals(geometries: Iterable[Geometry]) -> None:
    """Reverse the normals of each triangle on which they point to the back."""
    smooth = (each for each in geometries if each.is_surface and "normals" in each.vertices)
    for batch in _batches(smooth):
        opposed = _opposed(*_joined(batch))
        if not opposed.any():
            continue
        ends = np.cumsum([len(each.triangles) for each in batch])
        for geometry, turned in zip(batch, np.split(opposed, ends[:-1]), strict=True):
            # A two-sided surface needs a front only to be told from a reversed copy of itself,
            # so the few slivers that most smooth meshes have are not worth new vertices.
            if turned.any() and (not geometry.is_two_sided or turned.mean() >= 0.5):
                _turn(geometry, turned)


def _batches(geometries: Iterable[Geometry]) -> Iterator[list[Geometry]]:
    batch: list[Geometry] = []
    size = 0
    for geometry in geometries:
        if batch and size + len(geometry.triangles) > _BLOCK:
            yield batch
            batch = []
            size = 0
        batch.append(geometry)
        size += len(geometry.triangles)
    if batch:
        yield batch


def _joined(batch: Sequence[Geometry]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The positions, normals and triangles of all, as one mesh."""
    positions = [each.vertices["positions"] for each in batch]
    normals = [each.vertices["normals"] for each in batch]
    if len(batch) == 1:
        return positions[0], normals[0], batch[0].triangles
    starts = np.cumsum([0, *map(len, positions[:-1])])
    triangles = [each.triangles for each in batch]
    offsets = np.repeat(starts, [*map(len, triangles)])[:, None]
    return np.concatenate(positions), np.concatenate(normals), np.concatenate(triangles) + offsets


def _opposed(
    positions: NDArray[Any], normals: NDArray[Any], triangles: NDArray[Any]
) -> NDArray[np.bool_]:
    """A corner with no usable normal gives NaN, which leaves its triangle to the winding."""
    units = normals.astype(np.float32)
    units /= np.sqrt(np.einsum("ij,ij->i", units, units))[:, None]
    opposed = np.empty(len(triangles), bool)
    for start in range(0, len(triangles), _BLOCK):
        corners = triangles[start : start + _BLOCK].T
        a, b, c = positions.take(corners, axis=0).astype(np.float64)
        shading = units.take(corners, axis=0).sum(axis=0)
        agreement = np.einsum("ij,ij->i", np.cross(b - a, c - a), shading)
        opposed[start : start + _BLOCK] = agreement < 0
    return opposed


def _turn(geometry: Geometry, turned: NDArray[np.bool_]) -> None:
    """A vertex is split only if it is a corner of both kinds of triangle."""
    count = len(geometry.vertices["positions"])
    is_turned = np.zeros(count, bool)
    is_turned[geometry.triangles[turned]] = True
    is_kept = np.zeros(count, bool)
    is_kept[geometry.triangles[~turned]] = True
    split = np.flatnonzero(is_turned & is_kept)
    new_index = np.arange(count)
    new_index[split] = count + np.arange(len(split))
    triangles = geometry.triangles.astype(np.int64)
    triangles[turned] = new_index[triangles[turned]]
    vertices = {
        name: np.concatenate([rows, rows[split]]) for name, rows in geometry.vertices.items()
    }
    signs = np.ones(count + len(split), np.float32)
    signs[new_index[is_turned]] = -1
    vertices["normals"] = vertices["normals"] * signs[:, None]
    if "tangents" in vertices:  # The bitangent must stay as it is.
        vertices["tangents"] = vertices["tangents"].astype(np.float32)
        vertices["tangents"][:, 3] *= signs
    geometry.triangles = triangles
    geometry.vertices = vertices
    if flex := geometry.flex:
        flex.sources = np.concatenate([flex.sources, flex.sources[split]])
        flex.signs = signs
