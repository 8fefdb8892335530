"""Finding a GPU for a job, building for it and checking it, on a thread that nothing waits for."""

import atexit
import functools
import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from operator import methodcaller
from typing import Any, TypeVar

from numpy.typing import NDArray

from sunlit.compiler.workers import can_start_python
from sunlit.devices.drivers import Card, Drivers, OpenClDrivers
from sunlit.pack.paging.catalogue import PAGE_BYTES
from sunlit.rendering.executors.auto import probe
from sunlit.rendering.executors.auto.candidacy import Candidacy, Residence
from sunlit.rendering.executors.auto.child import FAREWELL_SECONDS, SHARE, Child
from sunlit.rendering.executors.auto.race import Race
from sunlit.rendering.executors.auto.remote import RemoteScene
from sunlit.rendering.executors.auto.verdicts import ALL_DRIVERS, EVERY_JOB, Verdicts
from sunlit.rendering.executors.auto.wire import (
    ChildError,
    DriverError,
    DriverLostError,
    HaltedError,
    restated,
)
from sunlit.rendering.executors.base import Term

T = TypeVar("T")

# The rendering that a process must have done or have before it, if it is to start a child.
SECONDS_FOR_A_STRANGER = 3.0
SECONDS_FOR_A_FRIEND = 1.0
HASTE = 0.03
"""Of the job's CPU time, which a child may take before it makes way."""
# How long drivers may take, perhaps at a low priority.
LISTING_SECONDS = 120.0
BUILD_SECONDS = 900.0
SETTLING_SECONDS = 30.0

_LEAST_PATHS = 64 * probe.BATCH_SIZE  # So that a probe is a small part of the job.
_BYTES_A_SECOND = 50e6  # A job must last as long as it takes to copy its scene and build a tree.
_COPIES = 3  # Of a scene, at the child's peak: its own, the makings of its tree, and the driver's.
_BUILDS_SECONDS = 180.0  # Enough for all of a scene's kernels, on a core of their own.
_ONE_BUILD_SECONDS = 20.0
_MOST_HASTY_SILENCE = 300.0  # A driver that is silent for longer may be spinning.
_LEAST_FIRST_TERM = 1 / 8  # Of a job, if its kernel is to be built before later terms' are known.
_RETRY_SECONDS = 60.0
_TICK_SECONDS = 0.25
_TICKS_TO_A_NOTE = 20
_SILENT = (
    "its driver has not answered in several runs\n"
    "If they were too short for its builds, one run with --device opencl fills its cache"
)

_log = logging.getLogger(__name__)


