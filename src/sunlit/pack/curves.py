"""Curves as one buffer of balls and one of segments."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.errors import SceneError
from sunlit.kernels.geometry import records
from sunlit.kernels.geometry.records import Geometry, Segment, VertexExtra
from sunlit.kernels.maths.vectors import Vec4
from sunlit.pack.meshes import BLOCK
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.colormaps import with_places
from sunlit.scene.curves import MAX_POINTS, Polylines, places_along, polylines
from sunlit.scene.extents import girth
from sunlit.scene.shapes import Curves
from sunlit.scene.textures import Texture
from sunlit.scene.transforms import Matrix, collapses

_GOLDEN = (5**0.5 - 1) / 2
_LEAST_PAINT = 0, 0, 0, -np.inf  # A cubic may overshoot. A place on a palette may be below 0.


class PackedCurves(NamedTuple):
    """A segment's `object` is the number of its shape. Those of shape `i` begin at `starts[i]`."""

    buffers: records.Curves
    starts: list[int]


def curves_key(shape: Curves) -> Hashable:
    """Equal for shapes that share all their arrays."""
    radius = shape.radius if isinstance(shape.radius, float) else id(shape.radius)
    return radius, shape.basis, *map(id, (shape.points, shape.counts, shape.colors, shape.uvs))


def pack_curves(
    shapes: Sequence[Curves], matrices: NDArray[np.float64], *, is_textured: bool
) -> PackedCurves:
    """Each shape goes through its own matrix, in place of `to_world`."""
    balls = [types.zeros(Vec4, 0).array]
    segments = [types.zeros(Segment, 0).array]
    extras = [types.zeros(VertexExtra, 0).array]
    count = 0
    for number, (shape, matrix) in enumerate(zip(shapes, matrices, strict=True)):
        lines = _placed(shape, matrix, MAX_POINTS - count, is_textured=is_textured)
        balls.append(lines.balls)
        segments.append(_segments(lines, count, number))
        if is_textured:
            extras.append(_extras(lines))
        count += len(lines.balls)
    buffers = records.Curves(*(Buffer(np.concatenate(each)) for each in (balls, segments, extras)))
    return PackedCurves(buffers, np.cumsum([*map(len, segments)]).tolist())


def has_textures(shape: Curves) -> bool:
    inputs = (vars(part).values() for part in (shape.material, *shape.material.parts()))
    return any(isinstance(value, Texture) for values in inputs for value in values)


def placed_curves(geometry: Geometry) -> range:
    """The primitives that are curves in world space. Those of prototypes follow."""
    starts = geometry.instances.array["first_primitive"]
    end = geometry.first_curve + len(geometry.curves.segments)
    return range(geometry.first_curve, starts[starts >= geometry.first_curve].min(initial=end))


def segment_boxes(geometry: Geometry, rows: range) -> tuple[NDArray[Any], NDArray[Any]]:
    """The corners of the boxes of some primitives that are curves, as they are stored."""
    curves = geometry.curves
    firsts = curves.segments.array["point"][rows.start - geometry.first_curve :][: len(rows)]
    lower, upper = np.empty((2, len(rows), 3), np.float32)
    for start in range(0, len(rows), BLOCK):
        block = slice(start, start + BLOCK)
        a = curves.points.array[firsts[block]]
        b = curves.points.array[firsts[block] + 1]
        lower[block] = np.minimum(a[:, :3] - a[:, 3:], b[:, :3] - b[:, 3:])
        upper[block] = np.maximum(a[:, :3] + a[:, 3:], b[:, :3] + b[:, 3:])
    return lower, upper


def _placed(shape: Curves, matrix: Matrix, room: int, *, is_textured: bool) -> Polylines:
    linear = matrix[:3, :3]
    balls = np.empty((len(shape.points), 4))
    balls[:, :3] = shape.points @ linear.T + matrix[:3, 3]
    balls[:, 3] = np.multiply(shape.radius, 0 if collapses(linear[None])[0] else girth(linear))
    if np.abs(balls).max(initial=0) > 2 * MAX_COORDINATE:
        raise SceneError(f"the transform of {shape.name!r} takes it past ±{MAX_COORDINATE:g}")
    colors = None if shape.colors is None else with_places(shape.colors)
    paint = (colors, shape.uvs) if is_textured else (None, None)
    return polylines(Polylines(balls, np.asarray(shape.counts), *paint), shape.basis, room)


def _segments(lines: Polylines, first: int, number: int) -> NDArray[Any]:
    is_start = np.ones(len(lines.balls), bool)
    is_start[np.cumsum(lines.counts) - 1] = False
    radii = lines.balls[:, 3]
    is_start[:-1] &= np.maximum(radii[:-1], radii[1:]) > 0
    rows = types.zeros(Segment, int(is_start.sum())).array
    rows["point"] = first + np.flatnonzero(is_start)
    rows["object"] = number
    return rows


def _extras(lines: Polylines) -> NDArray[Any]:
    """Unless it is given, u runs from root to tip, and v is spread over the strands."""
    rows = types.zeros(VertexExtra, len(lines.balls)).array
    rows["color"] = 1 if lines.colors is None else lines.colors.clip(_LEAST_PAINT)
    if lines.uvs is not None:
        rows["second_uv"] = lines.uvs
    elif len(rows):
        shades = (0.5 + _GOLDEN * np.arange(len(lines.counts))) % 1
        rows["second_uv"] = np.column_stack([places_along(lines), shades.repeat(lines.counts)])
    return rows
