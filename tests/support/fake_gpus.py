"""GPUs that are not there: the CPU under other names, with the faults that real ones may have.

They are opened in the child process, like any driver.
"""

import ctypes
import functools
import os
import signal
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sunlit.devices import open_device
from sunlit.devices.base import DeviceError
from sunlit.devices.drivers import Card, OpenClDrivers
from sunlit.kernels.learning.records import LEARNING


def hang():
    time.sleep(1e6)


def freeze():
    """With the interpreter's lock."""
    ctypes.PyDLL(None).sleep(1_000_000)


def spin():
    while True:
        pass


def crash():
    signal.raise_signal(signal.SIGSEGV)


def refuse():
    raise DeviceError("CL_OUT_OF_RESOURCES")


def dawdle():
    time.sleep(0.5)


def brighten(work):
    work.tallies.array["radiance"] *= 1.03


def poison(work):
    work.tallies.array["radiance"][::100] = np.nan


def lose_paths(work):
    """As the kernels do with those that are not finite. It begins after the probe."""
    if work.assignments.array["first_sample"].min() > 64:
        work.tallies.array["radiance"][::10] = 0
        work.tallies.array["nonfinite"][::10] += 1


@dataclass(frozen=True)
class Fake:
    """Its `fault` strikes `at` "listing", "loading", "building", "learning" or "rendering".

    The last is at each launch of a render after the first `launches`. `spoil` changes results.
    """

    title: str = "Fake"
    fault: object = None
    at: str = "rendering"
    launches: int = 0
    spoil: object = None
    has_own_noise: bool = False
    driver: str = "1.0"

    def meet(self, step):
        if self.fault and self.at == step:
            self.fault()


@dataclass(frozen=True)
class FakeDrivers:
    """Each step is written in the `diary`, with the number of the process."""

    fakes: tuple[Fake, ...] = field(default=())
    diary: Path | None = None

    def has_gpu(self):
        self.write("listing")
        for fake in self.fakes:
            fake.meet("listing")
        return bool(self.fakes)

    def cards(self):
        self.has_gpu()
        return [
            Card(f"opencl:{index}", fake.title, fake.driver, True, 1 << 32)
            for index, fake in enumerate(self.fakes)
        ]

    def open(self, card):
        return _open(self, self.fakes[int(card.option.partition(":")[2])])

    def write(self, step):
        if self.diary:
            with self.diary.open("a") as file:
                print(os.getpid(), step, file=file)


class ProcessorsAsGpus(OpenClDrivers):
    """Real drivers, such as PoCL."""

    def has_gpu(self):
        return True

    def cards(self):
        return [each._replace(is_gpu=True) for each in super().cards()]


class FakeDevice:
    lanes = 64
    threads = 2

    def __init__(self, fake, write=lambda _: None):
        self.name = f"opencl: {fake.title}"
        self.fake = fake
        self.launches = 0
        self._write = write

    def meet(self, step):
        self._write(f"{self.fake.title} {step}")
        self.fake.meet(step)

    def load(self, scene, earlier=None):
        self.meet("updating" if earlier else "loading")
        return _FakeScene(self, open_device("cpu", 2).load(scene, earlier and earlier.loaded))


@functools.cache
def _open(drivers, fake):
    return FakeDevice(fake, drivers.write)


class _FakeScene:
    def __init__(self, device, loaded):
        self.loaded = loaded
        self._device = device

    def __getattr__(self, name):
        return getattr(self.loaded, name)

    def look(self, view, flags, photons, cache):
        device = self._device
        fake = device.fake
        device.meet("learning" if LEARNING in flags else "building")
        if fake.has_own_noise:
            view = replace(view, seed=view.seed ^ 0x5EED)
        honest = self.loaded.look(view, flags, photons, cache)
        is_render = view.seed in RENDER_SEEDS

        def trace(work):
            device.launches += is_render
            if is_render and device.launches > fake.launches:
                device.meet("rendering")
            honest(work)
            if fake.spoil:
                fake.spoil(work)

        return trace


RENDER_SEEDS = range(100)
"""Probes have seeds from all over."""
