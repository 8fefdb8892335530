"""Working through a batch, here or on a cluster."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sunlit.files.atomic import remove_all_drafts
from sunlit.jobs.batch.folders import finish, store, withdraw
from sunlit.jobs.batch.inputs import InputChecker
from sunlit.jobs.batch.isolation import Children, Outcome
from sunlit.jobs.batch.items import Order, finished_warnings, folder_for, render_item
from sunlit.jobs.batch.remote import run_on_worker, wrap_item
from sunlit.jobs.batch.report import Report
from sunlit.rendering.executors.cluster import Cluster, build

REPORT = "report.jsonl"

_MAX_IN_FLIGHT = 1024
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Batch:
    """`jobs` is the number of local processes. With `shared_files`, workers read the inputs."""

    order: Order
    output: Path
    jobs: int
    timeout: float | None
    cluster: Cluster | None
    shared_files: bool


def run_batch(
    batch: Batch, sources: Iterable[Path], should_stop: Callable[[], bool]
) -> Iterator[dict[str, Any]]:
    """Yield each item's line of the report as it ends."""
    runner = _Runner(batch)
    pending = iter(sources)
    running: set[Future[dict[str, Any]]] = set()
    pool = ThreadPoolExecutor(_MAX_IN_FLIGHT)
    try:
        with closing(Report(batch.output / REPORT)) as report:
            while not should_stop():
                slots = (
                    min(2 * batch.cluster.slots(), _MAX_IN_FLIGHT) if batch.cluster else batch.jobs
                )
                while len(running) < slots and (source := next(pending, None)):
                    running.add(pool.submit(runner.run, source))
                if not running:
                    return
                ended, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                for line in map(Future.result, ended):
                    if line["error"] is not None:
                        if should_stop():  # A signal may be the cause.
                            continue
                        withdraw(batch.output / line["output"])
                    report.add(line)
                    yield line
    finally:
        runner.stopped.set()
        pool.shutdown()
        runner.children.stop()


class _Runner:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.children = Children()
        self.stopped = threading.Event()
        self._inputs = InputChecker()
        self._local_slots = threading.Semaphore(batch.jobs)

    def run(self, source: Path) -> dict[str, Any]:
        start = time.perf_counter()
        folder = folder_for(source, self._batch.output)
        try:
            warnings = finished_warnings(source, self._batch.order, folder, self._inputs)
            if warnings is None:
                outcome = self._make(source, folder)
            else:
                outcome = Outcome("skipped", warnings=warnings)
            if outcome.status == "done":
                finish(folder, outcome.value, outcome.warnings)
        except OSError as error:
            outcome = Outcome("failed", f"{error.filename or source}: {error.strerror}")
        remove_all_drafts(folder)  # Of a killed run, or of a child that was just given up.
        return {
            "input": str(source),
            "output": folder.name,
            "status": outcome.status,
            "error": outcome.error,
            "warnings": outcome.warnings,
            "seconds": round(time.perf_counter() - start, 3),
        }

    def _make(self, source: Path, folder: Path) -> Outcome:
        batch = self._batch
        if batch.cluster is None:
            return self._here(partial(render_item, source, batch.order, folder))
        wrapped = Outcome("done", value=source.absolute())
        if not batch.shared_files:
            wrapped = self._here(partial(wrap_item, source, batch.order))
        if wrapped.status != "done":
            return wrapped
        with batch.cluster.pool() as executor:
            future = executor.submit(
                run_on_worker, build(), wrapped.value, batch.order, batch.timeout
            )
            while wait([future], _POLL_SECONDS).not_done:
                if self.stopped.is_set():
                    return Outcome("failed", "interrupted")
            outcome: Outcome = future.result()
        outcome.warnings = [*dict.fromkeys(wrapped.warnings + outcome.warnings)]
        if outcome.status == "done":
            outcome.value, files = outcome.value
            store(folder, files)
        return outcome

    def _here(self, function: Callable[[Callable[[], None]], Any]) -> Outcome:
        with self._local_slots:
            if self.stopped.is_set():
                return Outcome("failed", "interrupted")
            return self.children.call(function, self._batch.timeout, self.stopped.is_set)
