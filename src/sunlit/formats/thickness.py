"""Radii for the points and lines of a model, which its file leaves to the viewer."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.extents import girth
from sunlit.scene.polygons import Points
from sunlit.scene.projection import transformed
from sunlit.scene.shapes import Curves, Mesh, PointCloud
from sunlit.scene.spacing import point_radius

Drawn: TypeAlias = Mesh | Curves | PointCloud

_LINE_RADIUS = 0.0015  # Of the model's diagonal: two or three pixels across, in a default picture.
_LONE_POINT_RADIUS = 0.005


def with_radii(objects: Sequence[Drawn]) -> list[Drawn]:
    """Lines go by the size of the whole model, and points by their spacing.

    Copies of a shape get one radius, which suits the largest of them, and so stay instances.
    """
    copies: dict[int, list[Curves | PointCloud]] = {}
    for each in objects:
        if not isinstance(each, Mesh):
            copies.setdefault(id(_points(each)), []).append(each)
    size = _diagonal(objects) if copies else 0
    radii = {key: _radius(shapes, size) for key, shapes in copies.items()}
    return [
        each if isinstance(each, Mesh) else replace(each, radius=radii[id(_points(each))])
        for each in objects
    ]


def _radius(copies: Sequence[Curves | PointCloud], model_size: float) -> float:
    shape = copies[0]
    scale = max(girth(each.to_world[:3, :3]) for each in copies) or 1
    points = _points(shape)
    if isinstance(shape, Curves) and not _is_dotted(shape):
        radius = _LINE_RADIUS * model_size / scale
    elif np.ptp(points, axis=0).any():
        radius = point_radius(points if isinstance(shape, PointCloud) else points[::2])
    else:
        radius = _LONE_POINT_RADIUS * model_size / scale
    return float(np.clip(radius, 1 / MAX_COORDINATE, MAX_COORDINATE))


def _is_dotted(lines: Curves) -> bool:
    """Whether its strands are pairs of points that stay in one place."""
    return np.array_equal(lines.points[::2], lines.points[1::2])


def _diagonal(objects: Sequence[Drawn]) -> float:
    boxes: dict[int, Points] = {}
    corners = []
    for each in objects:
        if id(points := _points(each)) not in boxes:
            ranges = zip(points.min(axis=0), points.max(axis=0), strict=True)
            boxes[id(points)] = np.array([*itertools.product(*ranges)])
        corners.append(transformed(each.to_world, boxes[id(points)]))
    return float(np.linalg.norm(np.ptp(np.concatenate(corners), axis=0))) or 1.0


def _points(shape: Drawn) -> Points:
    return shape.points if isinstance(shape, Curves) else shape.positions
