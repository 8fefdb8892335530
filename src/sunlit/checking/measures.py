"""What a material's samples and values say about it."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from sunlit.checking.directions import Array, mirrored

Evaluate: TypeAlias = Callable[[Array, Array], Array]
"""From outgoing and incoming directions to an array of `Evaluation`."""

TOLERANCE = 0.01  # Between values that should be equal.
OUTLIERS = 0.01  # The share of them that rounding may spoil, as on the edge of a lobe.
FAINT = 1e-4  # A value that no picture shows.
STANDARD_ERRORS = 4.5

_NUDGES = 1 + 2.0**-21 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1)])


def carried(drawn: Array) -> Array:
    """Each sample's share of the energy, which refraction does not thin."""
    return np.asarray(drawn["weight"] * drawn["eta"][..., None] ** 2)


def both_ways(
    evaluate: Evaluate, outgoing: Array, incoming: Array, eta: float = 1
) -> tuple[Array, Array]:
    """The BSDF, and what it is with the view and the light swapped. They are equal if reciprocal.

    Light that crosses the surface is seen from the other side, whose relative index is `eta`.
    """
    outgoing = np.broadcast_to(outgoing, incoming.shape)
    is_back = outgoing[:, 2:] < 0
    crosses = incoming[:, 2:] < 0
    view = np.where(is_back, mirrored(incoming), incoming)
    light = np.where(is_back != crosses, mirrored(outgoing), outgoing)
    forward = evaluate(outgoing, incoming)["value"] / abs(incoming[:, 2:])
    backward = evaluate(view, light)["value"] / abs(outgoing[:, 2:])
    return forward * np.where(crosses, eta**2, 1), backward


def relative_gap(first: Array, second: Array, floor: float = 1e-30) -> Array:
    """For each row, the greatest difference as a share of the larger value, or of `floor`."""
    gaps = abs(first - second) / np.maximum(np.maximum(abs(first), abs(second)), floor)
    return np.asarray(gaps.reshape(len(gaps), -1).max(axis=1) if len(gaps) else np.zeros(0))


def weight_gaps(drawn: Array, found: Array) -> Array:
    """How far each sample's density and weight are from those that evaluation has `found`."""
    values = drawn["weight"] * found["pdf"][:, None]
    densities = relative_gap(drawn["pdf"], found["pdf"])
    return np.asarray(np.maximum(densities, relative_gap(values, found["value"])))


def rounding(function: Callable[[Array], Array], lights: Array) -> Array:
    """By what share a function moves when each direction changes in its last bits."""
    steady = function(lights)
    gaps = [relative_gap(steady, function(lights * each), FAINT) for each in _NUDGES]
    return np.asarray(np.max(gaps, axis=0))
