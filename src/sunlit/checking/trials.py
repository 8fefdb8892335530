"""The tests of one specimen, each of which words what it finds."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sunlit.checking import chi_square
from sunlit.checking.asymmetries import known_asymmetry
from sunlit.checking.chi_square import Fit
from sunlit.checking.directions import Array, all_around, angles_of, direction, mirrored
from sunlit.checking.findings import Albedos, Culprits, Finding, Pairs, Verdict
from sunlit.checking.measures import both_ways, carried, relative_gap, weight_gaps
from sunlit.checking.specimens import Specimen

SIGNIFICANCE = 1e-6
"""For each of the dozens of chi-square tests in one check."""
ENERGY_LIMIT = 1.01
"""Materials that balance their lobes by tables of albedo are off by up to 1%."""

_VIEWS = direction(np.cos(np.radians([10, 35, 60, 80])), [0.3, 5, 2, 4])
_FURNACE_ANGLES = np.array([0, 15, 30, 45, 60, 70, 80, 85, 88, 89.5])
_SAMPLES = 1 << 16
_FURNACE_SAMPLES = 1 << 14
_PAIRS = 1000
_STANDARD_ERRORS = 4.5
_TOLERANCE = 0.01  # Of values that should be equal.
_OUTLIERS = 0.01  # The share of them that rounding may spoil, as on the edge of a lobe.
_LEAST_COSINE = 0.02
_FAINT = 1e-4  # A value that no picture shows.
_NUDGES = 1 + 2.0**-21 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1)])
_SMOOTH = "no lobe spreads light, so there is no density or value to test"


@dataclass(frozen=True)
class _View:
    """A specimen's samples for one view, and its values in all directions."""

    specimen: Specimen
    outgoing: Array
    drawn: Array
    around: Array
    found: Array

    @property
    def where(self) -> str:
        return _where(self.specimen, self.outgoing)

    @property
    def spread(self) -> Array:
        """The samples that have a density."""
        return np.asarray(self.drawn[self.drawn["pdf"] > 0])

    @property
    def eta(self) -> float:
        """The relative index that its refracted samples report."""
        crossing = self.spread["eta"][self.spread["incoming"][:, 2] < 0]
        return float(crossing[0]) if len(crossing) else 1.0

    def density(self, lights: Array) -> Array:
        return np.asarray(self.specimen.evaluate(self.outgoing, lights)["pdf"])

    def integral(self, rows: Array | slice = slice(None)) -> Array:
        """The share of light that it returns by its values alone, from some of `around`."""
        squeeze = np.where(self.around[:, 2:] < 0, self.eta**2, 1)
        values = (self.found["value"] * squeeze)[rows]
        return np.asarray(values.sum(axis=0) * 4 * np.pi / len(self.around))


def examine(specimen: Specimen) -> Iterator[Finding]:
    random = np.random.default_rng(0)
    for views in [_VIEWS, mirrored(_VIEWS)][: 1 + specimen.is_two_sided]:
        findings = []
        for outgoing in views:
            view = _look(specimen, outgoing, _SAMPLES, random)
            findings += [values := _values(view)]
            if values.verdict is not Verdict.FAILED:
                findings += [_reciprocity(view, random), _sampling(view), _weights(view)]
        failed = {each.test for each in findings if each.verdict is Verdict.FAILED}
        yield from findings
        yield from _furnace(specimen, np.sign(views[0, 2]), "sampling" not in failed, random)


