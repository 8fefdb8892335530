"""A kernel for each stage, for OpenCL (Laine et al. 2013).

A path keeps its slot of a pool, and says which stage it awaits. Before each stage, `line_up` lists
the slots that await it. So all lanes of a launch do the same thing, and each kernel needs only the
registers of its own stage. A slot whose path ends takes the next sample that is due. One that has
spent its budget stays as it is, and so is lined up again in the next wave.

The last few paths may be thousands of bounces long, and a wave for each would leave the device
idle. So one more kernel, which has all the stages, drains the pool.
"""

import enum
from dataclasses import replace

from sunlit.compiler.bookmarks import Bookmarks
from sunlit.compiler.language import (
    Buffer,
    kernel,
    parallel,
    rationed,
    resources,
    resumable,
    take_ticket,
)
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.integrator import extend, settle, shade
from sunlit.kernels.learning.records import LEARNING, Cache
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.queues import Queue, load_path, store_path
from sunlit.kernels.schedules.lanes import Lanes, retire
from sunlit.kernels.schedules.relays import Relay
from sunlit.kernels.schedules.samples import finish_sample, start_sample
from sunlit.kernels.transport.branches import back_at, has_sibling, past_fork, sibling
from sunlit.kernels.transport.deferral import DEFERRED, Shadows, clear_facets, trace_deferred
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import BOUNCE_WORK, Work
from sunlit.kernels.world import World


class Stage(enum.IntEnum):
    """In the order of a wave."""

    START = 0
    EXTEND = 1
    SHADE = 2
    CONNECT = 3
    IDLE = 4


@resources
class Pool:
    """Each slot starts on the ticket of its own number."""

    stages: Buffer[int]
    jobs: Buffer[int]  # Their tickets.
    taken: Buffer[int]  # Each path that ends takes one more.
    paths: Queue
    are_alive: Buffer[bool]
    are_owed: Buffer[bool]  # The light of a deferred shadow ray.
    forks: Queue
    shadows: Shadows
    bookmarks: Bookmarks


@resources
class Line:
    """The slots that await a stage."""

    stage: int
    slots: Buffer[int]
    count: Buffer[int]


@resources
class Roll:
    stages: Buffer[int]
    last_count: Buffer[int]  # That of the stage before, which is cleared for the next wave.


@kernel
def line_up(roll: Roll, line: Line) -> None:
    """Neighbouring slots stay together, so that their loads coalesce."""
    for slot in parallel(len(roll.stages)):
        if slot == 0:
            roll.last_count[0] = 0
        if roll.stages[slot] == line.stage:
            line.slots[take_ticket(line.count)] = slot


@kernel
def start_in_waves(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, pool: Pool, line: Line,
) -> None:  # fmt: skip
    for place in parallel(line.count[0]):
        _start(pool.bookmarks, line.slots[place], world, tracer, view, work, relay, pool)


@kernel
def extend_in_waves(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, pool: Pool, line: Line,
) -> None:  # fmt: skip
    for place in parallel(line.count[0]):
        slot = line.slots[place]
        _extend(pool.bookmarks, slot, world, tracer, view, photons, cache, work, relay, pool)


@kernel
def shade_in_waves(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, pool: Pool, line: Line,
) -> None:  # fmt: skip
    for place in parallel(line.count[0]):
        _shade(pool.bookmarks, line.slots[place], world, tracer, view, photons, cache, work, pool)


@kernel
def connect_in_waves(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, pool: Pool, line: Line,
) -> None:  # fmt: skip
    for place in parallel(line.count[0]):
        _connect(pool.bookmarks, line.slots[place], world, tracer, pool)


@kernel
def drain_pool(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, pool: Pool, lanes: Lanes,
) -> None:  # fmt: skip
    """A job is a slot. A stage that had paused begins again."""
    for lane in parallel(len(lanes.are_done)):
        if not lanes.are_done[lane] and _drain(
            lanes.bookmarks, lane, world, tracer, view, photons, cache, work, relay, pool, lanes
        ):
            retire(lanes, lane)


