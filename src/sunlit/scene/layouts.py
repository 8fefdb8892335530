"""Directions from which to look at a model from all round."""

import math
from dataclasses import dataclass

import numpy as np

from sunlit.scene import checks
from sunlit.scene.faces import Points
from sunlit.scene.framing import Outline
from sunlit.scene.vectors import unit_or_zero

LAYOUTS = ("ring", "sphere", "hemisphere")
MAX_VIEWS = 100_000


@dataclass(frozen=True)
class Layout:
    """A ring is `elevation` degrees up. A view strays from its place by up to `jitter` degrees."""

    shape: str = "ring"
    elevation: float = 18.0
    jitter: float = 0.0

    def __post_init__(self) -> None:
        checks.one_of(LAYOUTS)("layout", self.shape)
        checks.check_fields(self, elevation=checks.number(-90, 90), jitter=checks.number(0, 180))

    def directions(
        self, outline: Outline, count: int, random: np.random.Generator, turn: float = 0.0
    ) -> Points:
        """From the centre toward each camera. `turn` is in degrees, about the axis that is up."""
        count = checks.integer(1, MAX_VIEWS)("count", count)
        start = outline.azimuth + turn
        even = np.array([outline.direction(start + a, e) for a, e in self._angles(count)])
        if not self.jitter:
            return even
        strayed = _within_caps(even, math.radians(self.jitter), random)
        if self.shape == "hemisphere":  # What sinks below the horizon is mirrored back.
            up = outline.direction(0, 90)
            strayed -= 2 * np.minimum(strayed @ up, 0)[:, None] * up
        return strayed

    def _angles(self, count: int) -> Points:
        """An azimuth and an elevation in each row.

        On a sphere, they run down a spiral whose turns are as far apart as its points. That is
        nearly as even as a Fibonacci lattice, and each view is next to the one before it.
        """
        steps = np.arange(count)
        if self.shape == "ring":
            return np.column_stack([360 * steps / count, np.full(count, self.elevation)])
        on_whole = count if self.shape == "sphere" else 2 * count
        polar = np.degrees(np.arccos(1 - (2 * steps + 1) / on_whole))
        return np.column_stack([math.sqrt(math.pi * on_whole) * (polar - polar[0]), 90 - polar])


def _within_caps(axes: Points, angle: float, random: np.random.Generator) -> Points:
    """For each axis, a direction that is uniform among those within `angle` of it."""
    cosines = 1 - random.random((len(axes), 1)) * (1 - math.cos(angle))
    sideways = unit_or_zero(np.cross(axes, random.normal(size=axes.shape)))
    return np.asarray(cosines * axes + np.sqrt(1 - cosines**2) * sideways)
