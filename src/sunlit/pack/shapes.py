"""Spheres and polyhedra."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.kernels import buffers
from sunlit.pack.meshes import unit_or_zero
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.shapes import PointCloud, Polyhedron, Sphere

BOUNDS = np.dtype([("lower", "f4", 3), ("upper", "f4", 3), ("is_hidden", "?")])

_REACH = 8 * MAX_COORDINATE
_MAX_BOUNDED_PLANES = 32


def centres_and_radius(shape: Sphere | PointCloud) -> tuple[NDArray[np.float64], float]:
    if isinstance(shape, Sphere):
        return np.reshape(shape.center, (1, 3)), shape.radius
    linear = shape.to_world[:3, :3]
    scale = float(np.cbrt(abs(np.linalg.det(linear)))) or 1.0
    return shape.positions @ linear.T + shape.to_world[:3, 3], shape.radius * scale


def nearest_points(
    centres: NDArray[np.float64], radius: float, to: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The point of each sphere that is nearest to one point, and the inward normal there."""
    inward = unit_or_zero(centres - to)
    inward[~inward.any(axis=1), 1] = 1
    return centres - radius * inward, inward


def pack_spheres(
    shape: Sphere | PointCloud, origin: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows of `buffers.Sphere`, and their `BOUNDS`."""
    centres, radius = centres_and_radius(shape)
    centres = centres - origin
    rows = np.zeros(len(centres), dtype_of(buffers.Sphere))
    bounds = np.zeros(len(centres), BOUNDS)
    rows["anchor"], rows["inward"] = nearest_points(centres, radius, np.zeros(3))
    has_colors = isinstance(shape, PointCloud) and shape.colors is not None
    rows["radius"] = radius
    rows["color"] = getattr(shape, "colors") if has_colors else 1  # noqa: B009
    bounds["lower"] = centres - radius
    bounds["upper"] = centres + radius
    return rows, bounds


def pack_planes(shape: Polyhedron, origin: NDArray[np.float64]) -> NDArray[np.float64]:
    planes: NDArray[np.float64] = (
        shape.planes / np.linalg.norm(shape.planes[:, :3], axis=1)[:, None]
    )
    planes[:, 3] += planes[:, :3] @ origin
    return planes


def polyhedron_corners(planes: NDArray[np.float64]) -> NDArray[np.float64]:
    """The corners of a convex shape, or of one that holds it, cut off far beyond any scene."""
    box = np.column_stack([np.concatenate([np.eye(3), -np.eye(3)]), np.full(6, -_REACH)])
    step = -(-len(planes) // _MAX_BOUNDED_PLANES)
    planes = np.concatenate([planes[::step], box])
    triples = planes[np.array([*itertools.combinations(range(len(planes)), 3)])]
    triples = triples[np.abs(np.linalg.det(triples[..., :3])) > 1e-12]
    points = np.linalg.solve(triples[..., :3], -triples[..., 3:])[..., 0]
    slack = 1e-6 * (np.abs(points) @ np.abs(planes[:, :3]).T + np.abs(planes[:, 3])) + 1e-12
    inside: NDArray[np.float64] = points[
        (points @ planes[:, :3].T + planes[:, 3] <= slack).all(axis=1)
    ]
    return inside


def polyhedron_bounds(planes: NDArray[np.float64]) -> NDArray[Any]:
    corners = polyhedron_corners(planes)
    bounds = np.zeros(1, BOUNDS)
    if len(corners):
        bounds["lower"] = corners.min(axis=0)
        bounds["upper"] = corners.max(axis=0)
    return bounds
