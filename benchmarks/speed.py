"""Sunlit beside its peers: paths a second, and time to equal error.

python -m benchmarks.speed [--scenes studio,sun] [--peer Mitsuba] [--output FOLDER]
"""

import statistics
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from benchmarks import renderers, scenes

MAX_BRIGHTNESS_GAP = 0.03
PLOTTED_COUNTS = [4, 16]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    variance: float
    brightness: float
    paths: int

    @property
    def cost(self) -> float:
        return self.variance * self.seconds


def measure(
    scene_name: str, names: list[str], counts: list[int], seeds: int
) -> dict[str, list[Measurement]]:
    """The renderers take turns, so that a drift in the machine's speed falls on them all.

    Mitsuba compiles anew for each sample count. The median of three or more times leaves that out;
    of the two that are only plotted, the lesser does.
    """
    scene = scenes.load(scene_name)
    results = {name: [] for name in names}
    with ExitStack() as stack:
        started = {name: stack.enter_context(renderers.start(name, scene)) for name in names}
        for render in started.values():
            render(0, 4)
        for spp in counts:
            rounds = [
                {name: started[name](seed + 1, spp) for name in names}
                for seed in range(seeds if spp == counts[-1] else 2)
            ]
            for name in names:
                pictures, seconds = zip(*(each[name] for each in rounds), strict=True)
                variance = scenes.relative_variance([*pictures])
                paths = spp * pictures[0][..., 0].size
                results[name].append(
                    Measurement(statistics.median_low(seconds), variance, np.mean(pictures), paths)
                )
    return results


def agrees(ours: Measurement, peer: Measurement) -> bool:
    return abs(ours.brightness / peer.brightness - 1) <= MAX_BRIGHTNESS_GAP


def table(results: dict[str, dict[str, Measurement]]) -> str:
    """Sunlit is the first renderer of each scene."""
    lines = ["| scene | renderer | Mpaths/s | variance | cost | brightness | Sunlit is sooner by |"]
    lines.append("|---" * 7 + "|")
    leads = []
    for scene, by_renderer in results.items():
        ours, *peers = by_renderer.values()
        if not any(agrees(ours, peer) for peer in peers):
            sys.exit(f"On {scene}, no peer's picture agrees with Sunlit's.")
        leads.append(min(peer.cost for peer in peers if agrees(ours, peer)) / ours.cost)
        for name, each in by_renderer.items():
            cells = [
                scene if each is ours else "",
                "Sunlit" if each is ours else name,
                f"{each.paths / each.seconds / 1e6:.2f}",
                f"{each.variance:.3g}",
                f"{each.cost:.3g}",
                f"{each.brightness:.4f}" + ("" if agrees(ours, each) else " (disagrees)"),
                "" if each is ours else f"{each.cost / ours.cost:.1f}x",
            ]
            lines.append(f"| {' | '.join(cells)} |")
    mean = statistics.geometric_mean(leads)
    return (
        "\n".join(lines)
        + f"\n\nAgainst the best peer: geometric mean {mean:.1f}x, least {min(leads):.1f}x\n"
    )


def plot(curves: dict[str, dict[str, list[Measurement]]], path: Path) -> None:
    figure = Figure(figsize=(2.4 * len(curves), 2.9), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (scene, by_renderer) in zip(panels, curves.items(), strict=True):
        for index, (name, points) in enumerate(by_renderer.items()):
            times = [each.seconds for each in points]
            errors = [each.variance for each in points]
            axes.loglog(times, errors, "o-", markersize=3, label=name if index else "Sunlit")
        axes.set(title=scene, xlabel="seconds")
        axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    panels[0].set_ylabel("relative variance")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=80)


@click.command()
@click.option("--scenes", "scene_names", default=",".join(scenes.FILES))
@click.option("--peer", "peers", multiple=True, default=list(renderers.PEERS))
@click.option("--device", default="cpu")
@click.option("--spp", default=64)
@click.option("--seeds", default=3)
@click.option("--output", type=Path, default=Path("build/benchmarks"))
def main(
    scene_names: str, peers: tuple[str, ...], device: str, spp: int, seeds: int, output: Path
) -> None:
    curves = {}
    for scene in scene_names.split(","):
        curves[scene] = measure(scene, [device, *peers], [*PLOTTED_COUNTS, spp], seeds)
        costs = ", ".join(f"{name} {points[-1].cost:.3g}" for name, points in curves[scene].items())
        click.echo(f"{scene}: {costs}", err=True)
    results = {
        scene: {name: points[-1] for name, points in each.items()} for scene, each in curves.items()
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / "speed.md").write_text(table(results))
    plot(curves, output / "speed.png")
    click.echo(table(results))


if __name__ == "__main__":
    main()
