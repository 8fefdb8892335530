"""The CPU's bounds check over every kind of scene, and OpenCL's bound on a kernel's arguments."""

import importlib
import pkgutil

import pytest

import sunlit
from sunlit import kernels
from sunlit.compiler import native, opencl
from sunlit.compiler.language import Cases, Flag, Switch
from sunlit.devices.opencl_runtime import source_of
from sunlit.kernels.geometry.tracers import EMBREE, LIST
from sunlit.kernels.materials.lobes import RECIPES
from sunlit.kernels.recipes import kinds_of, recipe_of
from sunlit.kernels.schedules.lanes import RELAY
from sunlit.kernels.schedules.waves import shade_in_waves
from sunlit.kernels.textures.pages import WAITS
from sunlit.kernels.transport.deferral import DEFERRED
from sunlit.kernels.transport.view import PROBE
from sunlit.scene.inputs import Declared
from support import menagerie

OPENCL_ONLY = {RELAY, DEFERRED}  # Oclgrind checks these.


@pytest.fixture
def checked(monkeypatch):
    """Turns the check on, for the host's own kernels too, and gathers the flags that it meets."""
    flags = set()
    fingerprint = native.fingerprint

    def noted(entry, wanted):
        flags.update(wanted)
        return fingerprint(entry, wanted)

    monkeypatch.setenv("SUNLIT_DEBUG", "1")
    monkeypatch.setattr(native, "fingerprint", noted)
    native.compile_once.cache_clear()
    yield flags
    native.compile_once.cache_clear()


def declared(kind):
    names = [each.name for each in pkgutil.walk_packages(kernels.__path__, "sunlit.kernels.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    return {each for each in values if type(each) is kind}


def own_recipes(base):
    recipes = dict.fromkeys(recipe_of(kind) for kind in kinds_of(base))
    return tuple(each for each in recipes if each.__module__.startswith("sunlit."))


def unused_recipes(flags):
    used = {kernel for flag in flags if isinstance(flag, Cases) for kernel in flag.kernels}
    used |= {kernel for switch in declared(Switch) for kernel in switch.kernels}
    return {each.__name__ for each in own_recipes(Declared) if each not in used}


def test_no_kind_of_scene_reads_or_writes_outside_its_buffers(checked):
    for name, exhibit in menagerie.EXHIBITS.items():
        for device in exhibit.cpus:
            result = menagerie.render(name, device)
            assert result.stats.nonfinite_samples == 0, name
            assert result.rgb.mean() > 0.01, name
    sunlit.check(menagerie.felt(), quiet=True)

    advice = "add something that needs it to a scene in tests/support/menagerie.py"
    assert not declared(Flag) - checked - OPENCL_ONLY, advice
    assert not unused_recipes(checked), advice


def test_the_kernel_that_reads_the_most_fits_the_arguments_that_opencl_promises():
    flags = declared(Flag) - {EMBREE, WAITS, LIST, PROBE}
    flags.add(Cases(RECIPES.name, own_recipes(sunlit.Material)))
    taken = opencl.arguments_taken(source_of(shade_in_waves, flags))
    assert taken.packed
    assert 8 * (len(taken.direct) + 1) <= opencl.MOST_ARGUMENT_BYTES
