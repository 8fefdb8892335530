"""Cameras that move by themselves: around the objects, or along a path."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.files.sources import blaming
from sunlit.scene import checks, splines
from sunlit.scene.camera import Camera
from sunlit.scene.framing import Hull, Outline
from sunlit.scene.transforms import UPRIGHT, Matrix, look_at, rotate, translate

_ORBIT_VIEWS = 72
_KEY_FIELDS = "look_from", "look_at", "fov"
_fov = checks.number(0, 180, exclusive=True)


@dataclass(frozen=True)
class Viewpoint:
    """Where a move begins: the camera that the scene would have without it."""

    camera: Camera
    is_automatic: bool
    up: str
    outline: Callable[[], Outline]


CameraMove: TypeAlias = Callable[[Viewpoint, float], Camera]


class Orbit:
    """Once around in `period` seconds, so that the objects seem to turn counter-clockwise."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._last: tuple[object, Hull, float] | None = None

    def __call__(self, start: Viewpoint, time: float) -> Camera:
        camera = start.camera
        outline = start.outline()
        position = camera.to_world[:3, 3]
        forward = camera.pose()[:3, 2]
        if start.is_automatic:
            hull, distance = self._framing(camera, outline, -forward)
            camera = hull.aim(camera, distance, -forward)
            pivot = hull.centre
        else:  # It circles what is in the middle of its view.
            ahead = (outline.centre - position) @ forward
            pivot = position + forward * (ahead if ahead > 0 else outline.radius)
        turn = turned_about(pivot, start.up, -360 * time / self._period)
        return replace(camera, to_world=turn @ camera.to_world, motion=None)

    def _framing(
        self, camera: Camera, outline: Outline, back: NDArray[np.float64]
    ) -> tuple[Hull, float]:
        """What is seen from all round, and the distance that shows the whole of it."""
        key = outline, camera.half_size(), back.tolist()
        if self._last is None or self._last[0] != key:
            angles = np.linspace(0, 360, _ORBIT_VIEWS, endpoint=False)
            sides = [turned_about(np.zeros(3), outline.up, each)[:3, :3] @ back for each in angles]
            hull = outline.seen_from(sides)
            self._last = key, hull, hull.distance(camera, sides)
        return self._last[1:]


def turned_about(pivot: NDArray[np.float64], up: str, degrees: float) -> Matrix:
    return translate(pivot) @ rotate(UPRIGHT[up][:3, 1], degrees) @ translate(-pivot)


class Path:
    """Smoothly through some keys, by their time in seconds."""

    def __init__(self, keys: Mapping[float, Any]) -> None:
        checks.instance_of(Mapping, "a dictionary from times to views")("keys", keys)
        if len(keys) < 2:
            raise FieldError("keys", "at least two", len(keys))
        times = sorted(checks.number(0, 1e9)("the time of a key", each) for each in keys)
        self.times = np.array(times)
        rows = []
        for time in times:
            with blaming(f"the key at {time:g} s"):
                rows.append(_key(keys[time]))
        self._rows = np.array(rows)
        self.is_closed = bool(np.allclose(rows[0], rows[-1], equal_nan=True))

    def __call__(self, start: Viewpoint, time: float) -> Camera:
        camera = start.camera
        defaults = [*[0] * 6, *UPRIGHT[start.up][:3, 1], _horizontal_fov(camera)]
        rows = np.where(np.isnan(self._rows), defaults, self._rows)
        eye, target, up, [fov] = np.split(splines.through(self.times, rows, time), [3, 6, 9])
        if not np.isnan(self._rows[:, 9]).all():
            camera = replace(camera, fov=min(max(fov, 1e-3), 179), fov_axis="x", ortho_width=None)
        focus = camera.focus_distance and float(np.linalg.norm(target - eye))
        to_world = look_at(eye, target, up)
        return replace(camera, to_world=to_world, motion=None, focus_distance=focus, far=math.inf)


def _key(view: Any) -> list[float]:
    """Its eye, its target, which way is up, and its field of view. NaN is for the scene's own."""
    if isinstance(view, Camera):
        _, down, forward, eye = view.pose()[:3].T
        fov = math.nan if view.ortho_width else _horizontal_fov(view)
        return [*eye, *(eye + forward * (view.focus_distance or 1)), *-down, fov]
    fields = view
    if isinstance(view, Sequence | np.ndarray) and len(view) <= len(_KEY_FIELDS):
        fields = dict(zip(_KEY_FIELDS, view, strict=False))
    if not (isinstance(fields, Mapping) and {*_KEY_FIELDS[:2]} <= {*fields} <= {*_KEY_FIELDS}):
        raise SceneError(
            f"it must have look_from, look_at and perhaps fov, not {reprlib.repr(view)}"
        )
    eye, target = (checks.point(name, fields[name]) for name in _KEY_FIELDS[:2])
    look_at(eye, target)  # It refuses two that are one point.
    fov = _fov("fov", fields["fov"]) if "fov" in fields else math.nan
    return [*eye, *target, *[math.nan] * 3, fov]


def _horizontal_fov(camera: Camera) -> float:
    return math.degrees(2 * math.atan(camera.half_size()[0]))