def _look(specimen: Specimen, outgoing: Array, count: int, random: np.random.Generator) -> _View:
    drawn = specimen.sample(outgoing, random.random((count, 3), np.float32))
    around = all_around(math.isqrt(count // 4), random)
    return _View(specimen, outgoing, drawn, around, specimen.evaluate(outgoing, around))


def _values(view: _View) -> Finding:
    """Nothing may be negative or not finite, and a sample must be a unit vector."""
    drawn = view.drawn
    suspects = {
        "value": (view.found["value"], view.around),
        "density": (view.found["pdf"], view.around),
        "density of a sample": (drawn["pdf"], drawn["incoming"]),
        "weight of a sample": (drawn["weight"], drawn["incoming"]),
    }
    for name, (numbers, directions) in suspects.items():
        numbers = numbers.reshape(len(numbers), -1)
        if (is_bad := ~np.isfinite(numbers).all(axis=1)).any():
            cause = "a division by zero, or the root or the power of a negative number"
            return _invalid(view, f"the {name} is NaN or infinite", cause, directions, is_bad)
        if (is_bad := (numbers < -_FAINT).any(axis=1)).any():
            cause = "a cosine or a difference that is not held at zero, as by max(0.0, x)"
            return _invalid(view, f"the {name} is negative", cause, directions, is_bad)
    lengths = np.linalg.norm(drawn["incoming"], axis=1)
    is_bad = ~np.isfinite(lengths) | (drawn["weight"].any(axis=1) & (abs(lengths - 1) > 1e-3))
    if is_bad.any():
        cause = "the sampler does not normalize, or takes the root of a negative number"
        return _invalid(view, "a sample is not a unit vector", cause, drawn["incoming"], is_bad)
    return Finding("values", Verdict.PASSED, "all are finite, and none is negative")


def _invalid(view: _View, what: str, cause: str, directions: Array, is_bad: Any) -> Finding:
    share = float(is_bad.mean())
    summary = f"{what} for {100 * share:.2g}% of directions"
    culprits = Culprits(directions[is_bad])
    return Finding("values", Verdict.FAILED, summary, view.where, cause, share, culprits)


def _furnace(
    specimen: Specimen, side: float, trusts_samples: bool, random: np.random.Generator
) -> Iterator[Finding]:
    """Under even light from all sides, no view may see more than that light."""
    cosines = side * np.cos(np.radians(_FURNACE_ANGLES))
    directions = direction(cosines, 0.5 * np.arange(len(cosines)))
    views = [_look(specimen, each, _FURNACE_SAMPLES, random) for each in directions]
    if invalid := [each for each in map(_values, views) if each.verdict is Verdict.FAILED]:
        yield from invalid
        return
    shares, errors = np.stack([_albedo(each, trusts_samples) for each in views], axis=1)
    least = shares - _STANDARD_ERRORS * errors
    worst = np.unravel_index(least.argmax(), least.shape)
    evidence = Albedos(_FURNACE_ANGLES, shares)
    summary = f"it returns up to {shares[worst]:.0%} of the light that arrives"
    where = views[worst[0]].where
    if least[worst] <= ENERGY_LIMIT:
        yield Finding("energy", Verdict.PASSED, summary, where, "", shares[worst], evidence)
    else:
        cause = _cause_of_gain(shares[:, worst[1]])
        yield Finding("energy", Verdict.FAILED, summary, where, cause, shares[worst], evidence)


def _albedo(view: _View, trusts_samples: bool) -> tuple[Array, Array]:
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
            "it gains only at slanted views. Facets may lack their shadowing term, the value its "
            "cosine, or a lower layer may not be dimmed by what the upper one reflects"
        )
    if shares[0] > 2:
        return "the value lacks a normalising factor, such as the 1/π of a matte lobe"
    return (
        "its lobes' colours add up to more than 1, or the value lacks a normalising factor or "
        "the cosine of the light"
    )


def _reciprocity(view: _View, random: np.random.Generator) -> Finding:
    """Half of the lights are drawn by the material, so that narrow lobes are tried too."""
    lights = np.vstack([view.spread["incoming"][:_PAIRS], random.choice(view.around, _PAIRS)])
    lights = lights[abs(lights[:, 2]) > _LEAST_COSINE]
    if not view.specimen.is_two_sided:
        lights = lights[lights[:, 2] > 0]
    evaluate = view.specimen.evaluate
    forward, backward = both_ways(evaluate, view.outgoing, lights, view.eta)
    is_lit = np.maximum(forward, backward).max(axis=1) > _FAINT
    if not is_lit.any():
        return Finding("reciprocity", Verdict.SKIPPED, _SMOOTH)
    gaps = relative_gap(forward, backward, _FAINT)
    blur = _rounding(lambda each: np.hstack(both_ways(evaluate, view.outgoing, each)), lights)
    is_off = gaps > _TOLERANCE + blur
    names = "BSDF", "swapped"
    channel = abs(forward - backward).sum(axis=0).argmax()
    evidence = Pairs(lights[is_lit], forward[is_lit, channel], backward[is_lit, channel], names)
    if is_off[is_lit].mean() <= _OUTLIERS:
        summary = "swapping the view and the light changes nothing"
        return Finding("reciprocity", Verdict.PASSED, summary, view.where, evidence=evidence)
    gap = float(np.median(gaps[is_off]))
    share = is_off[is_lit].mean()
    summary = (
        f"swapping the view and the light changes the value for {share:.0%} of the lights, "
        f"typically by {gap:.0%}"
    )
    finding = Finding("reciprocity", Verdict.FAILED, summary, view.where, "", gap * share, evidence)
    if reason := known_asymmetry(view.specimen.material):
        return replace(finding, verdict=Verdict.NOTED, cause=reason)
    ratios = forward[is_off, channel] / np.maximum(backward[is_off, channel], 1e-30)
    return replace(finding, cause=_cause_of_asymmetry(ratios, view.outgoing, lights[is_off]))


def _cause_of_asymmetry(ratios: Array, outgoing: Array, lights: Array) -> str:
    cosines = abs(outgoing[2] / lights[:, 2])
    if np.median(relative_gap(ratios, cosines)) < _TOLERANCE:
        return "the value lacks the cosine of the light, or has that of the view once too often"
    if np.median(relative_gap(ratios, 1 / cosines)) < _TOLERANCE:
        return "the value has the cosine of the light twice, or is divided by that of the view"
    if (lights[:, 2] < 0).all():
        return "what it lets through differs between its two sides"
    return (
        "a colour, a weight or a term follows only the view or only the light. Use the angle to "
        "their half vector, or a product of the same term for each"
    )


def _sampling(view: _View) -> Finding:
    unsampled = view.found["pdf"] <= 0
    if (lost := float(view.integral(unsampled).max())) > _TOLERANCE:
        summary = f"{lost:.0%} of the light comes from directions that have a value but no density"
        cause = "the sampler and the density cover only a part of the lobe"
        culprits = Culprits(view.around[unsampled & view.found["value"].any(axis=1)])
        return Finding("sampling", Verdict.FAILED, summary, view.where, cause, lost, culprits)
    directions = view.spread["incoming"]
    if not len(directions) and unsampled.all():
        return Finding("sampling", Verdict.SKIPPED, _SMOOTH)
    fit = chi_square.fit(directions, len(view.drawn), view.density)
    rounding = _rounding(view.density, directions[:_PAIRS])
    fit = replace(fit, error=float(rounding.mean()) if len(rounding) else 0.0)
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
    if abs(factor - 1) < 2 * _TOLERANCE:
        return summary, (
            "the density adds up rightly, so the sampler draws from another one. Check its "
            "exponents and roots, and the axis that it draws around"
        )
    return summary, (
        f"the density adds up to {total:.3g}, but {fit.seen.sum() / fit.count:.3g} of the samples "
        "are kept. It may lack a cosine, or the Jacobian 1 / (4 cos) of a half vector"
    )


def _weights(view: _View) -> Finding:
    drawn = view.spread[: 4 * _PAIRS]
    if not len(drawn):
        return Finding("weights", Verdict.SKIPPED, _SMOOTH)
    found = view.specimen.evaluate(view.outgoing, drawn["incoming"])
    is_off = weight_gaps(drawn, found) > _TOLERANCE + _rounding(view.density, drawn["incoming"])
    if is_off.mean() <= _OUTLIERS:
        return Finding("weights", Verdict.PASSED, "each sample weighs its value over its density")
    summary = f"{is_off.mean():.0%} of the samples do not weigh their value over their density"
    cause = "sampling and evaluation do not use the same value and density"
    implied = drawn["weight"].mean(axis=1) * found["pdf"]
    names = "value", "weight times density"
    pairs = Pairs(drawn["incoming"], found["value"].mean(axis=1), implied, names)
    return Finding("weights", Verdict.FAILED, summary, view.where, cause, is_off.mean(), pairs)


def _rounding(function: Callable[[Array], Array], lights: Array) -> Array:
    """By what share a function moves when each direction changes in its last bits."""
    steady = function(lights)
    gaps = [relative_gap(steady, function(lights * each), _FAINT) for each in _NUDGES]
    return np.asarray(np.max(gaps, axis=0))


def _where(specimen: Specimen, outgoing: Array) -> str:
    polar = math.degrees(angles_of(outgoing)[0])
    side = " from behind" if outgoing[2] < 0 else ""
    seen = f"seen{side} at {min(polar, 180 - polar):.3g}° from the normal"
    return ", ".join(filter(None, [seen, specimen.label]))
