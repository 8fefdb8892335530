"""Meshes as one buffer of vertices and one of triangles.

A scene may hold one vast mesh or a hundred thousand small ones. So each mesh costs only the few
calls that copy it into place, and all else is done on blocks of the buffers.
"""

import operator
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.errors import SceneError
from sunlit.kernels.geometry.records import Vertex, VertexExtra
from sunlit.scene import transforms
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.colormaps import with_places
from sunlit.scene.extents import used_vertices
from sunlit.scene.shapes import MAX_TRIANGLES, VERTEX_FIELDS, Mesh
from sunlit.scene.vectors import unit_or_zero

BLOCK = 1 << 15  # Rows at a time, which bounds the temporary arrays.
_FEW_VERTICES = 32  # Not worth a search for the unused ones.

vertex_arrays = operator.attrgetter(*VERTEX_FIELDS)


@dataclass(frozen=True)
class PackedMeshes:
    """All triangles have an area, and are counter-clockwise from the front.

    Each is three vertices and the number of its mesh. Those of mesh `i` begin at row `starts[i]`.
    `extras` and `tangents` have a row for each vertex, or none if no mesh has any. `pools` has, for
    each mesh, the start and the end of the vertices that it may use.
    """

    vertices: NDArray[Any]
    extras: NDArray[Any]
    tangents: NDArray[np.float32]
    triangles: NDArray[np.int32]
    starts: list[int]
    pools: NDArray[np.intp]

    def rows_of(self, mesh: int) -> range:
        return range(self.starts[mesh], self.starts[mesh + 1])


class Attributes(NamedTuple):
    """Which of the further arrays of vertices there are."""

    has_extras: bool
    has_tangents: bool


def attributes_of(meshes: Sequence[Mesh]) -> Attributes:
    has_extras = any(each.colors is not None or each.second_uvs is not None for each in meshes)
    return Attributes(has_extras, any(each.tangents is not None for each in meshes))


@dataclass
class _Pool:
    """Vertices that some meshes share, along with their transform."""

    members: list[int] = field(default_factory=list)
    kept: NDArray[Any] | None = None  # The rows that are used, unless all are kept.
    rows: range = range(0)


def pack_meshes(
    meshes: Sequence[Mesh], matrices: NDArray[np.float64], attributes: Attributes | None = None
) -> PackedMeshes:
    """Each mesh goes through its own row of the (n, 4, 4) `matrices`, in place of `to_world`."""
    linear = matrices[:, :3, :3]
    sizes = np.array([len(mesh.triangles) for mesh in meshes], np.intp)
    sizes[transforms.collapses(linear)] = 0
    check_triangle_count(int(sizes.sum()))
    mirrored = transforms.mirrors(linear)
    pools = _pools(meshes, matrices, np.flatnonzero(sizes).tolist())
    attributes = attributes or attributes_of(meshes)
    vertices, extras, tangents = _place_vertices(meshes, matrices, mirrored, pools, attributes)
    triangles = _tidy(_join_triangles(meshes, sizes, pools), vertices, linear, mirrored)
    starts = np.searchsorted(triangles[:, 3], np.arange(len(meshes) + 1, dtype=np.int32))
    spans = np.zeros((len(meshes), 2), np.intp)
    users = [index for pool in pools for index in pool.members]
    rows = [(pool.rows.start, pool.rows.stop) for pool in pools for _ in pool.members]
    spans[users] = np.reshape(rows, (-1, 2))
    return PackedMeshes(vertices, extras, tangents, triangles, starts.tolist(), spans)


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise SceneError(
            f"with its copies, the scene passes the limit of {MAX_TRIANGLES:,} triangles"
        )


def vertex_key(mesh: Mesh) -> Hashable:
    """Equal for meshes that share all their arrays of vertices."""
    return tuple(map(id, vertex_arrays(mesh)))


def blocks_of(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))


