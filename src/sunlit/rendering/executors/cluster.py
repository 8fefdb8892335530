"""Sharing one frame among the workers of a Dask cluster. Dask does the scheduling."""

import functools
import hashlib
import importlib.metadata
import logging
import math
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.types import dtype_of
from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.base import Executor, Outlook, Term, Traced, Turn
from sunlit.rendering.executors.choice import open_executor
from sunlit.rendering.executors.inline import InlineExecutor
from sunlit.rendering.executors.residents import Resident
from sunlit.rendering.executors.turns import Finished, run_term
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.photons.scouting import may_need_photons
from sunlit.rendering.sweeps import TaskSizer

TASK_SECONDS = 1.0
CONNECT_SECONDS = 5
PAUSED_SECONDS = 120.0
"""Workers that are all paused and idle for this long are waiting for memory that will not come."""

_SLOTS_AT_FULL_RATE = 50  # A larger cluster gets longer tasks, not more than a scheduler can pass.
_MAX_SAMPLES = 512
_CENSUS_SECONDS = 2.0
_PATHS_FOR_A_PHOTON = 8  # At least, in a part of a round, unless threads would be idle.
_AFFORDABLE_SHARE = 0.5  # Photons for each path, if all threads trace those of every round.

_log = logging.getLogger(__name__)
_loading = threading.Lock()


class Cluster:
    """A connection to a scheduler, from its address or from a `distributed.Client`."""

    def __init__(self, cluster: Any) -> None:
        try:
            import distributed
        except ImportError:
            raise SceneError(
                'a cluster needs Sunlit\'s extra "cluster": pip install distributed'
            ) from None
        self._failures = OSError, CancelledError, distributed.KilledWorker
        self.client: Any = cluster
        self._is_ours = isinstance(cluster, str)
        if isinstance(cluster, str):
            try:
                self.client = distributed.Client(
                    cluster, timeout=CONNECT_SECONDS, set_as_default=False
                )  # type: ignore[no-untyped-call]
            except (OSError, ValueError, TypeError) as error:
                raise DeviceError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        elif not isinstance(cluster, distributed.Client):
            raise SceneError(f"cluster must be an address or a distributed.Client, not {cluster!r}")
        self._slots = 1
        self._last_ran = time.monotonic()
        self._is_starved = False
        self._closed = threading.Event()
        self._checked: set[str] = set()
        self._failure: DeviceError | None = None
        try:
            self._check_scheduler()
            self._take_census()
        except DeviceError:
            self.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        """A client that the caller made stays open."""
        self._closed.set()
        if self._is_ours:
            _briefly(self.client.close)

    def slots(self) -> int:
        # Tasks that were in flight when the connection broke may never be answered.
        if self.client.status != "running":
            raise DeviceError("the cluster failed: the scheduler is gone")
        if self._failure:
            raise self._failure
        if self._is_starved:
            raise DeviceError("the cluster's workers are out of memory; raise their --memory-limit")
        return max(1, self._slots)

    @contextmanager
    def pool(self) -> Iterator[Any]:
        pool = self.client.get_executor(pure=False)
        try:
            with self.reporting():
                yield pool
        finally:
            if self.client.status == "running":
                _briefly(lambda: pool.shutdown(wait=False))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        # Scenes travel inside tasks on purpose: the scheduler can then give them to any worker,
        # even after all that held them are gone.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield
        except self._failures as error:
            raise DeviceError(
                f"the cluster failed: {str(error) or 'the scheduler is gone'}"
            ) from None

    def _check_scheduler(self) -> None:
        try:
            self.client.run_on_scheduler(check_build, build())
        except Exception as error:  # Whatever the scheduler raised, such as an ImportError.
            raise DeviceError(f"the scheduler cannot be used: {error}") from None

    def _take_census(self) -> None:
        with self.reporting():
            threads = self.client.nthreads()
            new = [*threads.keys() - self._checked]
            answers = (
                self.client.run(check_build, build(), workers=new, on_error="return") if new else {}
            )
        for worker, answer in answers.items():
            if answer is not None and not isinstance(answer, OSError):  # That one has just left.
                raise DeviceError(f"the worker at {worker} cannot be used: {answer}")
        if not threads and self._slots:
            _log.info("Waiting for a worker to join the cluster")
        self._slots = sum(threads.values())
        self._checked = {*threads}

    def _check_memory(self) -> None:
        """Dask pauses a worker at 80% of its limit. One that has loaded a scene goes on."""
        with self.reporting():
            are_stuck = self.client.run_on_scheduler(_are_all_stuck)
        now = time.monotonic()
        if not are_stuck:
            self._last_ran = now
        self._is_starved = now - self._last_ran > PAUSED_SECONDS

    def _watch(self) -> None:
        """On a thread of its own, so that a silent scheduler cannot hold up an interrupt."""
        while not self._closed.wait(_CENSUS_SECONDS) and self.client.status == "running":
            try:
                self._take_census()
                self._check_memory()
            except DeviceError as error:
                self._failure = error
                return
            except RuntimeError:  # The client was closed meanwhile.
                return


def _are_all_stuck(dask_scheduler: Any) -> bool:
    """A paused worker finishes the tasks that it has begun, which may free its memory."""
    workers = dask_scheduler.workers.values()
    return {each.status.name == "paused" and not each.executing for each in workers} == {True}


def _briefly(farewell: Callable[[], object]) -> None:
    """Tell the scheduler something, without waiting long for one that does not answer."""

    def attempt() -> None:
        with suppress(OSError, RuntimeError, CancelledError):
            farewell()

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(0.4)


