"""A head of 50,000 hairs: the time to equal error, against Cycles with each shape of strand.

python -m benchmarks.hair [--spp 64] [-o hair.png]
"""

from pathlib import Path

import click
import numpy as np

from benchmarks.measurements import measure
from benchmarks.renderers import STRANDS
from sunlit.images.writing import write_image
from tools.figurines import head_of_hair


@click.command()
@click.option("--spp", default=64)
@click.option("-o", "output", type=Path, help="Save the pictures side by side.")
def main(spp: int, output: Path | None) -> None:
    scene = head_of_hair()
    found = {name: measure(name, scene, spp) for name in ("cpu", *STRANDS)}
    ours = found["cpu"]
    click.echo("| Renderer | Seconds | Relative variance | Time to equal error | Brightness |")
    click.echo("|---|---|---|---|---|")
    for name, each in found.items():
        click.echo(
            f"| {'Sunlit' if each is ours else name} | {each.seconds:.1f} | {each.variance:.3g} "
            f"| {each.cost / ours.cost:.2f} | {each.mean.mean() / ours.mean.mean():.3f} |"
        )
    if output:
        write_image(output, np.hstack([each.mean for each in found.values()]))


if __name__ == "__main__":
    main()
