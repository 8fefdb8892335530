"""A specimen as it is from one direction."""

import math
from dataclasses import dataclass

import numpy as np

from sunlit.checking.directions import Array, all_around, angles_of
from sunlit.checking.specimens import Specimen

NOTHING_SPREADS = "no lobe spreads light, so there is no density or value to test"


@dataclass(frozen=True)
class View:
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


def look(specimen: Specimen, outgoing: Array, count: int, random: np.random.Generator) -> View:
    drawn = specimen.sample(outgoing, random.random((count, 3), np.float32))
    around = all_around(math.isqrt(count // 4), random)
    return View(specimen, outgoing, drawn, around, specimen.evaluate(outgoing, around))


def _where(specimen: Specimen, outgoing: Array) -> str:
    polar = math.degrees(angles_of(outgoing)[0])
    side = " from behind" if outgoing[2] < 0 else ""
    seen = f"seen{side} at {min(polar, 180 - polar):.3g}° from the normal"
    return ", ".join(filter(None, [seen, specimen.label]))
