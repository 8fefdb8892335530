"""Tangents as MikkTSpace makes them (Mikkelsen 2008), which is what normal maps are baked for."""

import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.carrying import carry_tangents, keeps_angles
from sunlit.pack.meshes import BLOCK, PackedMeshes, area_normals, row_hashes
from sunlit.pack.splicing import Run, append_run, spliced
from sunlit.pack.storage import Storage
from sunlit.pack.stored import StoredMesh
from sunlit.scene.vectors import unit_or_zero


class TangentRequest(NamedTuple):
    """The triangles of one mesh, which UVs its normal map reads, and the 2x2 matrix on the way."""

    triangles: range
    is_given: bool
    uv_set: int
    uv_matrix: tuple[float, ...]


class StoredTangents(NamedTuple):
    """`places` has, by a form and the rest of its request, its first row and the mesh as it was."""

    rows: NDArray[np.float32]
    places: dict[Hashable, tuple[int, StoredMesh]]


def store_tangents(
    earlier: StoredTangents | None, storage: Storage, requests: Sequence[TangentRequest]
) -> StoredTangents:
    """`corner_tangents`, with those of the last update where they still hold."""
    earlier = earlier or StoredTangents(np.zeros((0, 4), np.float32), {})
    numbers = storage.stored.holding(np.array([each.triangles.start for each in requests]))
    meshes = [storage.stored.meshes[number] for number in numbers]
    keys = [(mesh.form, *each[1:]) for mesh, each in zip(meshes, requests, strict=True)]
    kept = [*map(functools.partial(_kept_run, earlier), keys, meshes, requests)]
    new = [each for each, run in zip(requests, kept, strict=True) if run is None]
    found = corner_tangents(storage.packed, new)
    runs: list[Run] = []
    places: dict[Hashable, tuple[int, StoredMesh]] = {}
    used = end = 0
    for key, mesh, request, run in zip(keys, meshes, requests, kept, strict=True):
        count = 3 * len(request.triangles)
        places[key] = end, mesh
        end += count
        if run is None:
            run = Run(found, used, used + count)
            used += count
        append_run(runs, run)
    return StoredTangents(spliced(runs, earlier.rows), places)


def _kept_run(
    earlier: StoredTangents, key: Hashable, mesh: StoredMesh, request: TangentRequest
) -> Run | None:
    if key not in earlier.places:
        return None
    start, before = earlier.places[key]
    run = Run(earlier.rows, start, start + 3 * len(request.triangles))
    if (step := mesh.step_from(before.pose)) is None:
        return run
    if request.is_given or keeps_angles(step):
        return run._replace(write=functools.partial(carry_tangents, step))
    return None


def corner_tangents(
    meshes: PackedMeshes, requests: Sequence[TangentRequest]
) -> NDArray[np.float32]:
    """A row for each corner of each request in turn: the tangent, and the bitangent's sign."""
    tangents = np.empty((sum(len(each.triangles) for each in requests), 3, 4), np.float32)
    end = 0
    for batch in _batches(requests):
        parts = [meshes.triangles[each.triangles.start : each.triangles.stop, :3] for each in batch]
        owners = np.repeat(np.arange(len(batch), dtype=np.int32), [len(each) for each in parts])
        triangles = np.concatenate(parts)
        rows = tangents[end : end + len(triangles)]
        end += len(triangles)
        is_given = np.array([each.is_given for each in batch])[owners]
        rows[is_given] = meshes.tangents[triangles[is_given]]
        if not is_given.all():
            rows[~is_given] = _generate(meshes, triangles[~is_given], owners[~is_given], batch)
    return tangents.reshape(-1, 4)


def _batches(requests: Sequence[TangentRequest]) -> Iterator[Sequence[TangentRequest]]:
    """Runs of requests that about fill a block."""
    first = 0
    size = 0
    for end, request in enumerate(requests, 1):
        size += len(request.triangles)
        if size >= BLOCK or end == len(requests):
            yield requests[first:end]
            first = end
            size = 0


def _generate(
    meshes: PackedMeshes,
    triangles: NDArray[np.int32],
    owners: NDArray[np.int32],
    requests: Sequence[TangentRequest],
) -> NDArray[np.float32]:
    """`owners` numbers the request of each triangle."""
    matrices = np.reshape([each.uv_matrix for each in requests], (-1, 2, 2))
    is_second = np.array([each.uv_set == 1 and len(meshes.extras) > 0 for each in requests])
    tangents = np.empty((len(triangles), 3, 4), np.float32)
    keys = np.empty((len(triangles), 3), np.uint64)
    for start in range(0, len(triangles), BLOCK):
        block = slice(start, start + BLOCK)
        corners = meshes.vertices.take(triangles[block])
        if (chosen := is_second[owners[block]]).any():
            corners["uv"][chosen] = meshes.extras["second_uv"][triangles[block][chosen]]
        is_flat = ~np.all(np.any(corners["normal"], axis=2), axis=1)
        face_normals = unit_or_zero(area_normals(corners["position"][is_flat]))
        corners["normal"][is_flat] = face_normals[:, None]
        votes, signs = _votes(corners, matrices[owners[block]])
        tangents[block, :, :3] = votes
        tangents[block, :, 3] = signs[:, None]
        # Corners that agree in every attribute share a tangent, unless their UVs are mirror images.
        attributes = corners.view(np.float32).reshape(corners.size, -1)
        sides = np.repeat(signs * (owners[block] + 1), 3)
        keys[block] = row_hashes(np.column_stack([attributes, sides])).reshape(-1, 3)
    groups = np.unique(keys.ravel(), return_inverse=True)[1]
    directions = tangents.reshape(-1, 4)[:, :3]
    sums = np.column_stack([np.bincount(groups, axis) for axis in directions.T])
    directions[:] = unit_or_zero(sums).astype(np.float32)[groups]
    return tangents


def _votes(
    corners: NDArray[Any], uv_matrices: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each corner's direction of increasing u, weighted by its angle; and each face's sign."""
    positions, normals, uvs = (corners[name] for name in ("position", "normal", "uv"))
    edges, steps = (each[:, 1:] - each[:, :1].astype(float) for each in (positions, uvs))
    steps = steps @ uv_matrices.swapaxes(1, 2)
    handedness = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
    along_u = edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:]

    def flattened(vectors: NDArray[Any]) -> NDArray[np.float64]:
        return unit_or_zero(vectors - normals * np.vecdot(vectors, normals)[..., None])

    ahead, behind = (flattened(np.roll(positions, turn, axis=1) - positions) for turn in (-1, 1))
    angles = np.arccos(np.clip(np.vecdot(ahead, behind), -1, 1))[..., None]
    votes = flattened((along_u * handedness[:, None])[:, None]) * angles
    return votes, np.where(handedness < 0, -1.0, 1.0)
