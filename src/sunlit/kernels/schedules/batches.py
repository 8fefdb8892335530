"""The CPU's schedule: a batch of paths advances a bounce at a time."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, stage, take_ticket
from sunlit.kernels.departures import Departures, board, depart, sort_departures
from sunlit.kernels.geometry.tracers import EMBREE, Tracer
from sunlit.kernels.integrator import extend, shade
from sunlit.kernels.learning.records import LEARNING, MOST_FORKS, Cache
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.queues import Queue, Seat, load_path, store_path
from sunlit.kernels.schedules.samples import (
    NO_TALLY,
    Ticket,
    add_tallies,
    finish_sample,
    start_sample,
)
from sunlit.kernels.textures.footprints import BROAD
from sunlit.kernels.transport.branches import back_at, has_sibling, past_fork, sibling
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.kernels.world import World

_FEW = 256


@resources
class Batch:
    """One thread's scratch memory. The queue is small enough to stay in its cache."""

    tickets: Buffer[Ticket]
    queue: Queue
    seats: Buffer[Seat]
    forks: Queue
    departures: Departures
    lockers: Buffer[int]  # The free ones.
    free: Buffer[int]  # How many those are.
    results: Buffer[Tally]
    survivors: Buffer[int]


@kernel
def trace_in_batches(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch,
) -> None:  # fmt: skip
    """For vector units. Neighbouring lanes start as samples of one pixel."""
    filled = 0
    for index in range(len(work.assignments)):
        assignment = work.assignments[index]
        work.tallies[index] = NO_TALLY
        for sample in range(assignment.samples):
            batch.tickets[filled] = Ticket(index, sample)
            filled += 1
            is_last = index == len(work.assignments) - 1 and sample == assignment.samples - 1
            if is_last or filled == len(batch.tickets):
                _trace_batch(world, tracer, view, photons, cache, work, batch, filled)
                filled = 0


@kernel
def _trace_batch(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, size: int,
) -> None:  # fmt: skip
    """Advance the queued paths a bounce at a time. All are on a surface, so shading is dense.

    New paths join them when few are left, so that one trapped in glass does not run alone.
    """
    batch.survivors[0] = 0
    batch.free[0] = len(batch.lockers)
    for index in parallel(len(batch.lockers) if LEARNING else 0):
        batch.lockers[index] = index * MOST_FORKS
    started = 0
    while started < size or batch.survivors[0] > 0:
        waiting = batch.survivors[0]
        if waiting < _FEW and started < size:
            count = min(size - started, len(batch.seats) - waiting)
            _start_paths(world, tracer, view, photons, cache, work, batch, started, count)
            started += count
            continue
        batch.survivors[0] = 0
        _shade_paths(world, tracer, view, photons, cache, work, batch, waiting)
        if EMBREE:
            _extend_paths(world, tracer, view, photons, cache, work, batch, waiting)
    # Adding in the samples' order makes the sums independent of how work is cut into batches.
    for slot in range(size):
        index = batch.tickets[slot].assignment
        work.tallies[index] = add_tallies(work.tallies[index], batch.results[slot])


@stage
def _start_paths(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, first: int, count: int,
) -> None:  # fmt: skip
    # In a coherent packet, the other rays decide a tie between faces. A lesson would spread that.
    # With vast textures it would go by the budget, which changes how long tasks take.
    is_coherent = not BROAD and len(work.log.ends) == 0
    batch.free[0] = batch.free[0] - count
    vacant = batch.free[0]
    for index in parallel(count):
        seat = Seat(first + index, batch.lockers[vacant + index] if LEARNING else 0)
        path = start_sample(world, tracer, view, work, batch.tickets[seat.slot])
        path = extend(world, tracer, view, photons, cache, path, is_coherent)
        _put_away(view, work, batch, path, seat)


@stage
def _shade_paths(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, count: int,
) -> None:  # fmt: skip
    """Without Embree, sorting gains nothing, and they fly on at once."""
    for place in parallel(count):
        seat = batch.seats[place]
        path = load_path(batch.queue, place)
        path = shade(world, tracer, view, photons, cache, work.log, path)
        if has_sibling(path):
            fork = sibling(load_path(batch.queue, place), path)
            store_path(batch.forks, seat.locker + path.lineage.forks, fork)
            path = past_fork(path)
        if EMBREE:
            board(batch.departures, place, path, seat)
        else:
            _fly(world, tracer, view, photons, cache, work, batch, path, seat)


@stage
def _extend_paths(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, count: int,
) -> None:  # fmt: skip
    sort_departures(batch.departures, count)
    for turn in parallel(count):
        flight = depart(batch.departures, turn)
        _fly(world, tracer, view, photons, cache, work, batch, flight.path, flight.seat)


@kernel
def _fly(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, path: Path, seat: Seat,
) -> None:  # fmt: skip
    """Take a path that has been shaded to its next surface, or back to its last fork."""
    if path.is_alive:
        path = extend(world, tracer, view, photons, cache, path, False)
    if LEARNING and not path.is_alive and path.lineage.forks > 0:
        path = back_at(load_path(batch.forks, seat.locker + path.lineage.forks - 1), path)
    _put_away(view, work, batch, path, seat)


@kernel
def _put_away(view: View, work: Work, batch: Batch, path: Path, seat: Seat) -> None:
    if path.is_alive:
        place = take_ticket(batch.survivors)
        store_path(batch.queue, place, path)
        batch.seats[place] = seat
    else:
        batch.results[seat.slot] = finish_sample(view, work, batch.tickets[seat.slot], path)
        if LEARNING:
            batch.lockers[take_ticket(batch.free)] = seat.locker
