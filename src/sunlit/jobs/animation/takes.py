"""Rendering one frame after another on one renderer."""

import copy
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.collector import collector_paused
from sunlit.compiler.language import uint
from sunlit.jobs.animation.storyboard import Take
from sunlit.kernels.transport.view import View
from sunlit.rendering.checkpoints.autosaver import Autosaver
from sunlit.rendering.checkpoints.file import Checkpoint, read_checkpoint
from sunlit.rendering.checkpoints.identity import Identity
from sunlit.rendering.checkpoints.looks import LOOK
from sunlit.rendering.continuity import Continuity
from sunlit.rendering.exposure import Progress
from sunlit.rendering.film import Film
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.camera import Camera
from sunlit.scene.scene import Scene
from sunlit.scene.vectors import unit_or_zero

Report = Callable[[float], bool | None]
"""Takes the fraction of a frame that is done, and stops the render by returning true."""

_BLURRED_PASSES = "albedo", "normal"
_SEED_STEP = 0x9E3779B9
_SHORT_SLICE = 32  # Samples. So few would gain little by learning.
_LEAST_PASS_SAMPLES = 4


@dataclass(frozen=True)
class Keeping:
    """Where a frame's samples go every so many `seconds`, and when it is stopped.

    A user's checkpoint stays. A scratch one is named for its frame's stamp, and is only for a frame
    that is unfinished.
    """

    path: Path
    seconds: float
    is_scratch: bool

    def of_slice(self, number: int, count: int) -> Path:
        label = f"-{number + 1}of{count}" if count > 1 else ""
        return self.path.with_stem(self.path.stem + label)


@dataclass(frozen=True)
class _Scratch(Checkpoint):
    is_needed: Callable[[], bool] = bool

    def write(self, path: Path) -> None:
        if self.is_needed():
            super().write(path)


class _Share(NamedTuple):
    """A slice's samples. With no `count`, the time limit decides.

    Short slices take one run of samples after another, and so keep the stratification of the whole.
    Others have a seed each, and learn for themselves.
    """

    seed: int
    first: int
    count: int | None
    may_learn: bool


@dataclass
class _Sum:
    """Of a frame's finished slices. Each counts alike, whatever its samples."""

    film: Film | None = None
    slices: int = 0
    data: dict[str, list[Any]] = field(default_factory=dict)

    def with_slice(self, own: Film, share: _Share) -> Film:
        total = copy.deepcopy(self.film) if self.film else Film(own.width, own.height)
        # The signs of a filter's lobes must not cancel within a short slice.
        norms = np.maximum(np.abs(own.weight) if share.may_learn else own.counts - share.first, 1)
        total.radiance += own.radiance / norms[:, None]
        total.coverage += own.coverage / norms
        total.weight += own.weight / norms
        total.counts += own.counts - share.first
        return total

    def mean(self, name: str, values: NDArray[Any]) -> NDArray[np.float32]:
        """Of a pass, over this slice and those before it."""
        total, count = self.data.get(name, (0, 0))
        self.data[name] = [total + values, count + 1]
        mean = (total + values) / (count + 1)
        return np.asarray(unit_or_zero(mean) if name.endswith("normal") else mean, np.float32)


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


class _SliceRenderer(Renderer):
    """A copy of a renderer. The last slice's picture takes in the `total` of those before it."""

    def __init__(
        self, shown: Renderer, share: _Share, total: _Sum | None, *, is_scratch: bool, is_last: bool
    ) -> None:
        vars(self).update(vars(shown))
        self._share = share
        self._total = total
        self._is_scratch = is_scratch
        self._is_last = is_last
        # `render` works on a copy, with which these are shared.
        self.films: list[Film] = []
        self.progress = Progress()

    def _learns(self, view: View) -> bool:
        return self._share.may_learn and super()._learns(view)

    def _starting_state(self, scene: Scene, camera: Camera, path: Path | None) -> Checkpoint:
        state = super()._starting_state(scene, camera, None if self._is_scratch else path)
        state.film.counts += self._share.first
        if path and self._is_scratch:
            state = read_checkpoint(path) if path.exists() else _named_by_path(state.film)
            state = _Scratch(**vars(state), is_needed=lambda: self.progress.fraction < 1)
        self.films.append(state.film)
        return state

    def _result(self, film: Film, done: Progress, scene: Scene, camera: Camera) -> Result:
        whole = self._total.with_slice(film, self._share) if self._total and self._is_last else film
        return super()._result(whole, done, scene, camera)

    def _finish(self, result: Result, view: View, spp: int, *others: Any) -> Result:  # type: ignore[override]
        """Passes always start with their first sample, so each slice's need a seed of their own."""
        if not self._share.may_learn:
            view = replace(view, seed=uint(_seed_after(self._share.seed, self._share.first)))
            spp = max(spp - self._share.first, _LEAST_PASS_SAMPLES)
        return super()._finish(result, view, spp, *others)

    def _denoised(self, result: Result, guides: dict[str, NDArray[Any]]) -> Result:
        if total := self._total:
            blurred = [name for name in (*_BLURRED_PASSES, "coverage") if name in guides]
            guides = guides | {name: total.mean(f"guide {name}", guides[name]) for name in blurred}
        return super()._denoised(result, guides) if self._is_last else result


