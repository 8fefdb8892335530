"""Running tasks on a device of this machine."""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from sunlit.collector import collector_paused
from sunlit.compiler import types
from sunlit.compiler.language import Flag
from sunlit.devices.base import Device, Fire, LoadedScene, Trace
from sunlit.devices.dropping import heed
from sunlit.kernels.learning.records import LEARNING, Cache
from sunlit.kernels.lights.records import PUNCTUAL
from sunlit.kernels.photons.records import PHOTONS, Aim, PhotonMap, Volley
from sunlit.kernels.transport.view import View
from sunlit.pack.casters import Casters, caster_count, pack_casters
from sunlit.pack.view import view_flags
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.base import Outlook, Submit, Term, Traced, Turn
from sunlit.rendering.executors.supply import PhotonSupply, SteadySupply, Supply
from sunlit.rendering.learning.fitting import compile_learning
from sunlit.rendering.learning.study import study
from sunlit.rendering.photons.maps import compile_sorting, no_photons, parts_of
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.photons.scouting import brightness_of, make_plan, may_need_photons
from sunlit.rendering.sweeps import TaskSizer
from sunlit.scene.memo import Memo

TASK_SECONDS = 0.05
_MAX_SAMPLES = 32
_LEAST_PATHS_OF_A_LANE = 8  # With fewer, a GPU mostly waits for the longest.
_LOG_SIZE = 1 << 16
_VISITS_OF_A_LANE = 32
_VOLLEY_SIZE = 1 << 14
_TRIAL_PART_SIZE = 1 << 12
# One thread sorts a round's photons, so many threads need several rounds in the making.
_THREADS_FOR_A_ROUND = 6
_MOST_ROUNDS_AHEAD = 6
_NO_CACHE = types.emptied(Cache)


class LocalExecutor:
    """A device of this machine, with a scene loaded and its kernel ready for views like `view`."""

    def __init__(
        self, scene: PackedScene, view: View, device: Device, earlier: "LocalExecutor | None" = None
    ) -> None:
        """It shares what it can with the device's `earlier` one, which stays as it is."""
        self.scene = scene
        self.device = device
        self.name = device.name
        self.compile_seconds = 0.0
        self._memo: Memo = Memo(earlier._memo if earlier else None)
        self._loaded: LoadedScene = device.load(scene, earlier._loaded if earlier else None)
        self._prepare(view)

    def slots(self) -> int:
        return self.device.threads

    def scout(self, view: View, tolerance: float) -> Plan | None:
        if not may_need_photons(self.scene, view):
            return None
        trace = self._look_ahead(view)
        part_size = max(_TRIAL_PART_SIZE, 16 * self.device.lanes)
        with self._pool() as pool:

            def fire(aim: Aim, volley: Volley) -> None:
                [*pool.map(self._aim(view, aim), parts_of(volley, part_size))]

            glance = pool.submit(brightness_of, view, trace)  # While the casters are packed.
            return make_plan(self.scene, self._casters, view, fire, glance, tolerance)

    @contextmanager
    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> Iterator[Turn]:
        with self.working_on(term) as submit:
            yield Turn(submit, new_sizer(term, self.device.lanes), self.slots)

    def supply(self, term: Term) -> Supply:
        view = term.view
        plan = term.plan
        cache = term.lesson.cache if term.lesson else None
        if plan is None:
            return SteadySupply(self._look(view, None, cache))
        self._look(view, no_photons(len(plan.fluxes)), cache)
        flags = self._flags(view, True, cache is not None)
        look = functools.partial(self._loaded.look, view, flags, cache=cache or _NO_CACHE)
        volley_size = max(_VOLLEY_SIZE, 16 * self.device.lanes)
        return PhotonSupply(plan, view, self._aim(view, plan.aim), look, volley_size)

    @contextmanager
    def working_on(self, term: Term) -> Iterator[Submit]:
        supply = self.supply(term)
        ahead = min(1 + self.slots() // _THREADS_FOR_A_ROUND, _MOST_ROUNDS_AHEAD)

        def submit(task: NDArray[Any]) -> Future[Traced]:
            sample = int(task["first_sample"][0])
            trace = supply.prepare(sample, pool.submit)
            future = pool.submit(lambda: self.timed(trace.result(), term, task))
            supply.prepare_after(sample, ahead, term.spp, pool.submit)
            return future

        with self._pool() as pool:
            yield submit

    @contextmanager
    def _pool(self) -> Iterator[ThreadPoolExecutor]:
        """What is unfinished at its end is dropped, with no more launches or laps of shaders."""
        dropped = threading.Event()
        pool = ThreadPoolExecutor(self.slots(), "sunlit", heed, (dropped,))
        try:
            yield pool
        finally:
            dropped.set()
            with self._loaded.faults.halting():
                pool.shutdown(cancel_futures=True)

    def timed(self, trace: Trace, term: Term, task: NDArray[Any]) -> Traced:
        start = time.perf_counter()
        log_size = max(_LOG_SIZE, _VISITS_OF_A_LANE * self.device.lanes)
        studied = study(trace, term.lesson, term.takes_notes, task, log_size)
        return Traced(*studied, time.perf_counter() - start)

    @functools.cached_property
    def _casters(self) -> Casters:
        with collector_paused():
            return pack_casters(self.scene, self._memo)

    def _prepare(self, view: View) -> None:
        self._look_ahead(view)

    def _look_ahead(self, view: View) -> Trace:
        """Without photons, but with the kernel that the render will most likely need."""
        will_scout = may_need_photons(self.scene, view)
        is_sure = will_scout and PUNCTUAL in self.scene.flags
        if will_scout:
            with self._compiling():
                aiming = view_flags(view, self.scene.flags)
                self._loaded.foresee(self._flags(view, is_sure, False), aiming)
        photons = no_photons(caster_count(self.scene)) if is_sure else None
        return self._look(view, photons, None)

    def _look(self, view: View, photons: PhotonMap | None, cache: Cache | None) -> Trace:
        flags = self._flags(view, photons is not None, cache is not None)
        with self._compiling(), ThreadPoolExecutor(1) as beside:
            jobs = []
            if photons is not None:
                jobs.append(beside.submit(compile_sorting))
            if cache is not None:
                jobs.append(beside.submit(compile_learning))
            trace = self._loaded.look(view, flags, photons or no_photons(), cache or _NO_CACHE)
            for job in jobs:
                job.result()
            return trace

    def _flags(self, view: View, merges: bool, learns: bool) -> frozenset[Flag]:
        wanted = {PHOTONS: merges, LEARNING: learns}
        return view_flags(view, self.scene.flags) | {flag for flag in wanted if wanted[flag]}

    def _aim(self, view: View, aim: Aim) -> Fire:
        with self._compiling():
            return self._loaded.aim(view, view_flags(view, self.scene.flags), aim)

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.compile_seconds += time.perf_counter() - start


def new_sizer(term: Term, lanes: int) -> TaskSizer:
    """For a device that it takes this many paths to fill."""
    longest = min(_MAX_SAMPLES, term.plan.longest_round) if term.plan else _MAX_SAMPLES
    return TaskSizer(lambda: TASK_SECONDS, longest, 1, min_paths=_LEAST_PATHS_OF_A_LANE * lanes)
