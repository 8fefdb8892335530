"""`sunlit render`, for the frames of an animation."""

import dataclasses
import functools
import json
import re
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE
from sunlit.errors import SceneError
from sunlit.files.atomic import replacing
from sunlit.files.destinations import check_destination, check_not_inputs
from sunlit.files.sources import blaming, files_read, reading
from sunlit.formats import load_animation, stem_of
from sunlit.images.video import is_video
from sunlit.jobs.animation.runner import Footage, shoot
from sunlit.jobs.animation.storyboard import Storyboard
from sunlit.jobs.animation.targets import Targets, is_numbered
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.exposure import Progress
from sunlit.rendering.progress_bars import progress_display
from sunlit.scene.animation import TURNS, Animation, camera_path, turntable

_FRAMES = re.compile(r"([0-9]{1,9})?(?:(:)([0-9]{1,9})?(?::([1-9][0-9]{0,8}))?)?")
_MAX_PATH_BYTES = 64 << 20
_ABOVE_ZERO = click.FloatRange(0, min_open=True)


def _frames(text: str) -> int | slice:
    """A slice's `stop` is the last frame itself."""
    if not (found := _FRAMES.fullmatch(":" if text == "all" else text)) or not text:
        raise ValueError(f"{text!r} is not a number, A:B, A:B:STEP or all")
    first, last, step = (each and int(each) for each in found.group(1, 3, 4))
    if first and last is not None and int(last) < int(first):
        raise ValueError(f"{text!r} ends before it begins")
    return slice(first, last, step) if found[2] else int(first)


_OPTIONS = [
    click.option("--frames", type=_frames, metavar="A:B|N|all",
                 help="Of the animation, from A to B with both; frame N is at N/FPS seconds."),
    click.option("--fps", type=_ABOVE_ZERO, metavar="N", help="[default: the file's, or 24]"),
    click.option("--shutter", type=click.FloatRange(0, 1), metavar="FRACTION",
                 help="Of a frame, for motion blur.  [default: 0]"),
    click.option("--turntable", type=_ABOVE_ZERO, metavar="SECONDS", help="For one whole turn."),
    click.option("--turn", type=click.Choice(TURNS), help="What a turntable turns."),
    click.option("--camera-path", type=FILE, help="A JSON list of time, look_from and look_at."),
]  # fmt: skip


@dataclass(frozen=True)
class Playback:
    """What a command line says about time."""

    frames: int | slice | None
    fps: float | None
    shutter: float | None
    turntable: float | None
    turn: str | None
    camera_path: Path | None

    def wants_frames(self, outputs: Sequence[Path]) -> bool:
        return any(each is not None for each in vars(self).values()) or any(map(is_video, outputs))

    def is_plain_still(self, outputs: Sequence[Path]) -> bool:
        """With a shutter alone, the picture is that of frame 0."""
        others = dataclasses.replace(self, shutter=None)
        return not (others.wants_frames(outputs) or any(map(is_numbered, outputs)))


def playback_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them as its argument `playback`."""

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        playback = Playback(**{name: given.pop(name) for name in Playback.__annotations__})
        if playback.turn and not playback.turntable:
            raise click.UsageError("--turn needs --turntable")
        command(playback=playback, **given)

    for option in reversed(_OPTIONS):
        gather = option(gather)
    return gather


def render_frames(
    file: Path, outputs: Sequence[Path], stats_file: Path | None, playback: Playback,
    options: RenderOptions, **running: Any,
) -> None:  # fmt: skip
    """`running` are the cluster and the checkpoints."""
    frames = 0 if playback.is_plain_still(outputs) else playback.frames
    suffixes = [".png", ".exr"] if options.passes else [".png"]
    defaults = [Path(f"{stem_of(file)}_####{each}") for each in suffixes]
    targets = Targets(outputs or defaults, bool(options.passes), is_single=isinstance(frames, int))
    if stats_file:
        check_destination(stats_file)
    start = time.perf_counter()

    def work() -> Footage:
        with files_read() as inputs:
            animation = _animation(file, playback, options)
        check_not_inputs([*filter(None, [stats_file])], inputs)
        storyboard = Storyboard(animation, options, playback.fps, playback.shutter, str(file))
        numbers = storyboard.numbers(_numbers(frames, animation.frames(storyboard.fps)))
        say(f"Rendering {_described(numbers)} at {storyboard.fps:g} a second")
        return shoot(storyboard, numbers, targets, follow, inputs=inputs, **running)

    def follow(progress: Progress) -> bool:
        interrupts.farewell = None
        show(progress.fraction)
        return interrupts.received

    _warn_once_for_all_frames()
    with Interrupts() as interrupts, progress_display() as show:
        footage = interrupts.abandonable(work)
    if stats_file:
        _write_stats(footage, stats_file)
    _sum_up(footage, time.perf_counter() - start)
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)


def _animation(file: Path, playback: Playback, options: RenderOptions) -> Animation:
    keys = _read_keys(playback.camera_path) if playback.camera_path else None
    animation = load_animation(file, **options.reading)
    if playback.turntable:
        animation = turntable(animation, playback.turntable, playback.turn or "camera")
    if keys is not None:
        with blaming(playback.camera_path):
            animation = camera_path(animation, keys)
    return animation


def _read_keys(path: Path) -> Any:
    with reading(path, _MAX_PATH_BYTES) as file:
        content = file.read()
    try:
        rows = [{**each} for each in json.loads(content)]
        keys = {each.pop("time"): each for each in rows}
    except (ValueError, RecursionError) as error:
        raise SceneError(f"{path}: not valid JSON: {error}") from None
    except (TypeError, KeyError):
        raise SceneError(f"{path}: expected a list of time, look_from and look_at") from None
    if len(keys) < len(rows):
        raise SceneError(f"{path}: two keys have the same time")
    return keys


def _numbers(frames: int | slice | None, whole: range) -> int | range | None:
    if not isinstance(frames, slice):
        return frames
    first = frames.start or 0
    last = max(whole[-1], first) if frames.stop is None else frames.stop
    return range(first, last + 1, frames.step or 1)


def _described(frames: range) -> str:
    return f"frames {frames[0]} to {frames[-1]}" if len(frames) > 1 else f"frame {frames[0]}"


def _warn_once_for_all_frames() -> None:
    """Until the command ends, drop warnings that differ from an earlier one only in numbers."""
    show = warnings.showwarning
    seen = set[str]()

    def show_if_new(message: Warning | str, *place: Any, **others: Any) -> None:
        if (kind := re.sub("[0-9]+", "", str(message))) not in seen:
            seen.add(kind)
            show(message, *place, **others)

    warnings.showwarning = show_if_new


def _write_stats(footage: Footage, path: Path) -> None:
    rows = [{"frame": n, **dataclasses.asdict(each)} for n, each in sorted(footage.stats.items())]
    with replacing(path) as draft:
        draft.write_text(json.dumps(rows, indent=2) + "\n")


def _sum_up(footage: Footage, seconds: float) -> None:
    kept = len(footage.frames) - len(footage.stats)
    counts = f"{len(footage.stats)} rendered" + f", {kept} already there" * bool(kept)
    if not footage.is_complete:
        say(f"Interrupted with frames to go ({counts}); the same command goes on from here")
        return
    first, *others = footage.frames.values()
    spans = zip(first, others[-1], strict=True) if others else ((each,) for each in first)
    names = [*map(str, footage.videos), *(" to ".join(map(str, each)) for each in spans)]
    say(f"Wrote {', '.join(names)}: {counts}, in {seconds:.1f} s")
