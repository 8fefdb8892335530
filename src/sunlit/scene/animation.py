"""A scene that changes with time."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks
from sunlit.scene.camera_moves import CameraMove, Orbit, Path, Viewpoint, turned_about
from sunlit.scene.changes import between
from sunlit.scene.framing import Outline
from sunlit.scene.overrides import Overrides, override
from sunlit.scene.posing import all_moved
from sunlit.scene.scene import Scene
from sunlit.scene.sweeps import swept_outline

MAX_FRAMES = 1_000_000
TURNS = "camera", "objects"

_TURNTABLE_SECONDS = 4.0
_ON_A_FRAME = 1e-3  # Files hold their times in 32-bit floats.
_FEW_POSES = 17
_GOLDEN = (math.sqrt(5) - 1) / 2

frame_rate = checks.number(1e-3, 1e4)
_scene = checks.instance_of(Scene, "a Scene")
_seconds = checks.number(0, exclusive=True)


@dataclass(frozen=True, eq=False)
class Animation:
    """`pose` gives the scene at a time, in seconds from 0 to `duration`.

    Frames are quickest, and blur best, if its scenes list the same objects in the same order, and
    if what only moves keeps its arrays. One that `loops` ends as it begins, so its last pose is no
    frame of its own. `camera_move` comes from `turntable` or `camera_path`.
    """

    pose: Callable[[float], Scene]
    duration: float = 0.0
    fps: float = 24.0
    loops: bool = False
    camera_move: CameraMove | None = None

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            pose=checks.instance_of(Callable, "a function from a time to a Scene"),
            duration=checks.number(0, 1e9),
            fps=frame_rate,
            loops=checks.boolean,
        )

    @classmethod
    def still(cls, scene: Scene) -> "Animation":
        return cls(lambda _: scene)

    @classmethod
    def from_scenes(cls, scenes: Sequence[Scene], fps: float = 24.0) -> "Animation":
        """A frame for each. In between, objects and the camera are on their way to the next."""
        listed = checks.each(_scene)("scenes", scenes)
        rate = frame_rate("fps", fps)
        if not listed:
            raise FieldError("scenes", "at least one", 0)

        def pose(time: float) -> Scene:
            number, share = divmod(round(time * rate, 9), 1)
            scene: Scene = listed[int(number)]
            return between(scene, listed[int(number) + 1], share) if share else scene

        return cls(pose, (len(listed) - 1) / rate, rate)

    def at(self, time: float) -> Scene:
        """The scene at a time in seconds. It rests before the start and after the end."""
        scene = self.posed(time)
        return self.filmed(scene, time, lambda: self._outline) if self.camera_move else scene

    def frames(self, fps: float | None = None) -> range:
        """The numbers of all its frames. Frame `n` is at `n / fps` seconds."""
        end = self.duration * frame_rate("fps", self.fps if fps is None else fps)
        count = math.ceil(end - _ON_A_FRAME) if self.loops else math.floor(end + _ON_A_FRAME) + 1
        return range(max(count, 1))

    def posed(self, time: float) -> Scene:
        """As `at`, but before the camera's move."""
        scene: Scene = _scene("what pose returns", self.pose(self._clamped(time)))
        return scene

    def filmed(
        self, scene: Scene, time: float, outline: Callable[[], Outline],
        **overrides: Unpack[Overrides],
    ) -> Scene:  # fmt: skip
        """One of its poses, with the camera that it has at that time and with these settings."""
        zoom = overrides.pop("zoom", None)
        camera = override(scene, outline, **overrides)[1]
        if self.camera_move:
            given = {name for name, value in overrides.items() if value is not None}
            is_framed = "angles" in given or (scene.camera is None and "camera" not in given)
            is_automatic = is_framed and given.isdisjoint(("look_from", "look_at"))
            start = Viewpoint(camera, is_automatic, scene.up, outline)
            camera = self.camera_move(start, self._clamped(time))
        return override(scene, outline, camera=camera, zoom=zoom)[0]

    def sampled(self, count: int) -> Iterator[Scene]:
        """Its first and last poses, and others at uneven steps, which no cycle can hide between.

        If it has at most `count` frames, they are all among them: a bounce is lowest on a frame.
        """
        frames = self.frames() if len(self.frames()) <= count else range(0)
        count = min(count, _FEW_POSES) if frames else count
        inner = [(step + step * _GOLDEN % 1) / (count - 1) for step in range(1, count - 1)]
        times = {share * self.duration for share in (0, *inner, 1)}
        return map(self.posed, sorted(times | {each / self.fps for each in frames}))

    @functools.cached_property
    def _outline(self) -> Outline:
        return swept_outline(self.sampled)

    def _clamped(self, time: float) -> float:
        seconds: float = checks.number()("time", time)
        return min(max(seconds, 0.0), self.duration)


def turntable(
    source: Animation, duration: float | None, turn: str, fps: float | None = None
) -> Animation:
    """As `sunlit.turntable`."""
    period = _seconds(
        "duration", (source.duration or _TURNTABLE_SECONDS) if duration is None else duration
    )
    played = _played_for(source, period, fps)
    if checks.one_of(TURNS)("turn", turn) == "camera":
        return _with_move(played, Orbit(period))

    def pose(time: float) -> Scene:
        scene = played.pose(time)
        matrix = turned_about(source._outline.centre, scene.up, 360 * time / period)
        return replace(scene, objects=all_moved(scene.objects, matrix))

    return replace(played, pose=pose)


def camera_path(
    source: Animation, keys: Mapping[float, Any], fps: float | None = None
) -> Animation:
    """As `sunlit.camera_path`."""
    path = Path(keys)
    played = _played_for(source, max(path.times[-1], source.duration), fps)
    return _with_move(replace(played, loops=played.loops and path.is_closed), path)


def _played_for(source: Animation, duration: float, fps: float | None) -> Animation:
    """One that loops repeats, and any other rests at its end."""
    period = source.duration if source.loops else 0

    def pose(time: float) -> Scene:
        return source.posed(time % period if period else time)

    repeats = duration / period if period else 0.5
    loops = not source.duration or abs(repeats - round(repeats)) < _ON_A_FRAME
    return Animation(pose, duration, source.fps if fps is None else fps, loops, source.camera_move)


def _with_move(animation: Animation, move: CameraMove) -> Animation:
    if animation.camera_move:
        raise SceneError("the camera already has a turntable or a path")
    return replace(animation, camera_move=move)
