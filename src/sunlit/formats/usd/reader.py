"""A USD stage as an animation.

A child process holds the stage, and makes each shape once. This one puts them in their places.
"""

import contextlib
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.collector import collector_paused
from sunlit.errors import SceneError
from sunlit.extras import require_extra
from sunlit.files.sources import blaming, excerpt, files_read
from sunlit.formats.environments import combined
from sunlit.formats.isolation import Isolated, isolated
from sunlit.formats.models import model_scene
from sunlit.formats.placing import needs_uvs
from sunlit.formats.usd.frames import Emitter, Frame, Group, Timeline, unpacked
from sunlit.formats.usd.lights import placed_light
from sunlit.scene.animation import Animation
from sunlit.scene.checks import MAX_COORDINATE, unchecked_copy
from sunlit.scene.lights import Environment, Light
from sunlit.scene.quadrics import Quadric
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape, Sphere

_ROUND = 4e-3  # An instancer's turns are 16-bit floats, which stretch a little.


def read_usd(
    path: Path, defines: Mapping[str, str] | None = None, project_root: Path | None = None,
    up: str | None = None,
) -> Scene | Animation:  # fmt: skip
    """`defines` selects variants and sets variables. With `up`, the stage's own axes are kept."""
    require_extra("usd", f"{path}: reading USD", "pxr")
    stage = Isolated(path, _open, path, defines or {}, project_root, up is not None)
    timeline = stage.call(_timeline)
    player = _Player(path, stage, timeline)
    if timeline.duration:
        return Animation(player.pose, timeline.duration, timeline.fps)
    with contextlib.closing(stage):
        return player.pose(0.0)


def layers_of(path: Path, project_root: Path | None = None) -> set[Path]:
    """The files of a stage's layers, in all its variants. What is wrong with it is not told."""
    with files_read() as layers, contextlib.suppress(SceneError):
        require_extra("usd", "reading USD", "pxr")
        isolated(path, _read_layers, path, project_root)
    return layers


class _Player:
    def __init__(self, path: Path, stage: Isolated[Any], timeline: Timeline) -> None:
        self._path = path
        self._stage = stage
        self._timeline = timeline
        self._lock = threading.Lock()
        self._time: float | None = None
        self._frame = Frame()
        self._made: dict[Group, list[Any]] = {}
        self._sky: tuple[list[Environment], Any] = [], None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Player, (self._path, self._stage, self._timeline)

    def pose(self, time: float) -> Scene:
        with self._lock, collector_paused(), np.errstate(all="ignore"):
            since, self._time = self._time, None
            self._frame = unpacked(self._stage.call(_frame, time, since), self._frame)
            self._time = time
            with blaming(self._path):
                return self._scene(self._frame)

    def _scene(self, frame: Frame) -> Scene:
        self._made = {each: self._made.get(each) or _placed(each) for each in frame.groups}
        objects: list[Shape] = []
        others: list[Any] = []
        for made in self._made.values():
            (objects if made and isinstance(made[0], Shape) else others).extend(made)
        domes = [each for each in others if isinstance(each, Environment)]
        if domes != self._sky[0]:
            self._sky = domes, combined(domes)
        lights = [each for each in others if isinstance(each, Light)]
        scene = model_scene(objects, frame.camera, lights)
        # Lights that are dim, or off for a while, must not let the studio in.
        if domes or self._timeline.has_lights:
            return replace(scene, environment=self._sky[1])
        return scene


def _placed(group: Group) -> list[Any]:
    thing = group.thing
    places = group.places if isinstance(thing, Emitter) else group.places @ thing.to_world
    is_sound = (np.abs(places) <= MAX_COORDINATE).all(axis=(1, 2))
    is_sound &= (np.abs(places[:, 3] - (0, 0, 0, 1)) <= 1e-6).all(axis=1)
    if not is_sound.all():
        name = excerpt(group.names[int(is_sound.argmin())])
        raise SceneError(f"{name}: its transform must be affine and within ±{MAX_COORDINATE:g}")
    places.setflags(write=False)
    pairs = zip(places, group.names, strict=True)
    if isinstance(thing, Emitter):
        with blaming(excerpt(group.names[0])):
            return [*filter(None, (placed_light(thing, *each) for each in pairs))]
    if isinstance(thing, Quadric) and not group.moves and (balls := _balls(thing, places, group)):
        return balls
    return [unchecked_copy(thing, to_world=place, name=name) for place, name in pairs]


def _balls(mesh: Quadric, places: Any, group: Group) -> list[Sphere]:
    """Exact spheres in place of a mesh of one, if all are round."""
    most, middle, least = np.linalg.svd(places[:, :3, :3], compute_uv=False).T
    is_round = (most - least <= _ROUND * most) & (least >= 1 / MAX_COORDINATE)
    if not is_round.all() or needs_uvs(mesh.material) or needs_uvs(mesh.light):
        return []
    ball = Sphere(material=mesh.material, light=mesh.light)
    rows = zip(places[:, :3, 3], middle.tolist(), group.names, strict=True)
    return [unchecked_copy(ball, center=at, radius=size, name=name) for at, size, name in rows]


# These run in the child, which alone imports USD.


def _open(*arguments: Any) -> Any:
    from sunlit.formats.usd.stage import Stage

    return Stage(*arguments)


def _timeline(stage: Any) -> Timeline:
    timeline: Timeline = stage.timeline()
    return timeline


def _frame(stage: Any, time: float, since: float | None) -> bytes:
    return bytes(stage.frame(time, since))


def _read_layers(path: Path, project_root: Path | None) -> None:
    from sunlit.formats.usd.layers import Layers
    from sunlit.formats.usd.reach import Reach

    Layers(path, Reach(path, project_root), {})
