"""Trial shots before the first round, which find out where photons pay.

Scouts from the camera find the places that it sees. Volleys of photons then show which parts of the
smooth surfaces send light there, and each volley is aimed by the one before.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.devices.base import Fire, Trace
from sunlit.kernels.lights.records import PUNCTUAL
from sunlit.kernels.photons.records import Aim, Photon, Trial, Volley, Watcher
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment
from sunlit.pack.casters import Casters
from sunlit.pack.world import PackedScene
from sunlit.rendering.photons.maps import volley_seed
from sunlit.rendering.photons.patches import Patches
from sunlit.rendering.photons.plan import Plan
from sunlit.scene.scene import MAX_SPP

_SCOUT_BITS = 9
_WATCHER_SIZE = 1 / 12  # Of the view's width.
_GLANCES = 2048
_FIRST_TRIAL_BITS = 13
_TRIAL_BITS = 15, 17
_FEWEST_VOLLEYS = 4
_MOST_VOLLEYS = 10
# The aim is good enough once a volley is worth as much as this share of equal photons.
_GOOD_YIELD = 0.05
# Photons pay if camera paths would find the same light with more relative variance than this.
_TOLERABLE_NOISE = 2.0
_LEAST_GLARE = 4  # Times the brightness of the picture.
_FULL_SHARE = 0.4  # Photons for each camera path, where they bring all the light.
_LEAST_SHARE = 1 / 64
_BROADEST_SKY = 0.1  # In steradians. Bounced rays find a light of this size well enough.


def may_need_photons(scene: PackedScene, view: View) -> bool:
    if view.is_plain or view.max_depth < 2 or not scene.smooth:
        return False
    lights = scene.world.lights
    if len(lights.sources) or len(lights.suns):
        return True
    if not len(lights.environment.rows):
        return False
    rows = np.diff(lights.environment.rows.array)
    columns = np.diff(lights.environment.columns.array.reshape(len(rows), -1))
    sines = np.sin(np.pi * (np.arange(len(rows)) + 0.5) / len(rows))
    densities = rows * columns.max(axis=1) * columns.size / (2 * np.pi**2 * sines)
    return bool(densities.max() * _BROADEST_SKY > 1)


def make_plan(
    scene: PackedScene, casters: Casters, view: View, aim_at: Callable[[Aim], Fire], trace: Trace
) -> Plan | None:
    """`None` if photons would not pay. `trace` is for camera paths without them."""
    if not len(casters.patches):
        return None
    pixels = view.camera.width * view.camera.height
    watchers = _find_watchers(casters, view, aim_at)
    if not len(watchers):
        return None
    brightness = _brightness(trace, pixels)
    least_glare = _LEAST_GLARE * brightness
    is_needed = PUNCTUAL in scene.flags
    patches = Patches(casters, watchers)
    for number in range(_MOST_VOLLEYS):
        bits = int(np.clip(pixels.bit_length() - 3, *_TRIAL_BITS)) if number else _FIRST_TRIAL_BITS
        aim = replace(patches.aim(least_glare), watchers=Buffer(watchers))
        photons, trials = _fire(aim_at(aim), view, number + 1, bits, from_camera=False)
        strengths = photons["strength"].astype(float)
        seen = strengths * trials["importance"] / np.pi
        level = brightness + seen.sum()
        # A bounced ray that finds the light is this many times as bright as the picture.
        contrasts = np.minimum(photons["brightness"].astype(float) / (level or 1), 1e9)
        needs = contrasts / (contrasts + 1 / _BROADEST_SKY)
        noise = seen @ (needs * contrasts) / (level or 1)
        if not is_needed and noise < _TOLERABLE_NOISE * (1 if number else 0.1):
            return None
        worths = (
            strengths * needs * np.sqrt(trials["importance"]) / trials["view_width"].clip(1e-30)
        )
        fluxes = _fluxes(scene, patches, photons, worths, bits)
        is_good = worths.sum() ** 2 >= _GOOD_YIELD * len(worths) * (worths @ worths)
        patches.learn(trials, worths)
        if is_good and number + 1 >= _FEWEST_VOLLEYS:
            break
    share = _FULL_SHARE * float(np.sqrt(seen @ needs / (level or 1)))
    return Plan(patches.aim(least_glare), fluxes, max(share, _LEAST_SHARE), pixels)


def _find_watchers(casters: Casters, view: View, aim_at: Callable[[Aim], Fire]) -> NDArray[Any]:
    idle = casters.patches[:1].copy()
    idle["chance"] = 1
    aim = types.emptied(
        Aim, least_glare=0.0, patches=Buffer(idle), faces=Buffer(casters.faces[: idle["faces"][0]])
    )
    scouts, trials = _fire(aim_at(aim), view, 0, _SCOUT_BITS, from_camera=True)
    has_landed = scouts["strength"] > 0
    watchers = np.zeros(np.count_nonzero(has_landed), types.dtype_of(Watcher))
    watchers["position"] = scouts["position"][has_landed]
    watchers["weight"] = scouts["strength"][has_landed] / len(scouts)
    watchers["size"] = trials["view_width"][has_landed] * _WATCHER_SIZE
    return watchers


def _fire(
    fire: Fire, view: View, number: int, bits: int, *, from_camera: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    photons = types.zeros(Photon, 1 << bits)
    trials = types.zeros(Trial, 1 << bits)
    fire(Volley(volley_seed(view, MAX_SPP + number), bits, 0, from_camera, photons, trials))
    return photons.array, trials.array


def _brightness(trace: Trace, pixels: int) -> float:
    """Of the picture, without its sparkles."""
    assignments = np.zeros(_GLANCES, types.dtype_of(Assignment))
    assignments["pixel"] = np.random.default_rng(0).integers(pixels, size=_GLANCES)
    assignments["first_sample"] = MAX_SPP + np.arange(_GLANCES)
    assignments["samples"] = 1
    values = np.abs(trace(assignments)["radiance"]).mean(axis=1, dtype=float)
    return float(np.minimum(values, np.quantile(values, 0.98)).mean())


def _fluxes(
    scene: PackedScene, patches: Patches, photons: NDArray[Any], worths: NDArray[Any], bits: int
) -> NDArray[np.float64]:
    """A caster whose photons were not seen is taken to have all the light, and few of them."""
    count = 2 * len(scene.world.geometry.objects)
    landed = worths > 0
    casters = photons["caster"][landed]
    strengths = photons["strength"][landed].astype(float)
    chances = patches.chances_by_caster(count)
    fluxes = np.full(count, np.inf)
    np.divide(strengths.sum() or 1e30, chances, fluxes, where=chances > 0)
    weights = np.bincount(casters, worths[landed], count)
    sums = np.bincount(casters, worths[landed] * strengths * (1 << bits), count)
    np.divide(sums, weights, fluxes, where=weights > 0)
    return fluxes
