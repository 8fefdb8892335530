"""The render of one view at its full size, with its passes and its denoising."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.live import LiveRenderer, Passes
from sunlit.rendering.result import Result
from sunlit.scene.scene import Scene
from sunlit.viewer.smoothing import GUIDES

_CLEAR_SAMPLES = 8  # Before this many, a sketch shows through, and holds the noise at that level.
_GUIDE_SAMPLES = 1, 4, 16  # They keep pace with the picture, up to what a render gives them.
_DENOISING_GROWTH = 3  # It is done again once there are this many times the samples.
_DENOISE = "denoise"


@dataclass(eq=False)
class Take:
    renderer: LiveRenderer
    settings: Scene
    underlay: NDArray[np.float32] | None = None
    """A smoothed sketch, enlarged. The render begins once there is one."""
    is_shown: bool = False
    is_complete: bool = False
    is_stale: bool = False
    fraction: float = 0
    result: Result | None = None
    passes: Passes = field(default_factory=dict)
    _denoised: Result | None = None
    _is_denoised_for_good: bool = False
    _samples: dict[str, int] = field(default_factory=dict)

    def is_unwanted(self) -> bool:
        return self.is_stale

    def picture(self, denoises: bool) -> Result | None:
        result = (self._denoised if denoises else None) or self.result
        return result and replace(result, passes=self.passes)

    def preview(self, denoises: bool) -> Result | None:
        """The picture, eased in over the underlay."""
        result = self.picture(denoises)
        if result is None or self.underlay is None or self.is_complete:
            return result
        share = math.sqrt(result.stats.spp / _CLEAR_SAMPLES)
        if share >= 1 or (denoises and self._denoised):
            return result
        return replace(result, rgb=self.underlay + share * (result.rgb - self.underlay))

    def missing(self, passes: Sequence[str], denoises: bool) -> list[str]:
        """The chores that have not been done at all."""
        names = [name for name in [*passes, *GUIDES * denoises] if name not in self.passes]
        return names + [_DENOISE] * bool(denoises and self.result and not self._denoised)

    def chores(self, passes: Sequence[str], denoises: bool) -> list[str]:
        """Those, and then the ones that the render has outgrown."""
        coarse = self._coarse([name for name in GUIDES if denoises or name in passes])
        is_behind = denoises and self._has_outgrown_denoising()
        return self.missing(passes, denoises) + coarse + [_DENOISE] * is_behind

    def do(self, chore: str) -> None:
        """This may run on another thread, beside the render."""
        if chore == _DENOISE:
            assert self.result
            # Only a picture that was complete beforehand, with guides to match, is the last.
            is_last = self.is_complete and not self._coarse(GUIDES)
            self._denoised = self.renderer.denoised(self.result, self.passes)
            self._is_denoised_for_good = is_last
            return
        spp = self._guide_samples() if chore in self.passes else 1
        found = self.renderer.probe(self.settings, [chore], spp, self.is_unwanted)
        self.passes = self.passes | found
        self._samples[chore] = spp

    def _coarse(self, guides: Sequence[str]) -> list[str]:
        return [name for name in guides if self._samples.get(name, 0) < self._guide_samples()]

    def _guide_samples(self) -> int:
        if self.is_complete:
            return min(self.settings.spp, _GUIDE_SAMPLES[-1])
        spp = self.result.stats.spp if self.result else 0
        return max((each for each in _GUIDE_SAMPLES if each <= spp), default=1)

    def _has_outgrown_denoising(self) -> bool:
        if not (self.result and self._denoised):
            return False
        if self.is_complete:
            return not self._is_denoised_for_good
        return self.result.stats.spp >= _DENOISING_GROWTH * self._denoised.stats.spp
