"""`sunlit view`."""

import os
from pathlib import Path

import click

from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE, live_options
from sunlit.jobs.options import RenderOptions
from sunlit.viewer.handle import LOOPBACK, Viewer


@click.command("view")
@click.argument("scene_file", metavar="SCENE", type=FILE)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N",
              help="[default: any that is free]")  # fmt: skip
@click.option("--host", default=LOOPBACK, metavar="ADDRESS", show_default=True,
              help="The address to listen on.")  # fmt: skip
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@live_options
def view_command(
    scene_file: Path, port: int, host: str, no_browser: bool, options: RenderOptions
) -> None:
    """Show SCENE live in the browser, and reload it when it is saved.

    SCENE may also be a Python script that makes a `scene`, which is then run.
    """
    from sunlit.viewer.sources import from_file  # The other commands do not pay for this.

    source = from_file(scene_file, options)
    with Interrupts() as interrupts, Viewer(source, options, host, port) as viewer:
        viewer.announce(opens_browser=not no_browser)
        viewer.wait(until=lambda: interrupts.received)
    if viewer.is_edited:  # They are nowhere else.
        say("\nYour edits, as Python:\n")
        print(viewer.python, end="", flush=True)
    os._exit(Status.INTERRUPTED)  # A load or a compile may be under way, and has nothing to save.
