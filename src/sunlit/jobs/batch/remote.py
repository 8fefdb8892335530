"""An item of a batch on a Dask worker."""

import functools
import multiprocessing.util
import pickle
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.jobs.batch.folders import collect
from sunlit.jobs.batch.isolation import Children, Outcome
from sunlit.jobs.batch.items import Order, prepare, render_item
from sunlit.rendering.executors.cluster import cancellation, check_build


def wrap_item(source: Path, order: Order, beat: Callable[[], None]) -> bytes:
    """The scene with all that it reads, for a worker that cannot see its files."""
    loaded = prepare(source, order)
    loaded.subject.scene.make_portable()
    return pickle.dumps(loaded)


def run_on_worker(build: str, source: Path | bytes, order: Order, timeout: float | None) -> Outcome:
    """The outcome's value is the manifest, and the results by name. A task takes one thread."""
    check_build(build)
    order = replace(order, options=replace(order.options, threads=order.options.threads or 1))
    is_unwanted = cancellation()
    with tempfile.TemporaryDirectory() as folder:
        work = functools.partial(_unwrap, build, source, order, Path(folder))
        outcome = _children().call(work, timeout, is_unwanted)
        if outcome.status == "done":
            outcome.value = outcome.value, collect(Path(folder))
    return outcome


@functools.cache
def _children() -> Children:
    """A nanny marks its worker as a daemon, which may have no children lest they outlive it.

    These do not: they are stopped when it exits, and end by themselves if it is killed.
    """
    multiprocessing.current_process().daemon = False
    children = Children()
    multiprocessing.util.Finalize(None, children.stop, exitpriority=0)
    return children


def _unwrap(
    build: str, source: Path | bytes, order: Order, folder: Path, beat: Callable[[], None]
) -> dict[str, Any]:
    check_build(build)  # The child may have started long after its worker.
    item = pickle.loads(source) if isinstance(source, bytes) else source
    return render_item(item, order, folder, beat)
