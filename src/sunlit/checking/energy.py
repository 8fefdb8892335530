"""The white furnace test."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sunlit.checking.directions import Array, direction
from sunlit.checking.findings import Albedos, Finding, Verdict
from sunlit.checking.measures import STANDARD_ERRORS, carried
from sunlit.checking.specimens import Specimen
from sunlit.checking.validity import try_values
from sunlit.checking.views import View, look

ENERGY_LIMIT = 1.01
"""Materials that balance their lobes by tables of albedo are off by up to 1%."""

_ANGLES = np.array([0, 15, 30, 45, 60, 70, 80, 85, 88, 89.5])
_SAMPLES = 1 << 14


def try_energy(
    specimen: Specimen, side: float, trusts_samples: bool, random: np.random.Generator
) -> Iterator[Finding]:
    """Under even light from all sides, no view may see more than that light."""
    specimen = replace(specimen, draws_anew=True)
    cosines = side * np.cos(np.radians(_ANGLES))
    directions = direction(cosines, 0.5 * np.arange(len(cosines)))
    views = [look(specimen, each, _SAMPLES, random) for each in directions]
    if invalid := [each for each in map(try_values, views) if each.verdict is Verdict.FAILED]:
        yield from invalid
        return
    shares, errors = np.stack([_albedo(each, trusts_samples) for each in views], axis=1)
    least = shares - STANDARD_ERRORS * errors
    worst = np.unravel_index(least.argmax(), least.shape)
    evidence = Albedos(_ANGLES, shares)
    summary = f"it returns up to {shares[worst]:.0%} of the light that arrives"
    where = views[worst[0]].where
    if least[worst] <= ENERGY_LIMIT:
        yield Finding("energy", Verdict.PASSED, summary, where, "", shares[worst], evidence)
    else:
        cause = _cause_of_gain(shares[:, worst[1]])
        yield Finding("energy", Verdict.FAILED, summary, where, cause, shares[worst], evidence)


def _albedo(view: View, trusts_samples: bool) -> tuple[Array, Array]:
    """With its standard error. A wrong sampler must not pass for a gain of energy."""
    shares = carried(view.drawn).astype(float)
    if trusts_samples:
        return shares.mean(axis=0), shares.std(axis=0) / math.sqrt(len(shares))
    smooth = shares[view.drawn["pdf"] == 0].sum(axis=0) / len(shares)
    halves = view.integral(slice(0, None, 2)), view.integral(slice(1, None, 2))
    peak = view.found["value"].max(axis=0) * 4 * np.pi / len(view.around)
    return smooth + sum(halves), abs(halves[0] - halves[1]) + peak


def _cause_of_gain(shares: Array) -> str:
    """`shares` runs from the steepest view to the most grazing."""
    if shares[0] <= ENERGY_LIMIT:
        return (
            "it gains only at slanted views. Facets may lack their shadowing term, or a lower "
            "layer may not be dimmed by what the upper one reflects"
        )
    if shares[0] > 2:
        return "the value lacks a normalising factor, such as the 1/π of a matte lobe"
    return "its lobes' colours add up to more than 1, or the value lacks a normalising factor"
