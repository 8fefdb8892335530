"""The probe that a GPU must pass, with devices that keep to the CPU's noise or have their own."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Kiss, translate
from sunlit.compiler.types import dtype_of
from sunlit.devices import open_device
from sunlit.kernels.work import Tally
from sunlit.pack.view import pack_view
from sunlit.pack.world import pack_scene
from sunlit.rendering.executors.auto import probe
from sunlit.rendering.executors.base import Term
from sunlit.rendering.executors.local import LocalExecutor
from support.fake_gpus import Fake, FakeDevice, brighten, poison
from support.scenes import camera, still_life
from tools.shapes import sphere

WIDTH, HEIGHT = 160, 120
either_noise = pytest.mark.parametrize("has_own_noise", [False, True])


@functools.cache
def packed_with(color):
    """A pebble of this colour takes a hundredth of the picture."""
    pebble = sphere(6, material=Kiss(color), to_world=translate((-1.5, 0.3, 1)) @ sunlit.scale(0.3))
    scene = still_life(integrator="path_mis")
    lens = camera((1, 3, 6), (0, 0.8, 0), size=(WIDTH, HEIGHT))
    scene = replace(scene, objects=[*scene.objects, pebble], camera=lens, environment=None)
    return scene, pack_scene(scene)


def verdict(fake, seed=0, color=0.7):
    """And the number of batches that it took."""
    scene, packed = packed_with(0.7)
    view = pack_view(replace(scene, seed=seed), scene.camera, packed)
    trusted = LocalExecutor(packed, view, open_device("cpu", 1))
    tried = LocalExecutor(packed_with(color)[1], view, FakeDevice(fake))
    batches = itertools.count()

    def trace_both(term, task, rows):
        next(batches)
        there = probe.trace_batch(tried, term, task)
        return probe.trace_batch(trusted, term, task[rows].copy()), there[rows]

    term = Term(view, None, None, False, 64)
    return probe.disagreement(probe.batches_of(term, 10_000, trace_both)), next(batches)


def dim_blue(work):
    work.tallies.array["radiance"][:, 2] *= 0.97


def drop_samples(work):
    """As kernels do with those that are not finite."""
    work.tallies.array["radiance"][::300] = 0
    work.tallies.array["nonfinite"][::300] = 1


def darken_a_patch(work):
    down, across = np.divmod(work.assignments.array["pixel"], WIDTH)
    work.tallies.array["radiance"][(abs(down - 100) < 8) & (abs(across - 110) < 8)] *= 0.5


def clamp(work):
    radiance = work.tallies.array["radiance"]
    np.minimum(radiance, np.quantile(radiance, 0.97), out=radiance)


def keep_the_last_sample(work):
    """In place of their sum."""
    work.tallies.array["radiance"] /= work.assignments.array["samples"][:, None]


def round_up(work):
    work.tallies.array["radiance"] *= 1.001


@either_noise
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (brighten, "too high"),
        (dim_blue, "blue is too low"),
        (poison, "not all finite"),
        (drop_samples, "not all finite"),
        (darken_a_patch, "too low"),
        (clamp, "too "),
        (keep_the_last_sample, "too low"),
    ],
)
def test_wrong_samples_are_found_out(has_own_noise, spoil, words):
    assert words in verdict(Fake(spoil=spoil, has_own_noise=has_own_noise))[0]


@either_noise
def test_one_black_material_is_found_out(has_own_noise):
    assert "too low" in verdict(Fake(has_own_noise=has_own_noise), color=0.0)[0]


def test_a_device_that_differs_by_rounding_passes_at_the_first_batch():
    assert verdict(Fake(spoil=round_up)) == (None, 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_device_with_its_own_noise_passes(seed):
    assert verdict(Fake(has_own_noise=True), seed)[0] is None


def test_fireflies_convict_no_device():
    random = np.random.default_rng(0)

    def tallies():
        made = np.zeros(1024, dtype_of(Tally))
        made["radiance"] = (random.pareto(1.1, 1024) * (random.random(1024) < 0.2))[:, None]
        made["weight"] = 1
        return made

    batches = (
        probe.Pairs(random.random((2, 1024)), tallies(), tallies()) for _ in itertools.count()
    )
    assert not any(probe.disagreement(batches) for _ in range(10))
