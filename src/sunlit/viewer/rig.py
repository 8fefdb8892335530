"""Moving the camera: a turntable about a pivot on its axis."""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.framing import Outline
from sunlit.scene.transforms import Matrix, identity, look_at, rotate

Vector: TypeAlias = NDArray[np.float64]
Spot: TypeAlias = tuple[float, float]
"""A place in the picture, in shares of its width and height from the top left."""

AXES = {
    "+Y": (0, 1, 0), "+Z": (0, 0, 1), "+X": (1, 0, 0),
    "-Y": (0, -1, 0), "-Z": (0, 0, -1), "-X": (-1, 0, 0),
}  # fmt: skip

# How much likelier these are to be up than the others. A scene that says "y" may not know better.
_CUSTOM = {"y": {"+Y": 0.6, "+Z": 0.5}, "z": {"+Z": 2.0, "+Y": 0.5}}
_STEEPEST = 89.5  # Degrees. At the pole, a turntable has no heading.
_ROUNDED_MATRIX = 1e-4  # Files state their cameras with a few decimals.
_DIGITS = 6
_NEAREST = 1e-7  # Of the pivot's distance from the origin.
_NEAR_SHARE = 25  # Per cent of the view.


@dataclass(frozen=True, eq=False)
class Rig:
    """`mount` is what `look_at` cannot say of a camera: its roll, its mirroring and its scale."""

    eye: Vector
    pivot: Vector
    up: str
    mount: Matrix

    @classmethod
    def of(cls, camera: Camera, distance: float, scene_up: str = "y") -> Self:
        """With the pivot that far ahead."""
        pose = camera.at().to_world
        eye = pose[:3, 3]
        pivot = eye + distance * _unit(pose[:3, 2])
        up = likely_up(camera, scene_up)
        mount = identity()
        mount[:3, :3] = look_at(eye, pivot, AXES[up])[:3, :3].T @ pose[:3, :3]
        is_plain = np.allclose(mount, mount.round(), 0, _ROUNDED_MATRIX)
        return cls(eye, pivot, up, mount.round() + 0.0 if is_plain else mount)

    @property
    def distance(self) -> float:
        return math.dist(self.eye, self.pivot)

    def aim(self) -> tuple[tuple[float, ...], ...]:
        """The arguments of `look_at`, rounded so that short Python gives the very same camera."""
        decimals = _DIGITS - math.ceil(math.log10(self.distance))
        points = (
            tuple(round(x, decimals) + 0.0 for x in p.tolist()) for p in (self.eye, self.pivot)
        )
        return *points, AXES[self.up]

    def to_world(self) -> Matrix:
        return look_at(*self.aim()) @ self.mount

    def carrying(self, camera: Camera) -> Camera:
        """A far plane that suited the camera's own place would cut off what it has backed from."""
        return replace(camera, to_world=self.to_world(), motion=None, far=math.inf)

    def levelled(self, up: str) -> Self:
        """With another axis up, and no roll."""
        mount = identity()
        mount[0, 0] = self._handedness()
        return replace(self, up=up, mount=mount)

    def orbited(self, turn: float, tilt: float) -> Self:
        """As if the scene were dragged to the right and down, by these many degrees."""
        up = AXES[self.up]
        arm = self.eye - self.pivot
        left = look_at(self.eye, self.pivot, up)[:3, 0]
        elevation = math.degrees(math.asin(np.clip(_unit(arm) @ up, -1, 1)))
        rise = np.clip(elevation + tilt, -_STEEPEST, _STEEPEST) - elevation
        spin = rotate(up, -turn * self._handedness()) @ rotate(left, rise)
        return replace(self, eye=self.pivot + spin[:3, :3] @ arm)

    def panned(self, camera: Camera, right: float, down: float) -> Self:
        """So that what is as far as the pivot moves by these shares of the picture."""
        camera = self.carrying(camera)
        step = point_at(camera, (0, 0), self.distance) - point_at(
            camera, (right, down), self.distance
        )
        return replace(self, eye=self.eye + step, pivot=self.pivot + step)

    def dollied(self, factor: float) -> Self:
        """That many times as far from the pivot."""
        nearest = _NEAREST * max(1.0, *np.abs(self.pivot))
        distance = max(self.distance * factor, nearest)
        return replace(self, eye=self.pivot + distance * _unit(self.eye - self.pivot))

    def centred(self, point: Vector, camera: Camera) -> Self:
        """A perspective camera turns to the point, since a step aside might end in a wall."""
        if camera.ortho_width is None:
            return replace(self, pivot=point)
        return replace(self, eye=self.eye + point - self.pivot, pivot=point)

    def _handedness(self) -> float:
        return math.copysign(1, np.linalg.det(self.mount))


def likely_up(camera: Camera, scene_up: str = "y") -> str:
    """Cameras are upright and seldom rolled, and they look down more often than up."""
    left, top, forward = (_unit(each) for each in camera.at().to_world[:3, :3].T)

    def score(name: str) -> float:
        axis = AXES[name]
        oddness = 3 * abs(left @ axis) + 0.7 * max(0, float(forward @ axis))
        return float(top @ axis - oddness + _CUSTOM[scene_up].get(name, 0))

    return max(AXES, key=score)


def pivot_distance(camera: Camera, outline: Outline, depths: NDArray[np.float32] | None) -> float:
    """To the middle of the objects from outside, and to the nearer ones in view from among them.

    An orbit about the far wall of a room would soon leave it. `depths` is 0 where nothing is seen.
    """
    pose = camera.at().to_world
    offset = outline.centre - pose[:3, 3]
    ahead = float(offset @ _unit(pose[:3, 2]))
    aside = math.sqrt(max(0, float(offset @ offset) - ahead**2))
    is_outside = math.hypot(*offset) > outline.radius
    if is_outside and ahead > 0 and aside < outline.radius / 2:
        return ahead
    if depths is not None and depths.any():
        return float(np.percentile(depths[depths > 0], _NEAR_SHARE))
    return max(ahead, outline.radius / 4)


def point_at(camera: Camera, spot: Spot, depth: float) -> Vector:
    """The point of the world that shows at a spot, and is that far along the view axis."""
    pose = camera.at().to_world
    across = np.array(camera.half_size()) * (1 + 2 * np.subtract(camera.shift, spot))
    local = [*across * (depth if camera.ortho_width is None else 1), depth]
    return np.asarray(pose[:3, 3] + pose[:3, :3] @ local / np.linalg.norm(pose[:3, 2]))


def resized(camera: Camera, pixels: float) -> Camera:
    """The same view, in about that many pixels at most."""
    zoom = math.sqrt(pixels / (camera.width * camera.height))
    if zoom >= 1:
        return camera
    width = max(1, round(zoom * camera.width))
    height = max(1, round(zoom * camera.height))
    stretch = (camera.height / height) / (camera.width / width)
    return replace(camera, width=width, height=height, pixel_aspect=camera.pixel_aspect * stretch)


def _unit(vector: Vector) -> Vector:
    return vector / math.hypot(*vector)
