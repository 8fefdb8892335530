"""From an animation and a command's options to the scenes and the settings of each frame."""

import functools
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sunlit.collector import collector_paused
from sunlit.errors import FieldError, SceneWarning
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.passes import wants_flow
from sunlit.rendering.prepared import continuity_of
from sunlit.rendering.renderer import PATHS_A_SECOND
from sunlit.scene import checks
from sunlit.scene.animation import MAX_FRAMES, Animation, frame_rate
from sunlit.scene.scene import MAX_SPP, Scene
from sunlit.scene.shots import Shot

_OF_THE_CAMERA = (
    *("camera", "width", "height", "filter"),
    *("fov", "look_from", "look_at", "angles", "zoom"),
)
_LONGEST_SHUTTER = 0.999  # It must close before a step that the next frame is to show.

_frame = checks.integer(0, 2**31 - 1)


@dataclass(frozen=True)
class Take:
    """One frame, as a scene for each slice of its exposure. The middle one comes last.

    `spp` is for all of them together, and with `None` the time limit alone decides. Flow leads to
    `next_scene`.
    """

    slices: Sequence[Scene]
    options: RenderOptions
    spp: int | None
    next_scene: Scene | None


class _Slices(Sequence[Scene]):
    """All but the last are posed on demand, since each may hold a large mesh of its own."""

    def __init__(self, shot: Shot, count: int) -> None:
        self._shot = shot
        self._order = sorted(range(count), key=lambda number: number == count // 2)
        self._middle = shot.scene(count // 2, count)

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: Any) -> Any:
        number = self._order[index]
        return self._middle if number == len(self) // 2 else self._shot.scene(number, len(self))

    def __iter__(self) -> Iterator[Scene]:
        return (self[index] for index in range(len(self)))


class Storyboard:
    """Frame `n` opens its shutter at `n / fps` seconds, for `shutter` of the time to the next."""

    def __init__(
        self, animation: Animation, options: RenderOptions, fps: float | None,
        shutter: float | None, name: str = "the animation",
    ) -> None:  # fmt: skip
        self.fps: float = frame_rate("fps", animation.fps if fps is None else fps)
        self.shutter: float | None = checks.optional(checks.fraction)("shutter", shutter)
        self.continuity = continuity_of(animation)
        self._animation = animation
        self._name = name
        self._given = options
        overrides: Any = options.overrides
        self._camera = {key: overrides[key] for key in _OF_THE_CAMERA if key in overrides}
        others: Any = {key: each for key, each in overrides.items() if key not in _OF_THE_CAMERA}
        self.options = replace(options, overrides=others, antialiasing=1)
        self.shot = functools.lru_cache(1 + wants_flow(options.passes))(self._shot)
        self._is_short_of_samples = False
        if not self.shutter:
            camera = self._scene(0).camera
            assert camera is not None
            paths = (self._spp(0) or math.inf) * camera.width * camera.height
            self.continuity.expect(min(paths, PATHS_A_SECOND * (options.time_limit or math.inf)))

    def numbers(self, frames: int | range | None) -> range:
        """The checked numbers of some frames, or of all."""
        whole = self._animation.frames(self.fps)
        if frames is None:
            frames = whole
        elif not isinstance(frames, range):
            frames = range(number := _frame("frames", frames), number + 1)
        if not (frames and frames.step > 0 and len(frames[: MAX_FRAMES + 1]) <= MAX_FRAMES):
            raise FieldError("frames", f"a rising range of 1 to {MAX_FRAMES:,} numbers", frames)
        _frame("frames", frames[0])
        if _frame("frames", frames[-1]) > whole.stop:
            cause = f"ends with frame {whole[-1]}" if self._animation.duration else "is still"
            warnings.warn(f"{self._name} {cause}, so later frames are all alike", SceneWarning, 3)
        return frames

    @collector_paused()
    def take(self, frame: int) -> Take:
        shot = self.shot(frame)
        spp = self._spp(frame)
        count = min(shot.slices, (spp - 1) | 1) if spp else shot.slices
        if 2 * count <= shot.slices and not self._is_short_of_samples:
            self._is_short_of_samples = True
            cause = f"needs {shot.slices} samples or more to blur what deforms, and has {spp}"
            warnings.warn(f"frame {frame} {cause}", SceneWarning, 2)
        following = self.shot(frame + 1).scene() if wants_flow(self.options.passes) else None
        return Take(_Slices(shot, count), self.options, spp, following)

    def _spp(self, frame: int) -> int | None:
        spp = self._given.overrides.get("spp")
        if spp is None and self._given.time_limit:
            return None
        own = self.shot(frame).samples[0].spp if spp is None else spp
        checked: int = checks.integer(1, MAX_SPP)("spp", own)
        return checked * self._given.antialiasing**2

    def _shot(self, frame: int) -> Shot:
        length = min(self.shutter or 0, _LONGEST_SHUTTER)
        return Shot(lambda share: self._scene((frame + share * length) / self.fps), self.shutter)

    def _scene(self, time: float) -> Scene:
        def outline() -> Any:
            return self.continuity.outline

        scene = self.continuity.lit(self._animation.posed(time))
        scene = self._given.applied(scene, Path(self._name), outline)
        return self._animation.filmed(scene, time, outline, **self._camera)
