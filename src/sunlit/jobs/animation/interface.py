"""Animations, for Python programs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from sunlit.formats import load_animation
from sunlit.formats.subjects import Subject, as_scene, take_staging
from sunlit.jobs.animation.runner import Footage, Job, Meter, results, shoot
from sunlit.jobs.animation.storyboard import Storyboard
from sunlit.jobs.animation.targets import Targets
from sunlit.jobs.options import RenderOptions
from sunlit.rendering import denoising
from sunlit.rendering.passes import pass_names
from sunlit.rendering.progress_bars import Follow, following
from sunlit.rendering.result import MAX_EXPOSURE, Result
from sunlit.scene import animation as animations
from sunlit.scene import checks
from sunlit.scene.animation import Animation

Output: TypeAlias = str | os.PathLike[str]

_OPTIONS = (
    *("device", "threads", "textures", "time_limit"),
    *("normal_space", "denoise", "fade", "exposure"),
)


def render_animation(
    animation: Animation | Subject, output: Output | Sequence[Output], *,
    frames: int | range | None = None, fps: float | None = None, shutter: float | None = None,
    cluster: Any = None, checkpoint: Output | None = None, checkpoint_every: float = 60,
    progress: Follow | bool | None = None, **settings: Any,
) -> Footage:  # fmt: skip
    """Save an animation's `frames`, or all of them, but for those that an earlier call has saved.

    An `output` is an .mp4 or a .gif file, a folder, or a picture's name, in which the number of
    each frame takes the place of `####`. The shutter is open for `shutter` of each frame, from 0 to
    1. `settings` are those of `render`, and `exposure`.
    """
    storyboard = _storyboard(animation, fps, shutter, settings)
    outputs = [output] if isinstance(output, str | os.PathLike) else output
    is_single = frames is not None and not isinstance(frames, range)
    targets = Targets([*map(Path, outputs)], bool(storyboard.options.passes), is_single=is_single)
    with following(progress) as follow:
        return shoot(
            storyboard, storyboard.numbers(frames), targets, follow, cluster=cluster,
            checkpoint=None if checkpoint is None else Path(checkpoint),
            checkpoint_every=checkpoint_every,
        )  # fmt: skip


def render_frames(
    animation: Animation | Subject, *, frames: int | range | None = None, fps: float | None = None,
    shutter: float | None = None, cluster: Any = None, progress: Follow | bool | None = None,
    **settings: Any,
) -> Iterator[Result]:  # fmt: skip
    """The picture of each frame, in order. The arguments are those of `render_animation`."""
    storyboard = _storyboard(animation, fps, shutter, settings)
    return _in_order(storyboard, storyboard.numbers(frames), cluster, progress)


def turntable(
    subject: Animation | Subject, duration: float | None = None, *, turn: str = "camera",
    fps: float | None = None, **staging: Any,
) -> Animation:  # fmt: skip
    """One whole turn about the vertical, in `duration` seconds.

    By default that is as long as the subject's own animation, or else 4 s. What is to `turn` is the
    "camera", around all else, or the "objects", under an environment and lamps that stay put.
    `staging`, such as `up` and `ground`, is as for `render`.
    """
    return animations.turntable(_as_animation(subject, staging), duration, turn, fps)


def camera_path(
    subject: Animation | Subject, keys: Mapping[float, Any], *, fps: float | None = None,
    **staging: Any,
) -> Animation:  # fmt: skip
    """A smooth flight through `keys`, which are views by their time in seconds.

    A view is `(look_from, look_at)`, `(look_from, look_at, fov)` or a `Camera`. A path whose last
    view is its first is a loop.
    """
    return animations.camera_path(_as_animation(subject, staging), keys, fps)


def _as_animation(subject: Animation | Subject, staging: Mapping[str, Any]) -> Animation:
    if isinstance(subject, str | os.PathLike):
        subject = load_animation(subject)
    if not isinstance(subject, Animation):
        return Animation.still(as_scene(subject, **staging))
    pose = subject.posed
    return replace(subject, pose=lambda t: as_scene(pose(t), **staging)) if staging else subject


def _storyboard(
    subject: Animation | Subject, fps: float | None, shutter: float | None, settings: dict[str, Any]
) -> Storyboard:
    animation = _as_animation(subject, take_staging(settings))
    passes = tuple(pass_names(settings.pop("passes", ())))
    own = {name: settings.pop(name) for name in _OPTIONS if name in settings}
    overrides: Any = settings
    options = RenderOptions(overrides, passes=passes, **own)
    checks.number(-MAX_EXPOSURE, MAX_EXPOSURE)("exposure", options.exposure)
    if options.denoise:
        denoising.require()
    return Storyboard(animation, options, fps, shutter)


def _in_order(
    storyboard: Storyboard, frames: range, cluster: Any, progress: Follow | bool | None
) -> Iterator[Result]:
    jobs = (Job(frame, storyboard.take(frame)) for frame in frames)
    early: dict[int, Result] = {}
    due = frames.start
    with following(progress) as follow:
        meter = Meter(len(frames), follow)
        for job, result in results(storyboard, jobs, meter, cluster, len(frames)):
            early[job.frame] = result
            while due in early:
                yield early.pop(due)
                due += frames.step
