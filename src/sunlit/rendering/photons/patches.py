"""Learning where photons should start: patches split where they matter, as in Lepage's VEGAS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.photons.records import AIM_BITS, Aim
from sunlit.pack.casters import Casters

_FEWEST_TRIALS = 48  # In a patch that is split.
_LEAST_WORTH = 1 / 512  # Likewise, as a share of the whole.
_MOST_SPLITS = 16
_LIGHT = 2  # Axes, after the two of the rectangle.
_FACES = 3
_FINEST_LIGHT = 1 / 64
_CLEAR_GAIN = 0.85
# A patch that seemed worthless may have been unlucky. So its old chance counts as this many trials,
# and the first guess keeps a share.
_MEMORY = 16
_CAUTION = 0.04
# An endless plane gives photons out to this many times the size of what is seen.
_HORIZON = 1e4


class Patches:
    """At first, each has a chance by how large it looks from the places that the camera sees."""

    def __init__(self, casters: Casters, watchers: NDArray[Any]) -> None:
        self._rows = casters.patches.copy()
        self._owners = casters.owners
        self._faces = casters.faces
        places = watchers["position"].astype(float)
        focus = np.median(places, axis=0)
        extent = np.median(np.linalg.norm(places - focus, axis=1) + watchers["size"])
        is_endless = self._rows["size"][:, 0] > max(1, _HORIZON * extent)
        self._rows["centre"][is_endless] = focus
        self._rows["size"][is_endless, :2] = _HORIZON * extent
        self._rows["corner"][is_endless, :2] = -_HORIZON * extent / 2
        squared = np.square(casters.centres - focus).sum(axis=1) + extent**2
        looks = np.where(is_endless, 1, np.sqrt(casters.areas / (casters.areas + squared)))
        self._guesses = self._chances = looks / looks.sum()

    def aim(self, least_glare: float) -> Aim:
        """Chances are whole numbers, so that each is exactly what a photon is weighed by."""
        rows = self._rows.copy()
        spare = (1 << AIM_BITS) - len(rows)
        ends = np.rint(np.cumsum(self._chances) / self._chances.sum() * spare).astype(np.int32)
        rows["chance"] = np.diff(ends, prepend=0) + 1
        rows["start"] = np.cumsum(rows["chance"]) - rows["chance"]
        return types.emptied(
            Aim, patches=Buffer(rows), faces=Buffer(self._faces), least_glare=least_glare
        )

    def chances_by_caster(self, count: int) -> NDArray[Any]:
        return np.bincount(self._owners, self._chances, count)

    def learn(self, trials: NDArray[Any], worths: NDArray[np.float64]) -> None:
        """Give each patch the chance that minimises the variance of these `worths`."""
        if not worths.any():
            return
        homes = trials["patch"].astype(np.intp)
        places = np.column_stack([trials["place"], trials["face"]]).astype(float)
        for _ in range(_MOST_SPLITS):
            is_crowded = np.bincount(homes, minlength=len(self._rows)) >= _FEWEST_TRIALS
            matters = np.bincount(homes, worths, len(self._rows)) >= _LEAST_WORTH * worths.sum()
            if not (is_split := is_crowded & matters).any():
                break
            homes = self._split(np.flatnonzero(is_split), homes, places, worths**2)
        best = np.sqrt(self._chances * np.bincount(homes, worths**2, len(self._rows)))
        doubts = _MEMORY / (_MEMORY + np.bincount(homes, minlength=len(self._rows)))
        blend = np.maximum(best / best.sum(), doubts * self._chances)
        self._chances = blend * ((1 - _CAUTION) / blend.sum()) + _CAUTION * self._guesses

    def _split(
        self, chosen: NDArray[np.intp], homes: NDArray[np.intp], places: NDArray[np.float64],
        squares: NDArray[np.float64],
    ) -> NDArray[np.intp]:  # fmt: skip
        """Halve each chosen patch, and give the new home of each trial."""
        first = self._rows[chosen]
        numbers = np.full(len(self._rows), -1)
        numbers[chosen] = np.arange(len(chosen))
        moving = np.flatnonzero(numbers[homes] >= 0)
        pairs = numbers[homes[moving]]
        middles = first["corner"] + first["size"] / 2
        cuts = np.column_stack([middles, first["first_face"] + first["faces"] // 2])

        # Cut the surface, unless the worth lies clearly with some of the lights.
        axes = np.where(first["faces"] > 1, _FACES, first["size"][:, :2].argmax(axis=1))
        is_later_light = places[moving, _LIGHT] >= cuts[pairs, _LIGHT]
        halves = np.bincount(2 * pairs + is_later_light, squares[moving], 2 * len(chosen))
        halves = halves.reshape(-1, 2)
        is_uneven = np.sqrt(halves).sum(axis=1) < _CLEAR_GAIN * np.sqrt(2 * halves.sum(axis=1))
        axes[is_uneven & (first["size"][:, _LIGHT] > _FINEST_LIGHT)] = _LIGHT

        second = first.copy()
        many = axes == _FACES
        first["faces"][many] //= 2
        second["faces"][many] -= first["faces"][many]
        second["first_face"][many] += first["faces"][many]
        flat = np.flatnonzero(~many), axes[~many]
        first["size"][flat] /= 2
        second["size"] = first["size"]
        second["corner"][flat] += first["size"][flat]
        kept = np.where(many, first["faces"] / self._rows["faces"][chosen], 0.5)

        is_past = places[moving, axes[pairs]] >= cuts[pairs, axes[pairs]]
        homes = homes.copy()
        homes[moving[is_past]] = len(self._rows) + pairs[is_past]
        self._rows[chosen] = first
        self._rows = np.concatenate([self._rows, second])
        self._owners = np.append(self._owners, self._owners[chosen])
        self._chances = _divided(self._chances, chosen, kept)
        self._guesses = _divided(self._guesses, chosen, kept)
        return homes


def _divided(
    values: NDArray[np.float64], chosen: NDArray[np.intp], kept: NDArray[np.float64]
) -> NDArray[np.float64]:
    divided = np.append(values, values[chosen] * (1 - kept))
    divided[chosen] *= kept
    return divided
