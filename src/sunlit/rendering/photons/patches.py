"""Learning where photons should start: patches split where they matter, as in Lepage's VEGAS."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Buffer
from sunlit.kernels.photons.records import AIM_BITS, Aim, Patch
from sunlit.pack.casters import Casters

_LIGHT = 2  # Axes, after the two of the rectangle.
_FACES = 3
_FINEST_LIGHT = 1 / 64
_MOST_SPLITS = 16  # After one volley.
# What it takes for a patch to be split.
_FEWEST_TRIALS = 48
_LEAST_SPLIT_CHANCE = 1 / 512
_FEWEST_HITS_FOR_LIGHTS = 24
# A patch that seemed worthless may have been unlucky, and would then give rare, bright photons.
_MEMORY = 64  # Its old chance counts as this many trials.
_DOUBT = 2  # And an even split as this many hits.
_LEAST_DOUBT = 0.04
_VIEWPOINTS = 32
_CAUTION = 0.08  # The first guess keeps this share.
# An endless plane gives photons out to this many times the size of what is seen.
_HORIZON = 1e4
_WIDEST_TRIAL = 0.1  # In steradians.


class Patches:
    """At first, each has a chance by how large it looks from the places that the camera sees."""

    def __init__(self, casters: Casters, watchers: NDArray[Any], least_glare: float) -> None:
        self._watchers = watchers
        self._least_glare = least_glare
        self._rows = casters.patches.copy()
        self._owners = casters.owners
        self._faces = casters.faces
        places = watchers["position"].astype(float)
        focus = np.median(places, axis=0)
        extent = np.median(np.linalg.norm(places - focus, axis=1) + watchers["size"])
        is_endless = self._rows["scale"] > _HORIZON * extent
        self._rows["centre"][is_endless] = focus
        self._rows["scale"][is_endless] = extent
        self._rows["size"][is_endless, :2] = 2 * np.arcsinh(_HORIZON)
        self._rows["corner"][is_endless, :2] = -np.arcsinh(_HORIZON)
        self._focus = focus
        self._extent = extent
        looks = np.where(is_endless, 1, _apparent_sizes(casters, watchers))
        # Hot spots may be on any wall, and camera paths can find their light too.
        is_hot = self._rows["glare"] != 0
        looks[is_hot] /= max(1, looks[is_hot].sum() / looks[~is_hot].sum())
        self._guesses = self._chances = looks / looks.sum()

    def aim(self) -> Aim:
        rows = with_chances(self._rows, self._chances)
        return Aim(rows, Buffer(self._faces), Buffer(self._watchers), self._least_glare)

    @property
    def casters(self) -> NDArray[np.intp]:
        return self._owners

    def chances_by_caster(self, count: int) -> NDArray[Any]:
        return np.bincount(self._owners, self._chances, count)

    def close_in(self, trials: NDArray[Any]) -> bool:
        """Whether some surface is so vast that the trials were too far apart near what is seen.

        If so, the guess is refined, for no photon may land in view to show the way.
        """
        squared = np.square(trials["position"] - self._focus).sum(axis=1) + self._extent**2
        solid_angles = trials["area"] / squared
        if solid_angles.max() < _WIDEST_TRIAL:
            return False
        self.learn(trials, solid_angles)
        self._guesses = self._chances = (self._chances + self._guesses) / 2
        return True

    def learn(self, trials: NDArray[Any], worths: NDArray[np.float64]) -> None:
        """Move toward the chances that give these `worths` the least variance."""
        if not worths.any():
            return
        homes = trials["patch"].astype(np.intp)
        places = np.column_stack([trials["place"], trials["face"]]).astype(float)
        counts = np.bincount(homes, minlength=len(self._rows))
        best = np.sqrt(self._chances * np.bincount(homes, worths**2, len(self._rows)))
        chances = np.maximum(best / best.sum(), self._chances * _MEMORY / (_MEMORY + counts))
        self._chances = chances / chances.sum()
        for _ in range(_MOST_SPLITS):
            is_crowded = np.bincount(homes, minlength=len(self._rows)) >= _FEWEST_TRIALS
            has_worth = np.bincount(homes, worths, len(self._rows)) > 0
            is_split = is_crowded & has_worth & (self._chances >= _LEAST_SPLIT_CHANCE)
            if not is_split.any():
                break
            is_moving = is_split[homes]
            places = places[is_moving]
            worths = worths[is_moving]
            homes = self._split(np.flatnonzero(is_split), homes[is_moving], places, worths)
        self._chances += _CAUTION * (self._guesses - self._chances)

    def _split(
        self, chosen: NDArray[np.intp], homes: NDArray[np.intp], places: NDArray[np.float64],
        worths: NDArray[np.float64],
    ) -> NDArray[np.intp]:  # fmt: skip
        """Halve the patches that these trials are in, and give the trials' new homes."""
        pairs = np.searchsorted(chosen, homes)
        rows = self._rows[chosen]
        middles = rows["corner"] + rows["size"] / 2
        cuts = np.column_stack([middles, rows["first_face"] + rows["faces"] // 2])
        squares = np.bincount(pairs, worths**2).clip(np.finfo(float).tiny)
        hits = np.bincount(pairs, worths) ** 2 / squares  # As if they were all worth the same.

        def first_share(is_past: NDArray[np.bool_]) -> NDArray[np.float64]:
            halves = np.bincount(2 * pairs + is_past, worths**2, 2 * len(chosen)) ** 0.5
            return np.asarray(halves[::2] / (halves[::2] + halves[1::2]).clip(np.finfo(float).tiny))

        # Cut the surface, unless the worth lies clearly with some of the lights.
        axes = np.where(rows["faces"] > 1, _FACES, rows["size"][:, :2].argmax(axis=1))
        by_light = first_share(places[:, _LIGHT] >= cuts[pairs, _LIGHT])
        is_uneven = (np.abs(by_light - 0.5) > 0.3) & (hits >= _FEWEST_HITS_FOR_LIGHTS)
        axes[is_uneven & (rows["size"][:, _LIGHT] > _FINEST_LIGHT)] = _LIGHT
        is_past = places[np.arange(len(pairs)), axes[pairs]] >= cuts[pairs, axes[pairs]]

        first, second = _halves(rows, axes)
        even = np.where(axes == _FACES, first["faces"] / rows["faces"], 0.5)
        # The fewer the hits, the less they say against the half that has none.
        doubts = np.maximum(_DOUBT / (_DOUBT + hits), _LEAST_DOUBT)
        shares = doubts * even + (1 - doubts) * first_share(is_past)
        homes = np.where(is_past, len(self._rows) + pairs, homes)
        self._rows[chosen] = first
        self._rows = np.concatenate([self._rows, second])
        self._owners = np.append(self._owners, self._owners[chosen])
        self._chances = _divided(self._chances, chosen, shares)
        self._guesses = _divided(self._guesses, chosen, even)
        return homes


def with_chances(patches: NDArray[Any], chances: NDArray[np.float64]) -> Buffer[Patch]:
    """They become whole numbers, so that each is exactly what a photon is weighed by."""
    rows = patches.copy()
    spare = (1 << AIM_BITS) - len(rows)
    ends = np.rint(np.cumsum(chances) / chances.sum() * spare).astype(np.int32)
    rows["chance"] = np.diff(ends, prepend=0) + 1
    rows["start"] = np.cumsum(rows["chance"]) - rows["chance"]
    return Buffer(rows)


def _apparent_sizes(casters: Casters, watchers: NDArray[Any]) -> NDArray[np.float64]:
    """From 0 to 1, as a root mean square over some of the watchers."""
    chosen = watchers[:: math.ceil(len(watchers) / _VIEWPOINTS)]
    total = np.zeros(len(casters.areas))
    for position, size in zip(chosen["position"], chosen["size"].astype(float), strict=True):
        squared = np.square(casters.centres - position).sum(axis=1) + size**2
        total += casters.areas / (casters.areas + squared)
    return np.sqrt(total / len(chosen))


def _halves(rows: NDArray[Any], axes: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    first = rows.copy()
    second = rows.copy()
    many = axes == _FACES
    first["faces"][many] //= 2
    second["faces"][many] -= first["faces"][many]
    second["first_face"][many] += first["faces"][many]
    flat = np.flatnonzero(~many), axes[~many]
    first["size"][flat] /= 2
    second["size"] = first["size"]
    second["corner"][flat] += first["size"][flat]
    return first, second


def _divided(
    values: NDArray[np.float64], chosen: NDArray[np.intp], kept: NDArray[np.float64]
) -> NDArray[np.float64]:
    divided = np.append(values, values[chosen] * (1 - kept))
    divided[chosen] *= kept
    return divided