class Vetter:
    """It has a child for each GPU in use, which is kept so that later scenes need no new build."""

    def __init__(self, drivers: Drivers, verdicts: Verdicts) -> None:
        self.drivers = drivers
        self.verdicts = verdicts
        self._gpus: list[Card] | None = None if can_start_python() else []
        self._children: dict[Card, Child] = {}
        self._announced = set[Card]()
        self._races: dict[tuple[Card, str], Race] = {}
        self._seconds = 0.0
        self._waited = 0.0  # For children, in all.
        self._haste = math.inf  # When that comes to this, they make way for so many threads.
        self._threads = 1
        self._lock = threading.Lock()
        self._chores: list[Callable[[], None]] = []
        self._thread: threading.Thread | None = None
        self._closed = threading.Event()
        self.is_busy = False
        atexit.register(self.close)

    @property
    def has_no_gpu(self) -> bool:
        return self._gpus == []

    def consider(self, candidacy: Candidacy, term: Term, spent: float, left: float) -> None:
        """The CPU has `spent` some more seconds on a render, and has so many `left`."""
        residence = candidacy.residence
        residence.seconds += spent
        self._seconds += spent
        if candidacy.approved or time.monotonic() < candidacy.not_before:
            return
        seconds = residence.seconds + left
        paths = seconds * candidacy.pace.paths_a_second
        repays_copy = residence.earlier_seconds + seconds >= residence.size / _BYTES_A_SECOND
        if paths < _LEAST_PATHS or not repays_copy or not self._may_start(self._seconds + left):
            return
        if self._announced or self._has_a_friend or not _is_prelude(term, paths):
            candidacy.not_before = math.inf
            threads = residence.cpu.slots()
            candidacy.term = term
            bid = weakref.ref(candidacy)  # Its scene may be done with before its turn comes.
            self._begin(functools.partial(self._vet, bid, seconds, left, threads))

    def race(self, candidacy: Candidacy, card: Card, left: float) -> Race:
        key = card, candidacy.job
        if key not in self._races:
            seconds = candidacy.residence.earlier_seconds + candidacy.residence.seconds + left
            self._races[key] = Race(seconds, self.verdicts.of(card).has_won)
        return self._races[key]

    def befriend(self, card: Card, race: Race) -> None:
        race.is_friend = True
        with self.verdicts.amending(card) as verdict:
            verdict.has_won = True

    def recall(self, candidacy: Candidacy, remote: RemoteScene, race: Race) -> None:
        """The GPU has fallen behind. Beside a build, which may hold it up, that does not count."""
        remote.is_suspended = True
        if self.is_busy:
            race.gain = max(0, race.gain)
        if race.is_lost:
            self._races.pop((remote.card, candidacy.job), None)
            with self.verdicts.amending(remote.card) as verdict:
                verdict.rest(candidacy.job, "it was slower than the CPU", 4 * race.job_seconds)
            self._dismiss(candidacy, remote.card)
            _log.info("%s is no quicker here; going on with the CPU", remote.card.title)
        race.restart()
        self._begin(functools.partial(self._settle, remote))

    def blame(
        self, candidacy: Candidacy, card: Card, error: ChildError, *, is_rendering: bool
    ) -> None:
        """A driver that will not take a job may yet take others. One that fails at work may not."""
        if isinstance(error, HaltedError):
            candidacy.not_before = 0
            return
        if not isinstance(error, DriverError):  # If it is the scene's fault, the CPU will say so.
            _log.info("%s is not used: %s", card.title, error)
        elif is_rendering or isinstance(error, DriverLostError):
            self._retire(card, str(error))
        else:
            self._note_failure(card, candidacy.job, str(error))
        self._dismiss(candidacy, card, 0 if isinstance(error, DriverError) else math.inf)

    def close(self) -> None:
        """What is under way is dropped, and no driver is blamed for it."""
        self._closed.set()
        for card in [*self._children]:
            self._stop(card)
        if self._thread:
            self._thread.join(FAREWELL_SECONDS)

    def _may_start(self, seconds: float) -> bool:
        if self._children or seconds >= SECONDS_FOR_A_STRANGER:
            return True
        return seconds >= SECONDS_FOR_A_FRIEND and self._has_a_friend

    @functools.cached_property
    def _has_a_friend(self) -> bool:
        return any(each.has_won for each in self.verdicts.of_hopefuls())

    def _allowance(self, left: float, threads: int) -> float:
        """The seconds for which children keep their priority, since a GPU gains most if early.

        A build that has ended with its process would end so in every run, unless it got more.
        """
        hopefuls = self.verdicts.of_hopefuls()
        was_cut_short = any(0 < each.silence < _MOST_HASTY_SILENCE for each in hopefuls)
        if any(each.has_won for each in hopefuls) or (was_cut_short and left > _ONE_BUILD_SECONDS):
            return _BUILDS_SECONDS
        # Its thread gets one part in `threads + 1` of the processors.
        return HASTE * (threads + 1) * (self._seconds + left) - self._waited

    def _begin(self, chore: Callable[[], None]) -> None:
        with self._lock:
            self._chores.append(chore)
            if not self.is_busy:
                self.is_busy = True
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def _work(self) -> None:
        """The latest chore is the likeliest to matter still."""
        while True:
            with self._lock:
                self.is_busy = bool(self._chores) and not self._closed.is_set()
                if not self.is_busy:
                    return
                chore = self._chores.pop()
            try:
                chore()
            except Exception:  # Such as a process that cannot start. The CPU renders anyway.
                _log.debug("A GPU could not be considered", exc_info=True)

    def _vet(self, bid: weakref.ref[Candidacy], seconds: float, left: float, threads: int) -> None:
        self._haste = self._waited + self._allowance(left, threads)
        self._threads = threads
        if self._gpus is None:
            self._gpus = self._find_gpus()
        if candidacy := bid():
            term = candidacy.term
            del candidacy.term
            hopefuls = (x for x in self._gpus if self._is_worth_trying(x, candidacy, seconds))
            if card := next(hopefuls, None):
                self._try(card, candidacy, term)
            else:
                candidacy.not_before = time.monotonic() + _RETRY_SECONDS
        if candidacy or not self._gpus:  # The child that listed them is kept only for a next scene.
            self._stop(ALL_DRIVERS)

    def _find_gpus(self) -> list[Card]:
        if self._objection(ALL_DRIVERS, LISTING_SECONDS):
            return []
        child = self._children[ALL_DRIVERS] = Child()
        drivers = child.hold(self.drivers)

        def ask(method: str) -> Any:
            return self._await(drivers.call(methodcaller(method)), ALL_DRIVERS, LISTING_SECONDS)

        try:
            cards = ask("cards") if ask("has_gpu") else []
        except HaltedError:
            return []
        except ChildError as error:
            self._retire(ALL_DRIVERS, str(error))
            return []
        if self.verdicts.of(ALL_DRIVERS).silence:
            with self.verdicts.amending(ALL_DRIVERS) as verdict:
                verdict.silence = 0
        return [each for each in cards if each.is_gpu]

    def _is_worth_trying(self, card: Card, candidacy: Candidacy, seconds: float) -> bool:
        import psutil

        residence = candidacy.residence
        if self._objection(card, BUILD_SECONDS, candidacy.job, seconds):
            return False
        if card in residence.copies:
            return True
        paged = residence.cpu.scene.paged_images
        needed = _COPIES * residence.size + (paged.frames * PAGE_BYTES if paged else 0)
        return residence.size <= card.memory and needed <= psutil.virtual_memory().available

    def _objection(
        self, card: Card, patience: float, job: str = EVERY_JOB, seconds: float = 0
    ) -> str | None:
        """A driver may hang in run after run, none of which lasts long enough to give it up.

        Or those runs were too short for its builds, so a longer one may still try.
        """
        verdict = self.verdicts.of(card)
        if verdict.silence > patience and not verdict.objection(job, seconds):
            self._note_failure(card, EVERY_JOB, _SILENT, 2 * seconds or math.inf)
        return self.verdicts.of(card).objection(job, seconds)

    def _try(self, card: Card, candidacy: Candidacy, term: Term) -> None:
        try:
            remote = self._load(card, candidacy.residence, term)
            fault = self._probe(remote, candidacy.residence, term)
        except ChildError as error:
            self.blame(candidacy, card, error, is_rendering=False)
            return
        with self.verdicts.amending(card) as verdict:
            verdict.wrong = fault or verdict.wrong
            verdict.has_agreed = not verdict.wrong
            verdict.silence = 0
        if verdict.wrong:
            _log.warning("warning: %s is not used, since %s", card.title, verdict.objection())
            self._stop(card)
            self._dismiss(candidacy, card)
        else:
            if card not in self._announced:
                self._announced.add(card)
                _log.info("%s agrees with the CPU, and renders while it is quicker", card.title)
            candidacy.approved = remote
            candidacy.not_before = 0

    def _load(self, card: Card, residence: Residence, term: Term) -> RemoteScene:
        cpu = residence.cpu
        if card not in self._children:
            spare = self._children.pop(ALL_DRIVERS, None)
            self._children[card] = spare or Child()
        child = self._children[card]
        remote = residence.copies.get(card)
        if remote and remote.executor.child is not child:
            remote = None
        if remote is None or remote.scene is not cpu.scene:
            remote = RemoteScene(child, self.drivers, card, cpu.scene, term.view, remote)
            self._await(remote.executor.made, card, BUILD_SECONDS)
            self._await(remote.loaded, card, BUILD_SECONDS)
            residence.copies[card] = remote
        return remote

    def _probe(self, remote: RemoteScene, residence: Residence, term: Term) -> str | None:
        cpu = residence.cpu
        pause = 0.0

        def trace_both(term: Term, task: NDArray[Any], rows: slice) -> tuple[Any, Any]:
            nonlocal pause
            self._closed.wait(pause)  # So that it takes no more than its share of the CPU.
            there = remote.executor.call(probe.trace_batch, term, task)
            tried = self._await(there, remote.card, BUILD_SECONDS)
            start = time.perf_counter()
            # Unlike this thread, a pool's is waited for at exit, and so never left in a kernel.
            with ThreadPoolExecutor(1) as pool:
                trusted = pool.submit(probe.trace_batch, cpu, term, task[rows].copy())
            pause = (time.perf_counter() - start) * max(0, 1 / (SHARE * cpu.slots()) - 1)
            if error := trusted.exception():
                raise restated(error)
            return trusted.result(), tried[rows]

        return probe.disagreement(probe.batches_of(term, remote.lanes, trace_both))

    def _settle(self, remote: RemoteScene) -> None:
        """A slow GPU finishes what it was doing, and one that hangs does not."""
        try:
            self._await(remote.turn_ended, remote.card, SETTLING_SECONDS)
        except ChildError as error:
            if self._children.get(remote.card) is remote.executor.child:
                self._retire(remote.card, str(error))
        else:
            remote.is_suspended = False

    def _await(self, future: Future[T], card: Card, seconds: float) -> T:
        """Time is counted in ticks, so that a machine's sleep is not held against the driver."""
        for tick in range(1, math.ceil(seconds / _TICK_SECONDS) + 1):
            if self._waited >= self._haste and (child := self._children.get(card)):
                child.make_way(self._threads)
            start = time.perf_counter()
            is_done = bool(wait([future], _TICK_SECONDS).done)
            self._waited += time.perf_counter() - start
            if is_done:
                return future.result()
            if tick % _TICKS_TO_A_NOTE == 0:
                with self.verdicts.amending(card) as verdict:
                    verdict.silence += _TICKS_TO_A_NOTE * _TICK_SECONDS
        raise DriverLostError(f"its driver gave no answer in {seconds:g} s")

    def _dismiss(self, candidacy: Candidacy, card: Card, not_before: float = 0) -> None:
        """The next GPU may then be considered, so this one's verdict must be in."""
        candidacy.not_before = not_before
        candidacy.withdraw()
        candidacy.residence.release(card)

    def _retire(self, card: Card, reason: str) -> None:
        self._stop(card)
        if not self.verdicts.of(card).objection(seconds=math.inf):  # Two renders may meet it.
            self._note_failure(card, EVERY_JOB, reason)

    def _note_failure(self, card: Card, job: str, reason: str, longest: float = math.inf) -> None:
        _log.warning("warning: %s failed: %s\nGoing on with the CPU", card.title, reason)
        with self.verdicts.amending(card) as verdict:
            verdict.rest(job, reason.partition("\n")[0], longest)
            verdict.silence = 0

    def _stop(self, card: Card) -> None:
        if child := self._children.pop(card, None):
            child.stop()


def _is_prelude(term: Term, paths: float) -> bool:
    """After a short first term may come photons or learning, whose builds should not queue."""
    camera = term.view.camera
    is_first = term.takes_notes and term.lesson is not None and term.lesson.number == 0
    return is_first and term.spp * camera.width * camera.height < _LEAST_FIRST_TERM * paths


@functools.cache
def vetter() -> Vetter:
    """This process's own."""
    return Vetter(OpenClDrivers(), Verdicts())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=vetter.cache_clear)
