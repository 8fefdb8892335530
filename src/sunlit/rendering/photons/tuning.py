"""Correcting a plan by the noise that its photons were seen to add to the picture.

Scouting can only guess what camera paths will merge. The notes of a term tell it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.photons.patches import with_chances
from sunlit.rendering.photons.plan import Plan

# In rays. It is several, but the notes understate the noise of a photon that many samples share.
_PHOTON_COST = 0.5
_STEP = 0.5  # Of the way to the chances that would have been best.
_DOUBT = 0.1
SHARES = 1 / 64, 2.0


@dataclass(frozen=True, eq=False)
class Tuning:
    """These take the places of a plan's own. `chances` is for each patch."""

    share: float
    chances: NDArray[np.float64]
    fluxes: NDArray[np.float64]


def tuned(plan: Plan, tuning: Tuning | None) -> Plan:
    """A checkpoint from another kind of device may have been tuned for other patches."""
    patches = plan.aim.patches.array
    if not tuning or (len(tuning.chances), len(tuning.fluxes)) != (len(patches), len(plan.fluxes)):
        return plan
    aim = replace(plan.aim, patches=with_chances(patches, tuning.chances))
    return replace(plan, aim=aim, share=tuning.share, fluxes=tuning.fluxes)


def tune(plan: Plan, merges: NDArray[Any], counts: NDArray[Any], price: float) -> Tuning:
    """From `MergeNote`s, each of which stands for its count in one camera path.

    `price` is the root of the picture's cost over its variance. The noise of photons falls as their
    number, so the best number goes as its root (Grittmann et al. 2022).
    """
    before = plan.aim.patches.array["chance"].astype(float)
    before /= before.sum()
    noises = np.bincount(merges["patch"], merges["noise"] * counts, len(before))
    best_share = price * np.sqrt(noises.sum() * plan.share / _PHOTON_COST)
    share = float(np.clip(np.clip(best_share, plan.share / 2, 4 * plan.share), *SHARES))
    if not noises.any():
        return Tuning(share, before, plan.fluxes)

    best = np.sqrt(before * noises)
    chances = before + _STEP * (best / best.sum() - before)
    # A caster's usual photon is dimmer by as much as the patches that bring its light have gained.
    lights = np.bincount(merges["patch"], merges["found"] * counts, len(before))
    lights += _DOUBT * lights.sum() * before
    brought = np.bincount(plan.casters, lights, len(plan.fluxes))
    dimmed = np.bincount(plan.casters, lights * before / chances, len(plan.fluxes))
    dimming = np.divide(dimmed, brought, np.ones(len(brought)), where=brought > 0)
    return Tuning(share, chances, plan.fluxes * dimming)
