"""`sunlit batch`."""

import collections
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from sunlit.cli.datasets import order_options
from sunlit.cli.interrupts import Interrupts
from sunlit.cli.messages import Status, say
from sunlit.cli.options import FILE, render_options
from sunlit.compiler.workers import usable_cores
from sunlit.errors import SceneError
from sunlit.files.destinations import check_destination
from sunlit.formats import SUFFIXES, suffix_of
from sunlit.jobs.batch.items import Order, is_result
from sunlit.jobs.batch.listing import read_listing
from sunlit.jobs.batch.runner import REPORT, Batch, run_batch
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.executors.cluster import Cluster
from sunlit.rendering.progress_bars import progress_display

_CORES_PER_JOB = 8


@click.command("batch")
@click.argument("inputs", nargs=-1, type=FILE)
@click.option(
    "--list",
    "listing",
    type=click.File("rb"),
    help="A file that names one input on each line; - for standard input.",
)
@click.option("-o", "--output", type=FILE, required=True, help="The folder for all results.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Give up on an input after this long.",
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Local processes.")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler.")
@click.option("--shared-files", is_flag=True, help="Its workers can read the inputs themselves.")
@render_options
@order_options
def batch_command(
    inputs: tuple[Path, ...],
    listing: BinaryIO | None,
    output: Path,
    timeout: float | None,
    jobs: int | None,
    cluster: str | None,
    shared_files: bool,
    order: Order,
) -> None:  # fmt: skip
    """Render each scene or model in INPUTS, which may be folders. A rerun skips what is done."""
    options = order.options
    # To its end before any child starts: on Windows, a pending read of a pipe holds up their start.
    named = [*inputs, *read_listing(listing.read() if listing else b"")]
    found = (path for each in named for path in _expand(each, options, output))
    sources = [*{os.path.realpath(path): path for path in found}.values()]
    if not sources:
        raise click.UsageError("no scene or model was named or found")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SceneError(f"cannot make the folder {output}: {error.strerror}") from None
    check_destination(output / REPORT)
    jobs = jobs or max(1, usable_cores() // (1 if cluster else _CORES_PER_JOB))
    if not cluster:
        threads = options.threads or max(1, usable_cores() // jobs)
        order = replace(order, options=replace(options, threads=threads))

    counts: collections.Counter[str] = collections.Counter()
    with _safe_path(), Interrupts() as interrupts, progress_display() as show:
        connection = interrupts.abandonable(lambda: Cluster(cluster)) if cluster else None
        if connection:
            click.get_current_context().call_on_close(connection.close)
        batch = Batch(order, output, jobs, timeout, connection, shared_files)
        for line in run_batch(batch, sources, lambda: interrupts.received):
            counts[line["status"]] += 1
            if line["error"]:
                say(f"{line['status']}: {line['input']}: {line['error']}")
            show(counts.total() / len(sources))
    summary = ", ".join(f"{count} {status}" for status, count in counts.items()) or "nothing done"
    say(f"{summary}, of {len(sources)}; see {output / REPORT}")
    if interrupts.received:
        sys.exit(Status.INTERRUPTED)
    if counts["done"] + counts["skipped"] < len(sources):
        sys.exit(Status.FAILED)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep a file in the current folder from standing in for a library when a child starts."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


def _expand(path: Path, options: RenderOptions, output: Path) -> list[Path]:
    from sunlit.formats.parts import without_parts  # It imports two readers, which is slow.

    if not os.path.isdir(path):  # noqa: PTH112
        return [] if _is_apple_double(path) else [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if suffix_of(file) in SUFFIXES and file.is_file() and not _is_apple_double(file)
        if not is_result(file, output)
    )
    wholes = without_parts(files, dict(options.defines), options.reading.get("project_root"))
    if len(wholes) < len(files):
        say(f"{path}: leaving out {len(files) - len(wholes)} of its files, which its scenes read")
    return wholes


def _is_apple_double(path: Path) -> bool:
    """macOS keeps a file's attributes in one of these, on foreign disks and in ZIP archives."""
    return path.name.startswith("._") or "__MACOSX" in path.parts
