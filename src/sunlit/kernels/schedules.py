"""Entry points, which run the integrator's stages in the order that suits a device."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct, take_ticket
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.integrator import extend, shade, tally_of
from sunlit.kernels.maths.vectors import ZERO
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.queues import Queue, load_path, store_path
from sunlit.kernels.transport.camera import start_path
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.kernels.world import World

_NOTHING = Tally(ZERO, 0.0, 0.0, 0, 0)
_FEW = 256


@struct
class Ticket:
    """Which sample a slot of the batch is for."""

    assignment: int
    sample: int


@resources
class Batch:
    """One thread's scratch memory. The queue is small enough to stay in its cache."""

    tickets: Buffer[Ticket]
    queue: Queue
    results: Buffer[Tally]
    survivors: Buffer[int]


@kernel
def trace_by_pixel(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, work: Work
) -> None:
    """For GPUs. A lane whose path ends starts its next at once (Novák et al. 2010)."""
    for index in parallel(len(work.assignments)):
        assignment = work.assignments[index]
        tally = _NOTHING
        finished = 0
        path = start_path(world, tracer, view, assignment.pixel, assignment.first_sample)
        while finished < assignment.samples:
            path = extend(world, tracer, view, photons, path, False)
            if path.is_alive:
                path = shade(world, tracer, view, photons, path)
            if not path.is_alive:
                tally = _add(tally, tally_of(path))
                finished = finished + 1
                path = start_path(
                    world, tracer, view, assignment.pixel, assignment.first_sample + finished
                )
        work.tallies[index] = tally


@kernel
def trace_in_batches(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, work: Work, batch: Batch
) -> None:
    """For vector units. Neighbouring lanes start as samples of one pixel."""
    filled = 0
    for index in range(len(work.assignments)):
        assignment = work.assignments[index]
        work.tallies[index] = _NOTHING
        for sample in range(assignment.samples):
            batch.tickets[filled] = Ticket(index, assignment.first_sample + sample)
            filled += 1
            is_last = index == len(work.assignments) - 1 and sample == assignment.samples - 1
            if is_last or filled == len(batch.tickets):
                _trace_batch(world, tracer, view, photons, work, batch, filled)
                filled = 0


@kernel
def _trace_batch(
    world: World,
    tracer: Tracer,
    view: View,
    photons: PhotonMap,
    work: Work,
    batch: Batch,
    size: int,
) -> None:
    """Advance the queued paths a bounce at a time. All are on a surface, so shading is dense.

    New paths join them when few are left, so that one trapped in glass does not run alone.
    """
    batch.survivors[0] = 0
    started = 0
    while started < size or batch.survivors[0] > 0:
        waiting = batch.survivors[0]
        if waiting < _FEW and started < size:
            count = min(size - started, len(batch.queue.slots) - waiting)
            for index in parallel(count):
                slot = started + index
                ticket = batch.tickets[slot]
                pixel = work.assignments[ticket.assignment].pixel
                path = start_path(world, tracer, view, pixel, ticket.sample)
                _put_away(batch, extend(world, tracer, view, photons, path, True), slot)
            started += count
            continue
        batch.survivors[0] = 0
        for place in parallel(waiting):
            slot = batch.queue.slots[place]
            path = shade(world, tracer, view, photons, load_path(batch.queue, place))
            if path.is_alive:
                path = extend(world, tracer, view, photons, path, False)
            _put_away(batch, path, slot)
    # Adding in the samples' order makes the sums independent of how work is cut into batches.
    for slot in range(size):
        index = batch.tickets[slot].assignment
        work.tallies[index] = _add(work.tallies[index], batch.results[slot])


@kernel
def _put_away(batch: Batch, path: Path, slot: int) -> None:
    if path.is_alive:
        place = take_ticket(batch.survivors)
        store_path(batch.queue, place, path)
        batch.queue.slots[place] = slot
    else:
        batch.results[slot] = tally_of(path)


@kernel
def _add(a: Tally, b: Tally) -> Tally:
    return Tally(
        a.radiance + b.radiance,
        a.weight + b.weight,
        a.coverage + b.coverage,
        a.rays + b.rays,
        a.nonfinite + b.nonfinite,
    )
