"""Normalising a model, by moving the cameras and the results and never the scene.

So lights, media, textures and all else that has a length give the picture that they did.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.poses.poses import Setting
from sunlit.rendering.result import Result
from sunlit.scene import transforms
from sunlit.scene.camera import Camera
from sunlit.scene.extents import centres_and_radii, used_vertices
from sunlit.scene.faces import Points
from sunlit.scene.framing import Hull
from sunlit.scene.presence import is_shown
from sunlit.scene.projection import transformed
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Shape, Sphere
from sunlit.scene.transforms import Matrix

_SLACK = 1.06  # A hull misses less than this of its model. What lies farther out is a stray.


class Ball(NamedTuple):
    centre: NDArray[np.float64]
    radius: float


@dataclass(frozen=True, eq=False)
class Space:
    """That of a data set. `matrix` takes the scene's points there: it turns, scales and shifts."""

    up: str
    matrix: Matrix = field(default_factory=transforms.identity)

    @property
    def scale(self) -> float:
        return float(np.linalg.norm(self.matrix[:3, 0]))

    def ball(self, ball: Ball) -> Ball:
        return Ball(transformed(self.matrix, ball.centre), ball.radius * self.scale)

    def camera(self, camera: Camera) -> Camera:
        return _carried(camera, self.matrix)

    def scene_camera(self, camera: Camera) -> Camera:
        """The reverse of `camera`."""
        return _carried(camera, np.linalg.inv(self.matrix))

    def result(self, result: Result, normal_space: str) -> Result:
        """As if the scene had been in this space."""
        passes = {**result.passes}
        if "depth" in passes:
            passes["depth"] = passes["depth"] * np.float32(self.scale)
        if "position" in passes:
            is_hit = passes["depth"][..., None] > 0
            places = np.where(is_hit, transformed(self.matrix, passes["position"]), 0)
            passes["position"] = places.astype(np.float32)
        if "normal" in passes and normal_space == "world":
            turn = self.matrix[:3, :3] / self.scale
            passes["normal"] = (passes["normal"] @ turn.T).astype(np.float32)
        return replace(result, passes=passes, camera=self.camera(result.camera))


def space_of(setting: Setting, model: Ball, up: str) -> Space:
    """`up` is the scene's. A normalised model just fits in the unit sphere."""
    if not setting.is_normalized:
        return Space(up)
    new_up = setting.up or up
    turn = transforms.UPRIGHT[new_up] @ transforms.UPRIGHT[up].T
    matrix = turn @ transforms.scale(1 / model.radius) @ transforms.translate(-model.centre)
    return Space(new_up, matrix + 0.0)


def ball_around(hull: Hull, objects: Sequence[Shape]) -> Ball:
    """A hull has only a few of the model's points, so the farthest is sought among all."""
    radius = hull.radius
    for distances in _distances(objects, hull.centre, hull.radius):
        radius = max(radius, distances[distances < _SLACK * hull.radius].max(initial=0))
    return Ball(hull.centre, float(radius))


def _distances(objects: Sequence[Shape], centre: Points, least: float) -> Iterator[NDArray[Any]]:
    """Of the points of each object that may reach farther than `least` from the `centre`."""
    meshes: dict[tuple[int, int], tuple[Points, Ball]] = {}
    for shape in filter(is_shown, objects):
        if isinstance(shape, Sphere | PointCloud | Curves):
            centres, radii = centres_and_radii(shape)
            yield np.linalg.norm(centres - centre, axis=1) + radii[:, 0]
        elif isinstance(shape, Mesh) and len(shape.triangles):
            if (key := (id(shape.positions), id(shape.triangles))) not in meshes:
                points = shape.positions[used_vertices(shape.triangles, len(shape.positions))]
                middle = points.mean(axis=0)
                meshes[key] = points, Ball(middle, np.linalg.norm(points - middle, axis=1).max())
            points, own = meshes[key]
            away = np.linalg.norm(transformed(shape.to_world, own.centre) - centre)
            if away + own.radius * np.linalg.norm(shape.to_world[:3, :3], 2) > least:
                yield np.linalg.norm(transformed(shape.to_world, points) - centre, axis=1)


def _carried(camera: Camera, matrix: NDArray[Any]) -> Camera:
    """Just what a data set knows of a camera: where it is half way through its exposure."""
    scale = float(np.linalg.norm(matrix[:3, 0]))
    to_world = matrix @ camera.at().to_world
    to_world[:3, :3] /= scale
    ortho_width = camera.ortho_width and camera.ortho_width * scale
    return replace(camera, to_world=to_world, motion=None, ortho_width=ortho_width)
