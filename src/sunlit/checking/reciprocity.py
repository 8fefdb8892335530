"""Whether a material is the same with the view and the light swapped."""

import math
from dataclasses import replace

import numpy as np

from sunlit.checking.asymmetries import known_asymmetry
from sunlit.checking.directions import Array
from sunlit.checking.findings import Finding, Pairs, Verdict
from sunlit.checking.measures import (
    FAINT,
    OUTLIERS,
    STANDARD_ERRORS,
    TOLERANCE,
    both_ways,
    relative_gap,
    rounding,
)
from sunlit.checking.specimens import Specimen
from sunlit.checking.views import NOTHING_SPREADS, View
from sunlit.kernels.maths.vectors import Vec3

_PAIRS = 1000
_DRAWS = 256
_DRAWN_PAIRS = 100
_LEAST_COSINE = 0.02


def try_reciprocity(view: View, random: np.random.Generator) -> Finding:
    """Half of the lights are drawn by the material, so that narrow lobes are tried too."""
    specimen = view.specimen
    count = _DRAWN_PAIRS if specimen.is_drawn else _PAIRS
    lights = np.vstack([view.spread["incoming"][:count], random.choice(view.around, count)])
    above = lights[lights[:, 2] > _LEAST_COSINE]
    below = lights[lights[:, 2] < -_LEAST_COSINE]
    finding = _compare(view, specimen, np.vstack([above, below]))
    if finding.verdict is not Verdict.FAILED or not (reason := known_asymmetry(specimen.material)):
        return finding
    if specimen.has_own_lobes:  # Sunlit's asymmetry must not excuse the user's.
        own = _compare(view, replace(specimen, held_view=Vec3(*view.outgoing)), above)
        if own.verdict is Verdict.FAILED:
            return replace(own, summary=f"in its own lobes, {own.summary}")
    summary = f"it is not reciprocal, by design: {finding.summary}"
    return replace(finding, verdict=Verdict.NOTED, summary=summary, cause=reason)


def _compare(view: View, specimen: Specimen, lights: Array) -> Finding:
    forward, backward, doubt = _means(view, specimen, lights)
    is_lit = np.maximum(forward, backward).max(axis=1) > FAINT
    if not is_lit.any():
        return Finding("reciprocity", Verdict.SKIPPED, NOTHING_SPREADS)
    gaps = relative_gap(forward, backward, FAINT)
    blur = rounding(lambda x: np.hstack(both_ways(specimen.evaluate, view.outgoing, x)), lights)
    is_off = gaps > TOLERANCE + blur + doubt
    share = float(is_off[is_lit].mean())
    channel = abs(forward - backward).sum(axis=0).argmax()
    names = "BSDF", "swapped"
    evidence = Pairs(lights[is_lit], forward[is_lit, channel], backward[is_lit, channel], names)
    if share <= OUTLIERS:
        summary = "swapping the view and the light changes nothing"
        return Finding("reciprocity", Verdict.PASSED, summary, view.where, evidence=evidence)
    gap = float(np.median(gaps[is_off]))
    summary = (
        f"swapping the view and the light changes the value for {share:.0%} of the lights, "
        f"typically by {gap:.0%}"
    )
    ratios = forward[is_off, channel] / np.maximum(backward[is_off, channel], FAINT)
    cause = _cause_of_asymmetry(ratios, view.outgoing, lights[is_off])
    return Finding("reciprocity", Verdict.FAILED, summary, view.where, cause, gap * share, evidence)


def _means(view: View, specimen: Specimen, lights: Array) -> tuple[Array, Array, Array]:
    """Both ways, over draws of the lobes, and the relative gap that the luck of those may leave."""
    draws = _DRAWS if specimen.is_drawn else 1
    evaluate = replace(specimen, draws_anew=True).evaluate
    values = both_ways(evaluate, view.outgoing, np.tile(lights, (draws, 1)), view.eta)
    forward, backward = np.reshape(values, (2, draws, len(lights), 3))
    means = forward.mean(axis=0), backward.mean(axis=0)
    # Even if all draws agree, the chance of a lobe may differ by as much as a few of them.
    draw = np.maximum(forward, backward).max(axis=0) / draws if specimen.is_drawn else 0
    error = (forward - backward).std(axis=0) / math.sqrt(draws) + draw
    doubt = STANDARD_ERRORS * error / np.maximum(np.maximum(*means), FAINT)
    return *means, doubt.max(axis=1, initial=0)


def _cause_of_asymmetry(ratios: Array, outgoing: Array, lights: Array) -> str:
    cosines = abs(outgoing[2] / lights[:, 2])
    if np.median(relative_gap(ratios, cosines)) < TOLERANCE:
        return "the value is divided by the light's cosine, or multiplied by the view's"
    if np.median(relative_gap(ratios, 1 / cosines)) < TOLERANCE:
        return (
            "the value includes the light's cosine, which Sunlit applies itself, or is divided "
            "by the view's cosine alone"
        )
    if (lights[:, 2] < 0).all():
        return "what it lets through differs between its two sides"
    return (
        "a colour, a weight or a term follows only the view or only the light. Use the angle to "
        "their half vector, or a product of the same term for each"
    )
