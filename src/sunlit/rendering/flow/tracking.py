"""Following points on surfaces into the next frame, in double precision.

The device says only which primitive a pixel shows, so the next scene need not be loaded.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.transport.probes import SPLIT
from sunlit.kernels.transport.view import Quantity
from sunlit.pack.meshes import pack_meshes
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene import transforms
from sunlit.scene.curves import Polylines, polylines
from sunlit.scene.extents import girth, shown_points
from sunlit.scene.faces import Points
from sunlit.scene.motion import transforms_at
from sunlit.scene.projection import transformed
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Polyhedron, Shape, Sphere, keys_of, moves
from sunlit.scene.transforms import Matrix
from sunlit.scene.vectors import unit_or_zero

_MAX_CONDITION = 1e6  # A flatter transform is not undone.
_TINY = 1e-30


class Sightings(NamedTuple):
    """A row for each point that is seen. `probe` gives more about them, for a ray each."""

    objects: NDArray[np.intp]
    points: Points
    probe: Callable[[Quantity], NDArray[np.float32]]


class Tracker:
    """Each frame is taken at a time of its own, which matters to objects that have a `motion`."""

    def __init__(
        self, prepared: PreparedScene, sightings: Sightings, time: float, next_time: float
    ) -> None:
        self._prepared = prepared
        self._sightings = sightings
        self._times = time, next_time

    def follow(self, next_objects: Sequence[Shape]) -> Points:
        """Where each point will be, or NaN if its object has become another."""
        objects, points, _ = self._sightings
        later = points.copy()
        order = np.argsort(objects, kind="stable")
        seen, starts = np.unique(objects[order], return_index=True)
        for index, rows in zip(seen.tolist(), np.split(order, starts)[1:], strict=True):
            source = self._source_of(index)
            shape = self._prepared.scene.objects[source]
            if shape is not next_objects[source] or moves(shape):
                shift = self._shift(index, rows, shape, next_objects[source])
                later[rows] += np.nan if shift is None else shift
        return later

    def _source_of(self, index: int) -> int:
        """Staging appends the parts of meshes that are shells."""
        objects = self._prepared.scene.objects
        if index < len(objects):
            return index
        part = self._prepared.staged.objects[index]
        assert isinstance(part, Mesh)
        return next(
            source
            for source, each in enumerate(objects)
            if isinstance(each, Mesh)
            and np.array_equal(each.to_world, part.to_world)
            and np.array_equal(each.positions, part.positions)
        )

    def _shift(self, index: int, rows: NDArray[np.intp], now: Shape, then: Shape) -> Points | None:
        points = self._sightings.points[rows]
        if isinstance(now, Polyhedron) or isinstance(then, Polyhedron):
            return _shift_of_planes(points, now, then)
        place = _place(now, self._times[0])
        next_place = _place(then, self._times[1])
        if transforms.collapses(next_place[None, :3, :3])[0]:
            return None
        match now, then:
            case Sphere(), Sphere():
                return _rigid_shift(points, place, next_place)
            case Mesh(), Mesh() if _have_same_size(now, then, "positions", "triangles"):
                is_rigid = now.positions is then.positions
                if is_rigid and np.linalg.cond(place[:3, :3]) < _MAX_CONDITION:
                    return _rigid_shift(points, place, next_place)
                corners = self._corners(index, rows)
                before = transformed(place, now.positions[corners])
                after = transformed(next_place, then.positions[corners])
                weights = self._sightings.probe(Quantity.BARYCENTRICS)[rows]
                return np.asarray(np.einsum("ij,ijk->ik", weights, after - before))
            case PointCloud(), PointCloud() if _have_same_size(now, then, "positions"):
                shown = np.arange(len(now.positions))[shown_points(now)]
                members = shown[self._members(index, rows)]
                before = _placed(_balls(now)[members], place)
                after = _placed(_balls(then)[members], next_place)
                offsets = (points - before[:, :3]) @ _turn(place, next_place).T
                return _on_balls(offsets, before, after) - points
            case Curves(), Curves() if _have_same_strands(now, then):
                ends = self._segment_ends(index, rows, now, then)
                before = _placed(ends[..., :4], place)
                after = _placed(ends[..., 4:], next_place)
                return _on_segments(points, before, after, _turn(place, next_place)) - points
        return None

    def _primitives(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        high, low, _ = self._sightings.probe(Quantity.PRIMITIVE)[rows].astype(np.intp).T
        return np.asarray(high * SPLIT + low)

    def _members(self, index: int, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The primitives, counted from their object's first."""
        table = self._prepared.packed.world.geometry.objects.array
        return np.asarray(self._primitives(rows) - table["first_primitive"][index])

    def _corners(self, index: int, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The mesh's own vertices, in the order of the barycentrics.

        Packing drops vertices and faces, and turns faces over. So that nothing need remember how,
        the mesh is packed again as it was, with each vertex's number for its UVs.
        """
        mesh = self._prepared.staged.objects[index]
        assert isinstance(mesh, Mesh)
        stored = self._prepared.packed.stored
        home = stored.meshes[stored.holding(self._primitives(rows[:1]))[0]].form.home
        labels = np.column_stack(np.divmod(np.arange(len(mesh.positions)), SPLIT))
        packed = pack_meshes([replace(mesh, uvs=labels.astype(np.float32))], home[None])
        corners = packed.triangles[self._members(index, rows), :3]
        return np.asarray(packed.vertices["uv"][corners].astype(np.intp) @ (SPLIT, 1))

    def _segment_ends(
        self, index: int, rows: NDArray[np.intp], now: Curves, then: Curves
    ) -> Points:
        """For both ends, the ball in the curves' own space: as it is now, and then as it will be.

        The strands are cut again as they were packed, with both frames' control points in tow.
        """
        to_stored = transforms.translate(-self._prepared.packed.origin) @ now.to_world
        balls = _placed(_balls(now), to_stored)
        both = np.hstack([_balls(now), _balls(then)])
        lines = polylines(Polylines(balls, np.asarray(now.counts), both, None), now.basis)
        assert lines.colors is not None
        is_start = np.maximum(lines.balls[:-1, 3], lines.balls[1:, 3]) > 0
        is_start[np.cumsum(lines.counts)[:-1] - 1] = False
        firsts = np.flatnonzero(is_start).take(self._members(index, rows), mode="clip")
        return np.asarray(lines.colors[firsts[:, None] + np.arange(2)])


def _place(shape: Mesh | Sphere | PointCloud | Curves, time: float) -> Matrix:
    """A sphere's own space is that of the unit ball."""
    matrix: Matrix = transforms_at(keys_of(shape), time)[0]
    return matrix @ transforms.scale(shape.radius) if isinstance(shape, Sphere) else matrix


def _have_same_size(now: Shape, then: Shape, *arrays: str) -> bool:
    return all(len(getattr(now, name)) == len(getattr(then, name)) for name in arrays)


def _have_same_strands(now: Curves, then: Curves) -> bool:
    return now.basis == then.basis and np.array_equal(
        np.asarray(now.counts), np.asarray(then.counts)
    )


def _rigid_shift(points: Points, place: Matrix, next_place: Matrix) -> Points:
    return transformed((next_place - place) @ np.linalg.inv(place), points)


def _shift_of_planes(points: Points, now: Shape, then: Shape) -> Points | None:
    """By the least transform that takes the one's planes to the other's, if there is any."""
    if not (isinstance(now, Polyhedron) and isinstance(then, Polyhedron)):
        return None
    if not _have_same_size(now, then, "planes"):
        return None
    back = transforms.identity()
    back[:3] += np.linalg.pinv(now.planes[:, :3]) @ (then.planes - now.planes)
    if not np.allclose(now.planes @ back, then.planes) or np.linalg.matrix_rank(back) < 4:
        return None
    return _rigid_shift(points, back, transforms.identity())


def _balls(shape: PointCloud | Curves) -> NDArray[np.float64]:
    """A centre and a radius in each row."""
    centres = shape.positions if isinstance(shape, PointCloud) else shape.points
    return np.column_stack([centres, np.broadcast_to(shape.radius, len(centres))])


def _placed(balls: NDArray[Any], matrix: Matrix) -> NDArray[np.float64]:
    radii = balls[..., 3:] * girth(matrix[:3, :3])
    return np.concatenate([transformed(matrix, balls[..., :3]), radii], axis=-1)


def _turn(place: Matrix, next_place: Matrix) -> NDArray[np.float64]:
    """The step between two places, without its stretch: balls stay round."""
    left, _, right = np.linalg.svd(next_place[:3, :3] @ np.linalg.pinv(place[:3, :3]))
    return np.asarray(left @ right)


def _on_balls(offsets: Points, before: NDArray[Any], after: NDArray[Any]) -> Points:
    return np.asarray(after[:, :3] + offsets * after[:, 3:] / before[:, 3:].clip(_TINY))


def _on_segments(
    points: Points, before: NDArray[Any], after: NDArray[Any], turn: NDArray[np.float64]
) -> Points:
    """A point keeps its share of its segment, which turns with the object and never twists."""
    span = before[:, 1] - before[:, 0]
    next_span = after[:, 1] - after[:, 0]
    axes = span[:, :3]
    shares = np.vecdot(points - before[:, 0, :3], axes) / np.vecdot(axes, axes).clip(_TINY)
    shares = shares.clip(0, 1)[:, None]
    ball = before[:, 0] + shares * span
    offsets = (points - ball[:, :3]) @ turn.T
    # Two reflections make the least rotation from the one axis to the other.
    next_axes = unit_or_zero(next_span[:, :3])
    for normal in unit_or_zero(unit_or_zero(axes @ turn.T) + next_axes), next_axes:
        offsets -= 2 * normal * np.vecdot(offsets, normal)[:, None]
    return _on_balls(offsets, ball, after[:, 0] + shares * next_span)
