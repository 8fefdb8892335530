"""The error of the default integrator against samples, with plain path tracing as the truth.

python -m benchmarks.convergence [--most-spp 4096] [-o convergence.png]
"""

from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

import sunlit
from benchmarks import scenes
from tools.glassware import ball_under_a_lamp

_WIDTH = 64
_FEWEST_SEEDS = 4
# Over all seeds. With fewer, short renders miss rare glints, and seem better than they are.
_FEWEST_SAMPLES = 4096


class Estimate(NamedTuple):
    mean: float
    standard_error: float

    @classmethod
    def over_pixels(cls, picture: NDArray[np.float64]) -> "Estimate":
        values = picture.mean(axis=2)
        return cls(values.mean(), values.std() / np.sqrt(values.size))

    def __str__(self) -> str:
        return f"{self.mean:.3g} ± {self.standard_error:.1g}"


def pictures(renderer: sunlit.Renderer, seeds: range, **settings: object) -> NDArray[np.float64]:
    results = [renderer.render(width=_WIDTH, filter="box", seed=seed, **settings) for seed in seeds]
    return np.array([each.rgb for each in results], np.float64)


def measure(scene: sunlit.Scene, counts: list[int]) -> dict[str, list[Estimate]]:
    """Relative mean squares. In the product of the errors from two truths, their noise cancels."""
    renderer = sunlit.Renderer(scene)
    first, second = pictures(renderer, range(2), spp=8 * counts[-1], integrator="path_mis")
    weights = 1 / (((first + second) / 2) ** 2 + 0.01)
    curves: dict[str, list[Estimate]] = {"auto": [], "auto, noise alone": [], "path_mis": []}
    for spp in counts:
        seeds = range(2, 2 + max(_FEWEST_SEEDS, _FEWEST_SAMPLES // spp))
        for integrator in "auto", "path_mis":
            found = pictures(renderer, seeds, spp=spp, integrator=integrator)
            squares = np.mean((found - first) * (found - second), axis=0)
            curves[integrator].append(Estimate.over_pixels(squares * weights))
            if integrator == "auto":
                variances = found.var(axis=0, ddof=1)
                curves["auto, noise alone"].append(Estimate.over_pixels(variances * weights))
                brightness = found.mean() / np.mean([first, second])
        figures = ", ".join(f"{name} {curve[-1]}" for name, curve in curves.items())
        click.echo(f"{spp} samples: {figures}; brightness {brightness:.4f}")
    return curves


def draw(axes: Axes, counts: list[int], label: str, curve: list[Estimate]) -> None:
    """A band that runs off the bottom is an error too small for the truths to show."""
    means, errors = np.transpose(curve)
    style = ":" if "noise" in label else "o-"
    (line,) = axes.loglog(counts, np.ma.masked_less(means, 0), style, markersize=3, label=label)
    axes.fill_between(counts, means - errors, means + errors, color=line.get_color(), alpha=0.2)


@click.command()
@click.option("--most-spp", default=4096)
@click.option("-o", "plot", type=Path, default=Path("convergence.png"))
def main(most_spp: int, plot: Path) -> None:
    counts = [4**power for power in range(2, most_spp.bit_length() // 2 + 1)]
    named = {"room": scenes.load("room"), "a ball's caustic": ball_under_a_lamp()}
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    for axes, (name, scene) in zip(figure.subplots(1, len(named)), named.items(), strict=True):
        click.echo(name)
        for label, curve in measure(scene, counts).items():
            draw(axes, counts, label, curve)
        axes.set(title=name, xlabel="samples for each pixel", ylabel="relative mean squared error")
        axes.legend()
    figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main()