def row_hashes(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """64 bits that are equal for rows that are equal as 32-bit floats."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes ^= (column.astype(np.float32) + np.float32(0)).view(np.uint32)  # -0 becomes 0.
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def area_normals(corners: NDArray[Any]) -> NDArray[np.float64]:
    """For (n, 3, 3) corners, the vectors that `kernels.geometry.triangles.area_normal` gives."""
    edges = (corners[:, 1:] - corners[:, :1]).astype(np.float64)
    return np.cross(edges[:, 0], edges[:, 1])


def _pools(meshes: Sequence[Mesh], matrices: NDArray[np.float64], shown: list[int]) -> list[_Pool]:
    pools: dict[Hashable, _Pool] = {}
    for index in shown:
        key = vertex_key(meshes[index]), matrices[index].tobytes()
        pools.setdefault(key, _Pool()).members.append(index)
    end = 0
    for pool in pools.values():
        count = len(meshes[pool.members[0]].positions)
        parts = [meshes[index].triangles for index in pool.members]
        if count > max(sum(map(len, parts)), _FEW_VERTICES):
            used = used_vertices(parts[0] if len(parts) == 1 else np.concatenate(parts), count)
            pool.kept = used if len(used) < count else None
            count = len(used)
        pool.rows = range(end, end + count)
        end += count
    return [*pools.values()]


def _place_vertices(
    meshes: Sequence[Mesh],
    matrices: NDArray[np.float64],
    mirrored: NDArray[np.bool_],
    pools: list[_Pool],
    attributes: Attributes,
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float32]]:
    count = pools[-1].rows.stop if pools else 0
    has_extras, has_tangents = attributes
    vertices = np.zeros(count, dtype_of(Vertex))
    extras = np.zeros(count if has_extras else 0, dtype_of(VertexExtra))
    tangents = np.zeros((count if has_tangents else 0, 4), np.float32)
    positions, normals, uvs = (vertices[name] for name in ("position", "normal", "uv"))
    colors, second_uvs = (extras[name] for name in ("color", "second_uv"))
    linear = matrices[:, :3, :3]
    signs = np.where(mirrored, -1.0, 1.0)
    # The cofactors turn normals as the inverse transpose does, and exist for flattening too.
    normal_turns = _for_directions(transforms.cofactors(linear) * signs[:, None, None])
    tangent_turns = _for_directions(linear)
    with np.errstate(invalid="ignore", over="ignore"):
        for pool in pools:
            index = pool.members[0]
            mesh = meshes[index]
            for source, rows in _pieces(pool):
                positions[rows] = mesh.positions[source] @ linear[index].T + matrices[index, :3, 3]
                if mesh.normals is not None:
                    normals[rows] = mesh.normals[source] @ normal_turns[index]
                if mesh.uvs is not None:
                    uvs[rows] = mesh.uvs[source]
                if has_extras:
                    second = mesh.second_uvs
                    second_uvs[rows] = uvs[rows] if second is None else second[source]
                    colors[rows] = 1 if mesh.colors is None else with_places(mesh.colors[source])
                if mesh.tangents is not None:
                    tangents[rows, :3] = mesh.tangents[source, :3] @ tangent_turns[index]
                    tangents[rows, 3] = mesh.tangents[source, 3] * signs[index]
        for block in *blocks_of(normals), *blocks_of(tangents[:, :3]):
            if block.any():
                block[:] = unit_or_zero(block.astype(np.float64))
    np.nan_to_num(tangents, copy=False)
    _check_reach(positions, meshes, pools)
    return vertices, extras, tangents


def _pieces(pool: _Pool) -> Iterator[tuple[slice | NDArray[Any], slice]]:
    """Rows of the meshes' arrays, and the rows of the buffer that they go to."""
    for start in range(0, len(pool.rows), BLOCK):
        source = slice(start, start + BLOCK)
        rows = pool.rows[source]
        yield source if pool.kept is None else pool.kept[source], slice(rows.start, rows.stop)


def _for_directions(linear: NDArray[np.float64]) -> NDArray[np.float64]:
    """The matrices for rows of directions, scaled to keep the results within a float's range."""
    return unit_or_zero(linear.reshape(-1, 9)).reshape(-1, 3, 3).swapaxes(1, 2)


def _check_reach(positions: NDArray[Any], meshes: Sequence[Mesh], pools: list[_Pool]) -> None:
    if all(np.abs(block).max() <= 2 * MAX_COORDINATE for block in blocks_of(positions)):
        return
    row = int(np.abs(positions).max(axis=1).argmax())
    name = next(meshes[pool.members[0]].name for pool in pools if row in pool.rows)
    raise SceneError(f"the transform of mesh {name!r} takes it past ±{MAX_COORDINATE:g}")


def _join_triangles(
    meshes: Sequence[Mesh], sizes: NDArray[np.intp], pools: list[_Pool]
) -> NDArray[np.int32]:
    starts = [0, *np.cumsum(sizes).tolist()]
    triangles = np.empty((starts[-1], 4), np.int32)
    for pool in pools:
        for index in pool.members:
            corners: NDArray[Any] = meshes[index].triangles
            if pool.kept is not None:
                corners = np.searchsorted(pool.kept, corners)
            rows = triangles[starts[index] : starts[index + 1]]
            np.add(corners, pool.rows.start, out=rows[:, :3])
            rows[:, 3] = index
    return triangles


def _tidy(
    triangles: NDArray[np.int32],
    vertices: NDArray[Any],
    linear: NDArray[np.float64],
    mirrored: NDArray[np.bool_],
) -> NDArray[np.int32]:
    """Drop faces with no area, and wind the others to agree with their normals, in place."""
    distorted = _distorts(linear)
    end = 0
    for block in blocks_of(triangles):
        _reverse(block, mirrored[block[:, 3]])
        corners = vertices.take(block[:, :3])
        facing = area_normals(corners["position"])
        if (normals := corners["normal"]).any():
            a, b, c = normals.swapaxes(0, 1)
            is_smooth = _is_nonzero(a) & _is_nonzero(b) & _is_nonzero(c)
            agreement = np.vecdot(facing, a + b + c)
            # Uneven scaling can take a normal across its face, so those are judged as modelled.
            rows = np.flatnonzero(distorted[block[:, 3]])
            undo = linear[block[rows, 3]]
            modelled = unit_or_zero(normals[rows] @ undo).sum(axis=1)
            agreement[rows] = np.vecdot((facing[rows, None] @ undo)[:, 0], modelled)
            _reverse(block, is_smooth & (agreement < 0))
        kept = block.compress(_is_nonzero(facing), axis=0)
        triangles[end : end + len(kept)] = kept
        end += len(kept)
    return triangles[:end]


def _is_nonzero(vectors: NDArray[Any]) -> NDArray[np.bool_]:
    """NumPy's own `any` is slow along so short an axis."""
    x, y, z = vectors.T
    return np.asarray((x != 0) | (y != 0) | (z != 0))


def _distorts(linear: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which matrices change angles, but not so much that 32-bit floats could not undo it."""
    most, _, least = np.linalg.svd(linear, compute_uv=False).T
    return np.asarray((most > 1.001 * least) & (most < 1e3 * least))


def _reverse(triangles: NDArray[np.int32], chosen: NDArray[np.bool_]) -> None:
    triangles[chosen, 1:3] = triangles[chosen, 2:0:-1]
