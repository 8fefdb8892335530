"""Placing a camera so that the objects fill its view."""

import copy
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.faces import MeshFacts, Points, area_vectors, world_corners
from sunlit.scene.memo import Memo
from sunlit.scene.presence import ImagePeaks, array_peaks, is_shown
from sunlit.scene.scenery import touches
from sunlit.scene.shapes import Mesh, Shape, light_of
from sunlit.scene.shells import Shells, find_shells, split_shells
from sunlit.scene.survey import Survey
from sunlit.scene.textures import Texture
from sunlit.scene.transforms import UPRIGHT, look_at, translate

DEFAULT_CAMERA = Camera(fov=35, width=800, height=600)

_AZIMUTH = 25
_ELEVATION = 18
_MARGIN = 1.12
_CLEAR = 0.1  # Of the radius, between a camera and the nearest point.
_WORTH_CROPPING = 2 / 3  # Strays stay in the view unless it shrinks to this without them.
# A shell is only a backdrop to contents that are smaller than this, beside it.
_IN_A_DOME = 1 / 2
_IN_A_ROOM = 1 / 5
_CONTACT = 1 / 50  # Of a shell's side. What is nearer to a floor or a wall than this is on it.
_FLAT = 0.8  # The mean of the normals of a sheet is at least this long.
_EDGE_ON = 0.01  # The cosine of the angle at which a sheet is no longer seen.
_LOOKS = "material", "light", "name"


class _Subject(NamedTuple):
    points: Points
    fronts: Points  # The mean normal of each visible side of the sheets that `points` leaves out.


class Hull:
    """A few points for cameras to look at."""

    def __init__(self, points: Points, up: str) -> None:
        self.up = up
        self.points = points if len(points) else np.zeros((1, 3))
        self.lower = self.points.min(axis=0)
        self.upper = self.points.max(axis=0)
        self.centre: NDArray[np.float64] = (self.lower + self.upper) / 2
        self.radius = float(np.linalg.norm(self.points - self.centre, axis=1).max()) or 1.0

    def views(self, camera: Camera, directions: Sequence[Points]) -> list[Camera]:
        """At one distance that shows the whole from each direction."""
        distance = self.distance(camera, directions)
        return [self.aim(camera, distance, each) for each in directions]

    def distance(self, camera: Camera, directions: Sequence[Points]) -> float:
        return max(self._distance(camera, each) for each in directions)

    def aim(self, camera: Camera, distance: float, direction: Points) -> Camera:
        to_world = look_at(self.centre + distance * direction, self.centre, self.up)
        focus = camera.focus_distance and distance
        return replace(
            camera, to_world=to_world, motion=None, near=0, far=math.inf, focus_distance=focus
        )

    def fit(self, camera: Camera, direction: Points) -> Camera:
        """As near as it can be, and off the centre if that leaves more even margins."""
        camera = self.aim(camera, self._distance(camera, direction), direction)
        axes, eye = camera.to_world[:3, :3], camera.to_world[:3, 3]
        local = (self.points - eye) @ axes
        slopes = np.array(camera.half_size()) / _MARGIN * (camera.ortho_width is None)
        # Where the planes that touch the hull on each side cross the camera's own plane.
        upper, lower = (
            (sign * local[:, :2] - slopes * local[:, 2:]).max(axis=0) for sign in (1, -1)
        )
        step = np.append((upper - lower) / 2, 0)
        if camera.ortho_width is None:
            step[2] = min(
                *-(upper + lower) / (2 * slopes), local[:, 2].min() - _CLEAR * self.radius
            )
        focus = camera.focus_distance and camera.focus_distance - step[2]
        return replace(camera, to_world=camera.to_world @ translate(step), focus_distance=focus)

    def _distance(self, camera: Camera, direction: NDArray[np.float64]) -> float:
        if camera.ortho_width is not None:
            return 2 * self.radius
        axes = look_at(direction, (0, 0, 0), self.up)[:3, :3]
        x, y, z = ((self.points - self.centre) @ axes).T
        half_width, half_height = camera.half_size()
        needed = _MARGIN * np.maximum(np.abs(x) / half_width, np.abs(y) / half_height) - z
        return max(float(needed.max()), _MARGIN * self.radius)


