"""Paged textures against the same in memory: python -m benchmarks.paging FOLDER

It makes the files of `gallery` in the folder, unless they are there. The 67 panels have 201 4K
files, which take 7 GB on disk and 12.6 GiB in memory. Each render has a process of its own.

Under the ample budget, the second render reads nothing from disk. With `--panels 40` or fewer, that
budget pages nothing at all.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sunlit
from benchmarks.gallery import gallery, make_files

_AMPLE = 1 << 16  # In MiB.


class Timing(NamedTuple):
    first_picture: float  # Seconds from the files' names to one sample in each pixel.
    renders: list[float]  # The second finds in memory whatever the first has left there.
    peak: float  # Of the process, in MiB.
    picture: NDArray[np.float32]


def measure(options: argparse.Namespace, mebibytes: float) -> Timing:
    sets = make_files(options.folder, options.panels, options.size, options.suffix)
    clock = time.process_time if options.cpu_time else time.perf_counter
    start = clock()
    scene = gallery(sets, options.width, options.width * 9 // 16)
    budget = sunlit.TextureBudget(mebibytes)
    renderer = sunlit.Renderer(scene, device=options.device, textures=budget)
    renderer.render(spp=1, progress=False)
    times = [start, clock()]
    for _ in range(2):
        result = renderer.render(spp=options.spp, progress=False)
        times.append(clock())
    if options.output:
        result.save(options.output)
    first, *renders = np.diff(times).tolist()
    units = 2**20 if sys.platform == "darwin" else 2**10  # In a MiB.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units
    return Timing(first, renders, peak, np.asarray(result))


def in_a_new_process(options: argparse.Namespace, mebibytes: float) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, options, mebibytes).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--panels", type=int, default=67, help="each has three files")
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--suffix", default=".tx", help="such as .png, for untiled files")
    parser.add_argument("--budgets", type=float, nargs="+", default=[_AMPLE, 512], metavar="MIB")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--spp", type=int, default=32)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    parser.add_argument("--output", type=Path, help="for the picture")
    options = parser.parse_args()
    print("budget MiB  first picture s  render s  again s  peak MiB  pixels that differ")
    first = None
    for mebibytes in options.budgets:
        found = in_a_new_process(options, mebibytes)
        first = first or found
        differing = np.count_nonzero((found.picture != first.picture).any(axis=2))
        render, again = found.renders
        print(
            f"{mebibytes:10,.0f}  {found.first_picture:15.1f}  {render:8.1f}  {again:7.1f}  "
            f"{found.peak:8,.0f}  {differing:18,}"
        )


if __name__ == "__main__":
    main()
