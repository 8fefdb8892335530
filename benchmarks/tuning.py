"""Choosing an OpenCL device's schedule and group size, with Mitsuba's speed beside them."""

import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import product

import sunlit
from benchmarks import renderers, scenes
from sunlit.devices.opencl import OpenClDevice
from sunlit.devices.opencl_runtime import is_gpu
from sunlit.devices.opencl_tuning import SCHEDULES, Tuning, store_tuning
from sunlit.rendering.comparison import compare
from sunlit.scene.overrides import override

GPU_GROUP_SIZES = 32, 64, 128, 256
CPU_GROUP_SIZES = 8, 16
LEAST_GAIN = 1.03  # Less may be the timing's noise, so the tuning that it had stays.
_MOST_LEVELS_APART = 0.1
_MOST_PEER_PATHS = 1 << 27  # Mitsuba holds all paths of a render at once.


class Contest:
    """Prints a row for each scene. `speed` gives a renderer's millions of paths a second."""

    def __init__(
        self, name: str, device: OpenClDevice, speed: Callable[[sunlit.Renderer], float]
    ) -> None:
        self._name = name
        self._device = device
        self._speed = speed
        self._before = Tuning(device.schedule, device.runtime.group_size)
        usual = GPU_GROUP_SIZES if is_gpu(device.runtime.device) else CPU_GROUP_SIZES
        sizes = sorted({*usual, self._before.group_size})
        self.speeds = {Tuning(*each): list[float]() for each in product(SCHEDULES, sizes)}
        self.spoilt: set[Tuning] = set()

    def run(self, scene: sunlit.Scene) -> list[float]:
        """Time each tuning. One whose picture is not the first's cannot win."""
        by_schedule: dict[str, sunlit.Renderer] = {}
        expected = None
        for tuning, speeds in self.speeds.items():
            self._use(tuning)
            if tuning.schedule not in by_schedule:
                by_schedule[tuning.schedule] = sunlit.Renderer(scene, device=self._name)
                self._speed(by_schedule[tuning.schedule])  # This builds all that it needs.
            renderer = by_schedule[tuning.schedule]
            rgb = renderer.render(width=64, spp=8, integrator="path_mis").rgb
            expected = rgb if expected is None else expected
            if not compare(rgb, expected).block_mean <= _MOST_LEVELS_APART:
                self.spoilt.add(tuning)
            speeds.append(self._speed(renderer))
        self._use(self._before)
        return [each[-1] for each in self.speeds.values()]

    def settle(self) -> str:
        """Store the winner, by the geometric mean over the scenes."""
        means = {each: statistics.geometric_mean(self.speeds[each]) for each in self.speeds}
        best = max(means.keys() - self.spoilt, key=means.__getitem__)
        if self._before not in self.spoilt and means[best] < LEAST_GAIN * means[self._before]:
            best = self._before
        path = store_tuning(self._device.runtime.device, best)
        gain = f"{means[best] / means[self._before]:.2f} times as fast as {label(self._before)}"
        outcome = "as before" if best == self._before else gain
        return f"Renders on this device will use {label(best)}, {outcome}. Stored in {path}"

    def _use(self, tuning: Tuning) -> None:
        self._device.schedule, self._device.runtime.group_size = tuning


def label(tuning: Tuning) -> str:
    return f"{tuning.schedule} {tuning.group_size}"


def mitsuba_obstacle(variant: str) -> str:
    """Why it cannot run here, or nothing."""
    script = "import sys, mitsuba; mitsuba.set_variant(sys.argv[1])"
    tried = subprocess.run([sys.executable, "-c", script, variant], capture_output=True, text=True)
    if tried.returncode == 0:
        return ""
    if "No module named 'mitsuba'" in tried.stderr:
        return "not installed"
    return "no CUDA here" if variant.startswith("cuda") else "cannot start"


def mitsuba_speed(
    name: str, scene: sunlit.Scene, variant: str, width: int, seconds: float
) -> float:
    """Millions of paths a second, once it has compiled. It does so for each sample count."""
    scene = override(scene, width=width)[0]
    with _start_mitsuba(name, scene, variant) as render:
        pixels = render(0, 4)[0][..., 0].size
        fitting = 4 * seconds / render(1, 4)[1]
        spp = max(1, int(min(fitting, _MOST_PEER_PATHS / pixels)))
        render(0, spp)
        return pixels * spp / render(1, spp)[1] / 1e6


def _start_mitsuba(
    name: str, scene: sunlit.Scene, variant: str
) -> AbstractContextManager[renderers.Render]:
    if name not in scenes.REAL:
        return renderers.start_mitsuba(scene, variant)
    assert scene.camera is not None
    size = scene.camera.width, scene.camera.height
    return renderers.start_on_file(scenes.file_of(name), *size, "independent", variant)
