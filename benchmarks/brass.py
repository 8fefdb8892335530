"""Renders the brass example beside Cycles, for docs/images/brass-cycles.jpg.

python -m benchmarks.brass [--spp 256]
"""

import click
import flip_evaluator
import numpy as np

import sunlit
from benchmarks import renderers
from sunlit.images.writing import write_image
from sunlit.scene.color import encode_srgb
from sunlit.scene.overrides import override
from tools.example_assets import EXAMPLES
from tools.pictures import IMAGES


@click.command()
@click.option("--spp", default=256)
def main(spp: int) -> None:
    brass = sunlit.load(EXAMPLES / "brass/scene.xml")
    scene, _ = override(brass, width=450, filter="box", max_depth=12)
    pictures = []
    for name in ("cpu", "Cycles"):
        with renderers.start(name, scene) as render:
            pictures.append(render(0, spp)[0])
    ours, theirs = pictures
    _, error, _ = flip_evaluator.evaluate(encode_srgb(theirs), encode_srgb(ours), "LDR")
    print(f"mean FLIP {error:.4f}; brightness ratio {ours.mean() / theirs.mean():.4f}")
    write_image(IMAGES / "brass-cycles.jpg", np.hstack([ours, theirs, 4 * np.abs(ours - theirs)]))


if __name__ == "__main__":
    main()