@rationed
@resumable(BOUNCE_WORK)
def _drain(
    bookmarks: Bookmarks, lane: int, world: World, tracer: Tracer, view: View, photons: PhotonMap,
    cache: Cache, work: Work, relay: Relay, pool: Pool, lanes: Lanes,
) -> bool:  # fmt: skip
    """A lap is one stage, so that none is run twice."""
    slot = lane
    while slot < len(pool.stages):
        stage = pool.stages[slot]
        if stage == Stage.START:
            _start(bookmarks, slot, world, tracer, view, work, relay, pool)
        elif stage == Stage.EXTEND:
            _extend(bookmarks, slot, world, tracer, view, photons, cache, work, relay, pool)
        elif stage == Stage.SHADE:
            _shade(bookmarks, slot, world, tracer, view, photons, cache, work, pool)
        elif DEFERRED and stage == Stage.CONNECT:
            _connect(bookmarks, slot, world, tracer, pool)
        else:
            slot = take_ticket(lanes.taken)
    return True


@rationed
def _start(
    bookmarks: Bookmarks, slot: int, world: World, tracer: Tracer, view: View, work: Work,
    relay: Relay, pool: Pool,
) -> bool:  # fmt: skip
    path = start_sample(world, tracer, view, work, relay.tickets[pool.jobs[slot]])
    _send_off(pool, slot, path)
    return True


@rationed
def _extend(
    bookmarks: Bookmarks, slot: int, world: World, tracer: Tracer, view: View, photons: PhotonMap,
    cache: Cache, work: Work, relay: Relay, pool: Pool,
) -> bool:  # fmt: skip
    """Take a path to its next surface, or back to its last fork, or to its end."""
    path = replace(load_path(pool.paths, slot), is_alive=pool.are_alive[slot])
    if DEFERRED and pool.are_owed[slot]:
        path = settle(pool.shadows, slot, work.log, path)
    if path.is_alive:
        path = extend(world, tracer, view, photons, cache, path, False)
    if path.is_alive:
        _land(pool, slot, path)
    elif LEARNING and path.lineage.forks > 0:
        fork = load_path(pool.forks, _fork_row(slot, path.lineage.forks - 1, pool))
        _land(pool, slot, back_at(fork, path))
    else:
        job = pool.jobs[slot]
        relay.results[job] = finish_sample(view, work, relay.tickets[job], path)
        job = take_ticket(pool.taken)
        pool.jobs[slot] = job
        pool.stages[slot] = Stage.START if job < len(relay.tickets) else Stage.IDLE
    return True


@rationed
def _shade(
    bookmarks: Bookmarks, slot: int, world: World, tracer: Tracer, view: View, photons: PhotonMap,
    cache: Cache, work: Work, pool: Pool,
) -> bool:  # fmt: skip
    path = replace(load_path(pool.paths, slot), slot=slot)
    path = shade(world, tracer, view, photons, cache, work.log, path)
    if has_sibling(path):
        fork = sibling(load_path(pool.paths, slot), path)
        store_path(pool.forks, _fork_row(slot, path.lineage.forks, pool), fork)
        path = past_fork(path)
    _send_off(pool, slot, path)
    if DEFERRED and path.is_owed:
        clear_facets(world, tracer, pool.shadows, slot)
    return True


@rationed
def _connect(bookmarks: Bookmarks, slot: int, world: World, tracer: Tracer, pool: Pool) -> bool:
    trace_deferred(world, tracer, pool.shadows, slot)
    pool.stages[slot] = Stage.EXTEND
    return True


@kernel
def _land(pool: Pool, slot: int, path: Path) -> None:
    store_path(pool.paths, slot, path)
    pool.stages[slot] = Stage.SHADE


@kernel
def _send_off(pool: Pool, slot: int, path: Path) -> None:
    """One that has ended goes on to `_extend` too, which finishes it."""
    store_path(pool.paths, slot, path)
    pool.are_alive[slot] = path.is_alive
    if DEFERRED:
        pool.are_owed[slot] = path.is_owed
    pool.stages[slot] = Stage.CONNECT if DEFERRED and path.is_owed else Stage.EXTEND


@kernel
def _fork_row(slot: int, fork: int, pool: Pool) -> int:
    return fork * len(pool.stages) + slot
