"""How long the shapes for figures take to build, and then to load.

python -m benchmarks.figure_shapes [--count 100000]
"""

import time
from dataclasses import replace

import click
import numpy as np

import sunlit
from sunlit.scene.shapes import unwelded


@click.command()
@click.option("--count", default=100_000)
def main(count: int) -> None:
    random = np.random.default_rng(0)
    points = random.random((count, 3))
    steps = random.normal(0, 0.01, (count, 3))
    colors = sunlit.colormap(points[:, 0])
    ragged = [each + np.arange(2 + i % 7)[:, None] * steps[i] for i, each in enumerate(points)]
    x, y = np.meshgrid(*[np.linspace(0, 9, round(count**0.5) + 1)] * 2)
    surface = sunlit.Surface(x, y, np.sin(x * y / 9))
    soup = unwelded(replace(surface, normals=None, uvs=None))
    makers = {
        "points with radii": lambda: sunlit.PointCloud(points, np.abs(steps[:, 0]) / 2, colors),
        "segments": lambda: sunlit.Lines(np.stack([points, points + steps], 1), colors=colors),
        "lines of 2 to 8 points": lambda: sunlit.Lines(ragged, colors=colors),
        "arrows": lambda: sunlit.Arrows(points, steps, colors=colors),
        "quads of a surface": lambda: sunlit.Surface(x, y, np.sin(x * y / 9)),
        "quads of a wireframe": lambda: sunlit.Wireframe(surface),
        "loose quads, smoothed": soup.smoothed,
    }
    for name, make in makers.items():
        start = time.perf_counter()
        shape = make()
        built = time.perf_counter() - start
        renderer = sunlit.Renderer(shape)
        renderer.camera()
        loaded = time.perf_counter() - start - built - renderer.compile_seconds
        click.echo(f"{count:,} {name}: {built:.2f} s to build, {loaded:.2f} s to load and frame")


if __name__ == "__main__":
    main()
