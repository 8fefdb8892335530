"""What one test has found, with the figures that show it."""

import enum
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sunlit.checking.chi_square import Fit
from sunlit.checking.directions import Array


class Verdict(enum.IntEnum):
    """From the best to the worst."""

    PASSED = 0
    SKIPPED = 1
    NOTED = 2  # It falls short, in a way that is meant.
    FAILED = 3


class Albedos(NamedTuple):
    angles: Array  # Of the view from the normal, in degrees.
    shares: Array  # RGB.


class Pairs(NamedTuple):
    """Two figures for each of some lights, which should be equal."""

    lights: Array
    first: Array
    second: Array
    names: tuple[str, str]


class Culprits(NamedTuple):
    directions: Array


Evidence: TypeAlias = Albedos | Pairs | Culprits | Fit


@dataclass(frozen=True)
class Finding:
    """`test` is "values", "energy", "reciprocity", "sampling" or "weights"."""

    test: str
    verdict: Verdict
    summary: str
    where: str = ""
    cause: str = ""
    severity: float = 0.0  # Orders the findings of one test and verdict.
    evidence: Evidence | None = None
