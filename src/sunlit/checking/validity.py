"""Whether a material gives numbers that make sense at all."""

from typing import Any

import numpy as np

from sunlit.checking.directions import Array
from sunlit.checking.findings import Culprits, Finding, Verdict
from sunlit.checking.measures import FAINT
from sunlit.checking.views import View


def try_values(view: View) -> Finding:
    """Nothing may be negative or not finite, and a sample must be a unit vector."""
    drawn = view.drawn
    lengths = np.linalg.norm(drawn["incoming"], axis=1)
    is_stray = ~np.isfinite(lengths) | (drawn["weight"].any(axis=1) & (abs(lengths - 1) > 1e-3))
    if is_stray.any():
        summary = f"{_percent(is_stray)} of the samples are NaN, or are not unit vectors"
        cause = "the sampler takes the root of a negative number, or divides by zero"
        return Finding("values", Verdict.FAILED, summary, view.where, cause, is_stray.mean())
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
        if (is_bad := (numbers < -FAINT).any(axis=1)).any():
            cause = "a cosine or a difference that is not held at zero, as by max(0.0, x)"
            return _invalid(view, f"the {name} is negative", cause, directions, is_bad)
    return Finding("values", Verdict.PASSED, "all are finite, and none is negative")


def _invalid(view: View, what: str, cause: str, directions: Array, is_bad: Any) -> Finding:
    share = float(is_bad.mean())
    summary = f"{what} for {_percent(is_bad)} of directions"
    culprits = Culprits(directions[is_bad])
    return Finding("values", Verdict.FAILED, summary, view.where, cause, share, culprits)


def _percent(is_bad: Any) -> str:
    percent = 100 * is_bad.mean()
    return f"{percent:.0f}%" if percent >= 1 else f"{percent:.1g}%"
