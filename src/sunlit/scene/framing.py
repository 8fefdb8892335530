"""Placing a camera so that the objects fill its view."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.extents import centres_and_radius, polyhedron_corners, unit_planes, used_vertices
from sunlit.scene.materials import ShadowCatcher
from sunlit.scene.shapes import Mesh, Polyhedron, Shape, is_hidden
from sunlit.scene.transforms import look_at

DEFAULT_CAMERA = Camera(fov=35, width=800, height=600)

_AZIMUTH = 25
_ELEVATION = 18
_MARGIN = 1.12
# The outline is kept as its farthest points in these directions.
_COMPASS = np.array(
    [each for each in itertools.product((-2, -1, 0, 1, 2), repeat=3) if math.gcd(*each) == 1], float
)
_BLOCK = 1 << 14


class Outline:
    """A few points whose hull is very nearly that of a scene's visible, bounded objects."""

    def __init__(self, objects: Sequence[Shape]) -> None:
        shown = [o for o in objects if not (is_hidden(o) or isinstance(o.material, ShadowCatcher))]
        hulls: dict[tuple[int, int], NDArray[np.float64]] = {}
        points = np.concatenate([np.zeros((0, 3)), *(_points_on(each, hulls) for each in shown)])
        self.points = _outermost(points) if len(points) else np.zeros((1, 3))
        self.lower = self.points.min(axis=0)
        self.upper = self.points.max(axis=0)
        self.centre: NDArray[np.float64] = (self.lower + self.upper) / 2
        self.radius = float(np.linalg.norm(self.points - self.centre, axis=1).max()) or 1.0

    def frame(self, camera: Camera) -> Camera:
        """`camera`, moved to a three-quarter view from above."""
        return self._aim(
            camera, self._distance(camera, _direction(_AZIMUTH, _ELEVATION)), _AZIMUTH, _ELEVATION
        )

    def orbit(self, camera: Camera, count: int, elevation: float = _ELEVATION) -> list[Camera]:
        """Views from all round, at one distance that shows the whole from each."""
        azimuths = _AZIMUTH + 360 * np.arange(count) / count
        distance = max(self._distance(camera, _direction(each, elevation)) for each in azimuths)
        return [self._aim(camera, distance, each, elevation) for each in azimuths]

    def _aim(self, camera: Camera, distance: float, azimuth: float, elevation: float) -> Camera:
        eye = self.centre + distance * _direction(azimuth, elevation)
        to_world = look_at(eye, self.centre)
        focus = camera.focus_distance and distance
        return replace(camera, to_world=to_world, near=0, far=math.inf, focus_distance=focus)

    def _distance(self, camera: Camera, direction: NDArray[np.float64]) -> float:
        if camera.ortho_width is not None:
            return 2 * self.radius
        x, y, z = ((self.points - self.centre) @ look_at(direction, (0, 0, 0))[:3, :3]).T
        half_width, half_height = camera.half_size()
        needed = _MARGIN * np.maximum(np.abs(x) / half_width, np.abs(y) / half_height) - z
        return max(float(needed.max()), _MARGIN * self.radius)


def _direction(azimuth: float, elevation: float) -> NDArray[np.float64]:
    turn = math.radians(azimuth)
    rise = math.radians(elevation)
    return np.array(
        [math.sin(turn) * math.cos(rise), math.sin(rise), math.cos(turn) * math.cos(rise)]
    )


def _points_on(
    shape: Shape, hulls: dict[tuple[int, int], NDArray[np.float64]]
) -> NDArray[np.float64]:
    if isinstance(shape, Mesh):
        if (key := (id(shape.positions), id(shape.triangles))) not in hulls:
            used = used_vertices(shape.triangles, len(shape.positions))
            hulls[key] = _outermost(shape.positions[used])
        return hulls[key] @ shape.to_world[:3, :3].T + shape.to_world[:3, 3]
    if isinstance(shape, Polyhedron):
        corners = polyhedron_corners(unit_planes(shape, np.zeros(3)))
        return corners if np.abs(corners).max(initial=0) <= MAX_COORDINATE else corners[:0]
    centres, radius = centres_and_radius(shape)
    around = radius * _COMPASS / np.linalg.norm(_COMPASS, axis=1, keepdims=True)
    return np.reshape(_outermost(centres)[:, None] + around, (-1, 3))


def _outermost(points: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(points) <= len(_COMPASS):
        return points
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    return _outermost(
        np.concatenate([block[(_COMPASS @ block.T).argmax(axis=1)] for block in blocks])
    )