class Outline(Hull):
    """A few points whose hull is very nearly that of what a picture of the objects is to show.

    `bottom` is the lowest level of that, and of any sheet that only other views show.
    `shell_bottom` is that of the objects with shells. Both are along the axis that is `up`.
    `whole` takes in those sheets, and `extent` also the strays and backdrops.
    """

    def __init__(
        self,
        objects: Sequence[Shape],
        images: ImagePeaks = array_peaks,
        facts: MeshFacts | None = None,
        up: str = "y",
    ) -> None:
        self._turn = UPRIGHT[up][:3, :3]
        if up != "y":  # They are surveyed with +Y up.
            objects = [each.moved(UPRIGHT[up].T) for each in objects]
        survey = Survey(objects, (), facts)
        if clear := survey.clear_objects(images):
            survey = Survey(objects, clear, survey.facts)
        self.extent = Hull(survey.points @ self._turn.T, up)
        self.shells = find_shells(survey)
        levels = (survey.hulls[index][:, 1].min() for index in self.shells)
        self.shell_bottom = float(min(levels, default=math.inf))
        self._view = _three_quarters(survey)
        points, fronts = _subject(survey, self.shells, _direction(*self._view))
        self._fronts = fronts @ self._turn.T
        super().__init__(points @ self._turn.T, up)
        if len(self._fronts):
            points = _subject(survey, self.shells, None).points
        self.whole = Hull(points @ self._turn.T, up)
        self.bottom = float(np.minimum(self.lower, self.whole.lower) @ self._turn[:, 1])

    def widened(self, points: Points) -> "Outline":
        """One that holds these points too."""
        wider = copy.copy(self)
        wider.extent = Hull(self._joined(self.extent, points), self.up)
        wider.whole = Hull(self._joined(self.whole, points), self.up)
        Hull.__init__(wider, self._joined(self, points), self.up)
        wider.bottom = float(np.minimum(wider.lower, wider.whole.lower) @ self._turn[:, 1])
        return wider

    @staticmethod
    def _joined(hull: Hull, points: Points) -> Points:
        return np.vstack([hull.points, points]) if hull.points.any() else points

    @property
    def azimuth(self) -> float:
        """That of the three-quarter view."""
        return self._view[0]

    def direction(self, azimuth: float, elevation: float) -> NDArray[np.float64]:
        """Toward a camera that many degrees to the right of the front, and above the horizon."""
        return self._turn @ _direction(azimuth, elevation)

    def frame(self, camera: Camera) -> Camera:
        """`camera`, moved to a three-quarter view."""
        return self.views(camera, [self.direction(*self._view)])[0]

    def orbit(self, camera: Camera, count: int, elevation: float = _ELEVATION) -> list[Camera]:
        """Views from all round, each of which shows the whole of what any of them sees."""
        azimuths = self.azimuth + 360 * np.arange(count) / count
        directions = [self.direction(each, elevation) for each in azimuths]
        return self.seen_from(directions).views(camera, directions)

    def seen_from(self, directions: Sequence[Points]) -> Hull:
        """What views from all these directions are to show."""
        sees_sheet = any((self._fronts @ each >= _EDGE_ON).any() for each in directions)
        return self.whole if sees_sheet else self


def outline_of(
    objects: Sequence[Shape], images: ImagePeaks, files: object, memo: Memo, up: str = "y"
) -> Outline:
    """`files` must differ from that of the last use of the `memo` if an image file does."""
    figures = memo.each(_figures, objects)
    return memo.revise(_outline, figures, files, up, objects=objects, images=images)[0]


def _figures(shapes: Sequence[Shape]) -> list[tuple[object, ...]]:
    """All that an outline takes from each."""
    return [
        (
            *(value for name, value in vars(each).items() if name not in _LOOKS),
            is_shown(each),
            _is_lamp(each),
            each.material.one_sided,
            each.material.total_opacity(),
        )
        for each in shapes
    ]


