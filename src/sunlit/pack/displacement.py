"""Moving a surface by a texture."""

import math
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.heights import Heights
from sunlit.pack.meshes import area_normals
from sunlit.scene import checks, transforms
from sunlit.scene.ellipsoids import as_mesh
from sunlit.scene.inputs import Texture, texture_or
from sunlit.scene.patterns import reads_own_space
from sunlit.scene.refinement import longest_edges, refined_with
from sunlit.scene.shapes import Mesh, Sphere
from sunlit.scene.textures import NumberInput
from sunlit.scene.vectors import unit_or_zero
from sunlit.scene.welding import Joints

AUTOMATIC_TRIANGLES = 1_000_000
"""About the most that are added, unless an edge length is given."""

_BLOCK = 1 << 18
_TOLERANCE = 0.005  # Of the range of heights, by which a face may miss the texture.
_COARSEST = 1 / 64  # Of the mesh's size. Longer edges could step over a whole feature.
_NEARLY_HALF = 0.51  # Rounding must not decide whether the halves are cut again.
_TRIED_FACES = 1 << 14
_CREASE = math.cos(math.radians(15))  # Between a normal and the mean of those that lie with it.
_LONGEST_MITRE = 2.0
_SAME = 1e-5

_shape = checks.instance_of(Mesh | Sphere, "a Mesh or a Sphere")
_height = texture_or(checks.number(-checks.MAX_COORDINATE, checks.MAX_COORDINATE))
_edge_length = checks.optional(checks.number(1 / checks.MAX_COORDINATE, math.inf))


def displaced(mesh: Mesh | Sphere, height: NumberInput, edge_length: float | None = None) -> Mesh:
    """A mesh whose points have moved along their normals by `height`, in the scene's units.

    Triangles are first cut until their edges are shorter than `edge_length`. By default they are
    cut until they follow the texture, or until about a million have been added. Vertices that lie
    together stay together, so seams and hard edges do not open.
    """
    height = _height("height", height)
    edge_length = _edge_length("edge_length", edge_length)
    source = as_mesh(mesh) if isinstance(_shape("mesh", mesh), Sphere) else mesh
    assert isinstance(source, Mesh)
    if not len(source.triangles):
        return source
    coarse, leans = _welded(only_translated(_with_all_normals(source)))
    heights = Heights(height, source.to_world[:3, 3], source.to_world)
    if edge_length is None and isinstance(height, Texture):
        fine, leans = _refined_to_follow(heights, coarse, leans)
    else:
        fine, leans = refined_with(coarse, leans, edge_length or math.inf)
    if isinstance(mesh, Sphere):
        outward = unit_or_zero(fine.positions)
        fine = replace(fine, positions=mesh.radius * outward, normals=outward)
    is_shaded = source.normals is not None
    moved = _raised(fine, heights.at_vertices(fine), leans, is_shaded)
    if source.motion is not None or reads_own_space((source.material, source.light)):
        return _in_space_of(source, moved)
    return moved


def raised_apart(mesh: Mesh, heights: NDArray[np.float32]) -> Mesh:
    """Each vertex moves by itself, as in pbrt, so seams may open."""
    moved = mesh.positions + heights[:, None] * np.asarray(mesh.normals)
    votes = _votes(moved, mesh.triangles)
    votes[_is_backward(mesh, _votes(mesh.positions, mesh.triangles))] *= -1
    return replace(mesh, positions=moved, normals=unit_or_zero(votes))


def with_normals(mesh: Mesh) -> Mesh:
    """Smooth ones, if it has none."""
    if mesh.normals is not None:
        return mesh
    return replace(mesh, normals=unit_or_zero(_votes(mesh.positions, mesh.triangles)))


def only_translated(mesh: Mesh) -> Mesh:
    """With the rest of its transform in its vertices. A quadric becomes a plain mesh."""
    own = {each.name: getattr(mesh, each.name) for each in fields(Mesh)}
    own |= _transformed(mesh, mesh.to_world[:3, :3])
    own["to_world"] = transforms.translate(mesh.to_world[:3, 3])
    return Mesh(**own | {"tangents": None, "motion": None})


def _transformed(mesh: Mesh, linear: NDArray[np.float64]) -> dict[str, Any]:
    sign = -1 if transforms.mirrors(linear[None])[0] else 1
    turn = sign * transforms.cofactors(linear[None])[0]
    normals = unit_or_zero(np.asarray(mesh.normals) @ turn.T)
    return {"positions": mesh.positions @ linear.T, "normals": normals}


def _in_space_of(source: Mesh, mesh: Mesh) -> Mesh:
    """With the transform and the motion of its source, unless that flattens it."""
    linear = source.to_world[:3, :3]
    if np.linalg.matrix_rank(linear) < 3:
        return mesh
    own = _transformed(mesh, np.linalg.inv(linear))
    return replace(mesh, to_world=source.to_world, motion=source.motion, **own)


