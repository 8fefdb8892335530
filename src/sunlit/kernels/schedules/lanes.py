"""Single kernels for OpenCL. A lane whose path ends starts the next (Novák et al. 2010).

A lane that has spent its budget pauses wherever it is, and goes on in the next launch.
"""

from sunlit.compiler.bookmarks import Bookmarks
from sunlit.compiler.language import (
    Buffer,
    Flag,
    kernel,
    parallel,
    rationed,
    resources,
    resumable,
    take_ticket,
)
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.integrator import extend, shade
from sunlit.kernels.learning.records import LEARNING, MOST_FORKS, Cache
from sunlit.kernels.photons.records import Aim, PhotonMap, Volley
from sunlit.kernels.photons.tracing import trace_photon
from sunlit.kernels.queues import Queue, load_path, store_path
from sunlit.kernels.schedules.relays import Relay
from sunlit.kernels.schedules.samples import (
    NO_TALLY,
    Ticket,
    add_tallies,
    finish_sample,
    start_sample,
)
from sunlit.kernels.transport.branches import back_at, has_sibling, past_fork, sibling
from sunlit.kernels.transport.paths import no_path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import BOUNCE_WORK, Work
from sunlit.kernels.world import World

RELAY = Flag("relay")
"""A job is one sample. Without it, a job is a whole assignment."""


@resources
class Lanes:
    """Each starts on the job of its own number."""

    taken: Buffer[int]  # The first job that no lane has yet.
    are_done: Buffer[bool]
    done: Buffer[int]  # How many are.
    bookmarks: Bookmarks


@kernel
def trace_in_lanes(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, work: Work,
    relay: Relay, forks: Queue, lanes: Lanes,
) -> None:  # fmt: skip
    for lane in parallel(len(lanes.are_done)):
        if not lanes.are_done[lane] and _trace_paths(
            lanes.bookmarks, lane, world, tracer, view, photons, cache, work, relay, forks, lanes
        ):
            retire(lanes, lane)


@kernel
def fire_in_lanes(
    world: World, tracer: Tracer, view: View, aim: Aim, volley: Volley, lanes: Lanes
) -> None:
    for lane in parallel(len(lanes.are_done)):
        if not lanes.are_done[lane] and _fire_photons(
            lanes.bookmarks, lane, world, tracer, view, aim, volley, lanes
        ):
            retire(lanes, lane)


@rationed
@resumable(BOUNCE_WORK)
def _trace_paths(
    bookmarks: Bookmarks, lane: int, world: World, tracer: Tracer, view: View, photons: PhotonMap,
    cache: Cache, work: Work, relay: Relay, forks: Queue, lanes: Lanes,
) -> bool:  # fmt: skip
    """A lap takes tickets only after all that can pause, so it never takes one twice."""
    locker = lane * MOST_FORKS
    job = lane
    sample = 0
    tally = NO_TALLY
    path = no_path()
    while job < (len(relay.tickets) if RELAY else len(work.assignments)):
        if not path.is_alive:
            path = start_sample(world, tracer, view, work, _ticket(relay, job, sample))
        if not has_sibling(path):  # Else it has come back to a surface.
            path = extend(world, tracer, view, photons, cache, path, False)
        if path.is_alive:
            shaded = shade(world, tracer, view, photons, cache, work.log, path)
            if has_sibling(shaded):
                store_path(forks, locker + path.lineage.forks, sibling(path, shaded))
                shaded = past_fork(shaded)
            path = shaded
        if LEARNING and not path.is_alive and path.lineage.forks > 0:
            path = back_at(load_path(forks, locker + path.lineage.forks - 1), path)
        if path.is_alive:
            continue
        result = finish_sample(view, work, _ticket(relay, job, sample), path)
        if RELAY:
            relay.results[job] = result
        else:
            tally = add_tallies(tally, result)
            sample += 1
            if sample < work.assignments[job].samples:
                continue
            work.tallies[job] = tally
            tally = NO_TALLY
            sample = 0
        job = take_ticket(lanes.taken)
    return True


@rationed
@resumable(BOUNCE_WORK)
def _fire_photons(
    bookmarks: Bookmarks, lane: int, world: World, tracer: Tracer, view: View, aim: Aim,
    volley: Volley, lanes: Lanes,
) -> bool:  # fmt: skip
    job = lane
    while job < len(volley.photons):
        trace_photon(world, tracer, view, aim, volley, job)
        job = take_ticket(lanes.taken)
    return True


@kernel
def _ticket(relay: Relay, job: int, sample: int) -> Ticket:
    return relay.tickets[job] if RELAY else Ticket(job, sample)


@kernel
def retire(lanes: Lanes, lane: int) -> None:
    lanes.are_done[lane] = True
    take_ticket(lanes.done)
