"""Measures of meshes' faces, taken a block at a time, be the meshes many or large."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import transforms
from sunlit.scene.shapes import Mesh

Points = NDArray[np.float64]
Triangles = NDArray[np.int32]
_Known: TypeAlias = dict[Hashable, tuple[object, dict[Hashable, Any]]]

_BLOCK = 1 << 14
_THINNEST = 1e-6  # A face's width over its length. Files round points on a line by about this.


@dataclass(frozen=True)
class Moments:
    """Integrals over surfaces, a row for each. `flux` and `volume` count by the faces' fronts."""

    area: NDArray[np.float64]
    centroid: Points
    spread: NDArray[np.float64]  # The root mean square of the distance from the centroid.
    flux: Points  # The sum of the area vectors, which is zero for a closed surface.
    volume: NDArray[np.float64]  # Of the cones from the centroid to the faces.
    has_slivers: NDArray[np.bool_]  # Faces with no area.

    def __getitem__(self, rows: Any) -> "Moments":
        return Moments(*(each[rows] for each in vars(self).values()))


class MeshFacts:
    """What has been found about meshes in their own space, here or in an `earlier` survey."""

    def __init__(self, earlier: "MeshFacts | None" = None) -> None:
        self._earlier: _Known = earlier._known if earlier else {}
        self._known: _Known = {}

    def of(self, mesh: Mesh) -> dict[Hashable, Any]:
        """The same for all meshes that share their arrays."""
        key = id(mesh.positions), id(mesh.triangles), id(mesh.normals)
        if key not in self._known:
            arrays = mesh.positions, mesh.triangles, mesh.normals  # They keep the key their own.
            self._known[key] = self._earlier.get(key) or (arrays, {})
        return self._known[key][1]

    def drop_unused(self) -> None:
        self._earlier = {}


def measure(meshes: Sequence[Mesh], known: MeshFacts | None = None) -> Moments:
    """Each mesh in its own space. Those that share their arrays are measured once.

    Normals decide the fronts only if a material is one-sided, for nothing else asks about them.
    """
    facts = [*map((known or MeshFacts()).of, meshes)]
    oriented = any(each.material.one_sided for each in meshes)
    name = "moments", oriented
    new = {id(own): (own, mesh) for own, mesh in zip(facts, meshes, strict=True) if name not in own}
    distinct = [mesh for _, mesh in new.values()]
    anchors = np.array([each.positions[each.triangles[0, 0]] for each in distinct]).reshape(-1, 3)
    found = integrate(corner_blocks(distinct, oriented=oriented), anchors)
    for (own, _), row in zip(new.values(), np.column_stack([*vars(found).values()]), strict=True):
        own[name] = row
    rows = np.reshape([own[name] for own in facts], (-1, 10))
    return Moments(rows[:, 0], rows[:, 1:4], rows[:, 4], rows[:, 5:8], rows[:, 8], rows[:, 9] > 0)


def integrate(blocks: Iterator[tuple[NDArray[np.intp], Points]], anchors: Points) -> Moments:
    """`blocks` are as from `corner_blocks`. An anchor near each surface keeps the sums precise."""
    sums = np.zeros((10, len(anchors)))
    for owners, corners in blocks:
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        vectors = area_vectors(corners).T
        areas = np.sqrt(np.square(vectors).sum(axis=0))
        offsets = np.ascontiguousarray(corners.T) - anchors[owners].T[:, None]
        middles = offsets.mean(axis=1)
        squares = np.square(offsets).sum(axis=(0, 1)) / 3
        cones = (middles * vectors).sum(axis=0) / 3
        terms = [areas, *(areas * middles), areas * squares, *vectors, cones, areas == 0]
        sums[:, owners[firsts]] += np.add.reduceat(terms, firsts, axis=1)
    area = sums[0]
    means = sums[1:5] / np.where(area > 0, area, 1)
    centroid = means[:3].T
    spread = np.sqrt(np.maximum(means[3] - np.vecdot(centroid, centroid), 0))
    flux = sums[5:8].T
    volume = sums[8] - np.vecdot(centroid, flux) / 3
    return Moments(area, anchors + centroid, spread, flux, volume, sums[9] > 0)


def corner_blocks(
    meshes: Sequence[Mesh], chosen: Sequence[Triangles] | None = None, *, oriented: bool = False
) -> Iterator[tuple[NDArray[np.intp], Points]]:
    """Runs of faces: the number of each one's mesh, and its (3, 3) corners in the mesh's space.

    `chosen` has the rows of each mesh's triangles that count, if not all do. If `oriented`, the
    corners go counter-clockwise from the front.
    """
    parts: list[tuple[int, Mesh, NDArray[np.int32]]] = []
    size = 0
    for number, mesh in enumerate(meshes):
        triangles = mesh.triangles if chosen is None else chosen[number]
        for start in range(0, len(triangles), _BLOCK):
            parts.append((number, mesh, triangles[start : start + _BLOCK]))
            size += len(parts[-1][2])
            if size >= _BLOCK:
                yield _gather(parts, oriented)
                parts = []
                size = 0
    if parts:
        yield _gather(parts, oriented)


def world_corners(meshes: Sequence[Mesh], chosen: Sequence[Triangles] | None = None) -> Points:
    """The corners of each face, or of each `chosen` one, counter-clockwise from the front."""
    matrices = np.array([each.to_world[:3] for each in meshes]).reshape(-1, 3, 4)
    is_mirrored = transforms.mirrors(matrices[..., :3])
    blocks = [np.zeros((0, 3, 3))]
    for owners, corners in corner_blocks(meshes, chosen, oriented=True):
        own = matrices[owners[:1] if owners[0] == owners[-1] else owners]
        placed = corners @ own[..., :3].mT + own[:, None, :, 3]
        placed[is_mirrored[owners]] = placed[is_mirrored[owners], ::-1]
        blocks.append(placed)
    return np.concatenate(blocks)


def area_vectors(corners: Points) -> Points:
    """Normals as long as the faces' areas, and zero for faces that have none but for rounding."""
    first, second = (np.ascontiguousarray((corners[:, i] - corners[:, 0]).T) for i in (1, 2))
    vectors = np.cross(first, second, axis=0)
    limit = _THINNEST * (np.square(first) + np.square(second)).sum(axis=0)
    return np.asarray((vectors * np.where(np.square(vectors).sum(axis=0) > limit**2, 0.5, 0)).T)


def _gather(
    parts: list[tuple[int, Mesh, NDArray[np.int32]]], oriented: bool
) -> tuple[NDArray[np.intp], Points]:
    owners = np.repeat([number for number, _, _ in parts], [len(rows) for _, _, rows in parts])
    corners = np.concatenate([mesh.positions.take(rows, axis=0) for _, mesh, rows in parts])
    if oriented and any(mesh.normals is not None for _, mesh, _ in parts):
        normals = np.concatenate([_normals_at(mesh, rows) for _, mesh, rows in parts])
        with np.errstate(invalid="ignore", over="ignore"):
            sums = normals[:, 0] + normals[:, 1] + normals[:, 2]
            backward = np.flatnonzero(np.einsum("ij,ij->i", area_vectors(corners), sums) < 0)
        backward = backward[np.all(normals[backward].any(axis=2), axis=1)]
        corners[backward] = corners[backward, ::-1]
    return owners, corners


def _normals_at(mesh: Mesh, triangles: NDArray[np.int32]) -> NDArray[np.float32]:
    if mesh.normals is None:
        return np.zeros((len(triangles), 3, 3), np.float32)
    return mesh.normals.take(triangles, axis=0)
