"""What a render has learned about its photons, and what follows for each round.

A plan is plain data, and follows from the scene, the view and the seed alone, and then from each
lesson's `Tuning`. A round's photons follow from the plan and the round. So a checkpoint holds
neither.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.photons.grid import MAX_RADIUS
from sunlit.kernels.photons.records import Aim

FEWEST_PIXELS = 64 * 64
"""A smaller picture gets the photons of one this size, which cost little beside its scouting."""

_FEWEST_BITS = 14
_USUAL_BITS = 19
_MOST_BITS = 21
_SHORTEST_ROUND = 2
_FIRST_RADII = 2.0, 4.0  # In pixels.
_PHOTONS_IN_A_DISC = 2.5
_READS = 16, 96
_READS_FOR_A_SHARE = 256
# With this, the noise of an edge's pixels falls no faster than their bias.
_SHRINKING = -0.25
# Photons lie on a lattice, and later bounces of a pixel's samples each meet other ones. So they are
# worth more than as many random ones that all its samples share.
_TRUST = 3.0
_FIRST_SLICES = 4


@dataclass(frozen=True, eq=False)
class Plan:
    """`share` is the number of photons for each camera path. `crowding` leaves out those that
    count for little in the picture.

    `pixels` is that of the picture, or `FEWEST_PIXELS`.

    `fluxes` has, for each caster, what a photon from it would carry if its round had no other. It
    is infinite where none start. `casters` has that of each patch.
    """

    aim: Aim
    fluxes: NDArray[np.float64]
    share: float
    crowding: float
    pixels: int
    casters: NDArray[np.intp]
    has_motion: bool = False

    @property
    def longest_round(self) -> int:
        fitting = _USUAL_BITS - math.ceil(math.log2(self.share * self.pixels))
        return max(_SHORTEST_ROUND, 1 << max(0, fitting))

    @property
    def most_read(self) -> int:
        """Reading only a part of a list adds noise, which matters as much as photons do."""
        return int(np.clip(_READS_FOR_A_SHARE * self.share, *_READS))

    def bits(self, samples: range) -> int:
        """The round has two to this power of photons."""
        wanted = round(math.log2(self.share * self.pixels * len(samples)))
        return min(max(wanted, _FEWEST_BITS), _MOST_BITS)

    def radius(self, samples: range) -> float:
        """As a share of the view's width. It shrinks by round (Knaus and Zwicker 2011).

        Photons that crowd into view have little noise to hide a blur, so their disc is smaller.
        """
        pixels = np.clip(math.sqrt(_PHOTONS_IN_A_DISC / (math.pi * self.crowding)), *_FIRST_RADII)
        served = min(self.pixels, (1 << _MOST_BITS) / (self.share * _SHORTEST_ROUND))
        first = float(pixels) / math.sqrt(served)
        return min(first * math.pow(samples.stop, _SHRINKING), MAX_RADIUS)

    def slices(self, samples: range) -> int:
        """Of the exposure; see `kernels.photons.moments`."""
        return math.ceil(_FIRST_SLICES * samples.stop**-_SHRINKING) if self.has_motion else 1

    def densities(self, samples: range) -> NDArray[np.float32]:
        """See `kernels.photons.weights`."""
        photons = (1 << self.bits(samples)) / (len(samples) * self.slices(samples))
        densities = _TRUST * math.pi * self.radius(samples) ** 2 * photons / self.fluxes
        limits = np.finfo(np.float32)
        return np.where(densities > 0, densities.clip(limits.tiny, limits.max), 0).astype("f4")
