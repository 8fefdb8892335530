"""One round's photons: the volleys that trace them, and their map."""

from dataclasses import replace

import numpy as np

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, uint
from sunlit.compiler.native import compile_once
from sunlit.kernels.photons.grid import Sorting, Span, count_members, list_members
from sunlit.kernels.photons.records import Photon, PhotonMap, Trial, Volley
from sunlit.kernels.transport.view import View
from sunlit.rendering.photons.plan import Plan

_FEWEST_BUCKET_BITS = 17


def no_photons(casters: int = 0) -> PhotonMap:
    return types.emptied(
        PhotonMap,
        starts=types.zeros(int, 2),
        radius=0.0,
        slices=1,
        most_read=0,
        least_glare=0.0,
        densities=types.zeros(float, casters),
    )


def volley_seed(view: View, number: int) -> uint:
    return uint(np.random.SeedSequence([view.seed, number]).generate_state(1)[0])


def parts_of(volley: Volley, size: int) -> list[Volley]:
    """They fill its buffers."""
    return [
        replace(
            volley,
            first=first,
            photons=Buffer(volley.photons.array[first : first + size]),
            trials=Buffer(volley.trials.array[first : first + size]),
        )
        for first in range(0, len(volley.photons), size)
    ]


class Shower:
    """The photons of one round. Its `volleys` may be fired in any order, by any threads."""

    def __init__(self, plan: Plan, view: View, samples: range, volley_size: int) -> None:
        self._plan = plan
        self._view = view
        self._samples = samples
        bits = plan.bits(samples)
        self._photons = types.zeros(Photon, 1 << bits)
        whole = Volley(
            volley_seed(view, samples.start), bits, 0, False, self._photons, types.zeros(Trial, 0)
        )
        self.volleys = parts_of(whole, volley_size)

    def to_map(self) -> PhotonMap:
        """Once all are fired."""
        landed = np.count_nonzero(self._photons.array["strength"])
        buckets = 1 << max(_FEWEST_BUCKET_BITS, int(landed).bit_length())
        photons = PhotonMap(
            self._photons,
            types.zeros(int, buckets + 1),
            types.zeros(int, 0),
            self._plan.radius(self._samples),
            self._plan.slices(self._samples),
            self._plan.most_read,
            Buffer(self._plan.densities(self._samples)),
            self._plan.aim.least_glare,
        )
        sorting = Sorting(types.zeros(Span, len(self._photons)))
        compile_once(count_members)(self._view, photons, sorting)
        photons = replace(photons, members=types.zeros(int, int(photons.starts.array[-1])))
        compile_once(list_members)(photons, sorting)
        return photons


def compile_sorting() -> None:
    compile_once(count_members)
    compile_once(list_members)
