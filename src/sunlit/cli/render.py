"""`sunlit render`."""

import dataclasses
import json
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE, recipe_options
from sunlit.cli.progress import progress_display
from sunlit.files import replacing
from sunlit.formats.destinations import check_destination, check_not_inputs
from sunlit.formats.image import check_writable, is_linear
from sunlit.rendering.progressive import Progress
from sunlit.rendering.recipe import Recipe
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result, Stats


@click.command("render")
@click.argument("scene_file", metavar="SCENE", type=FILE)
@click.argument("output", type=FILE, required=False)
@click.argument("samples", type=int, required=False)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=FILE,
    multiple=True,
    help=".png, .jpg, .ppm or .exr; repeatable.  [default: SCENE's name as .png]",
)
@click.option("--stats", "stats_file", type=FILE, help="Write counts and timings as JSON.")
@click.option("--checkpoint", type=FILE, help="Resume from this file, and save to it.")
@click.option(
    "--checkpoint-every",
    type=click.FloatRange(0, min_open=True),
    default=60.0,
    metavar="SECONDS",
    show_default=True,
    help="Also how often outputs are refreshed.",
)
@click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers share the frame."
)
@recipe_options
def render_command(
    scene_file: Path,
    output: Path | None,
    samples: int | None,
    outputs: tuple[Path, ...],
    stats_file: Path | None,
    checkpoint: Path | None,
    checkpoint_every: float,
    cluster: str | None,
    recipe: Recipe,
) -> None:  # fmt: skip
    """Render SCENE to a picture. Options override the scene file."""
    if samples is not None:
        if (spp := recipe.overrides.get("spp")) not in (None, samples):
            raise click.UsageError(f"SAMPLES is {samples}, but --spp is {spp}")
        recipe.overrides["spp"] = samples
    pictures = _choose_pictures(scene_file, [*filter(None, [output]), *outputs], recipe)
    destinations = [*pictures, *filter(None, [stats_file, checkpoint])]
    for path in destinations[len(pictures) :]:
        check_destination(path)
    if len({path.resolve() for path in destinations}) < len(destinations):
        raise click.UsageError("one file is named for two outputs")

    def save(result: Result, stats_file: Path | None = None) -> bool:
        write: Callable[[Path], None] = partial(result.save, exposure=recipe.exposure)
        stats = {stats_file: partial(_write_stats, result.stats)} if stats_file else {}
        return _write_all(dict.fromkeys(pictures, write) | stats)

    def refresh(result: Result) -> None:
        with warnings.catch_warnings(action="ignore"):
            save(result)

    with Interrupts() as interrupts:
        start = time.perf_counter()
        scene = interrupts.abandonable(lambda: recipe.read(scene_file))
        reading_seconds = time.perf_counter() - start
        hardware: dict[str, Any] = {
            "device": recipe.device,
            "threads": recipe.threads,
            "cluster": cluster,
        }
        renderer = interrupts.abandonable(
            lambda: Renderer(scene, textures=recipe.textures, **hardware)
        )
        click.get_current_context().with_resource(renderer)
        check_not_inputs(destinations, [scene_file, *renderer.image_files])
        camera = renderer.camera(**recipe.overrides)
        say(f"Rendering {camera.width}x{camera.height} on {renderer.device}")
        with progress_display() as show:

            def report(progress: Progress) -> bool:
                show(progress.fraction)
                return interrupts.received

            keeping = {"checkpoint": checkpoint, "checkpoint_every": checkpoint_every}
            result = recipe.render(renderer, progress=report, preview=refresh, **keeping)
        stats = replace(result.stats, load_seconds=reading_seconds + result.stats.load_seconds)
        if interrupts.received and not stats.spp:
            say("Interrupted before the first sample; no picture was written")
            sys.exit(Status.INTERRUPTED)
        if not save(replace(result, stats=stats), stats_file) or result.checkpoint_failed:
            sys.exit(Status.FAILED)
    outcome = "Interrupted; wrote" if interrupts.received else "Wrote"
    names = ", ".join(map(str, pictures))
    say(f"{outcome} {names}: {stats.spp:.6g} spp in {stats.render_seconds:.1f} s")
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)


def _choose_pictures(scene_file: Path, named: list[Path], recipe: Recipe) -> list[Path]:
    suffixes = [".png", ".exr"] if recipe.passes else [".png"]
    pictures = named or [Path(scene_file.stem + suffix) for suffix in suffixes]
    for picture in pictures:
        check_writable(picture)
    if recipe.passes and not any(map(is_linear, pictures)):
        raise click.UsageError("--passes needs an output that ends in .exr")
    return pictures


def _write_all(writers: dict[Path, Callable[[Path], None]]) -> bool:
    """Write every file that can be written, and tell whether that was all of them."""
    failures = 0
    for path, write in writers.items():
        try:
            write(path)
        except (OSError, ValueError) as error:
            reason = (
                f"cannot write {path}: {error.strerror}" if isinstance(error, OSError) else error
            )
            say(f"error: {reason}")
            failures += 1
    return not failures


def _write_stats(stats: Stats, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(dataclasses.asdict(stats), indent=2) + "\n")
