"""`sunlit render`."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from sunlit.cli.animation import Playback, playback_options, render_frames
from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE, render_options
from sunlit.cli.outputs import Outputs
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.exposure import Progress
from sunlit.rendering.progress_bars import progress_display
from sunlit.rendering.result import Result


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
    help=".png, .jpg, .ppm or .exr, or .mp4 or .gif; repeatable.  [default: SCENE's name as .png]",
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
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers share the work.")
@playback_options
@render_options
def render_command(
    scene_file: Path,
    output: Path | None,
    samples: int | None,
    outputs: tuple[Path, ...],
    stats_file: Path | None,
    checkpoint: Path | None,
    checkpoint_every: float,
    cluster: str | None,
    playback: Playback,
    options: RenderOptions,
) -> None:  # fmt: skip
    """Render SCENE to a picture or an animation. Options override the scene file."""
    if samples is not None:
        if (spp := options.overrides.get("spp")) not in (None, samples):
            raise click.UsageError(f"SAMPLES is {samples}, but --spp is {spp}")
        options.overrides["spp"] = samples
    named = [*filter(None, [output]), *outputs]
    if playback.wants_frames(named):
        render_frames(
            scene_file, named, stats_file, playback, options, cluster=cluster,
            checkpoint=checkpoint, checkpoint_every=checkpoint_every,
        )  # fmt: skip
        return
    files = Outputs(scene_file, named, stats_file, checkpoint, options)

    with Interrupts() as interrupts:
        start = time.perf_counter()
        renderer, inputs = interrupts.abandonable(lambda: options.open(scene_file, cluster))
        load_seconds = time.perf_counter() - start - renderer.compile_seconds
        click.get_current_context().with_resource(renderer)
        files.protect(inputs)
        files.remove_drafts()
        camera = renderer.camera(**options.overrides)
        say(f"Rendering {camera.width}x{camera.height} on {renderer.device}")
        keeping = {"checkpoint": checkpoint, "checkpoint_every": checkpoint_every}
        result = _watch(partial(options.render, renderer, **keeping), files, interrupts)
        stats = replace(result.stats, load_seconds=load_seconds)
        if not stats.spp:
            say("Interrupted before the first sample; no picture was written")
            sys.exit(Status.INTERRUPTED)
        if not files.save(replace(result, stats=stats), is_final=True) or result.checkpoint_failed:
            sys.exit(Status.FAILED)
    outcome = "Interrupted; wrote" if interrupts.received else "Wrote"
    names = ", ".join(map(str, files.pictures))
    say(f"{outcome} {names}: {stats.spp:.6g} spp in {stats.render_seconds:.1f} s")
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)


def _watch(render: Callable[..., Result], files: Outputs, interrupts: Interrupts) -> Result:
    """Show progress, refresh the outputs, and let an interrupt lose no samples."""
    is_sampled = False

    def report(progress: Progress) -> bool:
        nonlocal is_sampled
        is_sampled = progress.fraction >= 1
        interrupts.farewell = None
        show(progress.fraction)
        return interrupts.received

    def refresh(result: Result) -> None:
        interrupts.farewell = None
        if files.save(result, is_final=False) and is_sampled:
            interrupts.farewell = "Interrupted; wrote the picture without passes or denoising"

    with progress_display() as show:
        return interrupts.abandonable(lambda: render(progress=report, preview=refresh))
