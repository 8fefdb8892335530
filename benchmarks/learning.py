"""What learning gives: against plain path tracing, and technique by technique.

python -m benchmarks.learning plain [--scenes kitchen,sun] [--spp 16] [--shrink 2]
python -m benchmarks.learning techniques [--scenes living-room] [--spp 64]
"""

import statistics
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from typing import Any
from unittest import mock

import click
import numpy as np

import sunlit
from benchmarks import scenes
from benchmarks.measurements import Measurement, measure_sunlit
from sunlit.compiler import types
from sunlit.kernels.learning import advice
from sunlit.kernels.learning.records import Option
from sunlit.rendering.learning import course, fitting
from sunlit.rendering.learning.pixels import Marks


def _by_throughput() -> AbstractContextManager[Any]:
    """With no demand for rays, roulette is as cautious as that of plain paths."""
    stack = ExitStack()
    stack.enter_context(mock.patch.object(fitting, "set_demands"))
    stack.enter_context(mock.patch.object(advice, "_CAUTION", 2.0))
    return stack


SWITCHES: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "splitting and roulette": _by_throughput,
    "guiding": lambda: mock.patch.object(fitting, "MOST_GUIDING", 0),
    "light choice": lambda: mock.patch.object(
        course, "light_options", return_value=types.zeros(Option, 0)
    ),
    "samples for noisy pixels": lambda: mock.patch.object(
        Marks, "learned_goals", lambda marks: 2 * marks.tiles["done"]
    ),
    "photons' share and aim": lambda: mock.patch.object(course, "tune", return_value=None),
}
"""Each turns its technique off."""


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--scenes", "scene_names", default=",".join([*scenes.REAL, *scenes.FILES]))
@click.option("--spp", default=16)
@click.option("--seeds", default=3)
@click.option("--shrink", default=1, help="Divide the width and the height by this.")
def plain(scene_names: str, spp: int, seeds: int, shrink: int) -> None:
    """The default's cost over that of `path_mis`. The two take turns."""
    for name in scene_names.split(","):
        renderer = sunlit.Renderer(scenes.load(name), device="cpu")
        width = renderer.camera().width // shrink
        turns = [
            [
                renderer.render(width=width, spp=spp, seed=seed + 1, integrator=each)
                for each in ("auto", "path_mis")
            ]
            for seed in range(seeds)
        ]
        reference = scenes.reference_of(name) if shrink == 1 else None
        if reference is None:
            reference = np.mean([each.rgb for turn in turns for each in turn], axis=0)
        ours, theirs = (
            Measurement.of_results([*each], reference) for each in zip(*turns, strict=True)
        )
        click.echo(
            f"{name}: cost {ours.cost / theirs.cost:.2f}, variance "
            f"{ours.variance / theirs.variance:.2f}, time {ours.seconds / theirs.seconds:.2f}, "
            f"brightness {ours.mean.mean() / theirs.mean.mean():.4f}"
        )


@main.command()
@click.option("--scenes", "scene_names", default="living-room,dining-room,veach-ajar")
@click.option("--spp", default=64)
@click.option("--seeds", default=2)
def techniques(scene_names: str, spp: int, seeds: int) -> None:
    """Gains in variance times rays, which the machine's load cannot disturb."""
    loaded = {name: scenes.load(name) for name in scene_names.split(",")}

    def efforts(left_out: Collection[str]) -> list[float]:
        with ExitStack() as stack:
            stack.enter_context(mock.patch.object(course, "_has_paid", return_value=True))
            for name in left_out:
                stack.enter_context(SWITCHES[name]())
            found = [
                measure_sunlit(
                    sunlit.Renderer(scene, device="cpu"), scenes.reference_of(name), seeds, spp=spp
                )
                for name, scene in loaded.items()
            ]
        return [each.variance * each.rays for each in found]

    def gains(worse: list[float], better: list[float]) -> str:
        ratios = np.divide(worse, better)
        return f"{statistics.geometric_mean(ratios):.2f}x ({', '.join(f'{x:.2f}' for x in ratios)})"

    none = efforts(SWITCHES)
    every = efforts([])
    click.echo(f"| technique | alone | last |\n|---|---|---|\n| all | {gains(none, every)} | |")
    for name in SWITCHES:
        alone = gains(none, efforts(SWITCHES.keys() - {name}))
        click.echo(f"| {name} | {alone} | {gains(efforts([name]), every)} |")


if __name__ == "__main__":
    main()
