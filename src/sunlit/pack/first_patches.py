"""Sorting the primitives of a caster into its first patches.

A patch has faces of about one size, in Morton's order, so that its halves are compact. Arrays here
have a row for each coordinate and are filled in short blocks, which is how NumPy is quickest.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.pack.splicing import ranges
from sunlit.pack.stored import split
from sunlit.pack.threads import in_blocks
from sunlit.scene.groups import sort_in_place

_MORTON_BITS = 10
_SPREAD = sum((np.arange(1 << _MORTON_BITS) >> bit & 1) << 3 * bit for bit in range(_MORTON_BITS))
_KIND_BITS = 12  # Whether a face is a lining, and then the exponent of its area.
_EXPONENT_BIAS = 1100


def first_patches(
    geometry: Geometry, starts: NDArray[Any], sizes: NDArray[Any], is_fine: bool
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float64]]]:
    """For each run of primitives: their order, counted from its first, and its patches.

    The runs rise. A patch's row has its number of faces, and their mean middle and area. A run is
    one patch unless it `is_fine`.
    """
    faces = ranges(starts, sizes)
    homes = np.repeat(np.arange(len(starts)), sizes)
    firsts = np.cumsum(sizes) - sizes
    measures = np.empty((7, len(faces)))
    in_blocks(lambda rows: _measure(geometry, faces[rows], measures[:, rows]), len(faces))
    middles = measures[:3]
    centres = np.add.reduceat(middles, firsts, axis=1) / sizes
    lower = np.minimum.reduceat(middles, firsts, axis=1)
    spans = (np.maximum.reduceat(middles, firsts, axis=1) - lower).max(axis=0).clip(1e-30)
    kinds = homes << _KIND_BITS
    codes = np.empty(len(faces), np.int64)

    def classify(rows: slice) -> None:
        own = homes[rows]
        own = own[:1] if own[0] == own[-1] else own
        codes[rows] = _morton((middles[:, rows] - lower[:, own]) / spans[own])
        if is_fine:
            outward = ((middles[:, rows] - centres[:, own]) * measures[4:, rows]).sum(axis=0)
            is_lining = outward < 0  # As the inner wall of a bulb is.
            exponents = np.frexp(measures[3, rows])[1] + _EXPONENT_BIAS
            kinds[rows] |= is_lining << _KIND_BITS - 1 | exponents

    in_blocks(classify, len(faces))
    order = sort_in_place(codes)
    kinds = kinds.take(order)
    order = order.take(sort_in_place(kinds))
    heads = np.flatnonzero(np.concatenate([[True], kinds[1:] != kinds[:-1]]))
    counts = np.diff(heads, append=len(faces))
    sums = [np.add.reduceat(each.take(order), heads) for each in measures[:4]]
    patches = np.column_stack([counts, *(sums / counts)])
    order -= np.repeat(firsts, sizes)
    orders = split(order.astype(np.int32), sizes)
    return zip(orders, split(patches, np.bincount(kinds[heads] >> _KIND_BITS)), strict=True)


def _morton(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """For points in the unit cube."""
    x, y, z = np.take(_SPREAD, (points * ((1 << _MORTON_BITS) - 1)).astype(np.intp))
    return np.asarray(x | y << 1 | z << 2)


def _measure(geometry: Geometry, faces: NDArray[np.intp], out: NDArray[np.float64]) -> None:
    """The middle, the area and the normal of each triangle. Other shapes have the first two."""
    spheres, curves = np.searchsorted(faces, [geometry.first_sphere, geometry.first_curve])
    out[4:, spheres:] = 0
    _measure_triangles(geometry, faces[:spheres], out[:, :spheres])
    _measure_spheres(geometry, faces[spheres:curves], out[:, spheres:curves])
    _measure_curves(geometry, faces[curves:], out[:, curves:])


def _measure_triangles(geometry: Geometry, faces: NDArray[np.intp], out: NDArray[Any]) -> None:
    triangles = geometry.triangles.array.take(faces)
    corners = (geometry.vertices.array.take(triangles[each])["position"] for each in "abc")
    a, b, c = (np.ascontiguousarray(each.T) for each in corners)
    out[:3] = (a + b + c) / 3
    first = (b - a).astype(float)
    second = (c - a).astype(float)
    for axis in range(3):
        out[4 + axis] = first[axis - 2] * second[axis - 1] - first[axis - 1] * second[axis - 2]
    out[3] = np.sqrt(np.square(out[4:]).sum(axis=0)) / 2


def _measure_spheres(geometry: Geometry, faces: NDArray[np.intp], out: NDArray[Any]) -> None:
    spheres = geometry.spheres.array[faces - geometry.first_sphere]
    radii = spheres["radius"].astype(float)
    out[:3] = spheres["anchor"].T + radii * spheres["inward"].T
    out[3] = 4 * np.pi * radii**2


def _measure_curves(geometry: Geometry, faces: NDArray[np.intp], out: NDArray[Any]) -> None:
    firsts = geometry.curves.segments.array["point"][faces - geometry.first_curve]
    start, end = geometry.curves.points.array[[firsts, firsts + 1]].astype(float)
    middles = (start + end) / 2
    lengths = np.linalg.norm((end - start)[:, :3], axis=1)
    out[:3] = middles[:, :3].T
    out[3] = 2 * np.pi * middles[:, 3] * (lengths + middles[:, 3])