def _outline(
    earlier: tuple[Outline, MeshFacts] | None, _figures: object, _files: object, up: str, *,
    objects: Sequence[Shape], images: ImagePeaks,
) -> tuple[Outline, MeshFacts]:  # fmt: skip
    facts = MeshFacts(earlier[1] if earlier else None)
    outline = Outline(objects, images, facts, up)
    facts.drop_unused()
    return outline, facts


def _direction(azimuth: float, elevation: float) -> NDArray[np.float64]:
    turn = math.radians(azimuth)
    rise = math.radians(elevation)
    return np.array(
        [math.sin(turn) * math.cos(rise), math.sin(rise), math.cos(turn) * math.cos(rise)]
    )


def _three_quarters(survey: Survey) -> tuple[float, float]:
    """The azimuth and elevation: from the front and above, unless nothing shows from there."""
    if not 0 < _turned_away(survey, _direction(_AZIMUTH, _ELEVATION)).sum() == len(survey.hulls):
        return _AZIMUTH, _ELEVATION
    x, y, z = survey.facing[survey.moments.area.argmax()].round(3) + 0
    return _AZIMUTH + math.degrees(math.atan2(x, z)), -_ELEVATION if y < -0.5 else _ELEVATION


def _turned_away(survey: Survey, direction: Points) -> NDArray[np.bool_]:
    """Which meshes are sheets that show nothing to a camera far off in this direction."""
    cosines = survey.facing @ direction
    is_unseen = np.where(survey.is_one_sided, cosines, np.abs(cosines)) < _EDGE_ON
    is_sheet = np.linalg.norm(survey.facing, axis=1) > _FLAT
    return np.asarray(is_unseen & is_sheet)


def _subject(survey: Survey, shells: Shells, direction: Points | None) -> _Subject:
    """With no direction, all sheets count."""
    # A room within a dome is judged apart from the dome.
    outer = {i: each for i, each in shells.items() if touches(survey.hulls[i], survey.points).any()}
    if outer:
        rest, parts = split_shells(survey.objects, outer)
        inner = Survey(rest, survey.left_out, survey.facts)
        # An empty room is not a backdrop to its lamp.
        is_furnished = any(not _is_lamp(rest[index]) for index in inner.hulls)
        if is_furnished and _is_backdrop(parts, (contents := _body(inner, direction)).points):
            others = {index: each for index, each in shells.items() if index not in outer}
            return _subject(inner, others, direction) if others else contents
    return _body(survey, direction)


def _body(survey: Survey, direction: Points | None) -> _Subject:
    is_unseen = np.zeros(len(survey.meshes), bool)
    if direction is not None:
        is_unseen = _turned_away(survey, direction)
    body = survey.without_strays({*itertools.compress(survey.meshes, is_unseen)})
    if len(body) and _size(body) < _WORTH_CROPPING * _size(survey.points):
        backs = -survey.facing[is_unseen & ~survey.is_one_sided]
        return _Subject(body, np.concatenate([survey.facing[is_unseen], backs]))
    return _Subject(survey.points, np.zeros((0, 3)))


def _is_backdrop(shell: Sequence[Mesh], contents: Points) -> bool:
    """A room that its contents stand in is part of the model, unless they are lost in it."""
    corners = world_corners(shell)
    points = corners.reshape(-1, 3)
    sides = np.ptp(points, axis=0)
    below = contents.min(axis=0) - points.min(axis=0)
    above = points.max(axis=0) - contents.max(axis=0)
    if (above < _CONTACT * sides).any() or (below < _CONTACT * sides)[::2].any():
        return False  # A fitting on a wall or on the ceiling.
    is_level = np.all(np.abs(corners[..., 1] - contents[:, 1].min()) < _CONTACT * sides[1], axis=1)
    is_room = area_vectors(corners[is_level])[:, 1].sum() > sides[0] * sides[2] / 4
    return _size(contents) < (_IN_A_ROOM if is_room else _IN_A_DOME) * _size(points)


def _is_lamp(shape: Shape) -> bool:
    light = light_of(shape)
    return light is not None and not isinstance(light.radiance, Texture)


def _size(points: Points) -> float:
    return float(np.ptp(points, axis=0).max())
