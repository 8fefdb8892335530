"""Checks an OpenCL device against the CPU, and times it.

python -m benchmarks.opencl [--device opencl:0] [--tune]
"""

import os
import sys
import tempfile
from pathlib import Path

import click

import sunlit
from benchmarks import scenes
from sunlit.devices import opencl_runtime
from sunlit.rendering.comparison import compare
from tools.glassware import pool

SECONDS = 3
GROUP_SIZES = 32, 64, 128, 256


def speed(renderer: sunlit.Renderer, width: int) -> float:
    stats = renderer.render(width=width, time_limit=SECONDS).stats
    return stats.paths / stats.render_seconds / 1e6


def all_scenes() -> dict[str, sunlit.Scene]:
    examples = Path(__file__).parents[1] / "examples"
    found = {
        "brass": sunlit.load(examples / "brass/scene.xml"),
        "example room": sunlit.load(examples / "room/room.glb"),
        "pool": pool(),
    }
    if os.environ.get("SUNLIT_DATA"):
        found |= {name: scenes.load(name) for name in scenes.FILES}
        found["cornell.in"] = sunlit.load(scenes.data_folder() / "scenes/cltracer/cornell.in")
    return found


@click.command()
@click.option("--device", default="opencl")
@click.option("--tune", is_flag=True, help="On a GPU, also try other work-group sizes.")
def main(device: str, tune: bool) -> None:
    cache = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    os.environ |= dict.fromkeys(("POCL_CACHE_DIR", "CUDA_CACHE_PATH"), cache)
    is_gpu = opencl_runtime.is_gpu(
        opencl_runtime.find_devices()[int(device.partition(":")[2] or 0)]
    )
    width = 1920 if is_gpu else 320
    failures = 0
    print("| scene | cold build, s | Mpaths/s | on the CPU device | difference, sRGB levels |")
    print("|---" * 5 + "|")
    for name, scene in all_scenes().items():
        there, here = (sunlit.Renderer(scene, device=each) for each in (device, "cpu"))
        default, expected = (each.render(width=120, spp=64) for each in (there, here))
        # Rounding steers the aim of photons, so only plain samples are the same on both.
        theirs, ours = (
            each.render(width=120, spp=64, integrator="path_mis") for each in (there, here)
        )
        difference = compare(theirs.rgb, ours.rgb)
        is_right = difference.block_mean <= 1.5 and difference.block_p99 <= 8
        is_right &= abs(default.rgb.mean() / expected.rgb.mean() - 1) <= 0.03
        is_right &= theirs.stats.nonfinite_samples == default.stats.nonfinite_samples == 0
        failures += not is_right
        figures = default.stats.compile_seconds, speed(there, width), speed(here, width)
        verdict = f"{difference.block_mean:.3f}{'' if is_right else ' WRONG'}"
        print("| {} | {:.1f} | {:.2f} | {:.2f} | {} |".format(name, *figures, verdict), flush=True)
        if tune and is_gpu:
            default = opencl_runtime.GPU_GROUP_SIZE
            for size in GROUP_SIZES:
                opencl_runtime.GPU_GROUP_SIZE = size
                print(f"| in groups of {size} | | {speed(there, width):.2f} | | |")
            opencl_runtime.GPU_GROUP_SIZE = default
    print(f"\n{there.device}, {width} pixels wide")
    sys.exit(f"{failures} scenes came out wrong" if failures else 0)


if __name__ == "__main__":
    main()
