"""Entry points, which run the integrator's stages in the order that suits a device."""

from dataclasses import replace

from sunlit.compiler.language import (
    Buffer,
    Flag,
    kernel,
    local_array,
    parallel,
    resources,
    stage,
    struct,
    take_ticket,
)
from sunlit.kernels.departures import Departures, board, depart, sort_departures
from sunlit.kernels.geometry.tracers import EMBREE, Tracer
from sunlit.kernels.integrator import extend, shade, tally_of
from sunlit.kernels.learning.records import LEARNING, MOST_FORKS, Cache, PathNote
from sunlit.kernels.maths.vectors import ZERO, average
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.queues import Queue, Seat, load_path, store_path
from sunlit.kernels.transport.branches import back_at, has_sibling, past_fork, sibling
from sunlit.kernels.transport.camera import start_path
from sunlit.kernels.transport.paths import Path, no_path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.kernels.world import World

RELAY = Flag("relay")
"""Lanes share out a launch's samples. Without it, each keeps to one assignment."""

_NOTHING = Tally(ZERO, 0.0, 0.0, 0, 0)
_FEW = 256


@struct
class Ticket:
    """Which sample a slot of the batch is for."""

    assignment: int
    sample: int  # From the assignment's first.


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


@resources
class Relay:
    """The samples of one launch on a GPU, which its lanes take in turn."""

    lanes: int
    firsts: Buffer[int]  # Each assignment's first slot.
    tickets: Buffer[Ticket]
    taken: Buffer[int]
    results: Buffer[Tally]


@kernel
def deal_tickets(relay: Relay, work: Work) -> None:
    for index in parallel(len(work.assignments)):
        for sample in range(work.assignments[index].samples):
            relay.tickets[relay.firsts[index] + sample] = Ticket(index, sample)


@kernel
def add_up_results(relay: Relay, work: Work) -> None:
    """In the samples' order, whichever lanes traced them."""
    for index in parallel(len(work.assignments)):
        tally = _NOTHING
        for sample in range(work.assignments[index].samples):
            tally = _add(tally, relay.results[relay.firsts[index] + sample])
        work.tallies[index] = tally


@kernel
def trace_in_lanes(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, relay: Relay,
    work: Work,
) -> None:  # fmt: skip
    """For OpenCL. A lane whose path ends starts the next that is due (Novák et al. 2010)."""
    for lane in parallel(relay.lanes if RELAY else len(work.assignments)):
        forks = local_array(Path, MOST_FORKS)
        slots = len(relay.tickets) if RELAY else work.assignments[lane].samples
        slot = -1
        tally = _NOTHING
        path = no_path()
        while True:
            if not path.is_alive:
                slot = take_ticket(relay.taken) if RELAY else slot + 1
                if slot >= slots:
                    break
                path = _start(world, tracer, view, work, _ticket(relay, lane, slot))
            if not has_sibling(path):  # Else it has come back to a surface.
                path = extend(world, tracer, view, photons, cache, path, False)
            if path.is_alive:
                shaded = shade(world, tracer, view, photons, cache, work.log, path)
                if has_sibling(shaded):
                    forks[path.lineage.forks] = sibling(path, shaded)
                    shaded = past_fork(shaded)
                path = shaded
            if LEARNING and not path.is_alive and path.lineage.forks > 0:
                path = back_at(forks[path.lineage.forks - 1], path)
            if not path.is_alive:
                result = _finish(view, work, _ticket(relay, lane, slot), path)
                if RELAY:
                    relay.results[slot] = result
                else:
                    tally = _add(tally, result)
        if not RELAY:
            work.tallies[lane] = tally


@kernel
def _ticket(relay: Relay, lane: int, slot: int) -> Ticket:
    return relay.tickets[slot] if RELAY else Ticket(lane, slot)


@kernel
def trace_in_batches(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch,
) -> None:  # fmt: skip
    """For vector units. Neighbouring lanes start as samples of one pixel."""
    filled = 0
    for index in range(len(work.assignments)):
        assignment = work.assignments[index]
        work.tallies[index] = _NOTHING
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
        work.tallies[index] = _add(work.tallies[index], batch.results[slot])


@stage
def _start_paths(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    batch: Batch, first: int, count: int,
) -> None:  # fmt: skip
    # In a coherent packet, the other rays decide a tie between faces. A lesson would spread that.
    is_coherent = len(work.log.ends) == 0
    batch.free[0] = batch.free[0] - count
    vacant = batch.free[0]
    for index in parallel(count):
        seat = Seat(first + index, batch.lockers[vacant + index] if LEARNING else 0)
        path = _start(world, tracer, view, work, batch.tickets[seat.slot])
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
        batch.results[seat.slot] = _finish(view, work, batch.tickets[seat.slot], path)
        if LEARNING:
            batch.lockers[take_ticket(batch.free)] = seat.locker


@kernel
def _start(world: World, tracer: Tracer, view: View, work: Work, ticket: Ticket) -> Path:
    assignment = work.assignments[ticket.assignment]
    path = start_path(
        world, tracer, view, assignment.pixel, assignment.first_sample + ticket.sample
    )
    if not LEARNING:
        return path
    brief = work.briefs[ticket.assignment]
    lineage = replace(path.lineage, worth=brief.worth, visit=~(brief.first_path + ticket.sample))
    return replace(path, lineage=lineage)


@kernel
def _finish(view: View, work: Work, ticket: Ticket, path: Path) -> Tally:
    if len(work.log.ends) > 0:
        number = work.briefs[ticket.assignment].first_path + ticket.sample
        page = path.page if view.is_transparent else 0.0
        work.log.ends[number] = PathNote(average(path.radiance) + page, path.rays)
    return tally_of(path)


@kernel
def _add(a: Tally, b: Tally) -> Tally:
    return Tally(
        a.radiance + b.radiance,
        a.weight + b.weight,
        a.coverage + b.coverage,
        a.rays + b.rays,
        a.nonfinite + b.nonfinite,
    )
