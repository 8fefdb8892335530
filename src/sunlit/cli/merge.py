"""`sunlit merge`."""

import sys
from pathlib import Path

import click

from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE
from sunlit.files.atomic import remove_drafts
from sunlit.files.destinations import check_destination, check_not_inputs
from sunlit.images.pages import Page
from sunlit.images.writing import check_writable, write_image
from sunlit.rendering.checkpoints.file import merge
from sunlit.rendering.result import MAX_EXPOSURE
from sunlit.scene import checks
from sunlit.scene.scene import VIEWS, WHITE


@click.command("merge")
@click.argument("checkpoints", nargs=-1, required=True, type=FILE)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=FILE,
    multiple=True,
    required=True,
    help="A picture or, with the inputs' extension, a checkpoint; repeatable.",
)
@click.option("--exposure", type=click.FloatRange(-MAX_EXPOSURE, MAX_EXPOSURE), default=0.0)
@click.option("--view", type=click.Choice(VIEWS))
def merge_command(
    checkpoints: tuple[Path, ...], outputs: tuple[Path, ...], exposure: float, view: str | None
) -> None:  # fmt: skip
    """Combine CHECKPOINTS of one scene, made with different seeds, by their sample counts."""
    is_checkpoint = {output: output.suffix == checkpoints[0].suffix for output in outputs}
    for output in outputs:
        (check_destination if is_checkpoint[output] else check_writable)(output)
    check_not_inputs(outputs, checkpoints)
    merged = merge(checkpoints)
    settings = merged.identity.latest
    background = checks.optional(checks.color(1))("background", settings.get("background"))
    rgb, alpha = merged.film.picture(WHITE if settings.get("transparency") else background)
    page = None
    if background and alpha is not None:
        page = Page(background, alpha)
        rgb += page.light()
        alpha = None
    with Interrupts() as interrupts:  # Files that have been begun are finished.
        for output in outputs:
            remove_drafts(output)
            if is_checkpoint[output]:
                merged.write(output)
            else:
                write_image(
                    output, rgb, alpha, view=view or merged.view, exposure=exposure, page=page
                )
    say(f"Wrote {', '.join(map(str, outputs))}: {merged.film.spp():.6g} spp")
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)
