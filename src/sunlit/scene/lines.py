"""Lines, and the edges of meshes, as `Curves`."""

import math
import reprlib
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks
from sunlit.scene.attributes import checked_colors, checked_radii, flat_colors, is_many
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.materials import Diffuse
from sunlit.scene.normals import face_normals, sorted_edges
from sunlit.scene.polygons import Points
from sunlit.scene.shapes import Curves, Mesh, moves
from sunlit.scene.spacing import diagonal
from sunlit.scene.vectors import unmasked
from sunlit.scene.welding import Joints

# Radii are shares of the diagonal of the box around the lines. The least is about a pixel across.
_THICKEST_LINE = 0.004
_THICKEST_WIRE = 0.002
_THINNEST = 0.0003
_COVER = 0.4  # Of the diagonal's square: the area of all lines, if none were to hide another.
_WIRE_IN_EDGES = 0.04

_INK = Diffuse(0.02)
_points = checks.numbers_of(np.float64, None, 3)
_pairs = checks.numbers_of(np.int32, None, 2)
_whole = checks.numbers_of(np.int32, None)


def Lines(
    points: Any, radius: ArrayLike | None = None, *, counts: ArrayLike | None = None,
    edges: ArrayLike | None = None, colors: Any = None, **fields: Any,
) -> Curves:  # fmt: skip
    """Round lines through `points`, which may be given in any of these ways.

    An (n, 3) array is one line, or with `counts` several in a row. With `edges`, each of those
    (m, 2) pairs of indices joins two of the points. An (m, k, 3) array is m lines of k points, and
    a list of arrays is lines of any lengths. A point that is not finite leaves a gap.

    `radius` and `colors` are one for all, one for each point or one for each line. Without a
    `radius`, lines are thinner the more they crowd their box. `fields` are those of `Curves`.
    """
    positions, sizes = _flattened(unmasked(points))
    if edges is not None:
        sources = _checked_edges(edges, len(positions)).ravel()
        sizes = np.full(len(sources) // 2, 2)
    else:
        sources = np.arange(len(positions))
        sizes = sizes if counts is None else _checked_counts(counts, len(positions))
    owners = np.arange(len(sizes)).repeat(sizes)
    is_finite = np.asarray(np.isfinite(positions).all(axis=1))
    kept, runs = _unbroken(is_finite[sources], owners)

    def spread(name: str, value: Any, check: Any, axes: int) -> Any:
        rows = _as_rows(name, value, axes, len(positions), len(sizes))
        is_by_point = len(rows) == len(positions)
        return check(len(rows))(name, rows)[(sources if is_by_point else owners)[kept]]

    drawn = positions[sources[kept]]
    if radius is None:
        radius = line_radius(drawn, runs)
    elif is_many(radius):
        radius = spread("radius", radius, checked_radii, 0)
    if is_many(colors):
        colors = spread("colors", colors, checked_colors, 1)
    return Curves(drawn, radius, runs, colors=colors, **fields)  # type: ignore[arg-type]


def wires_of(
    meshes: Sequence[Mesh], radius: float | None, angle: float | None, **fields: Any
) -> Curves:
    """As `sunlit.Wireframe`."""
    angle = checks.optional(checks.number(0, 180))("angle", angle)
    places = [each.positions @ each.to_world[:3, :3].T + each.to_world[:3, 3] for each in meshes]
    starts = np.cumsum([0, *map(len, places)])
    parts = zip(meshes, places, starts, strict=False)
    edges = np.concatenate([_edges_of(mesh, own, angle) + start for mesh, own, start in parts])
    positions = np.concatenate(places)
    if radius is None:
        radius = _wire_radius(positions[edges])
    if all(fields.get(name) is None for name in ("color", "colors", "material")):
        fields["material"] = _INK
    if len(meshes) > 1 and any(map(moves, meshes)):
        raise SceneError("a mesh that has a motion needs a Wireframe of its own")
    if meshes[0].motion is not None:
        fields.setdefault("motion", meshes[0].motion @ np.linalg.inv(meshes[0].to_world))
    return Lines(positions, radius, edges=edges, **fields)


def line_radius(points: Points, counts: NDArray[Any]) -> float:
    """One at which lines can be told apart."""
    size = diagonal(points)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    steps[np.cumsum(counts)[:-1] - 1] = 0
    crowded = _COVER * size**2 / (2 * steps.sum() or size)
    return _within(crowded, size, _THICKEST_LINE)


def _wire_radius(ends: Points) -> float:
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    usual = float(np.median(lengths)) if len(lengths) else 1.0
    return _within(_WIRE_IN_EDGES * usual, diagonal(ends.reshape(-1, 3)), _THICKEST_WIRE)


def _within(radius: float, size: float, thickest: float) -> float:
    return max(float(np.clip(radius, _THINNEST * size, thickest * size)), 1 / MAX_COORDINATE)


def _edges_of(mesh: Mesh, positions: Points, angle: float | None) -> NDArray[Any]:
    """Pairs of vertices. Faces share an edge if they touch along it."""
    if not len(mesh.triangles):
        return np.zeros((0, 2), int)
    places = Joints(positions).leaders[mesh.triangles]
    is_whole = (places != np.roll(places, 1, axis=1)).all(axis=1)
    triangles = mesh.triangles[is_whole]
    ends, is_repeat = sorted_edges(places[is_whole])
    firsts = np.flatnonzero(~is_repeat)
    shared = np.flatnonzero(np.diff(firsts, append=len(is_repeat)) == 2)
    one, other = ends[0, [firsts[shared], firsts[shared] + 1]] // 3
    is_drawn = np.ones(len(firsts), bool)
    if mesh.face_ids is not None:
        polygons = mesh.face_ids[is_whole]
        is_drawn[shared] = polygons[one] != polygons[other]
    if angle is not None:
        normals = face_normals(positions, triangles)
        is_drawn[shared] &= np.vecdot(normals[one], normals[other]) <= math.cos(math.radians(angle))
    return np.asarray(triangles.ravel()[ends[:, firsts[is_drawn]].T])


def _flattened(points: Any) -> tuple[Points, NDArray[Any]]:
    """All points, and how many each line has."""
    requirement = "an array with shape (n, 3) or (lines, n, 3), or a list of arrays"
    try:
        if _is_empty(points):
            return np.zeros((0, 3)), np.zeros(0, int)
        if np.ndim(next(iter(points))) < 2:
            return _points("points", points), np.array([len(points)])
        if isinstance(points, np.ndarray) and points.ndim == 3:
            lines, each, axes = points.shape
            return _points("points", points.reshape(-1, axes)), np.full(lines, each)
        return _points("points", np.concatenate([*map(unmasked, points)])), np.array(
            [*map(len, points)]
        )
    except FieldError:
        raise
    except (TypeError, ValueError):
        raise FieldError("points", requirement, reprlib.repr(points)) from None


def _checked_edges(edges: Any, count: int) -> NDArray[np.intp]:
    pairs = _pairs("edges", np.zeros((0, 2), int) if _is_empty(edges) else edges)
    if (is_wrong := (pairs < 0) | (pairs >= count)).any():
        raise FieldError("edges", f"indices from 0 to {count - 1}", pairs[is_wrong][0])
    return np.asarray(pairs, np.intp)


def _checked_counts(counts: Any, points: int) -> NDArray[np.intp]:
    sizes = np.asarray(_whole("counts", counts), np.intp)
    if (sizes < 0).any() or sizes.sum() != points:
        raise FieldError("counts", f"numbers that add up to the {points:,} points", sizes.sum())
    return sizes


def _unbroken(
    is_finite: NDArray[np.bool_], owners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of the points that are joined to a neighbour, and the sizes of their runs."""
    is_joined = is_finite[:-1] & is_finite[1:] & (owners[:-1] == owners[1:])
    follows = np.append(False, is_joined)
    kept = np.flatnonzero(follows | np.append(is_joined, False))
    return kept, np.diff(np.flatnonzero(~follows[kept]), append=len(kept))


def _is_empty(value: Any) -> bool:
    return isinstance(value, Sized) and not len(value)


def _as_rows(name: str, value: Any, axes: int, points: int, lines: int) -> Any:
    """A row for each point or for each line. A row has `axes` of its own, unless it is text."""
    try:
        if isinstance(value, list | tuple) and value and not isinstance(value[0], str):
            value = np.concatenate(value) if np.ndim(value[0]) > axes else np.asarray(value)
    except ValueError:
        raise FieldError(name, "rows of one length", reprlib.repr(value)) from None
    if isinstance(value, np.ndarray) and value.dtype.kind not in "UO":
        if value.ndim == axes:
            return np.tile(value, (points, 1))
        if value.ndim == axes + 2:
            value = flat_colors(value) if axes else value.ravel()
    if len(value) not in (points, lines):
        requirement = f"given for each of the {points:,} points or the {lines:,} lines"
        raise FieldError(name, requirement, f"{len(value):,}")
    return value
