"""`sunlit render`."""

import dataclasses
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.progress import progress_display
from sunlit.files import replacing
from sunlit.formats import load
from sunlit.formats.destinations import check_destination
from sunlit.formats.image import check_writable
from sunlit.rendering.overrides import override
from sunlit.rendering.progressive import Progress
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result, Stats
from sunlit.scene.camera import FILTERS
from sunlit.scene.scene import INTEGRATORS

_FILE = click.Path(path_type=Path)


@click.command("render")
@click.argument("scene_file", metavar="SCENE", type=_FILE)
@click.argument("output", type=_FILE, required=False)
@click.argument("samples", type=int, required=False)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=_FILE,
    multiple=True,
    help=".png, .jpg, .ppm or .exr; repeatable.  [default: SCENE's name as .png]",
)
@click.option("--spp", type=int, help="Samples for each pixel.")
@click.option("-w", "--width", type=int, help="In pixels. Given alone, it keeps the shape.")
@click.option("-h", "--height", type=int, help="Likewise.")
@click.option("--seed", type=int)
@click.option("--max-depth", type=int, help="Surface bounces; 1 is direct light only.")
@click.option(
    "--time",
    "time_limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop after this long. Without --spp, also go on until then.",
)
@click.option("--threads", type=int, help="[default: all cores]")
@click.option("--device", default="auto", metavar="auto|cpu")
@click.option("--filter", type=click.Choice([*FILTERS]))
@click.option("--integrator", type=click.Choice(INTEGRATORS))
@click.option("--stats", "stats_file", type=_FILE, help="Write counts and timings as JSON.")
def render_command(
    scene_file: Path,
    output: Path | None,
    samples: int | None,
    outputs: tuple[Path, ...],
    spp: int | None,
    time_limit: float | None,
    threads: int | None,
    device: str,
    stats_file: Path | None,
    **overrides: Any,
) -> None:  # fmt: skip
    """Render SCENE to a picture. Options override the scene file."""
    if samples is not None and spp not in (None, samples):
        raise click.UsageError(f"SAMPLES is {samples}, but --spp is {spp}")
    spp = spp if samples is None else samples
    pictures = [*filter(None, [output]), *outputs] or [Path(f"{scene_file.stem}.png")]
    for picture in pictures:
        check_writable(picture)
    if stats_file:
        check_destination(stats_file)

    with Interrupts() as interrupts:
        start = time.perf_counter()
        scene = override(interrupts.abandonable(lambda: load(scene_file)), spp=spp, **overrides)
        reading_seconds = time.perf_counter() - start
        renderer = interrupts.abandonable(lambda: Renderer(scene, device=device, threads=threads))
        say(f"Rendering {scene.camera.width}x{scene.camera.height} on {renderer.device}")
        with progress_display() as show:

            def report(progress: Progress) -> bool:
                show(progress.fraction)
                return interrupts.received

            result = renderer.render(spp=spp, time_limit=time_limit, progress=report)
        load_seconds = reading_seconds + result.stats.load_seconds
        stats = dataclasses.replace(result.stats, load_seconds=load_seconds)
        saved = _save(result, pictures, stats, stats_file)
    if not saved:
        sys.exit(Status.FAILED)
    outcome = "Interrupted; wrote" if interrupts.received else "Wrote"
    names = ", ".join(map(str, pictures))
    say(f"{outcome} {names}: {stats.spp:.6g} samples a pixel in {stats.render_seconds:.1f} s")
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)


def _save(result: Result, pictures: list[Path], stats: Stats, stats_file: Path | None) -> bool:
    """Write every file that can be written, and tell whether that was all of them."""
    writers: dict[Path, Callable[[Path], None]] = dict.fromkeys(pictures, result.save)
    if stats_file:
        writers[stats_file] = partial(_write_stats, stats)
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
