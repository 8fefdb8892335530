"""Storing a scene's meshes. Each is kept from the last update, carried, or packed anew."""

import collections
import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import NONE
from sunlit.pack import carrying
from sunlit.pack.carrying import Mobility
from sunlit.pack.meshes import (
    Attributes,
    PackedMeshes,
    attributes_of,
    check_triangle_count,
    pack_meshes,
    vertex_arrays,
)
from sunlit.pack.splicing import Run, spliced, stretches
from sunlit.pack.stored import Form, StoredMesh, StoredMeshes
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import Matrix

# Where a mesh's rows come from. The number of one that is carried stands for itself.
_KEPT = -1
_NEW = -2


class Request(NamedTuple):
    """The first `placed` meshes are in world space. Each goes through its row of `matrices`."""

    meshes: Sequence[Mesh]
    matrices: NDArray[np.float64]
    owners: Sequence[int]
    mobilities: Sequence[Mobility]
    placed: int


@dataclass(frozen=True, eq=False)
class Storage:
    """The last column of the triangles has their objects."""

    packed: PackedMeshes
    stored: StoredMeshes
    attributes: Attributes
    matrices: NDArray[np.float64]


class _Carried(NamedTuple):
    mesh: StoredMesh
    pool: range  # Of the earlier vertices.
    step: Matrix  # From there.


def store_meshes(earlier: Storage | None, request: Request) -> Storage:
    """The triangles are those of a fresh load, in its order. Their vertices may lie in another."""
    attributes = attributes_of(request.meshes)
    if earlier is None or earlier.attributes != attributes:
        earlier = _empty(attributes)
    arrays = [(each.triangles, *vertex_arrays(each)) for each in request.meshes]
    origins, carried = _match(earlier, request, arrays)
    new = np.flatnonzero(origins == NONE)
    owners = np.array(request.owners, np.intp)
    batch = _NO_MESHES
    if len(new):
        batch = pack_meshes(
            [request.meshes[i] for i in new.tolist()], request.matrices[new], attributes
        )
        batch.triangles[:, 3] = owners[new].astype(np.int32)[batch.triangles[:, 3]]
    meshes = [
        StoredMesh(Form(own, matrix.copy())) if origin == NONE else earlier.stored.meshes[origin]
        for own, matrix, origin in zip(arrays, request.matrices, origins.tolist(), strict=True)
    ]
    for index, each in carried.items():
        meshes[index] = each.mesh
    packed = _assemble(earlier, batch, origins, carried, owners)
    stored = StoredMeshes(meshes, np.array(packed.starts), owners, request.placed)
    if _is_same(stored, earlier.stored):
        return earlier
    return Storage(packed, stored, attributes, request.matrices)


_NO_MESHES = pack_meshes([], np.zeros((0, 4, 4)))


def _empty(attributes: Attributes) -> Storage:
    stored = StoredMeshes([], np.zeros(1, np.intp), np.zeros(0, np.intp), 0)
    return Storage(_NO_MESHES, stored, attributes, np.zeros((0, 4, 4)))


def _is_same(stored: StoredMeshes, other: StoredMeshes) -> bool:
    return stored.meshes == other.meshes and np.array_equal(stored.owners, other.owners)


def _match(
    earlier: Storage, request: Request, arrays: list[tuple[Any, ...]]
) -> tuple[NDArray[np.intp], dict[int, _Carried]]:
    """For each mesh, the earlier one that it is, or `NONE`; and those that must be carried."""
    origins = np.full(len(arrays), NONE)
    if not (stored := earlier.stored.meshes):
        return origins, {}
    keys = _keys(arrays, request.placed)
    earlier_keys = _keys([each.form.arrays for each in stored], earlier.stored.placed)
    waiting = collections.defaultdict[Hashable, list[int]](list)
    for index, place in enumerate(zip(earlier_keys, _bytes_of(earlier.matrices), strict=True)):
        waiting[place].append(index)
    for index, place in enumerate(zip(keys, _bytes_of(request.matrices), strict=True)):
        if equals := waiting.get(place):
            mesh = stored[equals[0]]
            if mesh.pose is None or request.mobilities[index].allows(mesh.form):
                origins[index] = equals.pop(0)
    left = collections.defaultdict[Hashable, list[int]](list)
    for index in np.setdiff1d(np.flatnonzero(_are_large(earlier.stored)), origins).tolist():
        left[earlier_keys[index]].append(index)
    carried = {}
    for index in np.flatnonzero(origins == NONE).tolist():
        equals = left.get(keys[index])
        if not (equals and request.mobilities[index].allows(stored[equals[0]].form)):
            continue
        if found := _carry(earlier, equals[0], request.matrices[index]):
            origins[index] = equals.pop(0)
            carried[index] = found
    return origins, carried


def _keys(arrays: list[tuple[Any, ...]], placed: int) -> list[Hashable]:
    return [(index < placed, *map(id, each)) for index, each in enumerate(arrays)]


def _are_large(stored: StoredMeshes) -> NDArray[np.bool_]:
    return stored.sizes[: stored.placed] >= carrying.LEAST_CARRIED


def _bytes_of(matrices: NDArray[np.float64]) -> list[bytes]:
    rows: list[bytes] = matrices.reshape(-1, 16).view("V128")[:, 0].tolist()
    return rows


