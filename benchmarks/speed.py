"""Sunlit beside its peers: paths a second, and time to equal error.

python -m benchmarks.speed [--scenes studio,sun] [--peers Mitsuba]
"""

import statistics
from contextlib import ExitStack
from dataclasses import dataclass

import click
import numpy as np

from benchmarks import renderers, scenes

MAX_BRIGHTNESS_GAP = 0.03


@dataclass(frozen=True)
class Measurement:
    seconds: float
    variance: float
    brightness: float
    paths: int

    @property
    def cost(self) -> float:
        return self.variance * self.seconds


def measure(scene_name: str, names: list[str], spp: int, seeds: int) -> dict[str, Measurement]:
    """The renderers take turns, so that a drift in the machine's speed falls on them all."""
    scene = scenes.load(scene_name)
    with ExitStack() as stack:
        started = {name: stack.enter_context(renderers.start(name, scene)) for name in names}
        for render in started.values():
            render(0, 4)
        rounds = [
            {name: started[name](seed, spp) for name in names} for seed in range(1, seeds + 1)
        ]
    results = {}
    for name in names:
        pictures, seconds = zip(*(each[name] for each in rounds), strict=True)
        results[name] = Measurement(
            statistics.median(seconds),
            scenes.relative_variance(list(pictures)),
            float(np.mean(pictures)),
            spp * scene.camera.width * scene.camera.height,
        )
    return results


@click.command()
@click.option("--scenes", "scene_names", default=",".join(scenes.FILES))
@click.option("--peer", "peers", multiple=True, default=list(renderers.PEERS))
@click.option("--spp", default=64)
@click.option("--seeds", default=3)
def main(scene_names: str, peers: tuple[str, ...], spp: int, seeds: int) -> None:
    for scene_name in scene_names.split(","):
        results = measure(scene_name, ["cpu", *peers], spp, seeds)
        for name, result in results.items():
            print(
                f"{scene_name} {name}: {result.paths / result.seconds / 1e6:.2f} Mpaths/s, "
                f"variance {result.variance:.3g}, cost {result.cost:.3g}, "
                f"brightness {result.brightness:.4f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
