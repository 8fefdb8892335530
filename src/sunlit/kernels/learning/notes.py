"""Writing down what paths do. `digests` works out what followed from it."""

from dataclasses import replace

from sunlit.compiler.language import kernel, take_ticket
from sunlit.kernels.learning.records import LightNote, Log, MergeNote, Observation, Place, Visit
from sunlit.kernels.maths.vectors import Vec3, average
from sunlit.kernels.photons.merging import Merge
from sunlit.kernels.transport.branches import Branch
from sunlit.kernels.transport.paths import Path

# What a path finds after this many surfaces is put down to the last of them.
_DEEPEST_VISIT = 32


@kernel
def light_so_far(path: Path) -> float:
    return average(path.radiance) * path.lineage.worth


@kernel
def log_visit(
    log: Log, arrived: Path, place: Place, light: LightNote, merge: Merge, branch: Branch
) -> Path:
    """Gives the branch's path."""
    path = branch.path
    if len(log.visits) == 0 or path.depth > _DEEPEST_VISIT:
        return path
    row = take_ticket(log.count)
    if row < len(log.visits):
        merged = average(arrived.throughput * merge.light) * path.lineage.worth
        note = MergeNote(merged, merged**2 * merge.own_share, merge.patch)
        seen = Observation(place, path.ray.direction, branch.pdf, branch.weight, light, note)
        before = light_so_far(arrived)
        rays = path.rays - arrived.rays
        log.visits[row] = Visit(seen, path.lineage.visit, before, light_so_far(path), rays)
    return replace(path, lineage=replace(path.lineage, visit=row))


@kernel
def amend_visit(log: Log, path: Path, found: Vec3) -> None:
    """Add to a path's last visit what its shadow ray has `found` since."""
    row = path.lineage.visit
    if path.depth <= _DEEPEST_VISIT and 0 <= row < len(log.visits):
        visit = log.visits[row]
        light = replace(visit.observation.light, found=average(found) * path.lineage.worth)
        seen = replace(visit.observation, light=light)
        log.visits[row] = replace(visit, observation=seen, after=light_so_far(path))
