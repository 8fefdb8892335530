"""Spheres and polyhedra."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.errors import SceneError
from sunlit.kernels.geometry import records
from sunlit.pack.splicing import Run, append_run, spliced
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.extents import centres_and_radii, polyhedron_corners, shown_points
from sunlit.scene.shapes import PointCloud, Sphere, is_hidden
from sunlit.scene.vectors import unit_or_zero

BOUNDS = np.dtype([("lower", "f4", 3), ("upper", "f4", 3), ("is_hidden", "?")])

_MEASURED_PLANES = 26  # With a cube's six, as many as `polyhedron_corners` takes in full.


def nearest_points(
    centres: NDArray[np.float64], radii: NDArray[np.float64], to: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The point of each sphere that is nearest to one point, and the inward normal there."""
    inward = unit_or_zero(centres - to)
    inward[~inward.any(axis=1), 1] = 1
    return centres - radii * inward, inward


class StoredSpheres(NamedTuple):
    """`places` has each shape's rows, under a key that its `arrays` keep valid."""

    rows: NDArray[Any]
    bounds: NDArray[Any]
    places: dict[Hashable, range]
    arrays: list[Any]


def store_spheres(
    earlier: StoredSpheres | None, shapes: Mapping[int, Sphere | PointCloud],
    origin: NDArray[np.float64],
) -> StoredSpheres:  # fmt: skip
    """`shapes` are by object. Those that were as they are now keep their rows."""
    empty = np.zeros(0, dtype_of(records.Sphere)), np.zeros(0, BOUNDS)
    earlier = earlier or StoredSpheres(*empty, {}, [])
    row_runs: list[Run] = []
    bound_runs: list[Run] = []
    places: dict[Hashable, range] = {}
    end = 0
    origin_key = origin.tobytes()
    for index, shape in shapes.items():
        key = index, origin_key, is_hidden(shape), *_form_of(shape)
        rows, bounds = earlier.rows, earlier.bounds
        if (place := earlier.places.get(key)) is None:
            rows, bounds = pack_spheres(shape, origin)
            rows["object"] = index
            bounds["is_hidden"] = is_hidden(shape)
            place = range(len(rows))
        append_run(row_runs, Run(rows, place.start, place.stop))
        append_run(bound_runs, Run(bounds, place.start, place.stop))
        places[key] = range(end, end + len(place))
        end += len(place)
    clouds = (each for each in shapes.values() if isinstance(each, PointCloud))
    return StoredSpheres(
        spliced(row_runs, earlier.rows),
        spliced(bound_runs, earlier.bounds),
        places,
        [(each.positions, each.radius, each.colors) for each in clouds],
    )


def _form_of(shape: Sphere | PointCloud) -> tuple[Hashable, ...]:
    if isinstance(shape, Sphere):
        return shape.radius, np.asarray(shape.center).tobytes()
    radius = shape.radius if isinstance(shape.radius, float) else id(shape.radius)
    return radius, shape.to_world.tobytes(), id(shape.positions), id(shape.colors)


def pack_spheres(
    shape: Sphere | PointCloud, origin: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows of `records.Sphere`, and their `BOUNDS`."""
    centres, radii = centres_and_radii(shape)
    if np.abs(centres).max(initial=0) + radii.max(initial=0) > 2 * MAX_COORDINATE:
        raise SceneError(f"the transform of {shape.name!r} takes it past ±{MAX_COORDINATE:g}")
    centres = centres - origin
    rows = np.zeros(len(centres), dtype_of(records.Sphere))
    bounds = np.zeros(len(centres), BOUNDS)
    rows["anchor"], rows["inward"] = nearest_points(centres, radii, np.zeros(3))
    rows["radius"] = radii[:, 0]
    rows["color"] = 1
    if isinstance(shape, PointCloud) and shape.colors is not None:
        rows["color"] = shape.colors[shown_points(shape)]
    bounds["lower"] = centres - radii
    bounds["upper"] = centres + radii
    return rows, bounds


def polyhedron_bounds(planes: NDArray[np.float64]) -> NDArray[Any]:
    corners = polyhedron_corners(planes)
    bounds = np.zeros(1, BOUNDS)
    if len(corners):
        bounds["lower"] = corners.min(axis=0)
        bounds["upper"] = corners.max(axis=0)
    return bounds


def polyhedron_volume(planes: NDArray[np.float64], limit: float) -> float:
    """Of its part within `limit` of the origin on each axis. Many planes give an upper bound."""
    cube = np.column_stack([np.concatenate([np.eye(3), -np.eye(3)]), np.full(6, -limit)])
    step = -(-len(planes) // _MEASURED_PLANES)
    planes = np.unique(np.concatenate([planes[::step], cube]), axis=0)
    corners = polyhedron_corners(planes)
    if not len(corners):
        return 0.0
    heights = -(corners @ planes[:, :3].T + planes[:, 3])
    is_on = np.abs(heights) <= 1e-9 * np.abs(corners).max()
    faces = zip(planes[:, :3], is_on.T, heights.mean(axis=0), strict=True)
    return float(sum(_convex_area(corners[on], normal) * up / 3 for normal, on, up in faces))


def _convex_area(points: NDArray[np.float64], normal: NDArray[np.float64]) -> float:
    """Of the polygon with these corners, which may repeat and come in any order."""
    if len(points) < 3:
        return 0.0
    spokes = points - points.mean(axis=0)
    angles = np.arctan2(np.cross(spokes[0], spokes) @ normal, spokes @ spokes[0])
    spokes = spokes[np.argsort(angles)]
    return float(np.cross(spokes, np.roll(spokes, -1, axis=0)).sum(axis=0) @ normal / 2)
