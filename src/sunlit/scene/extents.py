"""Where shapes lie in the world."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.shapes import Curves, PointCloud, Polyhedron, Sphere
from sunlit.scene.transforms import collapses

_REACH = 8 * MAX_COORDINATE
MAX_BOUNDED_PLANES = 32
_SMALLEST_RADIUS = 1e-18  # Its square must fit a 32-bit float.
_SPARSE = 32  # With more vertices than this for each corner, sorting the corners is quicker.


def centres_and_radii(
    shape: Sphere | PointCloud | Curves,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(n, 3) and (n, 1). A cloud's points stay round, and vanish with it wherever a mesh would.

    For curves, these are the control points and the largest radius.
    """
    if isinstance(shape, Sphere):
        return np.reshape(shape.center, (1, 3)), np.full((1, 1), shape.radius)
    points = shape.positions if isinstance(shape, PointCloud) else shape.points
    radii = _radii(shape)
    rows = _shown(radii)
    centres = points[rows] @ shape.to_world[:3, :3].T + shape.to_world[:3, 3]
    return centres, np.broadcast_to(radii, len(points))[rows, None]


def shown_points(cloud: PointCloud) -> slice | NDArray[np.bool_]:
    """Those that `centres_and_radii` gives."""
    return _shown(_radii(cloud))


def _radii(shape: PointCloud | Curves) -> NDArray[np.float64]:
    linear = shape.to_world[:3, :3]
    own = shape.radius if isinstance(shape, PointCloud) else np.max(shape.radius, initial=0)
    return np.asarray(own, np.float64) * (0 if collapses(linear[None])[0] else girth(linear))


def _shown(radii: NDArray[np.float64]) -> slice | NDArray[np.bool_]:
    is_shown = radii >= _SMALLEST_RADIUS
    return is_shown if is_shown.ndim else slice(None if is_shown else 0)


def girth(linear: NDArray[np.float64]) -> float:
    """What a transform multiplies a radius by.

    Balls keep their share of the volume, but flattening leaves them the scale of their plane.
    """
    in_plane = np.linalg.svd(linear, compute_uv=False)[1]
    return float(max(np.cbrt(abs(np.linalg.det(linear))), in_plane))


def used_vertices(triangles: NDArray[np.int32], count: int) -> NDArray[Any]:
    """Which of `count` vertices these triangles use, in order, at a cost set by the triangles."""
    if count > _SPARSE * triangles.size:
        return np.unique(triangles)
    is_used = np.zeros(count, bool)
    is_used[triangles] = True
    return is_used.nonzero()[0]


def unit_planes(shape: Polyhedron, origin: NDArray[np.float64]) -> NDArray[np.float64]:
    planes: NDArray[np.float64] = (
        shape.planes / np.linalg.norm(shape.planes[:, :3], axis=1)[:, None]
    )
    planes[:, 3] += planes[:, :3] @ origin
    return planes


def polyhedron_corners(planes: NDArray[np.float64]) -> NDArray[np.float64]:
    """The corners of a convex shape, or of one that holds it, cut off far beyond any scene."""
    box = np.column_stack([np.concatenate([np.eye(3), -np.eye(3)]), np.full(6, -_REACH)])
    step = -(-len(planes) // MAX_BOUNDED_PLANES)
    planes = np.concatenate([planes[::step], box])
    triples = planes[np.array([*itertools.combinations(range(len(planes)), 3)])]
    triples = triples[np.abs(np.linalg.det(triples[..., :3])) > 1e-12]
    points = np.linalg.solve(triples[..., :3], -triples[..., 3:])[..., 0]
    slack = 1e-6 * (np.abs(points) @ np.abs(planes[:, :3]).T + np.abs(planes[:, 3])) + 1e-12
    inside: NDArray[np.float64] = points[
        (points @ planes[:, :3].T + planes[:, 3] <= slack).all(axis=1)
    ]
    return inside
