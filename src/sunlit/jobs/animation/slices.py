"""Sharing a frame's samples among the slices of its exposure, and adding them up."""

import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import uint
from sunlit.jobs.animation.keeping import Scratch, named_by_path
from sunlit.jobs.animation.storyboard import Take
from sunlit.kernels.transport.view import View
from sunlit.rendering.checkpoints.file import Checkpoint, read_checkpoint
from sunlit.rendering.exposure import Progress
from sunlit.rendering.film import Film
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.camera import Camera
from sunlit.scene.scene import Scene
from sunlit.scene.vectors import unit_or_zero

BLURRED_PASSES = "albedo", "normal"
_SEED_STEP = 0x9E3779B9
_SHORT_SLICE = 32  # Samples. So few would gain little by learning.
_LEAST_PASS_SAMPLES = 4


class Share(NamedTuple):
    """A slice's samples. With no `samples`, the time limit decides.

    Short slices take one run of samples after another, and so keep the stratification of the whole.
    Others have a seed each, and learn for themselves.
    """

    seed: int
    first: int
    samples: int | None
    may_learn: bool


@dataclass
class Sum:
    """Of a frame's finished slices. Each counts alike, whatever its samples."""

    film: Film | None = None
    slices: int = 0
    data: dict[str, list[Any]] = field(default_factory=dict)

    def with_slice(self, own: Film, share: Share) -> Film:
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


class SliceRenderer(Renderer):
    """A copy of a renderer. The last slice's picture takes in the `total` of those before it."""

    def __init__(
        self, shown: Renderer, share: Share, total: Sum | None, *, is_scratch: bool, is_last: bool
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
            state = read_checkpoint(path) if path.exists() else named_by_path(state.film)
            state = Scratch(**vars(state), is_needed=lambda: self.progress.fraction < 1)
        self.films.append(state.film)
        return state

    def _result(self, film: Film, done: Progress, scene: Scene, camera: Camera) -> Result:
        whole = self._total.with_slice(film, self._share) if self._total and self._is_last else film
        return super()._result(whole, done, scene, camera)

    def _finish(self, result: Result, view: View, spp: int, *others: Any) -> Result:
        """Passes always start with their first sample, so each slice's need a seed of their own."""
        if not self._share.may_learn:
            view = replace(view, seed=uint(_seed_after(self._share.seed, self._share.first)))
            spp = max(spp - self._share.first, _LEAST_PASS_SAMPLES)
        return super()._finish(result, view, spp, *others)

    def _denoised(self, result: Result, guides: dict[str, NDArray[Any]]) -> Result:
        if total := self._total:
            blurred = [name for name in (*BLURRED_PASSES, "coverage") if name in guides]
            guides = guides | {name: total.mean(f"guide {name}", guides[name]) for name in blurred}
        return super()._denoised(result, guides) if self._is_last else result


def share_of(take: Take, number: int, scene: Scene, *, is_kept: bool) -> Share:
    """A slice whose checkpoint `is_kept` must be able to take more samples later."""
    slices = len(take.slices)
    given = take.options.overrides.get("seed")
    seed = scene.seed if given is None else given
    if take.spp is None:
        return Share(_seed_after(seed, number), 0, None, True)
    first, end = (take.spp * each // slices for each in (number, number + 1))
    if slices == 1 or is_kept or take.options.time_limit or take.spp > _SHORT_SLICE * slices:
        return Share(_seed_after(seed, number), 0, end - first, True)
    return Share(seed, first, end - first, False)


def _seed_after(seed: int, steps: int) -> int:
    return (seed + steps * _SEED_STEP) % 2**32
