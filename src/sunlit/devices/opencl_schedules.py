"""The host's side of OpenCL's schedules, which launch their kernels until the work is done."""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.bookmarks import Bookmarks, Pause, words_for
from sunlit.compiler.language import Buffer, Flag, Kernel, uint
from sunlit.devices.dropping import stop_if_dropped
from sunlit.devices.opencl_pacing import Pacer
from sunlit.devices.opencl_runtime import Program, flatten, seconds_of
from sunlit.devices.opencl_streams import Stream
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.learning.records import LEARNING, MOST_FORKS
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.media.records import SHEETS
from sunlit.kernels.photons.records import Volley
from sunlit.kernels.queues import QUEUE_FLAGS, Queue
from sunlit.kernels.schedules import waves
from sunlit.kernels.schedules.lanes import RELAY, Lanes, fire_in_lanes, trace_in_lanes
from sunlit.kernels.schedules.relays import Relay, add_up_results, deal_tickets
from sunlit.kernels.schedules.samples import Ticket
from sunlit.kernels.schedules.waves import Line, Pool, Roll, Stage
from sunlit.kernels.transport.connections import Route
from sunlit.kernels.transport.deferral import DEFERRED, Debt, Footing, Shadows
from sunlit.kernels.transport.view import PROBE
from sunlit.kernels.work import Tally, Work

Build: TypeAlias = Callable[[Kernel, frozenset[Flag]], Program]

# A stage lasts as long as its slowest path, so each pauses at its first bookmark.
_STAGE_BUDGET = 1
_WAVES_AT_ONCE = 8  # Before the host asks how many paths are left.
_DRAINED_SHARE = 1 / 16  # Of the pool. For so few paths, a wave is mostly the cost of its launches.


class Schedule(Protocol):
    def trace(
        self, stream: Stream, scene: list[Any], work: Work, samples: NDArray[np.int32]
    ) -> None:
        """Fill in `work`, which is on the device. `samples` are those of its assignments."""


class SingleSchedule:
    def __init__(self, build: Build, flags: frozenset[Flag], lanes: int) -> None:
        self._build = build
        self._flags = flags
        self._crew = _Crew(build(trace_in_lanes, flags), lanes)

    def trace(
        self, stream: Stream, scene: list[Any], work: Work, samples: NDArray[np.int32]
    ) -> None:
        rows = self._crew.size * MOST_FORKS if LEARNING in self._flags else 0
        forks = _queue(stream, "forks", rows, self._flags)
        if RELAY not in self._flags:
            relay = stream.reserve_all("relay", Relay, [0, 0, 0])
            self._crew.run(stream, scene + flatten(work, relay, forks), len(samples))
            return
        with _relaying(stream, self._build, work, samples) as relay:
            self._crew.run(stream, scene + flatten(work, relay, forks), len(relay.tickets))


class PhotonSchedule:
    def __init__(self, build: Build, flags: frozenset[Flag], lanes: int) -> None:
        self._crew = _Crew(build(fire_in_lanes, flags), lanes)

    def fire(self, stream: Stream, scene: list[Any], volley: Volley) -> None:
        self._crew.run(stream, scene + flatten(volley), len(volley.photons))