class ClusterExecutor:
    compile_seconds = 0.0

    def __init__(self, scene: PackedScene, cluster: Cluster, device: str) -> None:
        import cloudpickle  # It comes with Dask, and carries the recipes that a script defines.

        self._packed = scene
        self._cluster = cluster
        self.slots = cluster.slots
        self._address = cluster.client.scheduler.address
        self._devices = set[str]()
        with cluster.reporting():
            self._scene = WorkerScene.submit(
                cluster.client, build(), cloudpickle.dumps(scene), device
            )

    @property
    def name(self) -> str:
        """The workers' devices, as far as they are known by now."""
        devices = "; ".join(sorted(self._devices.copy()))
        return f"{devices}{' on ' * bool(devices)}the cluster at {self._address}"

    def scout(self, view: View, tolerance: float) -> Plan | None:
        """One worker finds out for all."""
        if not may_need_photons(self._packed, view):
            return None
        with self._cluster.pool() as pool:
            future: Future[Plan | None] = pool.submit(scout, self._scene, view, tolerance)
            while not wait([future], _CENSUS_SECONDS).done:
                self.slots()
            return future.result()

    def new_sizer(self, term: Term) -> TaskSizer:
        """Each thread traces a round's photons for itself, so no more share one than have to."""

        def seconds() -> float:
            return TASK_SECONDS * max(1, self.slots() / _SLOTS_AT_FULL_RATE)

        plan = term.plan
        if plan is None:
            return TaskSizer(seconds, _MAX_SAMPLES, 1)
        if self.slots() * plan.share <= _AFFORDABLE_SHARE:
            return TaskSizer(seconds, plan.longest_round, 1, plan.longest_round)
        samples = term.spp - (term.lesson.term.start if term.lesson else 0)
        rounds = math.ceil(samples / plan.longest_round)
        cheap = int(1 / (_PATHS_FOR_A_PHOTON * plan.share))
        spans = max(cheap, math.ceil(self.slots() / rounds))
        pixels = max(2, math.ceil(plan.pixels / spans))
        return TaskSizer(seconds, _MAX_SAMPLES, pixels, plan.longest_round)

    @contextmanager
    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> Iterator[Turn]:
        with self._cluster.pool() as pool:
            job = Job.submit(self._cluster.client, term)

            def submit(task: NDArray[Any]) -> Future[Traced]:
                future: Future[Traced] = pool.submit(trace_span, self._scene, job, task)
                future.add_done_callback(self._note_device)
                return future

            yield Turn(submit, self.new_sizer(term), self.slots)

    def _note_device(self, future: Future[Traced]) -> None:
        if not future.cancelled() and future.exception() is None:
            self._devices.update(future.result().device.split("; "))


class WorkerScene(Resident):
    """A scene as a worker holds it. It is loaded once, and freed when Dask lets go of it.

    Dask takes it to be small, and so gives tasks to idle workers that do not have it yet.
    """

    def __init__(self, key: str, build: str, scene: bytes, device: str) -> None:
        super().__init__(key, build, scene, device)
        self._executor: Executor | None = None

    def open(self, view: View) -> Executor:
        expected, scene, device = self.arguments
        check_build(expected)
        self.pin()
        with _loading:
            if self._executor is None:
                packed = pickle.loads(scene)
                self._executor = open_executor(packed, view, device, None, local=InlineExecutor)
            return self._executor

    def unload(self) -> None:
        self._executor = None


class Job(Resident):
    """One term of a render, as a worker holds it."""

    def __init__(self, key: str, term: Term) -> None:
        super().__init__(key, term)
        self.term = term


def scout(scene: WorkerScene, view: View, tolerance: float) -> Plan | None:
    executor = scene.open(view)
    with _loading:
        return executor.scout(view, tolerance)


def trace_span(scene: WorkerScene, job: Job, task: NDArray[Any]) -> Traced:
    """A worker's task, cut into the same sweeps and short launches as a local render."""
    job.pin()
    term = job.term
    executor = scene.open(term.view)
    start = time.perf_counter()
    sums = np.zeros(len(task), dtype_of(Tally))
    paths = 0
    pages = []
    devices = set[str]()

    def accept(finished: Finished, device: str) -> bool:
        nonlocal paths
        for part, traced in finished:
            paths += traced.paths
            pages.extend(traced.pages)
            devices.add(device or executor.name)
            for name in sums.dtype.names or ():
                sums[name][part["pixel"]] += traced.tallies[name]
        return True

    end = int(task["first_sample"][0] + task["samples"][0])
    camera = term.view.camera
    rest = Outlook(camera.width * camera.height * (term.spp - int(task["first_sample"][0])))
    run_term(executor, term, task["first_sample"], lambda: rest, accept, task["pixel"], end)
    return Traced(sums, paths, pages, time.perf_counter() - start, "; ".join(devices))


def cancellation() -> Callable[[], bool]:
    """Within a worker's task, a function that tells whether the client has given the task up."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return lambda: task.state == "cancelled"


def _hash_source() -> str:
    files = sorted(Path(__file__).parents[2].rglob("[!.]*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


_SOURCE_HASH = _hash_source()  # Now, while the files are those that were imported.


@functools.cache
def build() -> str:
    """The version, and a hash of the source, since two checkouts can share a version."""
    return f"{importlib.metadata.version('sunlit')}+{_SOURCE_HASH[:8]}"


def check_build(expected: str) -> None:
    if build() != expected:
        raise DeviceError(f"it has Sunlit version {build()}, but the client has {expected}")
