"""Which faces touch others at all. That follows from the geometry alone.

After an update, a face can only touch another if it did before, or lies near what has changed. So
the search runs over those. For a fresh load, they are all.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.precompute.contacts import NEARNESS
from sunlit.pack.box_trees import BoxTree, box_tree
from sunlit.pack.chunks import BoxedChunks, boxed_chunks, mesh_boxes
from sunlit.pack.faces import mesh_instances
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.instances import instance_bounds
from sunlit.pack.splicing import ranges
from sunlit.pack.stored import StoredMeshes, recall
from sunlit.scene.transforms import Matrix, are_alike

_SCALE_SAMPLES = 1000
_MOST_GROWTH = 2  # Of the scale. Faces that were too far apart to touch may then be near enough.
MOST_BODIES = 8  # That are carried in different ways at once. Each takes a search.


class Prototype(NamedTuple):
    """Its triangles in the order of its tree, counted from its first, and which touch its own."""

    order: NDArray[np.int32]
    is_marked: NDArray[np.bool_]
    has_marks: bool
    scale: float
    box: list[list[float]]


@dataclass(frozen=True, eq=False)
class Touches:
    """The `world` is cut down to the members that a ray can find in a stack.

    `meets_others` tells which prototypes have an instance that touches something else.
    """

    packed: PackedGeometry
    world: BoxTree
    prototypes: list[Prototype]
    meets_others: NDArray[np.bool_]
    least_scale: float  # Of those that its faces were searched at.


def find_touches(
    earlier: Touches | None, packed: PackedGeometry, exact: Mapping[int, int]
) -> Touches:
    """`exact` has the primitives of the spheres and polyhedra that take part."""
    geometry = packed.buffers
    prototypes = _prototypes(packed)
    instances = mesh_instances(geometry)
    others = np.r_[[*exact], ~np.arange(len(instances))].astype(np.int32)
    placed = len(packed.placed)
    scale = _scale_of(geometry, packed.placed, placed + len(others))
    bounds = _bounds(packed, prototypes)
    suspects = None
    least_scale = scale
    if earlier and scale <= _MOST_GROWTH * earlier.least_scale:
        suspects = _Suspects(earlier, packed, others, scale, bounds).find()
    if earlier and suspects is not None:
        least_scale = min(scale, earlier.least_scale)
    else:
        suspects = np.arange(placed, dtype=np.int32)
    world = box_tree(geometry, np.concatenate([suspects, others]), scale, bounds)
    is_kept = world.marks().is_marked()
    is_instance = world.members < 0
    numbers = instances["prototype"][~world.members[is_instance]]
    meets_others = np.bincount(numbers, is_kept[is_instance], len(prototypes)) > 0
    is_kept[is_instance] |= np.array([each.has_marks for each in prototypes], bool)[numbers]
    return Touches(packed, world.keeping(is_kept), prototypes, meets_others, least_scale)


def prototype_meshes(stored: StoredMeshes) -> NDArray[np.intp]:
    """Those that have triangles, which are the ones that instances count."""
    return stored.placed + np.flatnonzero(stored.sizes[stored.placed :])


class _Suspects:
    """The placed triangles that may touch something now, given those that did before."""

    def __init__(
        self, earlier: Touches, packed: PackedGeometry, others: NDArray[np.int32], scale: float,
        bounds: NDArray[Any],
    ) -> None:  # fmt: skip
        self._earlier = earlier
        self._geometry = packed.buffers
        self._stored = stored = packed.stored
        self._others = others
        self._scale = scale
        self._bounds = bounds
        before = earlier.packed.stored
        numbers = {each.form: index for index, each in enumerate(before.meshes[: before.placed])}
        self._shown = np.flatnonzero(stored.sizes[: stored.placed])
        forms = (stored.meshes[index].form for index in self._shown.tolist())
        self._origins = np.array([numbers.get(form, NONE) for form in forms], np.intp)

    def find(self) -> NDArray[np.int32] | None:
        """In order, or `None` if a search of all would be no slower."""
        stored = self._stored
        new = self._shown[self._origins == NONE]
        kept = self._shown[self._origins != NONE]
        bodies = self._carried_bodies()
        if stored.sizes[new].sum() >= stored.sizes[kept].sum() or len(bodies) > MOST_BODIES:
            return None
        fresh = ranges(stored.starts[new], stored.sizes[new])
        changed = np.concatenate([fresh, self._changed_others()])
        parts = [self._touched_before(), fresh, self._near(changed, kept).primitives()]
        for body in bodies:
            parts += self._around(body, np.setdiff1d(kept, body))
        suspects = np.sort(np.concatenate(parts).astype(np.int32))
        return np.asarray(suspects[np.diff(suspects, prepend=NONE) != 0])

    def _touched_before(self) -> NDArray[np.intp]:
        before = self._earlier.packed.stored
        triangles = self._earlier.world.faces().primitives
        meshes = before.holding(triangles)
        is_kept = self._origins != NONE
        starts = np.full(len(before.meshes), NONE)
        starts[self._origins[is_kept]] = self._stored.starts[self._shown[is_kept]]
        return np.asarray((triangles - before.starts[meshes] + starts[meshes])[starts[meshes] >= 0])

    def _changed_others(self) -> NDArray[np.int32]:
        """The instances whose boxes are new, and the polyhedra if any of those has changed."""
        geometry = self._geometry
        before = self._earlier.packed.buffers
        boxes = self._bounds[geometry.first_curve - geometry.first_sphere :]
        known = set(
            _as_bytes(self._earlier.world.bounds[before.first_curve - before.first_sphere :])
        )
        instances = self._others[self._others < 0]
        is_new = [each not in known for each in _as_bytes(boxes[~instances])]
        polyhedra = self._others[self._others >= geometry.first_polyhedron]
        if _as_bytes(geometry.planes.array) == _as_bytes(before.planes.array):
            polyhedra = polyhedra[:0]
        return np.concatenate([instances[np.array(is_new, bool)], polyhedra])

    def _carried_bodies(self) -> list[NDArray[np.intp]]:
        """Meshes that were carried by one step touch one another as they did."""
        bodies: list[tuple[Matrix, list[int]]] = []
        for index, step in self._steps():
            body = next((meshes for other, meshes in bodies if are_alike(step, other)), None)
            if body is None:
                bodies.append((step, body := []))
            body.append(index)
            if len(bodies) > MOST_BODIES:
                break
        return [np.array(meshes) for _, meshes in bodies]

    def _steps(self) -> Iterator[tuple[int, Matrix]]:
        before = self._earlier.packed.stored.meshes
        for index, origin in zip(self._shown.tolist(), self._origins.tolist(), strict=True):
            if origin != NONE:
                step = self._stored.meshes[index].step_from(before[origin].pose)
                if step is not None:
                    yield index, step

    def _around(self, body: NDArray[np.intp], rest: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """The triangles of a body and of the rest that may touch. The smaller side is the tree."""
        boxes = mesh_boxes(self._geometry, self._stored, body)
        box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
        box += 4 * NEARNESS * max(self._scale, np.abs(box).max()) * np.array([[-1], [1]])
        rest = rest[_overlap(mesh_boxes(self._geometry, self._stored, rest), box)]
        theirs = boxed_chunks(self._geometry, self._stored, rest)
        theirs = theirs.where(_overlap(theirs.boxes, box))
        ours = boxed_chunks(self._geometry, self._stored, body)
        on_others = self._sift(self._others, ours)
        if theirs.counts.sum() > ours.counts.sum():
            ours, theirs = theirs, ours
        ours = self._sift(theirs.primitives(), ours)
        theirs = self._sift(ours.primitives(), theirs)
        return [each.primitives() for each in (on_others, ours, theirs)]

    def _near(self, members: NDArray[Any], meshes: NDArray[np.intp]) -> BoxedChunks:
        """The chunks of some meshes that may touch a member."""
        if not len(members):
            return boxed_chunks(self._geometry, self._stored, meshes[:0])
        tree = box_tree(self._geometry, members, self._scale, self._bounds)
        boxes = mesh_boxes(self._geometry, self._stored, meshes).astype(np.float32)
        chunks = boxed_chunks(self._geometry, self._stored, meshes[tree.are_near(boxes)])
        return chunks.where(tree.are_near(chunks.boxes))

    def _sift(self, members: NDArray[Any], chunks: BoxedChunks) -> BoxedChunks:
        if not (len(members) and len(chunks.firsts)):
            return chunks.where(np.zeros(len(chunks.firsts), bool))
        tree = box_tree(self._geometry, members, self._scale, self._bounds)
        return chunks.where(tree.are_near(chunks.boxes))


def _overlap(boxes: NDArray[Any], box: NDArray[Any]) -> NDArray[np.bool_]:
    is_near = np.ones(len(boxes), bool)
    for axis in range(3):
        is_near &= (boxes[:, 0, axis] <= box[1, axis]) & (boxes[:, 1, axis] >= box[0, axis])
    return is_near


def _as_bytes(rows: NDArray[Any]) -> list[bytes]:
    found: list[bytes] = rows.view(f"V{rows.itemsize}").tolist()
    return found


def _prototypes(packed: PackedGeometry) -> list[Prototype]:
    stored = packed.stored
    meshes = prototype_meshes(stored)

    def search(index: int) -> Prototype:
        rows = range(stored.starts[index], stored.starts[index + 1])
        scale = _scale_of(packed.buffers, rows, len(rows))
        tree = box_tree(packed.buffers, np.arange(rows.start, rows.stop), scale)
        is_marked = tree.marks().is_marked()
        leaves = tree.boxes[::2]
        box = [leaves["lower"].min(axis=0).tolist(), leaves["upper"].max(axis=0).tolist()]
        order = tree.members - np.int32(rows.start)
        return Prototype(order, is_marked, bool(is_marked.any()), scale, box)

    facts = [stored.meshes[index].facts for index in meshes.tolist()]
    return recall(facts, "touches", lambda missing: map(search, meshes[missing].tolist()))


def _scale_of(geometry: Geometry, rows: range, members: int) -> float:
    """A few times the median size of the coordinates, which a vast floor does not change."""
    triangles = geometry.triangles.array[rows.start : rows.stop : 1 + members // _SCALE_SAMPLES]
    sizes = np.abs(geometry.vertices.array["position"][triangles["a"]]).max(axis=1)
    return 4 * float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 0


def _bounds(packed: PackedGeometry, prototypes: list[Prototype]) -> NDArray[Any]:
    instances = packed.buffers.instances.array
    shapes = packed.shape_bounds
    bounds = np.zeros(len(shapes) + len(instances), types.dtype_of(Box))
    bounds["lower"][: len(shapes)] = shapes["lower"]
    bounds["upper"][: len(shapes)] = shapes["upper"]
    if prototypes:
        lower, upper = np.array([each.box for each in prototypes]).swapaxes(0, 1)
        meshes = mesh_instances(packed.buffers)
        placed = bounds[len(shapes) :][: len(meshes)]
        placed["lower"], placed["upper"] = instance_bounds(packed.buffers, meshes, lower, upper)
    return bounds
