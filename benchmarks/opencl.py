"""Checks an OpenCL device against the CPU and against references, and times it.

python -m benchmarks.opencl [--device opencl:0] [--no-check] [--no-time] [--tune] [SCENE...]

A scene is a name or a file. Builds are cold, unless the driver's cache has been given a folder.
`--tune` times each schedule and group size, and Mitsuba on CUDA, and stores the best.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

import sunlit
from benchmarks import scenes
from benchmarks.tuning import Contest, label, mitsuba_obstacle, mitsuba_speed
from sunlit.devices import open_device
from sunlit.devices.opencl import OpenClDevice
from sunlit.devices.opencl_runtime import is_gpu
from sunlit.rendering.comparison import compare
from tools.glassware import pool
from tools.shapes import cube, quad, sphere

EXAMPLES = Path(__file__).parents[1] / "examples"


def box() -> sunlit.Scene:
    """Balls in a closed room. It needs no data folder, and Mitsuba can render it too."""
    room = cube(inward=True, material=sunlit.Diffuse(0.7), to_world=sunlit.scale(2))
    overhead = sunlit.translate((0, 1.9, 0)) @ sunlit.rotate((1, 0, 0), 90) @ sunlit.scale(0.5)
    lamp = quad(material=sunlit.Diffuse(0), light=sunlit.AreaLight(12), to_world=overhead)
    balls = [
        sphere(
            96,
            material=sunlit.Kiss((0.8, 0.5, 0.2), roughness=0.5, metallic=column % 2),
            to_world=sunlit.translate((column - 1, -1.55, -1)) @ sunlit.scale(0.45),
        )
        for column in range(3)
    ]
    camera = sunlit.Camera(sunlit.look_at((0, -0.5, 1.9), (0, -1, -1)), 70, 640, 400)
    return sunlit.Scene([room, lamp, *balls], camera, environment=None, max_depth=8)


OWN: dict[str, Callable[[], sunlit.Scene]] = {
    "box": box,
    "brass": partial(sunlit.load, EXAMPLES / "brass/scene.xml"),
    "example-room": partial(sunlit.load, EXAMPLES / "room/room.glb"),
    "pool": pool,
}
SHARED = *scenes.FILES, *scenes.REAL
FOR_MITSUBA = "box", *SHARED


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
    plain: dict[str, Any] = {"width": 120, "spp": 64, "integrator": "path_mis"}
    reference = scenes.reference_of(name) if name in scenes.REAL else None
    usual: dict[str, Any] = {"width": 160 if reference is None else None, "spp": 256}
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


def tune(name: str, names: Sequence[str], width: int, seconds: float, variant: str) -> None:
    contest = Contest(name, opencl_device(name), partial(speed, width=width, seconds=seconds))
    obstacle = mitsuba_obstacle(variant)
    headings = "Mpaths/s", *map(label, contest.speeds), f"Mitsuba, {variant}"
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for each in names:
        scene = load(each)
        cells = [each, *(f"{rate:.2f}" for rate in contest.run(scene))]
        if obstacle or each not in FOR_MITSUBA:
            cells.append(obstacle or "cannot read this scene")
        else:
            cells.append(f"{mitsuba_speed(each, scene, variant, width, seconds):.2f}")
        print(f"| {' | '.join(cells)} |", flush=True)
    for tuning in sorted(contest.spoilt):
        print(f"{label(tuning)} gave a wrong picture, and cannot win")
    print(contest.settle())


@click.command()
@click.argument("names", nargs=-1)
@click.option("--device", default="opencl")
@click.option("--check/--no-check", "checks", default=True)
@click.option("--time/--no-time", "times", default=True)
@click.option("--seconds", default=3.0, help="For each timing.")
@click.option("--tune", "tunes", is_flag=True, help="Store the best schedule and group size.")
@click.option("--mitsuba", "variant", default="cuda_ad_rgb", help="Its variant, for --tune.")
def main(
    names: tuple[str, ...], device: str, checks: bool, times: bool, seconds: float, tunes: bool,
    variant: str,
) -> None:  # fmt: skip
    cache = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    for variable in "POCL_CACHE_DIR", "CUDA_CACHE_PATH":
        os.environ.setdefault(variable, cache)
    width = 1280 if is_gpu(opencl_device(device).runtime.device) else 320
    timed = partial(speed, width=width, seconds=seconds)
    names = names or (*OWN, *(SHARED if os.environ.get("SUNLIT_DATA") else ()))
    failures = 0
    for name in names if checks or times else ():
        scene = load(name)
        there, here = (sunlit.Renderer(scene, device=each) for each in (device, "cpu"))
        if checks:
            failures += not check(name, there, here)
        if times:
            print(f"{name}: {timed(there):.2f} Mpaths/s, {timed(here):.2f} on the CPU", flush=True)
    print(f"On {opencl_device(device).name}")
    if failures:
        sys.exit(f"{failures} scenes came out wrong")
    if tunes:
        tune(device, names, width, seconds, variant)


if __name__ == "__main__":
    main()
