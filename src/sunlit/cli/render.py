"""`sunlit render`."""

import dataclasses
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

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
from sunlit.rendering.result import Stats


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
@recipe_options
def render_command(
    scene_file: Path,
    output: Path | None,
    samples: int | None,
    outputs: tuple[Path, ...],
    stats_file: Path | None,
    recipe: Recipe,
) -> None:  # fmt: skip
    """Render SCENE to a picture. Options override the scene file."""
    if samples is not None:
        if (spp := recipe.overrides.get("spp")) not in (None, samples):
            raise click.UsageError(f"SAMPLES is {samples}, but --spp is {spp}")
        recipe.overrides["spp"] = samples
    pictures = _choose_pictures(scene_file, [*filter(None, [output]), *outputs], recipe)
    others = [*filter(None, [stats_file])]
    for path in others:
        check_destination(path)

    with Interrupts() as interrupts:
        start = time.perf_counter()
        scene = interrupts.abandonable(lambda: recipe.read(scene_file))
        reading_seconds = time.perf_counter() - start
        renderer = interrupts.abandonable(lambda: recipe.renderer(scene))
        check_not_inputs([*pictures, *others], [scene_file, *renderer.image_files])
        camera = renderer.camera(**recipe.overrides)
        say(f"Rendering {camera.width}x{camera.height} on {renderer.device}")
        with progress_display() as show:

            def report(progress: Progress) -> bool:
                show(progress.fraction)
                return interrupts.received

            result = recipe.render(renderer, progress=report)
        load_seconds = reading_seconds + result.stats.load_seconds
        stats = dataclasses.replace(result.stats, load_seconds=load_seconds)
        save: Callable[[Path], None] = partial(result.save, exposure=recipe.exposure)
        writers = dict.fromkeys(pictures, save)
        if stats_file:
            writers[stats_file] = partial(_write_stats, stats)
        if not _write_all(writers):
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