def _with_all_normals(mesh: Mesh) -> Mesh:
    """Those of flat faces may be zero, or not finite."""
    if mesh.normals is None:
        return with_normals(mesh)
    is_given = unit_or_zero(mesh.normals).any(axis=1, keepdims=True)
    derived = unit_or_zero(_votes(mesh.positions, mesh.triangles))
    return replace(mesh, normals=np.where(is_given, mesh.normals, derived))


def _welded(mesh: Mesh) -> tuple[Mesh, NDArray[np.float32]]:
    """With one position for vertices that lie together, and what each must add to its normal.

    The faces at a hard edge then lean to one mitre, along which each rises by the full height.
    The lean fades across the whole face, so that no height can fold it over.
    """
    joints = Joints(mesh.positions)
    normals = np.asarray(mesh.normals)
    angles = _angles_at_vertices(mesh)
    mean = joints.means(normals, angles)
    # The length of the mean is also the mean cosine to it.
    stretch = 1 / np.maximum(np.linalg.norm(mean, axis=1, keepdims=True), 1 / _LONGEST_MITRE)
    leans = mean * stretch**2 - normals
    leans[np.linalg.norm(leans, axis=1) < _SAME] = 0
    return replace(mesh, positions=mesh.positions[joints.leaders]), leans.astype(np.float32)


def _refined_to_follow(
    heights: Heights, mesh: Mesh, leans: NDArray[np.float32]
) -> tuple[Mesh, NDArray[np.float32]]:
    limit = len(mesh.triangles) + AUTOMATIC_TRIANGLES
    coarsest = _COARSEST * float(np.linalg.norm(np.ptp(mesh.positions, axis=0)))
    while True:
        edges = longest_edges(mesh)
        longest = float(edges.max())
        if longest <= coarsest and _follows(heights, mesh, edges):
            return mesh, leans
        length = _NEARLY_HALF * longest
        if not length or len(edges) + 3 * np.count_nonzero(edges >= length) > limit:
            return mesh, leans
        mesh, leans = refined_with(mesh, leans, length)


def _follows(heights: Heights, mesh: Mesh, edges: NDArray[np.float64]) -> bool:
    """Whether nearly all of its surface would lie close to the texture, by a sample of faces."""
    sizes = np.cumsum(edges**2)
    faces = np.searchsorted(sizes, np.random.default_rng(0).random(_TRIED_FACES) * sizes[-1])
    corners, middles = heights.on_faces(mesh, faces)
    misses = abs(middles - corners.mean(axis=1))
    rounding = _SAME * abs(corners).max()
    return bool(np.quantile(misses, 0.999) <= _TOLERANCE * np.ptp(corners) + rounding)


def _raised(
    mesh: Mesh, heights: NDArray[np.float32], leans: NDArray[np.float32], is_shaded: bool
) -> Mesh:
    """If it `is_shaded`, its normals imply a curve, and the facets of its source must not show."""
    joints = Joints(mesh.positions, is_exact=True)
    normals = np.asarray(mesh.normals)
    is_used = np.bincount(mesh.triangles.ravel(), minlength=len(normals)) > 0
    offsets = joints.means(heights[:, None] * (normals + leans), is_used)
    moved = mesh.positions[joints.leaders] + offsets
    before = _votes(mesh.positions, mesh.triangles)
    shared = _sharing(mesh, joints, is_used, before)
    after = shared(_votes(moved, mesh.triangles))
    if is_shaded:
        curve = normals - shared(before)
        is_curved = np.linalg.norm(curve, axis=1) > _SAME
        after[is_curved] = unit_or_zero(after + curve)[is_curved]
    return replace(mesh, positions=moved, normals=after)


def _sharing(
    mesh: Mesh, joints: Joints, is_used: NDArray[np.bool_], before: NDArray[np.float64]
) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """From votes to normals, which are one across a seam and stay apart at a hard edge."""
    normals = np.asarray(mesh.normals)
    signs = np.where(_is_backward(mesh, before), -1, 1)[:, None]
    is_smooth = np.vecdot(normals, unit_or_zero(joints.means(normals, is_used)))[:, None] > _CREASE

    def shared(votes: NDArray[np.float64]) -> NDArray[np.float64]:
        own = votes * signs
        return unit_or_zero(np.where(is_smooth, joints.sums(own * is_smooth), own))

    return shared


def _is_backward(mesh: Mesh, votes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The front is the side of a mesh's normals, however it is wound."""
    return np.asarray(np.vecdot(votes, np.asarray(mesh.normals)) < 0)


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
