"""Rendering one frame after another on one renderer."""

import copy
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from sunlit.collector import collector_paused
from sunlit.jobs.animation.keeping import Keeping, Scratch, named_by_path
from sunlit.jobs.animation.slices import BLURRED_PASSES, SliceRenderer, Sum, share_of
from sunlit.jobs.animation.storyboard import Take
from sunlit.rendering.checkpoints.autosaver import Autosaver
from sunlit.rendering.checkpoints.file import Checkpoint, read_checkpoint
from sunlit.rendering.continuity import Continuity
from sunlit.rendering.exposure import Progress
from sunlit.rendering.film import Film
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.scene import Scene

Report = Callable[[float], bool | None]
"""Takes the fraction of a frame that is done, and stops the render by returning true."""


class FrameRenderer(Renderer):
    """It is made with any scene of the animation."""

    def __init__(self, take: Take, continuity: Continuity, cluster: Any = None) -> None:
        options = take.options
        prepared = PreparedScene(take.slices[0], options.textures, continuity=continuity)
        super().__init__(prepared, device=options.device, threads=options.threads, cluster=cluster)
        self._is_steady = continuity.is_steady

    @collector_paused()
    def show(self, scene: Scene) -> None:
        if scene is self.scene:
            return
        if self._is_steady:
            self.update(scene)
            return
        start = time.perf_counter()
        last = self._prepared
        self._take(self._load(PreparedScene(scene, last.budget, last, exact=True), start))

    def held(self, scene: Scene) -> "FrameRenderer":
        """One that shows this scene, whatever this one goes on to."""
        self.show(scene)
        return copy.copy(self)


def render_take(
    take: Take, hold: Callable[[Scene], Renderer], report: Report, keeping: Keeping | None = None
) -> Result | None:
    """`hold` gives a renderer that shows a scene. `None` if it is stopped."""
    count = len(take.slices)
    total = Sum()
    with ExitStack() as on_stop:
        saver = _resumed(total, keeping) if count > 1 else None
        if saver:
            on_stop.callback(saver.save)
        results = []
        for number in range(count):
            if number < total.slices and not _has_blurred_passes(take):
                continue
            result = _render_slice(take, number, hold, total, report, keeping)
            if result is None:
                return None
            results.append(result.stats)
            if saver:
                saver.tick()
        on_stop.pop_all()
    assert result is not None
    summed = "paths", "rays", "nonfinite_samples", "load_seconds", "render_seconds"
    sums: Any = {name: sum(getattr(each, name) for each in results) for name in summed}
    camera = result.camera if count == 1 else replace(result.camera, shutter=1)
    devices = (name for each in results for name in each.device.split("; "))
    return replace(result, stats=replace(result.stats, **sums).naming(devices), camera=camera)


def _render_slice(
    take: Take, number: int, hold: Callable[[Scene], Renderer], total: Sum, report: Report,
    keeping: Keeping | None,
) -> Result | None:  # fmt: skip
    count = len(take.slices)
    is_last = number == count - 1
    is_summed = number < total.slices  # In an earlier run. Only its passes are wanted.
    scene = take.slices[number]
    share = share_of(take, number, scene, is_kept=bool(keeping and not keeping.is_scratch))
    if is_summed:
        share = share._replace(samples=1)
    renderer = SliceRenderer(
        hold(scene), share, total if count > 1 else None,
        is_scratch=bool(keeping and keeping.is_scratch), is_last=is_last,
    )  # fmt: skip

    def follow(now: Progress) -> bool | None:
        renderer.progress.fraction = now.fraction
        return report((number + now.fraction) / count)

    options = take.options
    passes = [each for each in options.passes if is_last or each in BLURRED_PASSES]
    limit = options.time_limit and options.time_limit / count
    end = share.samples and share.first + share.samples
    settings: dict[str, Any] = {"spp": end, "seed": share.seed}
    if keeping and not is_summed:
        settings |= {
            "checkpoint": keeping.of_slice(number, count),
            "checkpoint_every": keeping.seconds,
        }
    options = replace(options, passes=tuple(passes), time_limit=limit)
    result = options.render(renderer, progress=follow, next_scene=take.next_scene, **settings)
    if renderer.progress.fraction < 1:
        return None
    if count == 1:
        return result
    if not (is_summed or is_last):
        total.film = total.with_slice(renderer.films[0], share)
        total.slices += 1
    blurred = [each for each in BLURRED_PASSES if each in passes]
    means = {name: total.mean(name, result.passes[name]) for name in blurred}
    return replace(result, passes=result.passes | means)


def _has_blurred_passes(take: Take) -> bool:
    return take.options.denoise or any(each in take.options.passes for each in BLURRED_PASSES)


def _resumed(total: Sum, keeping: Keeping | None) -> Autosaver | None:
    """What saves the sum, which is first read back. Its seeds count its slices."""
    if keeping is None or not keeping.is_scratch:
        return None
    if keeping.path.exists():
        stored = read_checkpoint(keeping.path)
        total.film = stored.film
        total.slices = len(stored.seeds)

    def state() -> Checkpoint:
        blank = named_by_path(total.film or Film(1, 1))
        fields: dict[str, Any] = vars(blank) | {"seeds": [*range(total.slices)]}
        return Scratch(**fields, is_needed=lambda: total.slices > 0)

    return Autosaver(keeping.path, state, keeping.seconds, lambda: None)
