"""A tree over Morton-sorted boxes, which is far quicker to build than the tracers' own."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.compiler.workers import usable_cores
from sunlit.kernels.geometry.records import Geometry, Lift, Run
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.precompute.contacts import (
    Sieve,
    Survey,
    Traits,
    build_box_tree,
    mark_contacts,
    measure_members,
    sift_boxes,
)
from sunlit.kernels.precompute.morton import SortKey
from sunlit.pack.faces import Faces

_BLOCK = 1 << 16
_SMALL_BLOCK = 1 << 11
_RUNS_FOR_THREADS = 4
_NO_BOUNDS = types.zeros(Box, 0).array


class Marks(NamedTuple):
    """`Survey` explains these. Each has two columns."""

    sides: NDArray[np.int32]
    meets_glow: NDArray[np.int32]
    overlays: NDArray[np.int32]

    def is_marked(self) -> NDArray[np.bool_]:
        return np.asarray((self.sides[:, 0] | self.sides[:, 1]) != 0)


@dataclass(frozen=True, eq=False)
class BoxTree:
    """Members in the order of their keys, with their `areas`. The rest is as in `Survey`."""

    geometry: Geometry
    members: NDArray[np.int32]
    areas: NDArray[np.float32]
    scale: float
    bounds: NDArray[Any]

    @functools.cached_property
    def boxes(self) -> NDArray[Any]:
        boxes = types.zeros(Box, 2 * len(self.members))
        self._run(build_box_tree, boxes=boxes)
        return boxes.array

    def faces(self) -> Faces:
        is_triangle = (self.members >= 0) & (self.members < self.geometry.first_sphere)
        return Faces(self.members[is_triangle], self.areas[is_triangle])

    def keeping(self, is_kept: NDArray[np.bool_]) -> "BoxTree":
        return replace(self, members=self.members[is_kept], areas=self.areas[is_kept])

    def marks(self, lifts: Buffer[Lift] | None = None, traits: NDArray[Any] | None = None) -> Marks:
        """Any order of the objects serves to find out which faces touch at all."""
        objects = len(self.geometry.objects)
        count = len(self.members)
        marks = Marks(np.zeros((count, 2), np.int32), *np.zeros((2, objects, 2), np.int32))
        search = functools.partial(
            self._run,
            mark_contacts,
            boxes=Buffer(self.boxes),
            lifts=lifts or _lifts_by_index(objects),
            traits=types.zeros(Traits, objects) if traits is None else Buffer(traits),
            meets_glow=Buffer(marks.meets_glow.reshape(-1)),
            overlays=Buffer(marks.overlays.reshape(-1)),
            marks=Buffer(marks.sides.reshape(-1)),
        )
        compile_once(mark_contacts)  # Once, and not in each thread.
        size = _BLOCK if count >= _RUNS_FOR_THREADS * _BLOCK else _SMALL_BLOCK
        runs = [Run(first, min(size, count - first)) for first in range(0, count, size)]
        if len(runs) < _RUNS_FOR_THREADS:
            search()
            return marks
        # They only ever set marks, so order is no matter.
        with ThreadPoolExecutor(min(len(runs), usable_cores())) as threads:
            list(threads.map(lambda run: search(searchers=run), runs))
        return marks

    def are_near(self, boxes: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Which of (n, 2, 3) boxes may hold a face that touches a member."""
        rows = Buffer[Box](boxes.reshape(-1, 6).view(types.dtype_of(Box))[:, 0])
        sieve = Sieve(rows, types.zeros(bool, len(boxes)))
        self._run(sift_boxes, sieve, boxes=Buffer(self.boxes))
        return np.asarray(sieve.is_near.array != 0)

    def _run(self, entry: Callable[..., None], *others: Any, **buffers: Any) -> None:
        buffers.setdefault("searchers", Run(0, len(self.members)))
        survey = types.emptied(
            Survey,
            members=Buffer(self.members),
            scale=self.scale,
            bounds=Buffer(self.bounds),
            **buffers,
        )
        compile_once(entry)(self.geometry, survey, *others)


def box_tree(
    geometry: Geometry, members: NDArray[Any], scale: float, bounds: NDArray[Any] = _NO_BOUNDS
) -> BoxTree:
    """Members with equal keys keep their order."""
    unsorted, keys = _measured(geometry, members, scale, bounds)
    order = np.argsort(keys, kind="stable")
    return replace(unsorted, members=unsorted.members[order], areas=unsorted.areas[order])


def face_areas(geometry: Geometry, triangles: NDArray[Any]) -> NDArray[np.float32]:
    return _measured(geometry, triangles, 0, _NO_BOUNDS)[0].areas


def _measured(
    geometry: Geometry, members: NDArray[Any], scale: float, bounds: NDArray[Any]
) -> tuple[BoxTree, NDArray[np.uint64]]:
    keys = types.zeros(SortKey, len(members))
    areas = types.zeros(float, len(members))
    tree = BoxTree(geometry, members.astype(np.int32, copy=False), areas.array, scale, bounds)
    tree._run(measure_members, keys=keys, areas=areas)
    return tree, keys.array.view("<u8")


def _lifts_by_index(count: int) -> Buffer[Lift]:
    lifts = types.zeros(Lift, count)
    lifts.array["front"] = np.arange(1, count + 1)
    lifts.array["back"] = -lifts.array["front"]
    return lifts
