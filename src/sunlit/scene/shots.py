"""One frame of an animation, with all that happens while its shutter is open.

What only moves gets the keys of a `motion`, and blurs exactly. Whatever changes in another way, as
a skinned mesh does, is posed anew for each of several slices of the exposure.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import arrays
from sunlit.scene.camera import Camera
from sunlit.scene.changes import correspond, has_same_form, own_points, place_of, places_of
from sunlit.scene.checks import unchecked_copy
from sunlit.scene.motion import Keys, can_blend, transforms_at, with_start
from sunlit.scene.moulds import placed
from sunlit.scene.projection import transformed
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape, Sphere
from sunlit.scene.twins import are_equal

MOST_SLICES = 63

_MOST_STEPS = 64
_PROBE = (3 - math.sqrt(5)) / 2  # No whole number of turns can hide from this instant.
_MOST_STRAY = 0.25  # Pixels by which keys may leave the true path.
_GAIN_OF_DOUBLING = 4
_LEAST_BLUR = 0.25  # Pixels.
_SLICE_LENGTH = 1.5  # Pixels. The pixel filter hides steps of this length.
_SLICES_OF_A_CHANGE = 9  # For one that has no length, such as of a colour.
_MEASURED_OBJECTS = 64


class Shot:
    """`pose` gives the scene, with its camera, at a share of the exposure.

    The shutter is open for `shutter` of the frame. With `None`, a scene's own `motion` stands.
    `samples` are the poses that its slices were counted from. Their number is odd.
    """

    def __init__(self, pose: Callable[[float], Scene], shutter: float | None) -> None:
        self._pose = pose
        self._shutter = shutter
        self.samples = {0.0: pose(0.0)}
        self.slices = 1
        self._first = first = self.samples[0.0]
        assert first.camera is not None
        self._camera: Camera = first.camera
        self._things: list[Any] = [*first.objects, first.camera]
        self._movers: set[int] = set()
        self._changing: set[int] = set()  # Of the things, those that do not merely move.
        self._is_aligned = True  # All poses have the same number of objects.
        self._keyed: dict[int, Any] = {}
        if shutter:
            self._survey(shutter)

    def scene(self, number: int = 0, slices: int = 1) -> Scene:
        """That of one of some slices of the exposure."""
        if self._shutter is None:
            return self._first
        if not self._shutter:
            return replace(self._first, camera=replace(self._camera, shutter=0))
        scene = self._pose((number + 0.5) / slices) if self.slices > 1 else self._first
        assert scene.camera is not None
        objects = [*scene.objects]
        if self._is_aligned and len(objects) == len(self._first.objects):
            pairs = zip(self._things, objects, strict=False)
            objects = [
                own if index in self._changing else self._keyed.get(index, first)
                for index, (first, own) in enumerate(pairs)
            ]
        path = self._keyed.get(len(self._things) - 1, scene.camera)
        shutter = number / slices, (number + 1) / slices
        camera = replace(
            scene.camera, to_world=path.to_world, motion=path.motion, shutter=shutter,
            width=self._camera.width, height=self._camera.height,
        )  # fmt: skip
        return replace(scene, objects=objects, camera=camera)

    def _survey(self, shutter: float) -> None:
        steps = 1
        for share in 1.0, _PROBE:
            self._sample(share)
        while True:
            movers, places = self._places()
            shares = [*self.samples]
            keys = places[:, [shares.index(step / steps) for step in range(steps + 1)]]
            if steps == _MOST_STEPS or self._stray(movers, keys, places) <= _MOST_STRAY:
                break
            steps *= 2
            for step in range(1, steps, 2):
                self._sample(step / steps)
        keys.setflags(write=False)
        for index, thing in enumerate(self._things):
            if getattr(thing, "motion", None) is not None and index not in self._changing:
                self._keyed[index] = _within_shutter(thing, shutter)
        for index, own in zip(movers, keys, strict=True):
            self._keyed[index] = _with_keys(self._things[index], own)
        self.slices = self._count_slices()
        if self.slices == 1:
            self.samples = {0.0: self._first}

    def _sample(self, share: float) -> None:
        scene = self.samples[share] = self._pose(share)
        self._is_aligned &= len(scene.objects) == len(self._first.objects)
        last = len(self._things) - 1
        self._movers.add(last)
        if self._is_aligned:
            for index, (first, own) in enumerate(zip(self._things, scene.objects, strict=False)):
                if own is not first:
                    (self._movers if has_same_form(first, own) else self._changing).add(index)

    def _places(self) -> tuple[list[int], Keys]:
        """The things that can have keys, and the place of each in each sample."""
        last = len(self._things) - 1
        candidates = self._movers - self._changing if self._is_aligned else {last}
        movers = np.array(sorted(candidates), int)
        numbers = np.where(movers == last, -1, movers).tolist()
        rows = []
        for scene in self.samples.values():
            things: Any = [*scene.objects, scene.camera]
            rows.append(places_of([things[each] for each in numbers]))
        places = np.stack(rows, axis=1)
        is_moving = (places != places[:, :1]).any(axis=(1, 2, 3))
        is_moving &= places[..., :3, :3].any(axis=(1, 2, 3))  # Or it is hidden throughout.
        is_keyed = is_moving & can_blend(places)
        self._changing.update(movers[is_moving & ~is_keyed].tolist())
        return movers[is_keyed].tolist(), places[is_keyed]

    def _stray(self, movers: list[int], keys: Keys, places: Keys) -> float:
        """The most pixels by which something that follows its keys misses its sampled places."""
        if not movers:
            return 0
        camera = self._camera
        eye = camera.to_world[:3, 3]
        balls = np.array([self._ball(self._things[index]) for index in movers])
        errors = (transforms_at(keys, [_PROBE]) - places[:, 2:3])[..., :3, :]
        if len(keys[0]) > 2:  # Half of the keys must nearly do, which shows a corner anywhere.
            between = np.linspace(0, 1, len(keys[0]))[1::2]
            coarse = (transforms_at(keys[:, ::2], between) - keys[:, 1::2])[..., :3, :]
            errors = np.concatenate([errors, coarse / _GAIN_OF_DOUBLING], axis=1)
        centres = np.column_stack([balls[:, :3], np.ones(len(balls))])[:, None, None]
        lengths = np.linalg.norm(np.vecdot(errors, centres), axis=2)
        lengths += np.linalg.norm(errors[..., :3], axis=(2, 3)) * balls[:, 3:]
        sizes = balls[:, 3] * np.linalg.norm(places[:, 0, :3, :3], axis=1).max(axis=1)
        distances = np.linalg.norm(np.vecdot(places[:, :1, :3], centres)[:, 0] - eye, axis=1)
        return _in_pixels(camera, lengths.max(axis=1), np.maximum(distances, sizes))

    def _ball(self, thing: Shape | Camera) -> Sequence[float]:
        """A centre and a radius that hold it in its own space. A camera's reaches its subject."""
        if not isinstance(thing, Camera):
            points = own_points(thing)
            return arrays.ball_around(points) if len(points) else (0, 0, 0, 1)
        some = self._first.objects[:: 1 + len(self._things) // _MEASURED_OBJECTS]
        centres = [transformed(place_of(each), np.array(self._ball(each)[:3])) for each in some]
        distances = np.linalg.norm(np.reshape(centres, (-1, 3)) - thing.to_world[:3, 3], axis=1)
        return 0, 0, 0, float(np.median(distances)) if centres else 1

    def _count_slices(self) -> int:
        poses = [self.samples[share] for share in sorted(self.samples)]
        if not self._is_aligned:
            return _SLICES_OF_A_CHANGE
        least = 1 if all(map(self._has_same_setting, poses[1:])) else _SLICES_OF_A_CHANGE
        longest = 0.0
        for index in self._changing:
            if index == len(self._things) - 1:
                least = _SLICES_OF_A_CHANGE
                continue
            shapes = [each.objects[index] for each in poses]
            longest = max(longest, travel := self._travel(shapes))
            if not (travel and all(are_equal(shapes[0].material, s.material) for s in shapes)):
                least = _SLICES_OF_A_CHANGE
        longest = max(longest, self._zoom(poses), self._lamp_travel(poses))
        wanted = max(2, math.ceil(longest / _SLICE_LENGTH)) if longest > _LEAST_BLUR else 1
        return min(max(wanted, least) | 1, MOST_SLICES)

    def _has_same_setting(self, scene: Scene) -> bool:
        """All but the objects, and where the camera is."""
        assert scene.camera is not None
        others = (name for name in vars(scene) if name not in ("objects", "camera"))
        is_same = all(are_equal(vars(scene)[each], vars(self._first)[each]) for each in others)
        return is_same and has_same_form(scene.camera, self._camera)

    def _travel(self, shapes: list[Shape]) -> float:
        """The longest path of a point of a shape that deforms, in pixels. 0 if none is known."""
        if not all(correspond(shapes[0], each) for each in shapes):
            return 0
        return self._length([transformed(place_of(each), own_points(each)) for each in shapes])

    def _lamp_travel(self, poses: list[Scene]) -> float:
        places = [[each.place() for each in scene.lights] for scene in poses]
        stops = [np.reshape([p for p in each if p is not None], (-1, 3)) for each in places]
        return self._length(stops) if len({*map(len, stops)}) == 1 else 0

    def _zoom(self, poses: list[Scene]) -> float:
        """How many pixels the picture's edge moves by."""
        widths = np.array([each.camera.half_size()[0] for each in poses if each.camera])
        return float(np.abs(np.diff(np.log(widths))).sum() * self._camera.width / 2)

    def _length(self, stops: list[NDArray[np.float64]]) -> float:
        lengths = np.linalg.norm(np.diff(stops, axis=0), axis=2).sum(axis=0)
        distances = np.linalg.norm(stops[0] - self._camera.to_world[:3, 3], axis=1)
        return _in_pixels(self._camera, lengths, distances)


def _in_pixels(camera: Camera, lengths: NDArray[Any], distances: NDArray[Any]) -> float:
    """The longest of some lengths, seen from these distances. What is out of view casts shadows."""
    if camera.ortho_width is None:
        lengths = lengths / np.maximum(distances, 1e-30)
    return float(lengths.max(initial=0) * camera.width / (2 * camera.half_size()[0]))


def _with_keys(thing: Any, keys: Keys) -> Any:
    if isinstance(thing, Sphere):
        return replace(thing, motion=keys[1:] @ np.linalg.inv(keys[0]))
    if isinstance(thing, Camera):
        return unchecked_copy(thing, motion=keys[1:])
    return placed(thing, thing.to_world, keys[1:])


def _within_shutter(thing: Any, shutter: float) -> Any:
    """Its own keys span the whole frame."""
    keys = with_start(getattr(thing, "to_world", np.eye(4)), thing.motion)
    if isinstance(thing, Sphere):  # It turns about its centre.
        keys = keys @ place_of(thing)
    keys = transforms_at(keys, np.linspace(0, shutter, len(keys)))
    return _with_keys(thing, keys)
