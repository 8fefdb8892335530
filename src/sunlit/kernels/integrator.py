"""The path tracer, as stages over a small explicit state.

After `camera.start_path`, a path takes `extend` and `shade` in turn for as long as it is alive.
If it has split, it then goes back to its last fork; see `branches`. At last `tally_of` gives its
result. `schedules` runs the stages.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.spheres import is_bulb
from sunlit.kernels.geometry.surfaces import surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.learning.advice import advise
from sunlit.kernels.learning.notes import amend_visit, log_visit
from sunlit.kernels.learning.records import LEARNING, NO_LIGHT_NOTE, Cache, Log
from sunlit.kernels.lights.records import ENVIRONMENT, SUN_DISCS
from sunlit.kernels.materials.lobes import GLOWING, SUBSURFACE, spread_chance
from sunlit.kernels.materials.records import CUTOUTS, SHADOW_CATCHER, SHADOWLESS
from sunlit.kernels.materials.sharpness import sharp_chance
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ZERO, average, smallest
from sunlit.kernels.media.records import LIT_STRETCHES
from sunlit.kernels.photons.merging import NO_MERGE, merged_light
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.sampling.sobol import Decision, sample_1d
from sunlit.kernels.transport.branches import take_branch
from sunlit.kernels.transport.collisions import (
    collision_shading,
    has_collided,
    is_on_lit_stretch,
    merge_share,
)
from sunlit.kernels.transport.deferral import Shadows, gather_merged
from sunlit.kernels.transport.direct_light import (
    Lit,
    as_found,
    connect_to_light,
    gather_emission,
    gather_sky,
)
from sunlit.kernels.transport.hiding import is_overlooked
from sunlit.kernels.transport.in_scattering import gather_along
from sunlit.kernels.transport.paths import Path, gather, has_dived, has_emerged
from sunlit.kernels.transport.probes import probe
from sunlit.kernels.transport.shading import prepare_shading
from sunlit.kernels.transport.shadow_catcher import catch_shadow
from sunlit.kernels.transport.subsurface import walk_out
from sunlit.kernels.transport.view import PROBE, Quantity, View
from sunlit.kernels.transport.visibility import pass_through, travel
from sunlit.kernels.work import Tally
from sunlit.kernels.world import World

# Unfiltered data passes report any surface that is more opaque than this.
_FAINTEST_SURFACE = 0.01


@kernel
def extend(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, path: Path,
    coherent: bool,
) -> Path:  # fmt: skip
    """Follow the path's ray to the next surface or collision, or out to the sky."""
    if SUBSURFACE and has_dived(path):
        return walk_out(world, tracer, path)
    u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
    if PROBE and view.quantity >= Quantity.POSITION:
        u = _FAINTEST_SURFACE
    journey = travel(world, tracer, path, path.depth == 0, coherent, u, 0.0)
    path = journey.path
    if LIT_STRETCHES:
        path = gather_along(world, tracer, view, photons, cache, journey)
    if path.is_alive:
        return path
    if path.sees_page:
        path = _show_page(view, path)
    if (ENVIRONMENT or SUN_DISCS) and not PROBE and not (path.sees_page and view.is_transparent):
        return gather_sky(world, view, photons, cache, path)
    return path


@kernel
def shade(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, log: Log, path: Path
) -> Path:
    """Gather the light at the point that the path has reached, and bounce."""
    if PROBE:
        return probe(world, tracer, view, path)
    path = replace(path, is_alive=False)
    is_new = not LEARNING or path.lineage.branch == 0  # Else it has come back for another branch.
    if has_collided(path):
        path = replace(path, depth=path.depth + 1)
        shading = collision_shading(world.media, path)
    else:
        surface = surface_at(world.geometry, path.ray, path.hit)
        owner = world.geometry.objects[surface.object]
        is_catcher = SHADOW_CATCHER and world.materials.table[owner.material].catches_shadows
        if is_catcher and path.sees_page:
            return catch_shadow(world, tracer, view, photons, cache, path, surface)
        if is_new and owner.first_light != NONE and not has_emerged(path):
            path = gather_emission(world, view, photons, cache, path, surface, owner)
        is_passed = SHADOWLESS and is_overlooked(world, owner, path)
        if is_passed or is_bulb(world.geometry, path.hit.primitive):
            return pass_through(path, surface)
        path = replace(path, depth=path.depth + 1)
        shading = prepare_shading(world, path, surface, owner)
    if GLOWING and is_new:
        path = gather(path, shading.lobes.glow)
    if path.depth > view.max_depth or (view.is_direct_only and path.pdf > 0.0):
        return path
    advice = advise(world, view, photons, cache, path, shading)
    lit = Lit(path, NO_LIGHT_NOTE)
    merge = NO_MERGE
    if spread_chance(shading.lobes) > 0.0:
        lit = connect_to_light(world, tracer, view, photons, cache, path, shading, advice)
        if PHOTONS and is_new and sharp_chance(shading.lobes, shading.lobes.sharp_width) < 1.0:
            merge = merged_light(world, tracer, view, photons, cache, path, shading, advice)
    onward = lit.path
    if PHOTONS:
        share = 1.0 - merge_share(world.media, path) if is_on_lit_stretch(path) else 1.0
        onward = gather_merged(onward, merge.light * share)
        merge = replace(merge, own_share=merge.own_share * share)  # As noisy as both points are.
    branch = take_branch(world, tracer, view, cache, onward, shading, advice)
    if LEARNING:
        return log_visit(log, path, advice.place, lit.note, merge, branch)
    return branch.path


@kernel
def settle(shadows: Shadows, slot: int, log: Log, path: Path) -> Path:
    """Give a path what `shade` has left it owed, once its shadow ray has been traced."""
    debt = shadows.debts[slot]
    arrived = debt.throughput * (debt.radiance * shadows.arrivals[slot])
    found = as_found(arrived, debt.rate, debt.share)
    path = replace(path, radiance=path.radiance + found)
    if PHOTONS:
        path = replace(path, radiance=path.radiance + shadows.merges[slot])
    if LEARNING:
        amend_visit(log, path, found)
    return path


@kernel
def tally_of(path: Path) -> Tally:
    """What a finished path adds to its pixel. One that is not finite is dropped and counted."""
    if not abs(average(path.radiance) + path.page) < INFINITY:
        return Tally(ZERO, 0.0, 0.0, path.rays, 1)
    sign = path.filter_sign
    return Tally(path.radiance * sign, sign, sign * (1.0 - path.page), path.rays, 0)


@kernel
def _show_page(view: View, path: Path) -> Path:
    """Alpha has no colour. So what passes beyond the weakest channel is painted on the page."""
    passed = path.throughput * path.eta**2
    path = replace(path, page=smallest(passed))
    if view.has_page_behind_glass and not PROBE:
        return replace(path, radiance=path.radiance + (passed - path.page) * view.page)
    return path
