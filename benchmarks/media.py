"""Sunlit beside Mitsuba's `volpath` on the scenes with media: time to equal error.

python -m benchmarks.media [--scenes smoke,teapot-full] [--device D] [--spp N] [--no-peer]

Mitsuba's time is that of the faster of its scalar and LLVM variants. Its `multijitter` sampler
gives a wrong picture of `smoke`, which therefore keeps the sampler in its file.
"""

from collections.abc import Iterable

import click
import numpy as np
from numpy.typing import NDArray

import sunlit
from benchmarks import renderers, scenes
from benchmarks.measurements import Measurement, fresh_seeds, measure_sunlit
from benchmarks.references import reference_for
from sunlit.rendering.comparison import compare

SCENES = "smoke", "teapot-full", "volumetric-caustic"
SAMPLERS = {"smoke": "independent"}
VARIANTS = "llvm_ad_rgb", "scalar_rgb"
SEEDS = 3
TRIAL_SPP = 4


def measure_mitsuba(scene: str, spp: int, reference: NDArray[np.float32]) -> Measurement:
    height, width, _ = reference.shape
    sampler = SAMPLERS.get(scene, "multijitter")

    def shots(variant: str, seeds: Iterable[int], spp: int) -> list[tuple[NDArray, float]]:
        file = scenes.file_of(scene)
        with renderers.start_on_file(file, width, height, sampler, variant) as render:
            return [render(seed, spp) for seed in seeds]

    variant = min(VARIANTS, key=lambda each: shots(each, (1, 1), TRIAL_SPP)[-1][1])
    pictures, seconds = zip(*shots(variant, fresh_seeds(SEEDS), spp), strict=True)
    return Measurement.of([each[..., :3] for each in pictures], min(seconds), reference)


def row(scene: str, name: str, found: Measurement, reference: NDArray[np.float32]) -> str:
    brightness = compare(found.mean, reference).brightness_ratio
    numbers = f"{found.seconds:.1f} | {found.variance:.3g} | {found.cost:.3g}"
    return f"| {scene} | {name} | {numbers} | {brightness:.3f} |"


@click.command()
@click.option("--scenes", "names", default=",".join(SCENES))
@click.option("--device", default="cpu")
@click.option("--spp", default=256)
@click.option("--peer/--no-peer", default=True)
def main(names: str, device: str, spp: int, peer: bool) -> None:
    click.echo(
        "| scene | renderer | seconds | variance | cost | brightness | Sunlit is sooner by |"
    )
    click.echo("|---" * 7 + "|")
    for scene in names.split(","):
        file = scenes.file_of(scene)
        reference, _ = reference_for(file)
        height, width, _ = reference.shape
        renderer = sunlit.Renderer(sunlit.load(file), device=device)
        settings = {"width": width, "height": height, "filter": "box", "spp": spp}
        ours = measure_sunlit(renderer, reference, SEEDS, **settings)
        click.echo(f"{row(scene, 'Sunlit', ours, reference)} |")
        if peer:
            theirs = measure_mitsuba(scene, spp, reference)
            click.echo(f"{row('', 'Mitsuba', theirs, reference)} {theirs.cost / ours.cost:.1f}x |")


if __name__ == "__main__":
    main()
