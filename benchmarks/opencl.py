"""Checks an OpenCL device against the CPU and against references, and times it.

python -m benchmarks.opencl [--device opencl:0] [--no-check] [--no-time] [--tune] [SCENE...]

A scene is a name or a file. Builds are cold, unless the driver's cache has been given a folder.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click

import sunlit
from benchmarks import scenes
from sunlit.devices import open_device, opencl_runtime
from sunlit.devices.opencl import OpenClDevice
from sunlit.rendering.comparison import compare
from tools.glassware import pool

GROUP_SIZES = 32, 64, 128, 256
EXAMPLES = Path(__file__).parents[1] / "examples"
OWN: dict[str, Callable[[], sunlit.Scene]] = {
    "brass": partial(sunlit.load, EXAMPLES / "brass/scene.xml"),
    "example-room": partial(sunlit.load, EXAMPLES / "room/room.glb"),
    "pool": pool,
}
SHARED = *scenes.FILES, *scenes.REAL


def load(name: str) -> sunlit.Scene:
    if name in OWN:
        return OWN[name]()
    return scenes.load(name) if name in SHARED else sunlit.load(name)


def opencl_device(name: str) -> OpenClDevice:
    """The one that renders in this process get."""
    if not isinstance(device := open_device(name, None), OpenClDevice):
        raise click.BadParameter(f"{name} is not an OpenCL device")
    return device


def check(name: str, there: sunlit.Renderer, here: sunlit.Renderer) -> bool:
    """Rounding steers learning and the aim of photons, so only plain samples are the same."""
    plain = {"width": 120, "spp": 64, "integrator": "path_mis"}
    reference = scenes.reference_of(name) if name in scenes.REAL else None
    usual = {"width": 160 if reference is None else None, "spp": 256}
    default, expected = (each.render(**usual) for each in (there, here))
    theirs, ours = (each.render(**plain) for each in (there, here))
    same = compare(theirs.rgb, ours.rgb)
    brightness = compare(default.rgb, expected.rgb).brightness_ratio
    is_right = same.block_mean <= 1.5 and same.block_p99 <= 8 and abs(brightness - 1) <= 0.03
    is_right &= theirs.stats.nonfinite_samples == default.stats.nonfinite_samples == 0
    line = (
        f"{name}: built in {default.stats.compile_seconds:.1f} s; plain samples "
        f"{same.block_mean:.3f} sRGB levels from the CPU's; default brightness {brightness:.4f}"
    )
    if reference is not None:
        error, usual_error = (compare(x.rgb, reference).block_mean for x in (default, expected))
        is_right &= error <= 1.25 * usual_error
        line += f"; {error:.2f} levels from the reference, and {usual_error:.2f} on the CPU"
    print(line if is_right else f"{line}; WRONG", flush=True)
    return is_right


def speed(renderer: sunlit.Renderer, width: int, seconds: float) -> float:
    stats = renderer.render(width=width, time_limit=seconds).stats
    return stats.paths / stats.render_seconds / 1e6


@click.command()
@click.argument("names", nargs=-1)
@click.option("--device", default="opencl")
@click.option("--check/--no-check", "checks", default=True)
@click.option("--time/--no-time", "times", default=True)
@click.option("--seconds", default=3.0, help="For each timing.")
@click.option("--tune", is_flag=True, help="On a GPU, also try other work-group sizes.")
def main(
    names: tuple[str, ...], device: str, checks: bool, times: bool, seconds: float, tune: bool
) -> None:
    cache = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    for variable in "POCL_CACHE_DIR", "CUDA_CACHE_PATH":
        os.environ.setdefault(variable, cache)
    index = int(device.partition(":")[2] or 0)
    is_gpu = opencl_runtime.is_gpu(opencl_runtime.find_devices()[index])
    timed = partial(speed, width=1280 if is_gpu else 320, seconds=seconds)
    failures = 0
    for name in names or (*OWN, *(SHARED if os.environ.get("SUNLIT_DATA") else ())):
        scene = load(name)
        there, here = (sunlit.Renderer(scene, device=each) for each in (device, "cpu"))
        if checks:
            failures += not check(name, there, here)
        if times:
            print(f"{name}: {timed(there):.2f} Mpaths/s, {timed(here):.2f} on the CPU", flush=True)
        for size in GROUP_SIZES if tune and is_gpu else ():
            with patch.object(opencl_device(device).runtime, "group_size", size):
                print(f"{name}: {timed(there):.2f} Mpaths/s in groups of {size}", flush=True)
    print(f"On {there.device}")
    sys.exit(f"{failures} scenes came out wrong" if failures else 0)


if __name__ == "__main__":
    main()
