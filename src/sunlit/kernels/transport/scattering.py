"""Sending a path on from a surface. Camera paths, photons and shadow rays all leave this way."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Cone, Ray
from sunlit.kernels.geometry.records import SHAPES
from sunlit.kernels.geometry.surfaces import departure, step_off
from sunlit.kernels.geometry.terminator import past_own_facets
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.samples import Receiver
from sunlit.kernels.materials.bsdf import Scatter, sample_bsdf
from sunlit.kernels.materials.lobes import PHASE, boundary_width
from sunlit.kernels.materials.records import SHADOWLESS
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, ratio
from sunlit.kernels.maths.vectors import Vec2, average, normalize
from sunlit.kernels.media.panes import NO_PASSAGE, crossed
from sunlit.kernels.media.records import PANES, SMOOTH
from sunlit.kernels.photons.records import PHOTONS
from sunlit.kernels.photons.strands import anchor_on, is_strand, strand_at
from sunlit.kernels.photons.weights import anchor_at
from sunlit.kernels.sampling.sobol import Decision, sample_1d, sample_2d
from sunlit.kernels.textures.footprints import BROAD, spread_after
from sunlit.kernels.transport.hiding import slip_out, slipped, stays_in_view
from sunlit.kernels.transport.paths import NO_WALK, Path, Turn, width_at_hit
from sunlit.kernels.transport.shading import Shading, gathering_normal
from sunlit.kernels.transport.view import View
from sunlit.kernels.world import World


@struct
class Dice:
    """The random numbers for one bounce; see `sample_bsdf`."""

    u: Vec2
    side: float


@kernel
def roll(path: Path) -> Dice:
    u = sample_2d(path.sampler, Decision.SCATTER, path.depth)
    return Dice(u, sample_1d(path.sampler, Decision.SIDE, path.depth))


@kernel
def bounce(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, dice: Dice
) -> Path:
    scatter = sample_bsdf(shading.lobes, shading.outgoing, dice.u, dice.side, path.depth)
    return follow(world, tracer, view, path, shading, scatter, scatter.pdf)


@kernel
def follow(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, scatter: Scatter,
    pdf: float,
) -> Path:  # fmt: skip
    """The bounce shares light with shadow rays by `pdf`, and with photons by the scatter's."""
    through = scatter.incoming.z < 0.0
    before = path.ray.direction
    direction = to_world(shading.frame, scatter.incoming)
    if SHAPES:  # Its length would drift from bounce to bounce, until it slipped out of a sphere.
        direction = normalize(direction)
    ray = Ray(step_off(shading.surface, through), direction, 0.0, INFINITY, path.ray.time)
    width = boundary_width(shading.lobes.boundary)
    is_clear = through and (scatter.pdf == 0.0 or width <= CLEAR_WIDTH)
    is_straight = through and scatter.pdf == 0.0 and scatter.eta == 1.0
    keeps_page = is_straight if view.is_sky_hidden else view.has_page_behind_glass and is_clear
    if PHOTONS:
        path = _choose_sharpness(world, view, path, shading, scatter)
    else:
        path = replace(path, throughput=path.throughput * scatter.weight)
    path = replace(
        leave(world, tracer, path, shading, ray, through),
        pdf=pdf,
        normal=gathering_normal(shading),
        eta=path.eta * scatter.eta,
        roughness=path.roughness + view.regularization * shading.roughness,
        sees_page=path.sees_page and keeps_page,
        is_in_view=stays_in_view(path, scatter.pdf) if SHADOWLESS else False,
    )
    if BROAD:
        spread = spread_after(path.cone.spread, scatter.pdf)
        path = replace(path, cone=Cone(path.cone.width, spread))
    if SHADOWLESS and not path.is_in_view:
        path = slipped(path, slip_out(world, path.inside, shading.surface.object))
    if PHASE:
        path = replace(path, is_from_medium=shading.surface.object == NONE)
    if not PANES:
        return path
    if through and (shading.pane == SMOOTH if scatter.pdf == 0.0 else shading.pane >= 0):
        passage = crossed(path.turn.passage, shading.pane, before, direction, scatter.eta)
        return replace(path, turn=replace(path.turn, passage=passage))
    receiver = Receiver(step_off(shading.surface, False), path.normal)
    return replace(path, turn=Turn(receiver, path.pdf, path.caster, path.lineage.cell, NO_PASSAGE))


@kernel
def leave(
    world: World, tracer: Tracer, path: Path, shading: Shading, ray: Ray, through: bool
) -> Path:
    """Put the path on a ray that starts at `step_off`."""
    if not through:
        ray = past_own_facets(world.geometry, tracer, path.hit, shading.surface, ray)
    return set_off(path, shading, ray, through)


@kernel
def set_off(path: Path, shading: Shading, ray: Ray, through: bool) -> Path:
    """Like `leave`, but the ray has yet to be taken `past_own_facets`."""
    return replace(
        path,
        ray=ray,
        hit=departure(path.hit, shading.surface, ray.direction, through),
        cone=Cone(width_at_hit(path), path.cone.spread),
        inside=shading.beyond if through else path.inside,
        walk=NO_WALK,
    )


@kernel
def _choose_sharpness(
    world: World, view: View, path: Path, shading: Shading, scatter: Scatter
) -> Path:
    """Go on by the sharp lobes alone, as photons do, or by the others, where photons merge."""
    chance = ratio(average(scatter.sharp), average(scatter.weight)) if shading.is_fixed else 0.0
    is_sharp = chance >= 1.0
    if 0.0 < chance < 1.0:
        is_sharp = sample_1d(path.sampler, Decision.SHARPNESS, path.depth) < chance
    if is_sharp:
        throughput = path.throughput * scatter.sharp / chance
        return replace(path, throughput=throughput, caster=shading.surface.object)
    weight = (scatter.weight - scatter.sharp) / (1.0 - chance) if chance > 0.0 else scatter.weight
    anchor = anchor_at(view.camera, shading.surface, scatter.incoming, scatter.pdf)
    strand = strand_at(world, view.camera, path.hit, shading.surface)
    if is_strand(strand):
        anchor = anchor_on(strand, view.camera, scatter.pdf)
    return replace(path, throughput=path.throughput * weight, anchor=anchor, caster=NONE)
