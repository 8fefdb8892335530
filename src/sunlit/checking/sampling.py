"""Whether a material draws directions as its density says, and weighs them rightly."""

from dataclasses import replace

import numpy as np

from sunlit.checking import chi_square
from sunlit.checking.chi_square import Fit
from sunlit.checking.findings import Culprits, Finding, Pairs, Verdict
from sunlit.checking.measures import OUTLIERS, TOLERANCE, rounding, weight_gaps
from sunlit.checking.views import NOTHING_SPREADS, View

SIGNIFICANCE = 1e-6
"""For each of the dozens of chi-square tests in one check."""

_WEIGHED = 4000


def try_sampling(view: View) -> Finding:
    unsampled = view.found["pdf"] <= 0
    if (lost := float(view.integral(unsampled).max())) > TOLERANCE:
        summary = f"{lost:.0%} of the light comes from directions that have a value but no density"
        cause = "the sampler and the density cover only a part of the lobe"
        culprits = Culprits(view.around[unsampled & view.found["value"].any(axis=1)])
        return Finding("sampling", Verdict.FAILED, summary, view.where, cause, lost, culprits)
    directions = view.spread["incoming"]
    if not len(directions) and unsampled.all():
        return Finding("sampling", Verdict.SKIPPED, NOTHING_SPREADS)
    fit = chi_square.fit(directions, len(view.drawn), view.density)
    blur = rounding(view.density, directions[:_WEIGHED])
    fit = replace(fit, error=float(blur.mean()) if len(blur) else 0.0)
    if fit.chance() > SIGNIFICANCE:
        summary = "samples follow the density, by the chi-square test"
        return Finding("sampling", Verdict.PASSED, summary, view.where, evidence=fit)
    summary, cause = _misfit(fit)
    severity = float(abs(fit.seen - fit.expected).sum() / fit.count)
    return Finding("sampling", Verdict.FAILED, summary, view.where, cause, severity, fit)


def _misfit(fit: Fit) -> tuple[str, str]:
    """What is wrong, and its likely cause."""
    if not fit.seen.any():
        return "no sample falls where the density is", "the sampler points to the wrong side"
    factor = fit.expected.sum() / fit.seen.sum()
    if factor > 0 and fit.scaled(1 / factor).chance() > SIGNIFICANCE:
        return (
            f"the density has the samples' shape, but is {factor:.3g} times too high"
            if factor > 1
            else f"the density has the samples' shape, but is {1 / factor:.3g} times too low",
            "the density's constant factor is wrong. Over all directions it must add up to the "
            "share of samples that are not absorbed",
        )
    cell = abs(fit.deviations()).argmax()
    polar, azimuth = np.degrees(fit.corners[cell] + fit.sizes[cell] / 2)
    summary = (
        f"samples do not follow the density. Around {polar:.0f}° from the normal and "
        f"{azimuth:.0f}° in azimuth, {fit.seen[cell]:,.0f} fell where it predicts "
        f"{fit.expected[cell]:,.0f}"
    )
    total = fit.expected.sum() / fit.count
    if abs(factor - 1) < 2 * TOLERANCE:
        return summary, (
            "the density adds up rightly, so the sampler draws from another one. Check its "
            "exponents and roots, and the axis that it draws around"
        )
    return summary, (
        f"the density adds up to {total:.3g}, but {fit.seen.sum() / fit.count:.3g} of the samples "
        "are kept. It may lack a cosine, or the Jacobian 1 / (4 cos) of a half vector"
    )


def try_weights(view: View) -> Finding:
    drawn = view.spread[:_WEIGHED]
    if not len(drawn):
        return Finding("weights", Verdict.SKIPPED, NOTHING_SPREADS)
    found = view.specimen.evaluate(view.outgoing, drawn["incoming"])
    is_off = weight_gaps(drawn, found) > TOLERANCE + rounding(view.density, drawn["incoming"])
    if is_off.mean() <= OUTLIERS:
        return Finding("weights", Verdict.PASSED, "each sample weighs its value over its density")
    summary = f"{is_off.mean():.0%} of the samples do not weigh their value over their density"
    cause = "sampling and evaluation do not use the same value and density"
    implied = drawn["weight"].mean(axis=1) * found["pdf"]
    names = "value", "weight times density"
    pairs = Pairs(drawn["incoming"], found["value"].mean(axis=1), implied, names)
    return Finding("weights", Verdict.FAILED, summary, view.where, cause, is_off.mean(), pairs)
