"""What a volley of trial photons says of the light that they carry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BROADEST_LIGHT = 0.1
"""In steradians. Bounced rays find a light of this size well enough."""

_GOOD_STARTS = 12
_NEARBY = 2.0
_STARKEST = 1e9
# Where caustics are all the light, there is a photon for each camera path. Hot spots get fewer,
# since the paths that bounce twice around them stay noisy.
_GLARE_SHARE = 0.25
_LEAST_SHARE = 1 / 64


class Appraisal:
    """`brightness` is that of the picture without photons."""

    def __init__(
        self, photons: NDArray[Any], trials: NDArray[Any], brightness: float, objects: int
    ) -> None:
        self._trials = trials
        self._casters = photons["caster"]
        self._strengths = photons["strength"].astype(float)
        seen = self._strengths * trials["importance"] / np.pi
        level = brightness + seen.sum() or 1
        # A bounced ray that finds the light is this many times as bright as the picture.
        contrasts = np.minimum(photons["brightness"].astype(float) / level, _STARKEST)
        needs = contrasts / (contrasts + 1 / BROADEST_LIGHT)
        shares = seen * needs / level
        self.noise = float((shares * contrasts).sum())
        """The relative variance with which camera paths would find the same light."""
        share = np.sqrt((shares * np.where(self._casters < objects, 1, _GLARE_SHARE**2)).sum())
        self.share = max(float(share), _LEAST_SHARE)
        """How many photons to trace for each camera path."""
        in_effect = seen.sum() ** 2 / np.square(seen).sum() if seen.any() else 1  # Kish 1965.
        self.crowding = float(self.share * in_effect / len(seen))
        """How many of those count toward the picture."""
        self._leads = self._strengths * needs * np.sqrt(trials["importance"])
        self.worths = self._leads / trials["view_width"].clip(np.finfo(np.float32).tiny)
        """In proportion to the noise that each photon adds to the picture."""

    def leads(self) -> NDArray[np.float64]:
        """Like `worths`, but for exploring: each doubling of distance counts the same.

        That is from what is seen to where a photon landed, and from good starts to its own. So an
        aim closes in on all good places, and not just on the first that it finds.
        """
        if not self._leads.any():
            return np.asarray(self._leads)
        shares = self._leads / self._leads.sum()
        good = np.searchsorted(np.cumsum(shares), (np.arange(_GOOD_STARTS) + 0.5) / _GOOD_STARTS)
        starts = self._trials["position"].T.astype(float, order="C")
        areas = self._trials["area"]
        squared = np.array([np.square(starts - starts[:, [each]]).sum(axis=0) for each in good])
        spacings = np.sort(squared[:, good])[:, 2] + areas[good]
        nearby = areas * (1 / (squared + spacings[:, None])).sum(axis=0)
        return np.asarray(shares + nearby * (_NEARBY / nearby.sum()))

    def fluxes(self, chances: NDArray[np.float64]) -> NDArray[np.float64]:
        """As in a `Plan`, from each caster's chance. One not seen may have all the flux."""
        landed = self.worths > 0
        casters = self._casters[landed]
        strengths = self._strengths[landed]
        fluxes = np.full(len(chances), np.inf)
        np.divide(strengths.sum() or 1e30, chances, fluxes, where=chances > 0)
        weights = np.bincount(casters, self.worths[landed], len(chances))
        sums = np.bincount(casters, self.worths[landed] * strengths, len(chances))
        np.divide(sums * len(self.worths), weights, fluxes, where=weights > 0)
        return fluxes
