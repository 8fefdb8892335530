"""Moving a surface by a texture."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.heights import Heights
from sunlit.pack.vertex_normals import (
    mitres,
    normals_after,
    seamless_normals_after,
    with_all_normals,
)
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

_TOLERANCE = 0.005  # Of the range of heights, by which a face may miss the texture.
_COARSEST = 1 / 64  # Of the mesh's size. Longer edges could step over a whole feature.
_NEARLY_HALF = 0.51  # Rounding must not decide whether the halves are cut again.
_TRIED_FACES = 1 << 14
_ROUNDING = 1e-5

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
    mesh = _shape("mesh", mesh)
    source = as_mesh(mesh) if isinstance(mesh, Sphere) else mesh
    if not len(source.triangles):
        return source
    coarse = only_translated(with_all_normals(source))
    joints = Joints(coarse.positions)
    # Taken before any cut, a lean fades across the whole face, and no height can fold that over.
    leans = mitres(coarse, joints)
    coarse = replace(coarse, positions=coarse.positions[joints.leaders])
    heights = Heights(height, source.to_world[:3, 3], source.to_world)
    if edge_length is None and isinstance(height, Texture):
        fine, leans = _refined_to_follow(heights, coarse, leans)
    else:
        fine, leans = refined_with(coarse, leans, edge_length or math.inf)
    if isinstance(mesh, Sphere):
        outward: NDArray[Any] = unit_or_zero(fine.positions)
        fine = replace(fine, positions=mesh.radius * outward, normals=outward)
    is_shaded = source.normals is not None
    moved = _raised(fine, heights.at_vertices(fine), leans, is_shaded)
    if source.motion is not None or reads_own_space((source.material, source.light)):
        return _in_space_of(source, moved)
    return moved


def raised_apart(mesh: Mesh, heights: NDArray[np.float32]) -> Mesh:
    """Each vertex moves by itself, as in pbrt, so seams may open."""
    moved = mesh.positions + heights[:, None] * np.asarray(mesh.normals)
    return replace(mesh, positions=moved, normals=normals_after(mesh, moved))


def only_translated(mesh: Mesh) -> Mesh:
    """With the rest of its transform in its vertices. A quadric becomes a plain mesh."""
    own = {each.name: getattr(mesh, each.name) for each in fields(Mesh)}
    own |= _transformed(mesh, mesh.to_world[:3, :3])
    own["to_world"] = transforms.translate(mesh.to_world[:3, 3])
    own["tangents"] = own["motion"] = None
    return Mesh(**own)


def _transformed(mesh: Mesh, linear: NDArray[Any]) -> dict[str, Any]:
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
    rounding = _ROUNDING * abs(corners).max()
    return bool(np.quantile(misses, 0.999) <= _TOLERANCE * np.ptp(corners) + rounding)


def _raised(
    mesh: Mesh, heights: NDArray[np.float32], leans: NDArray[np.float32], is_shaded: bool
) -> Mesh:
    """Vertices that lie together move by the mean of their heights."""
    joints = Joints(mesh.positions, is_exact=True)
    is_used = np.bincount(mesh.triangles.ravel(), minlength=len(heights)) > 0
    offsets = joints.means(heights[:, None] * (np.asarray(mesh.normals) + leans), is_used)
    moved = mesh.positions[joints.leaders] + offsets
    normals = seamless_normals_after(mesh, moved, joints, is_shaded)
    return replace(mesh, positions=moved, normals=normals)
