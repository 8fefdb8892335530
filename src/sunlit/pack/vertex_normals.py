"""The normals along which vertices are displaced, and those that they have afterward."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.meshes import area_normals
from sunlit.scene.shapes import VERTEX_FIELDS, Mesh
from sunlit.scene.vectors import unit_or_zero
from sunlit.scene.welding import Joints

_BLOCK = 1 << 18
_HARD = math.cos(math.radians(30))  # Between a face's normal and the mean of those around it.
_CREASE = math.cos(math.radians(15))  # Between a normal and the mean of those that lie with it.
_LONGEST_MITRE = 2.0
_SAME = 1e-5


def with_normals(mesh: Mesh) -> Mesh:
    """Smooth ones, if it has none."""
    if mesh.normals is not None:
        return mesh
    smooth: NDArray[Any] = unit_or_zero(_votes(mesh.positions, mesh.triangles))
    return replace(mesh, normals=smooth)


def with_all_normals(mesh: Mesh) -> Mesh:
    """Where it has none, they are smooth but for the corners at hard edges, which are set apart."""
    given = np.zeros((len(mesh.positions), 3)) if mesh.normals is None else mesh.normals
    is_given = np.asarray(unit_or_zero(given).any(axis=1))
    if is_given.all():
        return mesh
    smooth = unit_or_zero(_votes(mesh.positions, mesh.triangles))
    faces = unit_or_zero(area_normals(mesh.positions[mesh.triangles]))[:, None]
    is_hard = (np.vecdot(smooth[mesh.triangles], faces) < _HARD) & faces.any(axis=2)
    is_hard &= ~is_given[mesh.triangles]
    sources = np.append(np.arange(len(given)), mesh.triangles[is_hard])
    triangles = mesh.triangles.copy()
    triangles[is_hard] = np.arange(len(given), len(sources))
    own = {name: getattr(mesh, name) for name in VERTEX_FIELDS}
    rows = {name: each[sources] for name, each in own.items() if each is not None}
    normals = np.where(is_given[:, None], given, smooth)
    rows["normals"] = np.vstack([normals, faces[np.nonzero(is_hard)[0], 0]])
    return replace(mesh, triangles=triangles, **rows)


def normals_after(mesh: Mesh, moved: NDArray[np.float64]) -> NDArray[Any]:
    """Those of the faces around each vertex, once the vertices have `moved`."""
    signs = _fronts(mesh, _votes(mesh.positions, mesh.triangles))
    return unit_or_zero(_votes(moved, mesh.triangles) * signs)


def seamless_normals_after(
    mesh: Mesh, moved: NDArray[np.float64], joints: Joints, is_shaded: bool
) -> NDArray[Any]:
    """The same, but they are one across a seam, and stay apart only at a hard edge.

    If it `is_shaded`, its normals imply a curve, and the facets of its source must not show.
    """
    normals = np.asarray(mesh.normals)
    before = _votes(mesh.positions, mesh.triangles)
    signs = _fronts(mesh, before)
    mean = unit_or_zero(joints.means(normals, np.asarray(before.any(axis=1))))
    is_smooth = np.vecdot(normals, mean)[:, None] > _CREASE

    def shared(votes: NDArray[np.float64]) -> NDArray[np.float64]:
        own = votes * signs
        return unit_or_zero(np.where(is_smooth, joints.sums(own * is_smooth), own))

    after = shared(_votes(moved, mesh.triangles))
    if is_shaded:
        curve = normals - shared(before)
        is_curved = np.linalg.norm(curve, axis=1) > _SAME
        after[is_curved] = unit_or_zero(after + curve)[is_curved]
    return after


def mitres(mesh: Mesh, joints: Joints) -> NDArray[np.float32]:
    """What each vertex must add to its normal, so that all that lie together move alike.

    The faces at a hard edge then lean to one line, along which each rises by the full height.
    """
    normals = np.asarray(mesh.normals)
    mean = joints.means(normals, _angles_at_vertices(mesh))
    # The length of the mean is also the mean cosine to it.
    stretch = 1 / np.maximum(np.linalg.norm(mean, axis=1, keepdims=True), 1 / _LONGEST_MITRE)
    leans = mean * stretch**2 - normals
    leans[np.linalg.norm(leans, axis=1) < _SAME] = 0
    return np.asarray(leans, np.float32)


def _fronts(mesh: Mesh, votes: NDArray[np.float64]) -> NDArray[np.int_]:
    """-1 where the `votes` point backward. The front is the side of a mesh's normals."""
    return np.where(np.vecdot(votes, np.asarray(mesh.normals)) < 0, -1, 1)[:, None]


def _votes(positions: NDArray[np.float64], triangles: NDArray[np.int32]) -> NDArray[np.float64]:
    """For each vertex, the sum of the unit normals of its faces."""
    sums = np.zeros((3, len(positions)))
    for start in range(0, len(triangles), _BLOCK):
        corners = triangles[start : start + _BLOCK]
        faces = unit_or_zero(area_normals(positions[corners]))
        for total, votes in zip(sums, faces.T, strict=True):
            np.add.at(total, corners.ravel(), np.repeat(votes, 3))
    return sums.T


def _angles_at_vertices(mesh: Mesh) -> NDArray[np.float64]:
    """How far round each vertex its faces reach."""
    sums = np.zeros(len(mesh.positions))
    for start in range(0, len(mesh.triangles), _BLOCK):
        triangles = mesh.triangles[start : start + _BLOCK]
        corners = mesh.positions[triangles]
        edges = unit_or_zero(np.roll(corners, -1, axis=1) - corners)
        cosines = -np.vecdot(edges, np.roll(edges, 1, axis=1))
        np.add.at(sums, triangles.ravel(), np.arccos(cosines.clip(-1, 1)).ravel())
    return sums
