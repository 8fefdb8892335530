"""A wax figure, against the random walk of Cycles.

python -m benchmarks.wax [--device D] [--spp 128] [-o wax.png]
"""

from pathlib import Path

import click
import numpy as np

import sunlit
from benchmarks.measurements import measure
from sunlit.images.writing import write_image
from tools.figurines import wax_figure

_BLOCK = 12


@click.command()
@click.option("--device", default="cpu")
@click.option("--spp", default=128)
@click.option("-o", "output", type=Path, help="Save the two pictures side by side.")
def main(device: str, spp: int, output: Path | None) -> None:
    scene = wax_figure()
    ours, theirs = (measure(name, scene, spp) for name in (device, "Cycles"))
    figure = sunlit.render(scene, spp=1, passes=["id.object"]).passes["id.object"] == 1
    height, width = figure.shape[:2]
    shape = height // _BLOCK, _BLOCK, width // _BLOCK, _BLOCK
    is_filled = figure.reshape(shape).mean(axis=(1, 3)) > 0.5
    found, wanted = (each.mean.reshape(*shape, 3).mean(axis=(1, 3)) for each in (ours, theirs))
    ratios = ours.mean[figure].mean(axis=0) / theirs.mean[figure].mean(axis=0)
    gaps = np.abs(found / wanted - 1)[is_filled]
    click.echo(f"The figure's red, green and blue, over Cycles': {np.round(ratios, 4)}")
    click.echo(f"In blocks of {_BLOCK} pixels: {gaps.mean():.1%} apart, {gaps.max():.1%} at most")
    for name, each in ("Sunlit", ours), ("Cycles", theirs):
        click.echo(f"{name}: {each.seconds:.1f} s, relative variance {each.variance:.3g}")
    click.echo(f"Sunlit reaches equal error {theirs.cost / ours.cost:.2f} times as soon")
    if output:
        write_image(output, np.hstack([ours.mean, theirs.mean]))


if __name__ == "__main__":
    main()
