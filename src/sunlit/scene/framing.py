"""Placing a camera so that the objects fill its view."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.faces import Points, area_vectors, world_corners
from sunlit.scene.shapes import Mesh, Shape, light_of
from sunlit.scene.shells import Shells, find_shells, split_shells
from sunlit.scene.survey import Survey
from sunlit.scene.textures import Texture
from sunlit.scene.transforms import look_at

DEFAULT_CAMERA = Camera(fov=35, width=800, height=600)

_AZIMUTH = 25
_ELEVATION = 18
_MARGIN = 1.12
_WORTH_CROPPING = 0.8  # Strays stay in the view unless it shrinks to this without them.
# A shell is only a backdrop to contents that are smaller than this, beside it.
_IN_A_DOME = 1 / 2
_IN_A_ROOM = 1 / 5


class Outline:
    """A few points whose hull is very nearly that of what a picture of the objects is to show."""

    def __init__(self, objects: Sequence[Shape]) -> None:
        survey = Survey(objects)
        self.shells = find_shells(survey)
        points = _subject(survey, self.shells)
        self.points = points if len(points) else np.zeros((1, 3))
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


def _subject(survey: Survey, shells: Shells) -> Points:
    if shells:
        rest, parts = split_shells(survey.objects, shells)
        inner = Survey(rest)
        # An empty room is not a backdrop to its lamp.
        is_furnished = any(not _is_lamp(rest[index]) for index in inner.hulls)
        if is_furnished and _is_backdrop(parts, contents := _body(inner)):
            return contents
    return _body(survey)


def _body(survey: Survey) -> Points:
    body = survey.without_strays()
    if len(body) and _size(body) < _WORTH_CROPPING * _size(survey.points):
        return body
    return survey.points


def _is_backdrop(shell: Sequence[Mesh], contents: Points) -> bool:
    """A room that its contents stand in is part of the model, unless they are lost in it."""
    corners = np.concatenate([world_corners(each) for each in shell])
    points = corners.reshape(-1, 3)
    lower = points.min(axis=0)
    sides = np.ptp(points, axis=0)
    x, y, z = (contents.min(axis=0) + contents.max(axis=0)) / 2 - lower - sides / 2
    if max(abs(x) / sides[0], y / sides[1], abs(z) / sides[2]) > 1 / 4:
        return False  # A fitting on a wall or on the ceiling.
    is_level = np.all(np.abs(corners[..., 1] - contents[:, 1].min()) < sides[1] / 50, axis=1)
    is_room = area_vectors(corners[is_level])[:, 1].sum() > sides[0] * sides[2] / 4
    return _size(contents) < (_IN_A_ROOM if is_room else _IN_A_DOME) * _size(points)


def _is_lamp(shape: Shape) -> bool:
    light = light_of(shape)
    return light is not None and not isinstance(light.radiance, Texture)


def _size(points: Points) -> float:
    return float(np.ptp(points, axis=0).max())
