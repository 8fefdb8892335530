"""The boxes and the areas of stored meshes, which are measured in short runs of triangles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.precompute.chunks import Area, Chunks, Extent, bound_chunks, measure_chunks
from sunlit.pack import carrying
from sunlit.pack.splicing import ranges
from sunlit.pack.stored import StoredMeshes, recall, split
from sunlit.pack.threads import in_parts
from sunlit.scene.transforms import Matrix

_CHUNK = 32
_LEAST_FOR_A_THREAD = 2048


class BoxedChunks(NamedTuple):
    """`boxes` is (n, 2, 3), in 32-bit floats."""

    firsts: NDArray[np.intp]
    counts: NDArray[np.intp]
    boxes: NDArray[np.float32]

    def where(self, is_chosen: NDArray[np.bool_]) -> "BoxedChunks":
        return BoxedChunks(*(each.compress(is_chosen, axis=0) for each in self))

    def primitives(self) -> NDArray[np.intp]:
        return ranges(self.firsts, self.counts)


class Areas(NamedTuple):
    """For each of some meshes. The `largest` face is a primitive."""

    totals: NDArray[np.float64]
    largest: NDArray[np.intp]


class _Boxes(NamedTuple):
    whole: list[float]
    chunks: NDArray[np.float32]


class _Area(NamedTuple):
    total: float
    largest: int
    pose: Matrix | None


def mesh_boxes(geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any]) -> NDArray[Any]:
    """The (n, 2, 3) boxes of some meshes that have triangles."""
    return np.reshape([each.whole for each in _boxes(geometry, stored, meshes)], (-1, 2, 3))


def boxed_chunks(geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any]) -> BoxedChunks:
    boxes = [each.chunks for each in _boxes(geometry, stored, meshes)]
    firsts, counts, _ = _cut(stored, meshes)
    return BoxedChunks(firsts, counts, np.concatenate([np.zeros((0, 2, 3), np.float32), *boxes]))


def mesh_areas(geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any]) -> Areas:
    """Of some meshes that have triangles."""
    chosen = [stored.meshes[index] for index in meshes.tolist()]
    for each in chosen:
        known = each.form.facts.get("area")
        step = known and each.step_from(known.pose)
        if step is not None and not carrying.keeps_angles(step):
            del each.form.facts["area"]
    found = recall(
        [each.form.facts for each in chosen],
        "area",
        lambda missing: _measure(geometry, stored, meshes[missing]),
    )
    totals = np.array([each.total for each in found])
    for place, (mesh, area) in enumerate(zip(chosen, found, strict=True)):
        if (step := mesh.step_from(area.pose)) is not None:
            totals[place] *= np.linalg.det(step) ** (2 / 3)
    return Areas(totals, stored.starts[meshes] + np.array([each.largest for each in found], int))


def _boxes(geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any]) -> list[_Boxes]:
    def bound(missing: NDArray[np.intp]) -> list[_Boxes]:
        chunks, counts = _run(bound_chunks, geometry, stored, meshes[missing], has_areas=False)
        boxes = chunks.extents.array.view(np.float32).reshape(-1, 8)[:, 2:]
        firsts = np.cumsum(counts) - counts
        columns = np.ascontiguousarray(boxes.T)
        lower = np.minimum.reduceat(columns[:3], firsts, axis=1)
        upper = np.maximum.reduceat(columns[3:], firsts, axis=1)
        wholes = np.concatenate([lower, upper]).T.tolist()
        return [*map(_Boxes, wholes, split(boxes.reshape(-1, 2, 3), counts))]

    return recall([stored.meshes[index].facts for index in meshes.tolist()], "boxes", bound)


def _measure(geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any]) -> list[_Area]:
    chunks, counts = _run(measure_chunks, geometry, stored, meshes, has_areas=True)
    areas = chunks.areas.array
    homes = np.repeat(np.arange(len(meshes)), counts)
    totals = np.bincount(homes, areas["total"].astype(float) + areas["rest"])
    most = np.maximum.reduceat(areas["largest"], np.cumsum(counts) - counts)
    rows = np.flatnonzero(areas["largest"] == most[homes])
    rows = rows[np.lexsort([areas["key"]["low"][rows], areas["key"]["high"][rows]])]
    largest = np.zeros(len(meshes), np.intp)
    largest[homes[rows]] = areas["face"][rows]
    poses = (stored.meshes[index].pose for index in meshes.tolist())
    return [*map(_Area, totals.tolist(), (largest - stored.starts[meshes]).tolist(), poses)]


def _cut(stored: StoredMeshes, meshes: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """The first triangle and the size of each chunk, and the number of them in each mesh."""
    numbers = -(-stored.sizes[meshes] // _CHUNK)
    offsets = _CHUNK * ranges(np.zeros_like(numbers), numbers)
    counts = np.minimum(_CHUNK, np.repeat(stored.sizes[meshes], numbers) - offsets)
    return np.repeat(stored.starts[meshes], numbers) + offsets, counts, numbers


def _run(
    entry: Any, geometry: Geometry, stored: StoredMeshes, meshes: NDArray[Any], *, has_areas: bool
) -> tuple[Chunks, NDArray[np.intp]]:
    firsts, counts, numbers = _cut(stored, meshes)
    extents = types.zeros(Extent, len(firsts))
    extents.array["first"] = firsts
    extents.array["count"] = counts
    areas = types.zeros(Area, len(firsts) * has_areas)
    kernel = compile_once(entry)

    def run(rows: slice) -> None:
        parts: Any = (Buffer(each.array[rows]) for each in (extents, areas))
        kernel(Chunks(geometry.vertices, geometry.triangles, *parts))

    in_parts(run, len(extents), _LEAST_FOR_A_THREAD)
    return Chunks(geometry.vertices, geometry.triangles, extents, areas), numbers
