"""Trial shots before the first round, which find out where photons pay.

Scouts from the camera find the places that it sees. Volleys of photons then show which surfaces
send light there, and each volley is aimed by the one before. Only counts decide, never the clock.
"""

import itertools
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.devices.base import Trace, new_work
from sunlit.kernels.geometry.records import MOTION
from sunlit.kernels.lights.records import PUNCTUAL, Environment
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.photons.records import Aim, Photon, Trial, Volley, Watcher
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Assignment
from sunlit.pack.casters import Casters, caster_count
from sunlit.pack.world import PackedScene
from sunlit.rendering.photons.appraisal import BROADEST_LIGHT, Appraisal
from sunlit.rendering.photons.maps import volley_seed
from sunlit.rendering.photons.patches import Patches
from sunlit.rendering.photons.plan import FEWEST_PIXELS, Plan
from sunlit.scene.scene import MAX_SPP

_SCOUT_BITS = 9, 12, 15, 18
_FEWEST_WATCHERS = 48
_WATCHER_SIZE = 1 / 12  # Of the view's width.
_GLANCES = 2048
_FIRST_TRIAL_BITS = 13
_TRIAL_BITS = 15, 17
_FEWEST_VOLLEYS = 5
_MOST_VOLLEYS = 14
_LARGEST_LEAD = 0.002  # A photon with a larger share shows that more is to be found.
_FIRST_DOUBT = 4  # The first volley may miss this much of the noise.
_LEAST_GLARE = 4  # Times the brightness of the picture.

# Each render asks, and a large panorama would take longer than a small picture.
_peak_densities = weakref.WeakKeyDictionary[Buffer[float], float]()


def may_need_photons(scene: PackedScene, view: View) -> bool:
    if view.is_plain or view.quantity != NONE or view.max_depth < 2 or not scene.smooth:
        return False
    lights = scene.world.lights
    if len(lights.sources) or len(lights.suns) or len(lights.environment.portals):
        return True
    environment = lights.environment
    if not len(environment.rows):
        return False
    if environment.columns not in _peak_densities:
        _peak_densities[environment.columns] = _peak_density(environment)
    return _peak_densities[environment.columns] * BROADEST_LIGHT > 1


def _peak_density(environment: Environment) -> float:
    rows = np.diff(environment.rows.array)
    columns = np.diff(environment.columns.array.reshape(len(rows), -1))
    sines = np.sin(np.pi * (np.arange(len(rows)) + 0.5) / len(rows))
    return float((rows * columns.max(axis=1) * columns.size / (2 * np.pi**2 * sines)).max())


def make_plan(
    scene: PackedScene,
    casters: Casters,
    view: View,
    fire: Callable[[Aim, Volley], None],
    glance: Future[float],
    tolerance: float,
) -> Plan | None:
    """`None` if photons would not pay. `glance` will have the `brightness_of` the view."""
    numbers = itertools.count(MAX_SPP)

    def shoot(aim: Aim, bits: int, from_camera: bool = False) -> tuple[NDArray[Any], NDArray[Any]]:
        photons = types.zeros(Photon, 1 << bits)
        trials = types.zeros(Trial, 1 << bits)
        fire(aim, Volley(volley_seed(view, next(numbers)), bits, 0, from_camera, photons, trials))
        return photons.array, trials.array

    if not len(casters.patches):
        return None
    for bits in _SCOUT_BITS:  # What is in view may be a small part of the picture.
        watchers = _watchers(*shoot(_idle_aim(casters), bits, from_camera=True))
        if len(watchers) >= _FEWEST_WATCHERS:
            break
    if not len(watchers):
        return None
    pixels = view.camera.width * view.camera.height
    brightness = glance.result()
    patches = Patches(casters, watchers, _LEAST_GLARE * brightness)
    objects = len(scene.world.geometry.objects)
    is_needed = PUNCTUAL in scene.flags  # No camera path can find such a light through glass.

    for _ in range(_MOST_VOLLEYS):
        photons, trials = shoot(patches.aim(), _FIRST_TRIAL_BITS)
        if not patches.close_in(trials):
            break
    found = Appraisal(photons, trials, brightness, objects)
    if not is_needed and found.noise < tolerance / _FIRST_DOUBT:
        return None
    bits = int(np.clip(pixels.bit_length() - 3, *_TRIAL_BITS))
    for volleys in range(2, _MOST_VOLLEYS + 1):
        leads = found.leads()
        is_settled = volleys >= _FEWEST_VOLLEYS and leads.max() < _LARGEST_LEAD * leads.sum()
        is_last = is_settled or volleys == _MOST_VOLLEYS
        patches.learn(trials, found.worths if is_last else leads)
        photons, trials = shoot(patches.aim(), bits)
        found = Appraisal(photons, trials, brightness, objects)
        if not is_needed and found.noise < tolerance:
            return None
        if is_last:
            break
    fluxes = found.fluxes(patches.chances_by_caster(caster_count(scene)))
    patches.learn(trials, found.worths)
    aim = replace(patches.aim(), watchers=types.zeros(Watcher, 0))
    pixels = max(pixels, FEWEST_PIXELS)
    has_motion = MOTION in scene.flags and view.shutter.y > 0
    return Plan(aim, fluxes, found.share, found.crowding, pixels, patches.casters, has_motion)


def _idle_aim(casters: Casters) -> Aim:
    """For scouts, which start at the camera."""
    patch = casters.patches[:1].copy()
    patch["chance"] = 1
    faces = casters.faces[: patch["first_face"][0] + patch["faces"][0]]
    return types.emptied(Aim, patches=Buffer(patch), faces=Buffer(faces), least_glare=0.0)


def _watchers(scouts: NDArray[Any], trials: NDArray[Any]) -> NDArray[Any]:
    has_landed = scouts["strength"] > 0
    watchers = np.zeros(np.count_nonzero(has_landed), types.dtype_of(Watcher))
    watchers["position"] = scouts["position"][has_landed]
    watchers["weight"] = scouts["strength"][has_landed] / len(scouts)
    watchers["size"] = trials["view_width"][has_landed] * _WATCHER_SIZE
    return watchers


def brightness_of(view: View, trace: Trace) -> float:
    """Of the picture, without its sparkles. `trace` is for camera paths without photons."""
    pixels = view.camera.width * view.camera.height
    assignments = np.zeros(_GLANCES, types.dtype_of(Assignment))
    assignments["pixel"] = np.random.default_rng(0).integers(pixels, size=_GLANCES)
    assignments["first_sample"] = MAX_SPP + np.arange(_GLANCES)
    assignments["samples"] = 1
    work = new_work(assignments)
    trace(work)
    values = np.abs(work.tallies.array["radiance"]).mean(axis=1, dtype=float)
    return float(np.minimum(values, np.quantile(values, 0.98)).mean())
