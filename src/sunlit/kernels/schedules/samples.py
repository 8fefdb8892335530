"""How a sample begins and ends, on any schedule."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.integrator import tally_of
from sunlit.kernels.learning.records import LEARNING, PathNote
from sunlit.kernels.maths.vectors import ZERO, average
from sunlit.kernels.transport.camera import start_path
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.kernels.world import World

NO_TALLY = Tally(ZERO, 0.0, 0.0, 0, 0)


@struct
class Ticket:
    """Which sample a path is for."""

    assignment: int
    sample: int  # From the assignment's first.


@kernel
def start_sample(world: World, tracer: Tracer, view: View, work: Work, ticket: Ticket) -> Path:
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
def finish_sample(view: View, work: Work, ticket: Ticket, path: Path) -> Tally:
    if len(work.log.ends) > 0:
        number = work.briefs[ticket.assignment].first_path + ticket.sample
        page = path.page if view.is_transparent else 0.0
        work.log.ends[number] = PathNote(average(path.radiance) + page, path.rays)
    return tally_of(path)


@kernel
def add_tallies(a: Tally, b: Tally) -> Tally:
    return Tally(
        a.radiance + b.radiance,
        a.weight + b.weight,
        a.coverage + b.coverage,
        a.rays + b.rays,
        a.nonfinite + b.nonfinite,
    )
