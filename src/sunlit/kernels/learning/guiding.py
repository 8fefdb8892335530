"""Bounces that are drawn from a cell's beams as well as from the material."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.learning.beams import sample_beam, sight
from sunlit.kernels.learning.records import BEAMS, LEARNING, Cache
from sunlit.kernels.materials.bsdf import Scatter, sample_bsdf_unless
from sunlit.kernels.materials.lobes import singular_chance
from sunlit.kernels.maths.frames import to_local, to_world
from sunlit.kernels.maths.scalars import BELOW_ONE
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3
from sunlit.kernels.sampling.warps import refill, rescale
from sunlit.kernels.transport.scattering import Dice
from sunlit.kernels.transport.shading import Shading


@struct
class Guide:
    """A cell's beams, as one surface uses them. Mirrors and smooth glass keep all their samples."""

    first_beam: int
    offset: Vec3  # From the cell's centre.
    chance: float
    kept: float  # The share of their samples that the material's other lobes keep.


NO_GUIDE = Guide(0, ZERO, 0.0, 1.0)


@struct
class GuidedScatter:
    scatter: Scatter  # Its `pdf` is the material's own.
    pdf: float


@kernel
def guided_pdf(cache: Cache, guide: Guide, direction: Vec3, material_pdf: float) -> float:
    total = 0.0
    if LEARNING and guide.chance > 0.0:
        for index in range(BEAMS):
            beam = cache.beams[guide.first_beam + index]
            total += beam.weight * sight(beam, guide.offset, direction).pdf
    return guide.kept * material_pdf + guide.chance * total


@kernel
def sample_guided(
    cache: Cache, guide: Guide, shading: Shading, dice: Dice, depth: int
) -> GuidedScatter:
    """One sample, weighed by the balance heuristic. The beams take the top of `dice.u.x`."""
    lobes = shading.lobes
    frame = shading.frame
    u = dice.u
    offered = ZERO
    start = singular_chance(lobes)
    if LEARNING and u.x >= 1.0 - guide.chance:
        share = Vec2(rescale(u.x, 1.0 - guide.chance, guide.chance), u.y)
        offered = to_local(frame, _sample_beams(cache, guide, share))
    elif LEARNING and u.x >= start and guide.chance > 0.0:
        u = Vec2(min(BELOW_ONE, start + (u.x - start) / guide.kept), u.y)
    scatter = sample_bsdf_unless(offered, lobes, shading.outgoing, u, dice.side, depth)
    if not (LEARNING and scatter.pdf > 0.0 and guide.chance > 0.0):
        return GuidedScatter(scatter, scatter.pdf)
    pdf = guided_pdf(cache, guide, to_world(frame, scatter.incoming), scatter.pdf)
    scale = scatter.pdf / pdf
    scaled = replace(scatter, weight=scatter.weight * scale, sharp=scatter.sharp * scale)
    return GuidedScatter(scaled, pdf)


@kernel
def _sample_beams(cache: Cache, guide: Guide, u: Vec2) -> Vec3:
    chosen = 0
    start = 0.0
    end = 0.0
    for index in range(BEAMS):
        weight = cache.beams[guide.first_beam + index].weight
        if u.x >= end and weight > 0.0:
            chosen = index
            start = end
        end += weight
    beam = cache.beams[guide.first_beam + chosen]
    within = refill(rescale(u.x, start, beam.weight), beam.weight * guide.chance, u)
    return sample_beam(beam, guide.offset, Vec2(within, u.y))