def _carry(earlier: Storage, index: int, matrix: Matrix) -> _Carried | None:
    packed = earlier.packed
    before = earlier.stored.meshes[index]
    form = before.form
    pool = range(*packed.pools[index])
    vertices = form.vertices
    if vertices is None:
        if len(pool) > len(packed.rows_of(index)):  # Others may have left it theirs.
            pool = _used(packed, index)
        vertices = packed.vertices[pool.start : pool.stop]
    elif len(vertices) != len(pool):  # An update that failed had begun to carry it.
        pool = _used(packed, index)
    pose = carrying.pose_for(form, matrix, vertices)
    if pose is None:
        return None
    if form.vertices is None:  # A view would keep the whole buffer alive.
        form.vertices = vertices if 2 * len(pool) > len(packed.vertices) else vertices.copy()
    mesh = StoredMesh(form, pose)
    step = mesh.step_from(before.pose)
    assert step is not None
    return _Carried(mesh, pool, step)


def _used(packed: PackedMeshes, index: int) -> range:
    corners = packed.triangles[packed.starts[index] : packed.starts[index + 1]].T[:3]
    return range(min(each.min() for each in corners), max(each.max() for each in corners) + 1)


def _assemble(
    earlier: Storage, batch: PackedMeshes, origins: NDArray[np.intp], carried: dict[int, _Carried],
    owners: NDArray[np.intp],
) -> PackedMeshes:  # fmt: skip
    old = earlier.packed
    is_new = origins == NONE

    def by_mesh(new_rows: Any, old_rows: Any) -> NDArray[np.intp]:
        rows = np.empty((len(origins), *np.shape(new_rows)[1:]), np.intp)
        rows[is_new] = new_rows
        rows[~is_new] = np.asarray(old_rows)[origins[~is_new]]
        return rows

    starts = by_mesh(batch.starts[:-1], old.starts[:-1])
    stops = by_mesh(batch.starts[1:], old.starts[1:])
    check_triangle_count(int((stops - starts).sum()))
    pools = by_mesh(batch.pools, old.pools)
    sources = np.where(is_new, _NEW, _KEPT)
    for index, each in carried.items():
        sources[index] = index
        pools[index] = each.pool.start, each.pool.stop
    firsts, places = _lay_out_pools(sources, pools)
    parts = [
        (int(sources[group[0]]), int(pools[group[0], 0]), int(pools[group[-1], 1]))
        for rows in stretches(*pools[firsts].T, sources[firsts])
        for group in [firsts[rows]]
    ]
    vertices, extras, tangents = _join_vertices(old, batch, carried, parts, earlier.attributes)

    shifts = places - pools[:, 0], owners - by_mesh(owners[is_new], earlier.stored.owners)
    runs = []
    for rows in stretches(starts, stops, is_new, *shifts):
        first = rows.start
        shift = np.array([*[shifts[0][first]] * 3, shifts[1][first]], np.int32)
        write = functools.partial(_shift, shift) if shift.any() else None
        source = batch if is_new[first] else old
        runs.append(Run(source.triangles, starts[first], stops[rows.stop - 1], write))
    return PackedMeshes(
        vertices,
        extras,
        tangents,
        spliced(runs, old.triangles),
        [0, *np.cumsum(stops - starts).tolist()],
        np.column_stack([places, places + pools[:, 1] - pools[:, 0]]),
    )


def _lay_out_pools(
    sources: NDArray[np.intp], pools: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first mesh of each pool, in order, and where each mesh's pool goes."""
    sizes = pools[:, 1] - pools[:, 0]
    keys = np.where(sizes > 0, (sources - _NEW) << 32 | pools[:, 0], NONE)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    places = np.empty(len(firsts), np.intp)
    places[order] = np.cumsum(sizes[firsts[order]]) - sizes[firsts[order]]
    firsts = firsts[order]
    shown = firsts[sizes[firsts] > 0]
    return shown, np.where(sizes > 0, places[numbers], 0)


def _join_vertices(
    old: PackedMeshes, batch: PackedMeshes, carried: dict[int, _Carried],
    parts: list[tuple[int, int, int]], attributes: Attributes,
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:  # fmt: skip
    """Each of the `parts` is a source, with a start and a stop."""
    vertices = []
    extras = []
    tangents = []
    for source, start, stop in parts:
        packed = batch if source == _NEW else old
        extras.append(Run(packed.extras, start, stop))
        if source in carried:
            mesh, _, step = carried[source]
            assert mesh.form.vertices is not None
            assert mesh.pose is not None
            move = functools.partial(carrying.carry_vertices, mesh.pose)
            turn = functools.partial(carrying.carry_tangents, step)
            vertices.append(Run(mesh.form.vertices, 0, stop - start, move))
            tangents.append(Run(packed.tangents, start, stop, turn))
        else:
            vertices.append(Run(packed.vertices, start, stop))
            tangents.append(Run(packed.tangents, start, stop))
    return (
        spliced(vertices, old.vertices),
        spliced(extras if attributes.has_extras else [], old.extras),
        spliced(tangents if attributes.has_tangents else [], old.tangents),
    )


def _shift(shift: NDArray[np.int32], triangles: NDArray[Any], target: NDArray[Any]) -> None:
    """Many rows at a time, since NumPy is slow along so short an axis."""
    wide = np.tile(shift, 64)
    whole = len(triangles) - len(triangles) % 64
    np.add(triangles[:whole].reshape(-1, 256), wide, out=target[:whole].reshape(-1, 256))
    np.add(triangles[whole:], shift, out=target[whole:])
