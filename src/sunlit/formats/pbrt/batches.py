"""Many small triangle meshes as one. Alone, each would cost far more than its few numbers."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.pbrt.geometry import Faces, kept
from sunlit.formats.pbrt.numbers import count_numbers, read_numbers, without_comments
from sunlit.formats.pbrt.scanner import Parameter
from sunlit.scene import transforms
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.transforms import Matrix

_COLUMNS = {"P": 3, "indices": 3, "N": 3, "uv": 2, "st": 2}
_DECLARATIONS = {
    *(("point3", "P"), ("integer", "indices"), ("point3", "N")),
    *(("point2", "uv"), ("float", "uv"), ("point2", "st"), ("float", "st")),
}
_MIRROR = np.diag([-1.0, 1, 1, 1])


class SmallMesh(NamedTuple):
    parameters: dict[str, Parameter]
    to_world: Matrix
    location: Location


def is_small(parameters: dict[str, Parameter]) -> bool:
    """Whether a triangle mesh has only a few vertices, and nothing else to say."""
    for kind, name, text, _, _ in parameters.values():
        if not isinstance(text, bytes) or (kind, name) not in _DECLARATIONS:
            return False
    return "P" in parameters


def merged(meshes: Sequence[SmallMesh]) -> list[tuple[Faces, Matrix]] | None:
    """They must have the same parameters. None if any is amiss, which is then found one by one."""
    try:
        columns = {name: _column(meshes, name) for name in meshes[0].parameters}
    except SceneError:
        return None
    positions, vertex_counts = columns.pop("P")
    one_triangle = np.tile(np.arange(3), (len(meshes), 1)), np.where(vertex_counts == 3, 1, -1)
    indices, face_counts = columns.pop("indices", one_triangle)
    if min(vertex_counts.min(), face_counts.min()) < 1 or np.abs(positions).max() > MAX_COORDINATE:
        return None
    if any((counts != vertex_counts).any() for _, counts in columns.values()):
        return None
    face_owners = np.repeat(np.arange(len(meshes)), face_counts)
    if indices.min() < 0 or (indices >= vertex_counts[face_owners, None]).any():
        return None
    indices = indices + (np.cumsum(vertex_counts) - vertex_counts)[face_owners, None]
    normals = columns["N"][0] if "N" in columns else None
    uvs = next((columns[name][0] for name in ("uv", "st") if name in columns), None)
    if all(each.to_world is meshes[0].to_world for each in meshes):
        return [(_faces(positions, indices, normals, uvs), meshes[0].to_world)]
    matrices = np.array([each.to_world for each in meshes])
    owners = np.repeat(np.arange(len(meshes)), vertex_counts)
    return [*_placed(Faces(positions, indices, normals, uvs), matrices, owners)]


def _placed(
    faces: Faces, matrices: NDArray[Any], owners: NDArray[Any]
) -> Iterator[tuple[Faces, Matrix]]:
    """Those that are mirrored keep one mirroring as their transform, and so keep their fronts."""
    is_mirrored = transforms.mirrors(matrices[:, :3, :3])
    matrices[is_mirrored] = _MIRROR @ matrices[is_mirrored]
    linear = matrices[:, :3, :3]
    positions = np.einsum("nij,nj->ni", linear[owners], faces.positions) + matrices[owners, :3, 3]
    normals = faces.normals
    if normals is not None:
        turns = transforms.cofactors(linear)
        turns /= np.maximum(np.abs(turns).max(axis=(1, 2), keepdims=True), 1e-300)
        normals = np.einsum("nij,nj->ni", turns[owners], normals)
    for side, to_world in (False, transforms.identity()), (True, _MIRROR):
        if (chosen := is_mirrored[owners] == side).any():
            indices = (np.cumsum(chosen) - 1)[faces.indices[chosen[faces.indices[:, 0]]]]
            rest = (None if each is None else each[chosen] for each in (normals, faces.uvs))
            yield _faces(positions[chosen], indices, *rest), to_world


def _column(meshes: Sequence[SmallMesh], name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The rows of all the meshes, and how many each has."""
    first = meshes[0].parameters[name]
    texts: list[Any] = [each.parameters[name].text for each in meshes]
    if b"#" in b"".join(texts):
        texts = [*map(without_comments, texts)]
    counts, rest = np.divmod(count_numbers(texts, first.location), _COLUMNS[name])
    if rest.any():
        raise first.error("has a row that is not whole")
    dtype = np.int32 if name == "indices" else np.float64
    values = read_numbers(first._replace(text=b" ".join(texts)), dtype)
    return values.reshape(-1, _COLUMNS[name]), counts


def _faces(positions: NDArray[Any], indices: NDArray[Any], *rest: NDArray[Any] | None) -> Faces:
    normals, uvs = (None if each is None else kept(each, np.float32) for each in rest)
    return Faces(kept(positions, np.float64), kept(indices, np.int32), normals, uvs)