def render_take(
    take: Take, hold: Callable[[Scene], Renderer], report: Report, keeping: Keeping | None = None
) -> Result | None:
    """`hold` gives a renderer that shows a scene. `None` if it is stopped."""
    count = len(take.slices)
    total = _Sum()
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
    return replace(result, stats=replace(result.stats, **sums), camera=camera)


def _render_slice(
    take: Take, number: int, hold: Callable[[Scene], Renderer], total: _Sum, report: Report,
    keeping: Keeping | None,
) -> Result | None:  # fmt: skip
    count = len(take.slices)
    is_last = number == count - 1
    is_summed = number < total.slices  # In an earlier run. Only its passes are wanted.
    scene = take.slices[number]
    share = _share_of(take, number, scene, is_kept=bool(keeping and not keeping.is_scratch))
    if is_summed:
        share = share._replace(count=1)
    renderer = _SliceRenderer(
        hold(scene), share, total if count > 1 else None,
        is_scratch=bool(keeping and keeping.is_scratch), is_last=is_last,
    )  # fmt: skip

    def follow(now: Progress) -> bool | None:
        renderer.progress.fraction = now.fraction
        return report((number + now.fraction) / count)

    options = take.options
    passes = [each for each in options.passes if is_last or each in _BLURRED_PASSES]
    limit = options.time_limit and options.time_limit / count
    end = share.count and share.first + share.count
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
    blurred = [each for each in _BLURRED_PASSES if each in passes]
    means = {name: total.mean(name, result.passes[name]) for name in blurred}
    return replace(result, passes=result.passes | means)


def _share_of(take: Take, number: int, scene: Scene, *, is_kept: bool) -> _Share:
    """A slice whose checkpoint `is_kept` must be able to take more samples later."""
    slices = len(take.slices)
    given = take.options.overrides.get("seed")
    seed = scene.seed if given is None else given
    if take.spp is None:
        return _Share(_seed_after(seed, number), 0, None, True)
    first, end = (take.spp * each // slices for each in (number, number + 1))
    if slices == 1 or is_kept or take.options.time_limit or take.spp > _SHORT_SLICE * slices:
        return _Share(_seed_after(seed, number), 0, end - first, True)
    return _Share(seed, first, end - first, False)


def _seed_after(seed: int, steps: int) -> int:
    return (seed + steps * _SEED_STEP) % 2**32


def _has_blurred_passes(take: Take) -> bool:
    return take.options.denoise or any(each in take.options.passes for each in _BLURRED_PASSES)


def _resumed(total: _Sum, keeping: Keeping | None) -> Autosaver | None:
    """What saves the sum, which is first read back. Its seeds count its slices."""
    if keeping is None or not keeping.is_scratch:
        return None
    if keeping.path.exists():
        stored = read_checkpoint(keeping.path)
        total.film = stored.film
        total.slices = len(stored.seeds)

    def state() -> Checkpoint:
        blank = _named_by_path(total.film or Film(1, 1))
        fields: dict[str, Any] = vars(blank) | {"seeds": [*range(total.slices)]}
        return _Scratch(**fields, is_needed=lambda: total.slices > 0)

    return Autosaver(keeping.path, state, keeping.seconds, lambda: None)


def _named_by_path(film: Film) -> Checkpoint:
    """One whose file's name says what it is a picture of, which spares hashing the scene."""
    size = {"width": film.width, "height": film.height}
    return Checkpoint(film, Identity({1: size, 2: size}, LOOK, []), [0], "srgb")
