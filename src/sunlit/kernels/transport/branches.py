"""Going on from a surface as advised: by no ray, by one, or by several, one after another.

A path that splits takes its first branch at once. The schedule keeps it as it came to the surface,
and brings it back for each further branch once the one before has ended.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.learning.advice import MOST_BRANCHES, Advice
from sunlit.kernels.learning.guiding import sample_guided
from sunlit.kernels.learning.records import LEARNING, Cache
from sunlit.kernels.materials.bsdf import delta_reflection_chance, goes_beneath
from sunlit.kernels.materials.lobes import DELTA, SUBSURFACE
from sunlit.kernels.maths.scalars import BELOW_ONE, NONE
from sunlit.kernels.maths.vectors import Vec2, largest
from sunlit.kernels.sampling.sobol import fork_sampler, sibling_of
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.roulette import best_survival_at, survival_by_throughput, survive
from sunlit.kernels.transport.scattering import follow, roll
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.subsurface import dive
from sunlit.kernels.transport.view import View
from sunlit.kernels.world import World


@struct
class Branch:
    path: Path
    pdf: float  # The material's own.
    weight: float  # As in `Observation`.


@kernel
def take_branch(
    world: World, tracer: Tracer, view: View, cache: Cache, path: Path, shading: Shading,
    advice: Advice,
) -> Branch:  # fmt: skip
    """The path's `branch` becomes the next to take from this surface, or 0 after the last."""
    branches = max(1.0, advice.bounce_rate)
    best_survival = best_survival_at(world.media, path, shading.lobes)
    dice = roll(path)
    share = 1.0
    if LEARNING:
        share = 1.0 / branches
        dice = replace(dice, u=sibling_of(dice.u, path.lineage.branch))
        if DELTA and branches > 1.0 and shading.lobes.delta.chance == 1.0:
            # Smooth glass has two rays. The fainter is usually the reflection, so that goes first.
            chance = delta_reflection_chance(shading.lobes.delta)
            reflects = path.lineage.branch == 0
            share = chance if reflects else 1.0 - chance
            dice = replace(dice, u=Vec2(0.0 if reflects else BELOW_ONE, dice.u.y))
        path = _on_branch(path, branches, share, advice.cell)
    drawn = sample_guided(cache, advice.guide, shading, dice, path.depth)
    material_pdf = drawn.scatter.pdf
    # Photons merge once for all branches, so they compete with the density of them all.
    scatter = replace(drawn.scatter, pdf=drawn.pdf * advice.bounce_rate)
    pdf = drawn.pdf if LEARNING and advice.cell != NONE else material_pdf
    bounced = follow(world, tracer, view, path, shading, scatter, pdf)
    path = dive(path, bounced, shading) if SUBSURFACE and goes_beneath(scatter) else bounced
    survival = survival_by_throughput(path, best_survival)
    if LEARNING and advice.is_known and largest(abs(path.throughput)) > 0.0:
        survival = min(best_survival, advice.bounce_rate)
    path = survive(path, survival)
    weight = advice.weight * share / survival if path.is_alive else 0.0
    return Branch(path, material_pdf, weight)


@kernel
def _on_branch(path: Path, branches: float, share: float, cell: int) -> Path:
    """The first branch keeps the path's random numbers, and each other gets its own."""
    number = path.lineage.branch
    own = fork_sampler(path.sampler, path.depth * MOST_BRANCHES + number)
    following = number + 1 if number + 1 < branches else 0
    return replace(
        path,
        sampler=own if number > 0 else path.sampler,
        throughput=path.throughput * share,
        lineage=replace(path.lineage, cell=cell, branch=following),
    )


@kernel
def has_sibling(path: Path) -> bool:
    """For a path that has just been shaded."""
    return path.lineage.branch > 0 if LEARNING else False


@kernel
def sibling(arrived: Path, shaded: Path) -> Path:
    """The path to come back to."""
    return replace(arrived, lineage=replace(arrived.lineage, branch=shaded.lineage.branch))


@kernel
def past_fork(path: Path) -> Path:
    """Once its sibling has been put aside."""
    return replace(path, lineage=replace(path.lineage, branch=0, forks=path.lineage.forks + 1))


@kernel
def back_at(fork: Path, ended: Path) -> Path:
    """The sibling takes over all that the path has gathered."""
    return replace(fork, radiance=ended.radiance, rays=ended.rays)