class StagedSchedule:
    def __init__(self, build: Build, flags: frozenset[Flag], lanes: int, slots: int) -> None:
        self._build = build
        self._slots = slots
        self._flags = staged_flags(flags)
        kernels = stage_kernels(self._flags)
        self._stages = {stage: build(entry, self._flags) for stage, entry in kernels.items()}
        self._line_up = build(waves.line_up, frozenset())
        self._drain = _Crew(build(waves.drain_pool, self._flags), lanes)

    def trace(
        self, stream: Stream, scene: list[Any], work: Work, samples: NDArray[np.int32]
    ) -> None:
        with _relaying(stream, self._build, work, samples) as relay:
            paths = len(relay.tickets)
            slots = min(paths, self._slots)
            pool = self._pool(stream, slots)
            arguments = scene + flatten(work, relay, pool)
            wave = [*self._wave(stream, arguments, pool)]
            while True:
                for launch in wave * _WAVES_AT_ONCE:
                    launch()
                unfinished = slots + paths - stream.read(pool.taken)
                if unfinished <= _DRAINED_SHARE * slots:
                    break
                stop_if_dropped()
            self._drain.run(stream, arguments, slots if unfinished else 0)

    def _wave(
        self, stream: Stream, arguments: list[Any], pool: Pool
    ) -> Iterator[Callable[[], object]]:
        size = len(pool.stages)
        slots = stream.reserve("line", int, size)
        counts = [stream.counter(f"count of {stage.name}", 0) for stage in self._stages]
        for turn, (stage, program) in enumerate(self._stages.items()):
            line = flatten(Line(stage, slots, counts[turn]))
            roll = flatten(Roll(pool.stages, counts[turn - 1]))
            yield functools.partial(stream.launch, self._line_up, roll + line, size)
            yield stream.bind(program, arguments + line, size)

    def _pool(self, stream: Stream, slots: int) -> Pool:
        flags = self._flags
        deferred = slots if DEFERRED in flags else 0
        shadows = Shadows(
            rays=stream.reserve("shadow rays", Ray, deferred),
            may_dip=stream.reserve("may dip", bool, deferred),
            footings=stream.reserve("footings", Footing, deferred),
            paths=_queue(stream, "shadow paths", deferred, flags),
            routes=stream.reserve("routes", Route, deferred),
            debts=stream.reserve("debts", Debt, deferred),
            merges=stream.reserve("merges", Vec3, deferred),
            arrivals=stream.reserve("arrivals", Vec3, deferred),
        )
        room = max(each.room for each in self._stages.values())
        return Pool(
            stages=stream.send("stages", int, Buffer(np.full(slots, Stage.START, np.int32))),
            jobs=stream.send("jobs", int, Buffer(np.arange(slots, dtype=np.int32))),
            taken=stream.counter("tickets taken", slots),
            paths=_queue(stream, "paths", slots, flags),
            are_alive=stream.reserve("are alive", bool, slots),
            are_owed=stream.reserve("are owed", bool, deferred),
            forks=_queue(stream, "forks", slots * MOST_FORKS if LEARNING in flags else 0, flags),
            shadows=shadows,
            bookmarks=_bookmarks(stream, slots, room, _STAGE_BUDGET),
        )


def staged_flags(flags: frozenset[Flag]) -> frozenset[Flag]:
    return flags if flags & {SHEETS, PROBE} else flags | {DEFERRED}


def stage_kernels(flags: frozenset[Flag]) -> dict[Stage, Kernel]:
    kernels: dict[Stage, Kernel] = {
        Stage.START: waves.start_in_waves,
        Stage.EXTEND: waves.extend_in_waves,
        Stage.SHADE: waves.shade_in_waves,
    }
    return kernels | {Stage.CONNECT: waves.connect_in_waves} if DEFERRED in flags else kernels


class _Crew:
    """Runs a kernel that takes `Lanes` last, one budget at a time."""

    def __init__(self, program: Program, size: int) -> None:
        self.size = size
        self._program = program
        self._pacer = Pacer()

    def run(self, stream: Stream, arguments: list[Any], jobs: int) -> None:
        count = min(jobs, self.size)
        lanes = Lanes(
            taken=stream.counter("taken", count),
            are_done=stream.send("are done", bool, types.zeros(bool, count)),
            done=stream.counter("done", 0),
            bookmarks=_bookmarks(stream, count, self._program.room, 0),
        )
        own = copy.copy(self._pacer)  # What other tasks earn meanwhile may not suit this one.
        while True:
            if (budget := own.budget) != lanes.bookmarks.budget:
                lanes = replace(lanes, bookmarks=replace(lanes.bookmarks, budget=budget))
                launch = stream.bind(self._program, arguments + flatten(lanes), count)
            launched = launch()
            paused = count - stream.read(lanes.done)
            if count:  # An empty launch only lets the driver compile.
                for pacer in own, self._pacer:
                    pacer.note(budget, seconds_of(launched), paused / self.size)
            if not paused:
                return
            stop_if_dropped()


@contextmanager
def _relaying(
    stream: Stream, build: Build, work: Work, samples: NDArray[np.int32]
) -> Iterator[Relay]:
    """Its results become the work's tallies."""
    paths = int(samples.sum())
    relay = Relay(
        firsts=stream.send("firsts", int, Buffer(np.cumsum(samples, dtype=np.int32) - samples)),
        tickets=stream.reserve("tickets", Ticket, paths),
        results=stream.reserve("results", Tally, paths),
    )
    arguments = flatten(relay, work)
    stream.launch(build(deal_tickets, frozenset()), arguments, len(samples))
    yield relay
    stream.launch(build(add_up_results, frozenset()), arguments, len(samples))


def _bookmarks(stream: Stream, rows: int, room: int, budget: int) -> Bookmarks:
    pauses = stream.send("pauses", Pause, types.zeros(Pause, rows))
    words = stream.reserve("bookmarks", uint, words_for(rows, room))
    return Bookmarks(budget, room, pauses, words)


def _queue(stream: Stream, name: str, rows: int, flags: frozenset[Flag]) -> Queue:
    lengths = [rows if flag is None or flag in flags else 0 for flag in QUEUE_FLAGS]
    return stream.reserve_all(name, Queue, lengths)
