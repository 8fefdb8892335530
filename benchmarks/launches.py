"""Times each OpenCL launch by the driver's events, on scenes whose paths or steps are long.

python -m benchmarks.launches [--device opencl:0] [--schedule single] [--seconds 2] [SCENE...]

A scene is a name or a file. It fails if a launch takes over 0.2 s.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import pyopencl as cl

import sunlit
from benchmarks.opencl import load, opencl_device
from sunlit.devices.opencl_runtime import seconds_of
from sunlit.devices.opencl_tuning import SCHEDULES
from tools import ordeals

LIMIT = 0.2
SCENES: dict[str, Callable[[], sunlit.Scene]] = {
    "pipe": ordeals.light_pipe,
    "mirrors": ordeals.hall_of_mirrors,
    "cloud": ordeals.dense_cloud,
    "specks": ordeals.specks,
    "veils": ordeals.veils,
    "candle": ordeals.candle,
    "gem": ordeals.gem,
    "shader": ordeals.slow_shader,
    "cliff": ordeals.cliff,
}


@contextmanager
def recording() -> Iterator[list[cl.Event]]:
    launches = []
    enqueue = cl.enqueue_nd_range_kernel

    def noted(*arguments: Any) -> cl.Event:
        launches.append(launch := enqueue(*arguments))
        return launch

    with patch.object(cl, "enqueue_nd_range_kernel", noted):
        yield launches


@click.command()
@click.argument("names", nargs=-1)
@click.option("--device", default="opencl")
@click.option("--schedule", "schedules", type=click.Choice(SCHEDULES), multiple=True)
@click.option("--seconds", default=2.0, help="For each render.")
@click.option("--width", default=32)
def main(
    names: tuple[str, ...], device: str, schedules: tuple[str, ...], seconds: float, width: int
) -> None:
    print("| Scene | Schedule | Rays a path | Launches | Median, ms | Longest, ms |")
    print("|---" * 6 + "|")
    longest = 0.0
    for name in names or SCENES:
        scene = SCENES[name]() if name in SCENES else load(name)
        for schedule in schedules or SCHEDULES:
            opencl_device(device).schedule = schedule
            # From the very first launch, while the budget is still a guess.
            with recording() as launches:
                stats = sunlit.render(scene, device=device, width=width, time_limit=seconds).stats
            times = 1000 * np.array([*map(seconds_of, launches)])
            longest = max(longest, times.max() / 1000)
            counts = f"{stats.rays / stats.paths:,.0f} | {len(times):,}"
            spread = f"{np.median(times):.2f} | {times.max():.0f}"
            print(f"| {name} | {schedule} | {counts} | {spread} |", flush=True)
    print(f"On {opencl_device(device).name}")
    sys.exit(f"A launch took {longest:.2f} s" if longest > LIMIT else 0)


if __name__ == "__main__":
    main()
